"""What nbgrader_config.py plugs into nbgrader, so that its own commands and the formgrader use this engine."""

import copy
import os
import sysconfig
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from nbconvert.exporters import Exporter
from nbformat import NotebookNode
from nbgrader import preprocessors
from nbgrader.api import Gradebook
from nbgrader.apps.api import NbGraderAPI
from nbgrader.converters.base import BaseConverter, NbGraderException
from nbgrader.plugins import ExportPlugin
from traitlets.config import Config

from coursework import formgrader
from coursework.commands import Next
from coursework.commands.cohort import heading_of
from coursework.commands.export import each_person
from coursework.commands.feedback import write_page
from coursework.commands.grade import grade_these
from coursework.commands.summary import counted, grouped
from coursework.config import CONFIG
from coursework.course.folder import Assignment, Course, default_db_url
from coursework.course.release import load_masters
from coursework.errors import CourseworkError
from coursework.files import write_whole
from coursework.gradebook import class_list
from coursework.gradebook.catching_up import catch_up
from coursework.gradebook.grades import each_grade
from coursework.gradebook.rows import open_rows
from coursework.lms.table import to_csv
from coursework.pages.feedback import feedback_page
from coursework.pages.table import nbgrader_table
from coursework.student_grade import Status

# nbgrader runs `alembic` from PATH to make a gradebook, and the environment may not be activated.
if sysconfig.get_path("scripts") not in os.get_exec_path():
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])


def prepare(c: Config) -> None:
    """Called whenever one of nbgrader's programs reads the course's config."""
    root = Path(c.CourseDirectory.get("root") or Path.cwd()).resolve()
    formgrader.take_literally(root)
    if set("?%").intersection(str(root)):
        c.CourseDirectory.setdefault("db_url", default_db_url(root))
    if (exchange := c.Exchange.get("root")) and not Path(exchange).is_absolute() and (root / CONFIG).exists():
        (root / exchange).mkdir(exist_ok=True)


def _course_of(app: Any) -> Course:
    """A server keeps settings that have since left the config, so for the formgrader it is read afresh."""
    root = Path(app.coursedir.root)
    if isinstance(app.parent, NbGraderAPI) and (root / CONFIG).is_file():
        return Course.at(root)
    config = copy.deepcopy(app.config)
    config.CourseDirectory.root = str(root)
    return Course(config)


class SaveCells(preprocessors.SaveCells):
    """Records the masters' cells in the gradebook, even after submissions exist."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        assignment = _course_of(self.parent.parent).assignment(resources["nbgrader"]["assignment"])
        with open_rows(assignment) as rows:
            rows.sync(load_masters(assignment))
        return nb, resources


def before_autograde(**_: object) -> None:
    """Course folders name this as `c.Autograde.pre_convert_hook`. `Mark` needs nothing done first."""


class _WholeClass(Exporter):
    """A converter that has one of these as its exporter hands it the whole class, and skips its own loop.

    That loop takes one notebook at a time, passes over a folder with no notebook in it, zeroes the marks of a
    notebook under another name, and deletes the old output before it knows that there will be a new one.
    """

    @classmethod
    def convert(cls, assignment: Assignment, students: list[str], force: bool) -> Iterable[str]:
        raise NotImplementedError

    @classmethod
    def run(cls, converter: BaseConverter) -> None:
        course, asked = _course_of(converter), converter.coursedir
        excluded, found = asked.student_id_exclude.split(","), False
        for assignment in course.assignments():
            students = [
                s for s in assignment.students() if _is_named(s, asked.student_id) and s not in excluded
            ]
            if students and _is_named(assignment.name, asked.assignment_id):
                found = True
                cls._run_one(converter, assignment, students)
        if not found:
            folder = course.shown(course.path("submitted", asked.student_id, asked.assignment_id))
            raise CourseworkError(f"No submission of an assignment in source/ matches {folder}.")

    @classmethod
    def _run_one(cls, converter: BaseConverter, assignment: Assignment, students: list[str]) -> None:
        if converter.pre_convert_hook not in (None, before_autograde):
            _run_hook(converter, converter.run_pre_convert_hook, assignment, students)
        for line in cls.convert(assignment, students, converter.force):
            if not isinstance(line, Next):
                converter.log.info("%s", line)
        if converter.post_convert_hook:
            _run_hook(converter, converter.run_post_convert_hook, assignment, students)
        if converter.coursedir.groupshared:
            for student in students:
                converter.set_permissions(assignment.name, student)


def _is_named(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern)


def _run_hook(
    converter: BaseConverter, run: Callable[[], None], assignment: Assignment, students: list[str]
) -> None:
    """A course's own hook is called for each student, as nbgrader would call it."""
    for student in students:
        converter.notebooks = sorted(map(str, assignment.submitted(student).glob("*.ipynb")))
        run()


class Mark(_WholeClass):
    """For `Autograde`: the same batch as `coursework grade`."""

    @classmethod
    def convert(cls, assignment: Assignment, students: list[str], force: bool) -> Iterable[str]:
        return grade_these(assignment, students, force=force)


class Feedback(_WholeClass):
    """For `GenerateFeedback`: the same pages as `coursework feedback`."""

    @classmethod
    def convert(cls, assignment: Assignment, students: list[str], force: bool) -> Iterator[str]:
        heading = heading_of(assignment)
        with open_rows(assignment) as rows:
            refused = [grade for grade in catch_up(rows, students) if not grade.is_current]
            for grade in each_grade(rows, set(students) - {grade.student for grade in refused}):
                write_page(assignment, grade.student, feedback_page(heading, grade))
        yield f"Wrote {counted(len(students) - len(refused), 'page')} for {assignment.name}."
        if refused:
            reasons = ((grade.label, grade.attention) for grade in refused)
            raise CourseworkError("\n".join(grouped("These pages were left as they were:", reasons)))


def _start(converter: BaseConverter, stock: Any = BaseConverter.start) -> None:
    """nbgrader has no setting for a converter's loop, so its `start` is wrapped. Other converters run as ever."""
    if not issubclass(converter.exporter_class, _WholeClass):
        return stock(converter)
    try:
        converter.exporter_class.run(converter)
    except (CourseworkError, OSError) as error:
        converter.log.error("%s", error)
        raise NbGraderException(str(error)) from None


BaseConverter.start = _start
formgrader.install()


class Export(ExportPlugin):
    """For `nbgrader export`."""

    def export(self, gradebook: Gradebook) -> None:
        people = {s.id: [s.last_name, s.first_name, s.email] for s in gradebook.students}
        known = {assignment.name for assignment in gradebook.assignments}
        wanted, cohorts = known & set(map(str, self.assignment or known)), {}
        only = set(map(str, self.student))
        try:
            for assignment in _course_of(self.parent).assignments():
                if assignment.name in wanted:
                    with open_rows(assignment) as rows:
                        everyone = each_person(catch_up(rows), class_list.read(assignment))
                    cohorts[assignment.name] = [
                        grade for grade in everyone if not only or grade.student in only
                    ]
        except CourseworkError as error:
            self.parent.fail("%s", error)
        table = to_csv(nbgrader_table(cohorts, people))
        write_whole(Path(self.to or "grades.csv"), table.decode("utf-8-sig").encode())
        broken = [name for name in cohorts if any(g.status is Status.MASTER_FAILS for g in cohorts[name])]
        if broken:
            self.parent.fail("Totals are held, because the master is broken: %s", ", ".join(broken))
