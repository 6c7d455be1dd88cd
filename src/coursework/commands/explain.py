"""`explain`: how a mark was reached, for staff."""

import json
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from coursework import pm25
from coursework.batch.trial import trial
from coursework.course.folder import Assignment
from coursework.errors import CourseworkError
from coursework.gradebook import class_list, given, log
from coursework.gradebook.grades import with_submissions
from coursework.gradebook.rows import Rows, open_rows
from coursework.pages import explanation
from coursework.student_grade import Status, StudentGrade


def explain(
    assignment: Assignment, student: str | None = None, as_json: bool = False, no_sandbox: bool = False
) -> Iterator[str]:
    if student and (path := _as_path(assignment, student)):
        if warning := pm25.supply_data(assignment):
            print(warning, file=sys.stderr)
        grade = trial(assignment, path, student, confined=not no_sandbox)
        yield from [_json([grade])] if as_json else explanation.of_trial(grade)
        return
    # The lines are printed after the lock is released, so that a pager does not keep other commands waiting.
    with open_rows(assignment) as rows:
        rows.require_marks()
        students = assignment.students() if student is None else [_find(rows, student)]
        if as_json:
            lines = [_json(grade for grade, _ in with_submissions(rows, students, pictures=False))]
        else:
            lines = list(_recorded(rows, students))
    yield from lines


def _as_path(assignment: Assignment, typed: str) -> Path | None:
    path = Path(typed).expanduser()
    if typed in assignment.students():
        return None
    if not path.exists() and (path.suffix in (".ipynb", ".zip") or "/" in typed):
        raise CourseworkError(f"There is no file {typed}.")
    return path.resolve() if path.exists() else None


def _find(rows: Rows, typed: str) -> str:
    if (student := class_list.student_called(rows.assignment, typed)) in class_list.cohort(rows):
        return student
    raise CourseworkError(f"There is no student {typed!r} in {rows.assignment.name}, and no such file.")


def _recorded(rows: Rows, students: list[str]) -> Iterator[str]:
    assignment, changes = rows.assignment, defaultdict(list)
    listed = class_list.read(assignment)
    only = students[0] if len(students) == 1 and not listed else None
    for entry in log.entries(rows, only):
        # A member may have been given an extension before their team's work had an id.
        member = listed and listed.by_student.get(entry.student)
        changes[member.work if member and member.team else entry.student].append(entry)
    for number, (grade, stored) in enumerate(with_submissions(rows, students, pictures=False)):
        history = sorted([*changes[""], *changes[grade.student]], key=lambda entry: entry.time)
        unseen = [entry for *_, entry in given.unlogged(stored)] if stored else []
        folder = assignment.course.shown(assignment.submitted(grade.student))
        if number:
            yield ""
        yield from explanation.of_student(grade, folder, [*map(str, history), *map(str, unseen)])


def _json(cohort: Iterable[StudentGrade]) -> str:
    """The JSON has no place for a status, so marks that are out of date are reported on standard error."""
    found = {}
    for grade in cohort:
        found[grade.student] = explanation.as_data(grade)
        if not grade.is_current and grade.status is not Status.ABSENT:
            print(f"{grade.student!r}: {grade.status}. {' '.join(grade.attention[:1])}", file=sys.stderr)
    return json.dumps(found, indent=1)
