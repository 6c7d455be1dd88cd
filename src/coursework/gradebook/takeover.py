"""Taking over a submission that stock nbgrader marked, which kept no digest of the files."""

from datetime import UTC, datetime
from pathlib import Path

from coursework.course.folder import cells_in
from coursework.files import TIMESTAMP, parse_time
from coursework.gradebook.submission import Submission


def timestamp_in(folder: Path) -> datetime | None:
    """The folder's timestamp as nbgrader stores it. With no zone, it takes a time to be in UTC."""
    try:
        time = parse_time((folder / TIMESTAMP).read_text("utf-8-sig"))
    except (OSError, ValueError):
        return None
    return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time


def work_marked(submission: Submission, name: str) -> str:
    """The digest of today's files, if they hold the answer that a marker saw in this cell. Otherwise empty."""
    rows, student = submission.rows, submission.student
    cell, folder = rows.graded.get(name) or rows.commented[name], rows.assignment.submitted(student)
    seen = _written(rows.assignment.autograded(student, cell.notebook), cell.name)
    if seen:
        is_same = seen == _written(folder / f"{cell.notebook}.ipynb", cell.name)
    else:
        is_same = submission.record.timestamp == timestamp_in(folder)
    return rows.work(student).digest if is_same else ""


def _written(path: Path, name: str) -> list[str]:
    """The answer in the named cell, or for a test or a task, all that the student wrote in the notebook."""
    own = []
    for cell in cells_in(path):
        marks = cell["metadata"].get("nbgrader", {})
        if marks.get("solution") and marks.get("grade_id") == name:
            return [cell["source"]]
        if marks.get("solution") or not marks.get("grade_id"):
            own.append(cell["source"])
    return own
