"""Replacing the loop of nbgrader's `Autograde` and `GenerateFeedback` with one call for the whole class."""

import copy
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from nbconvert.exporters import Exporter
from nbgrader.apps.api import NbGraderAPI
from nbgrader.converters.base import BaseConverter, NbGraderException
from nbgrader.coursedir import CourseDirectory

from coursework.commands import Next
from coursework.config import CONFIG
from coursework.course.folder import Assignment, Course
from coursework.errors import CourseworkError


def course_of(app: Any) -> Course:
    """An nbgrader program's course. The formgrader's is read afresh, because its server keeps old settings."""
    root = Path(app.coursedir.root)
    if isinstance(app.parent, NbGraderAPI) and (root / CONFIG).is_file():
        return Course.at(root)
    config = copy.deepcopy(app.config)
    config.CourseDirectory.root = str(root)
    return Course(config)


class WholeClass(Exporter):
    """A converter that has one of these as its exporter hands it the whole class, and skips its own loop.

    That loop takes one notebook at a time, passes over a folder with no notebook in it, zeroes the marks of a
    notebook under another name, and deletes the old output before it knows that there will be a new one.
    """

    @classmethod
    def convert(cls, assignment: Assignment, students: list[str], force: bool) -> Iterable[str]:
        raise NotImplementedError

    @classmethod
    def run(cls, converter: BaseConverter) -> None:
        course, asked = course_of(converter), converter.coursedir
        found = False
        for assignment in course.assignments():
            students = chosen(assignment.students(), asked)
            if students and _is_named(assignment.name, asked.assignment_id):
                found = True
                cls._run_one(converter, assignment, students)
        if not found:
            folder = course.shown(course.path("submitted", asked.student_id, asked.assignment_id))
            raise CourseworkError(f"No submission of an assignment in source/ matches {folder}.")

    @classmethod
    def _run_one(cls, converter: BaseConverter, assignment: Assignment, students: list[str]) -> None:
        if converter.pre_convert_hook:
            _run_hook(converter, converter.run_pre_convert_hook, assignment, students)
        for line in cls.convert(assignment, students, converter.force):
            if not isinstance(line, Next):
                converter.log.info("%s", line)
        if converter.post_convert_hook:
            _run_hook(converter, converter.run_post_convert_hook, assignment, students)
        if converter.coursedir.groupshared:
            for student in students:
                converter.set_permissions(assignment.name, student)


def chosen(students: list[str], asked: CourseDirectory) -> list[str]:
    """Those whom nbgrader's options name, and do not exclude."""
    excluded = asked.student_id_exclude.split(",")
    return [name for name in students if _is_named(name, asked.student_id or "*") and name not in excluded]


def _is_named(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern)


def _run_hook(
    converter: BaseConverter, run: Callable[[], None], assignment: Assignment, students: list[str]
) -> None:
    """A course's own hook is called for each student, as nbgrader would call it."""
    for student in students:
        converter.notebooks = sorted(map(str, assignment.submitted(student).glob("*.ipynb")))
        run()


def _start(converter: BaseConverter, stock: Any = BaseConverter.start) -> None:
    """nbgrader has no setting for a converter's loop, so its `start` is wrapped. Other converters run as ever."""
    if not issubclass(converter.exporter_class, WholeClass):
        return stock(converter)
    try:
        converter.exporter_class.run(converter)
    except (CourseworkError, OSError) as error:
        converter.log.error("%s", error)
        raise NbGraderException(str(error)) from None


def install() -> None:
    BaseConverter.start = _start
