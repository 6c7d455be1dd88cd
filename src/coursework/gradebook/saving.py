"""Writing what marking found into the gradebook."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Table, bindparam, select
from traitlets.config import Config

from coursework.course.source_files import cells_in
from coursework.files import timestamp_in
from coursework.gradebook import given, log
from coursework.gradebook.rows import Record, Rows
from coursework.gradebook.submission import Submission, read
from coursework.gradebook.tables import (
    COMMENTS,
    GRADES,
    RESULTS,
    STUDENTS,
    SUBMISSIONS,
    SUBMITTED,
    new_id,
)
from coursework.result import Result

STUB = re.compile(r"YOUR (ANSWER|CODE) HERE|raise NotImplementedError\(\)|[#\s]")


def _has_model_answer(source: str, config: Config) -> bool:
    """In a cell with solution regions, what lies outside them is only the question."""
    begin = re.escape(config.ClearSolutions.get("begin_solution_delimeter", "BEGIN SOLUTION"))
    end = re.escape(config.ClearSolutions.get("end_solution_delimeter", "END SOLUTION"))
    regions = re.findall(rf"{begin}.*\n((?:.*\n)*?).*{end}", source)
    return any(STUB.sub("", text) for text in regions or [source])


def _left_for_marker(rows: Rows) -> set[str]:
    """The hand-marked cells with no model answer. A student who leaves one empty may not have missed anything."""
    empty = {
        rows.id_of(path.stem, cell["metadata"].get("nbgrader", {}).get("grade_id", ""))
        for path in rows.assignment.masters
        for cell in cells_in(path)
        if not _has_model_answer(cell["source"], rows.assignment.course.config)
    }
    return empty.intersection(rows.by_hand)


def save(rows: Rows, results: Mapping[str, Sequence[Result]]) -> None:
    """Store each student's results, one for each notebook, as those of today's files. The caller commits."""
    for student in results.keys() - rows.records:
        rows.records[student] = _new_record(rows, student)
    for_marker = _left_for_marker(rows)
    for old in read(rows, results):
        _save(old, dict(zip(rows.assignment.notebooks, results[old.student], strict=True)), for_marker)


def _save(old: Submission, results: Mapping[str, Result], for_marker: Collection[str]) -> None:
    """Replace one submission's results and automatic marks. Marks and comments by people are kept."""
    rows, student = old.rows, old.student
    given.notice(old)
    record, work = old.record, rows.work(student)
    is_same = work.matches(record.work)
    for notebook in results.keys() - record.notebooks:
        record.notebooks[notebook] = key = new_id()
        values = {"assignment_id": record.id, "notebook_id": rows.notebooks[notebook], "flagged": False}
        rows.db.execute(SUBMITTED.insert(), {"id": key, **values})
    # A person's mark stands if its answer is unchanged, or if the files are and only the reading of them differs.
    kept = {key for key, each in old.given.items() if is_same and given.is_for_this_answer(old, key, each)}
    record = replace(record, work=record.work if is_same else work.digest, rules=rows.rules.with_engine)
    new = Submission(rows, student, record, dict(results), old.grades, old.comments, old.given)
    scores = _write_scores(new, for_marker, flagged=_carry_over(new, kept))
    if is_same:
        why = "The rules or the engine changed."
    elif old.results:
        why = "New files."
    else:
        why = "First marked."
    changes = _changes(old, scores)
    log.add(
        rows, *(log.Entry(student, name, log.AUTOMATIC, *changes[name], "grade", why) for name in changes)
    )
    rows.db.execute(RESULTS.delete().where(RESULTS.c.notebook_id.in_(record.notebooks.values())))
    digests = {"work": record.work, "rules": record.rules}
    stored = [
        {"notebook_id": record.notebooks[n], "result": r.to_json(), **digests} for n, r in results.items()
    ]
    rows.db.execute(RESULTS.insert(), stored)
    rows.records[student] = record


def _new_record(rows: Rows, student: str) -> Record:
    record = Record(new_id(), timestamp_in(rows.assignment.submitted(student)))
    if not rows.db.scalar(select(STUDENTS.c.id).filter_by(id=student)):
        rows.db.execute(STUDENTS.insert(), {"id": student})
    values = {"assignment_id": rows.assignment_id, "student_id": student, "timestamp": record.timestamp}
    rows.db.execute(SUBMISSIONS.insert(), {"id": record.id, **values})
    return record


def _carry_over(new: Submission, kept: Collection[given.Key]) -> set[str]:
    """Tie the marks that stand to the new result. Returns the cells whose marks must be given again."""
    flagged = set()
    for key, each in list(new.given.items()):
        cell, field = key
        if key in kept or given.is_for_this_answer(new, key, each):
            today = given.for_today(new, key, each.value)
            each = replace(each, work=today.work, answer=today.answer)
        is_stale = field != log.COMMENT and bool(given.why_stale(new, key, each))
        if is_stale:
            flagged.add(cell)
        given.store(new, key, replace(each, asked_again=is_stale))
    return flagged


def _write_scores(new: Submission, for_marker: Collection[str], flagged: set[str]) -> dict[str, float]:
    """Write the automatic marks into nbgrader's tables, and return them. Unreadable work has none."""
    rows = new.rows
    found = [question.found for question in new.questions if not new.results[question.notebook].unreadable]
    blank = {question.id for question in found if question.blank}.difference(for_marker)
    scores = dict.fromkeys(blank.intersection(rows.points), 0.0)
    scores |= {verdict.test: verdict.score for question in found for verdict in question.verdicts}
    scores |= {test: rows.points[test] for test in rows.awarded if test in scores}
    by_person = {cell for cell, field in new.given if field == log.MARK}
    for question in new.questions:
        if question.found.held and by_person.isdisjoint(question.cells):
            flagged.update(question.cells)
    settled = (by_person | scores.keys()) - flagged
    grades = {
        name: {"auto_score": scores.get(name), "needs_manual_grade": name not in settled}
        for name in rows.graded
    }
    comments = {name: {"auto_comment": "No response." if name in blank else None} for name in rows.commented}
    _write(new, GRADES, grades)
    _write(new, COMMENTS, comments)
    return scores


def _write(new: Submission, table: Table, wanted: Mapping[str, dict[str, Any]]) -> None:
    """Set these values for each cell, adding the rows that the submission does not have yet."""
    rows = new.rows
    cells, old = (rows.graded, new.grades) if table is GRADES else (rows.commented, new.comments)
    changed = [{"row": old[name].id, **values} for name, values in wanted.items() if name in old]
    added = [
        {"cell_id": cell.id, "notebook_id": new.record.notebooks[cell.notebook], **wanted[name]}
        for name, cell in cells.items()
        if name not in old
    ]
    if changed:
        rows.db.execute(table.update().where(table.c.id == bindparam("row")), changed)
    if added:
        rows.db.execute(table.insert(), added)


def _changes(old: Submission, scores: Mapping[str, float]) -> dict[str, tuple[float | None, float | None]]:
    """Each automatic mark that differs, with its values before and after. A first marking has only their sum."""
    if not old.grades:
        return {"": (None, round(sum(scores.values()), 6))} if scores else {}
    before = {name: grade.auto_score for name, grade in old.grades.items()} | old.dropped
    pairs = {name: (before.get(name), scores.get(name)) for name in before | dict(scores)}
    return {name: (was, now) for name, (was, now) in pairs.items() if was != now}
