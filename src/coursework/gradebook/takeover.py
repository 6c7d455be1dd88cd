"""Taking over a submission that stock nbgrader marked, which kept no digest of the files."""

from typing import Any

from coursework.course.source_files import cells_in
from coursework.files import timestamp_in
from coursework.gradebook.submission import Submission


def work_marked(submission: Submission, name: str) -> str:
    """The digest of today's files, if they hold the answer that a marker saw in this cell. Otherwise empty."""
    rows, student = submission.rows, submission.student
    cell, folder = rows.graded.get(name) or rows.commented[name], rows.assignment.submitted(student)
    seen = cells_in(rows.assignment.autograded(student, cell.notebook))
    today = cells_in(folder / f"{cell.notebook}.ipynb")
    if seen:
        is_same = _is_within(seen, today, cell.name) and _is_within(today, seen, cell.name)
    else:
        is_same = submission.record.timestamp == timestamp_in(folder)
    return rows.work(student).digest if is_same else ""


def _is_within(cells: list[dict[str, Any]], others: list[dict[str, Any]], name: str) -> bool:
    """Whether `others` has the named answer or, for a test or a task, all that the student wrote in `cells`."""
    tagged = [(cell["metadata"].get("nbgrader", {}), cell["source"]) for cell in cells]
    answer = {source for marks, source in tagged if marks.get("solution") and marks.get("grade_id") == name}
    written = {source for marks, source in tagged if marks.get("solution") or not marks.get("grade_id")}
    return (answer or written) <= {cell["source"] for cell in others}
