"""`adjust`: an appeal, an unfair test, an extension or a waived penalty, each with its reason."""

import math
from collections.abc import Iterator
from pathlib import Path

from coursework.commands import Next
from coursework.commands.extensions import Extension, Finder, new_deadline, read_extensions
from coursework.commands.summary import counted, grouped, listed, moved
from coursework.course.folder import Assignment
from coursework.errors import CourseworkError
from coursework.gradebook import adjustments, judgements, log
from coursework.gradebook.catching_up import catch_up, stored_totals
from coursework.gradebook.giving import give, take_back
from coursework.gradebook.grades import student_grades
from coursework.gradebook.lateness import Deadline
from coursework.gradebook.rows import Rows, open_rows

FORMS = """`adjust` takes one of these, with --reason TEXT:
  --student ID --question Q --mark M
  --test ID --award-all
  --student ID --extension TIME
  --student ID --waive-penalty
  --from FILE, a CSV of extensions with the columns student, extension and, if you like, reason
Add --undo to any of the first four to take it back."""


def adjust(
    assignment: Assignment,
    student: str = "",
    question: str = "",
    mark: str = "",
    test: str = "",
    award_all: bool = False,
    extension: str = "",
    waive_penalty: bool = False,
    sheet: Path | None = None,
    reason: str = "",
    undo: bool = False,
    by: str = "",
) -> Iterator[str]:
    forms: list[tuple[object, ...]] = [
        (student, question, mark),
        (test, award_all),
        (student, extension),
        (student, waive_penalty),
    ]
    forms.append((student, question) if undo else (sheet,))  # Undoing needs no mark, and cannot take a sheet.
    options = (student, question, mark, test, award_all, extension, waive_penalty, sheet)
    if not any(all(form) and len(form) == sum(map(bool, options)) for form in forms):
        raise CourseworkError(FORMS)
    if not (reason := reason.strip()) and not sheet:
        raise CourseworkError('Say why, with --reason "…". It is logged, and shown in the feedback.')
    who = by.strip() or log.user()
    with open_rows(assignment) as rows:
        find, due = Finder(rows), Deadline(rows).due
        student = student and find(student)
        extensions, remarks = read_extensions(sheet, find, due, reason) if sheet else ({}, [])
        if extension:
            until = None if undo else new_deadline(assignment, due, extension, "--extension")
            extensions[student] = Extension(until, reason)
        only = [student] if student else (list(extensions) or None)  # An awarded test concerns everyone.
        catch_up(rows, only)
        before = stored_totals(rows)
        for each, granted in extensions.items():
            adjustments.extend(rows, each, granted.until, who, granted.reason)
        overruled = adjustments.award(rows, test, who, reason, undo=undo) if test else []
        if waive_penalty:
            adjustments.waive(rows, student, who, reason, undo=undo)
        if question:
            _overrule(rows, student, question, None if undo else _number(mark), who, reason)
        cohort = catch_up(rows, only)
    what = counted(len(extensions), "extension") if extensions else "the adjustment"
    yield f"{'Undid' if undo else 'Recorded'} {what}."
    yield from remarks
    if strangers := sorted(set(only or []) - find.known):
        yield f"No student is known yet by these ids, so check them: {listed(strangers)}"
    if overruled:
        yield f"A person's mark for that question stands for: {listed(overruled)}"
    yield from moved(before, cohort)
    yield from grouped(
        "Still held:", ((grade.label, grade.attention) for grade in cohort if grade.total is None)
    )
    yield Next(f"{assignment.command('feedback')}, and {assignment.command('export')}")


def _number(text: str) -> float:
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise CourseworkError(f"--mark is {text!r}, which is not a number.")
    return number


def _overrule(rows: Rows, student: str, question: str, mark: float | None, who: str, reason: str) -> None:
    (grade,) = student_grades(rows, [student], pictures=False)
    if mark is None:
        take_back(rows, student, question, who=who, why=reason)
    elif grade.is_current:
        give(rows, student, question, mark=mark, who=who, why=reason, is_adjustment=True)
        judged = judgements.read(rows, [student])[student, question]
        judgements.settle(rows, (entry for entry in judged if entry.fate is not judgements.Fate.TAKEN))
    else:
        raise CourseworkError(
            f"No mark can be given to {grade.label}: {grade.status}. {' '.join(grade.attention)}"
        )
