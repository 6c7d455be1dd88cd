"""Making the formgrader's lists agree with the commands. nbgrader has no setting for these, so its API is wrapped."""

import functools
import glob
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from nbgrader.apps.api import NbGraderAPI

from coursework.config import CONFIG
from coursework.course.adopt import is_plugged_in
from coursework.course.folder import Course
from coursework.errors import CourseworkError
from coursework.gradebook.catching_up import copy_deadline, stored_scores
from coursework.gradebook.grades import student_grades
from coursework.gradebook.rows import Rows
from coursework.gradebook.tables import connected
from coursework.student_grade import Status, StudentGrade


def take_literally(root: Path) -> None:
    """nbgrader builds glob patterns from the course's path, and so takes `[2027]` in it for a pattern."""
    plain, escaped = str(root), glob.escape(str(root))
    if plain == escaped:
        return

    def literal(pattern: str, **options: Any) -> list[str]:
        return glob.glob(pattern.replace(plain, escaped, 1), **options)  # noqa: PTH207

    for name, module in list(sys.modules.items()):
        if name.startswith("nbgrader.") and vars(module).get("glob") is glob:
            vars(module)["glob"] = SimpleNamespace(**{**vars(glob), "glob": literal})


def _assignments(api: NbGraderAPI, only: str | None = None) -> Iterator[Rows]:
    """The course is not locked, or the whole server would wait while a class is being marked."""
    root = Path(api.coursedir.root)
    if is_plugged_in(api.config) and (root / CONFIG).is_file():
        course = Course.at(root)
        with connected(course) as db:
            yield from (Rows(db, each) for each in course.assignments() if only in (None, each.name))


def _score(grade: StudentGrade) -> float:
    return grade.after_penalty if grade.is_current else 0.0


def _show(shown: dict[str, Any], grade: StudentGrade) -> None:
    shown["score"] = _score(grade)
    shown["needs_manual_grade"] = grade.is_current and grade.status is not Status.MARKED
    shown["autograded"] = grade.is_current
    shown["submitted"] = grade.status is not Status.ABSENT


def _get_assignments(stock: Callable[..., Any], api: NbGraderAPI) -> Any:
    for rows in _assignments(api):
        copy_deadline(rows)
        rows.db.commit()
    return stock(api)


def _get_submissions(stock: Callable[..., Any], api: NbGraderAPI, assignment_id: str) -> Any:
    shown = {each["student"]: each for each in stock(api, assignment_id)}
    for rows in _assignments(api, assignment_id):
        for grade in student_grades(rows, shown, pictures=False):
            _show(shown[grade.student], grade)
    return [each for each in shown.values() if each["submitted"]]


def _get_student_submissions(stock: Callable[..., Any], api: NbGraderAPI, student_id: str) -> Any:
    shown = {each["name"]: each for each in stock(api, student_id)}
    for rows in _assignments(api):
        _show(shown[rows.assignment.name], *student_grades(rows, [student_id], pictures=False))
    return list(shown.values())


def _get_students(stock: Callable[..., Any], api: NbGraderAPI) -> Any:
    shown = {each["id"]: each for each in stock(api)}
    for rows in _assignments(api):
        stored = stored_scores(rows)
        for grade in student_grades(rows, stored.keys() & shown, pictures=False):
            student = shown[grade.student]
            student["score"] = round(student["score"] - stored[grade.student] + _score(grade), 2)
    return list(shown.values())


def _without_traceback(stock: Callable[..., Any], api: NbGraderAPI, *args: Any, **options: Any) -> Any:
    """A button's dialog shows a refusal as its message alone."""
    outcome = stock(api, *args, **options)
    if "error" in outcome:
        outcome["error"] = re.split(r"\.(?:NbGraderException|ExchangeError): ", outcome["error"])[-1]
    return outcome


def _wrap(name: str, ours: Callable[..., Any]) -> None:
    """Pass an API method through `ours`. If the course cannot be read, nbgrader's own answer is shown."""
    stock = getattr(NbGraderAPI, name)

    @functools.wraps(stock)
    def method(api: NbGraderAPI, *args: Any, **options: Any) -> Any:
        if not vars(api).get("_is_wrapped"):  # These methods call each other, and once is enough.
            api._is_wrapped = True
            if "timezone" not in api.config.NbGraderAPI:
                api.timezone = api.config.Coursework.get("timezone") or api.timezone
            try:
                return ours(stock, api, *args, **options)
            except CourseworkError as error:
                api.log.error("%s", error)
            finally:
                api._is_wrapped = False
        return stock(api, *args, **options)

    setattr(NbGraderAPI, name, method)


def install() -> None:
    _wrap("get_assignments", _get_assignments)
    _wrap("get_submissions", _get_submissions)
    _wrap("get_student_submissions", _get_student_submissions)
    _wrap("get_students", _get_students)
    _wrap("autograde", _without_traceback)
    _wrap("generate_feedback", _without_traceback)
    _wrap("release_feedback", _without_traceback)
