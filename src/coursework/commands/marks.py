"""`marks`: the spreadsheet in which a person gives marks."""

import contextlib
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from coursework.commands import Next
from coursework.commands.summary import counted
from coursework.course.folder import Assignment
from coursework.errors import CourseworkError
from coursework.files import write_whole
from coursework.gradebook import by_hand
from coursework.gradebook.grades import student_grades
from coursework.gradebook.rows import Rows, open_rows
from coursework.lms import marksheet
from coursework.student_grade import QuestionMark, Status, StudentGrade


def marks(assignment: Assignment, sheet: Path | None) -> Iterator[str]:
    with open_rows(assignment) as ledger:
        ledger.require_marks()
        if not ledger.by_hand:
            raise CourseworkError(f"{assignment.name} has no question that a person marks.")
        yield from _take(ledger, sheet) if sheet else _write(ledger)


def _read(ledger: Rows, sheet: Path) -> list[marksheet.Entry]:
    out_of = {(student, name): ledger.points[name] for student in ledger.records for name in ledger.by_hand}
    return marksheet.read(sheet, out_of)


def _take(ledger: Rows, sheet: Path) -> Iterator[str]:
    given = _read(ledger, sheet)
    changed = by_hand.record(ledger, given)
    waiting = sum(standing.status is Status.AWAITING_MARKER for standing in student_grades(ledger))
    yield f"Rows read: {len(given)}. Changed: {len(changed)}. Students still awaiting a marker: {waiting}."
    for new, old in changed:
        if old.mark is not None and new.mark not in (None, old.mark):
            yield f"  {new.student}: {new.question} was {old.mark:g}, and is now {new.mark:g}."
    yield Next(f"coursework feedback {ledger.assignment.name}")


def _write(ledger: Rows) -> Iterator[str]:
    assignment, current = ledger.assignment, by_hand.entries(ledger)
    path, shown = assignment.export("marking.csv"), assignment.course.shown
    if path.exists() and not _is_all_recorded(ledger, path):
        aside = next(p for n in count(1) if not (p := assignment.export(f"marking-old-{n}.csv")).exists())
        yield f"The last sheet differs from the gradebook, and is kept as {shown(path.rename(aside))}"
    rows = [
        (current[standing.student, question.found.id], question.points, _evidence(standing, question))
        for standing in student_grades(ledger)
        for question in standing.questions
        if question.found.id in ledger.by_hand and standing.status is not Status.UNREADABLE
    ]
    write_whole(path, marksheet.write(rows))
    yield f"Wrote {counted(len(rows), 'row')} to {shown(path)}. Fill in `mark` and `comment`, and save it as CSV."
    yield Next(f"coursework marks {assignment.name} --from {shown(path)}")


def _is_all_recorded(ledger: Rows, sheet: Path) -> bool:
    with contextlib.suppress(CourseworkError):
        return not by_hand.changes(ledger, _read(ledger, sheet))
    return False


def _evidence(standing: StudentGrade, question: QuestionMark) -> dict[str, str]:
    """A task has no answer of its own: it is about all of them."""
    result, own = standing.result, question.found
    everything = "\n\n".join(f"# {q.id}\n{q.answer}" for q in result.questions if q.answer)
    return {
        "name": standing.name,
        "answer": own.answer if own.answer or own.blank else everything,
        "ruff": "\n".join(result.lint),
        "slow_cells": "\n".join(result.slow),
        "attention": "\n".join(standing.attention),
    }
