"""What nbgrader_config.py plugs into nbgrader, so that its own commands and the formgrader use this engine."""

import os
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbgrader import preprocessors
from nbgrader.api import Gradebook
from nbgrader.exchange.abc import ExchangeReleaseFeedback
from nbgrader.plugins import ExportPlugin
from nbgrader.utils import temp_attrs
from traitlets.config import Config

from coursework import converters, formgrader
from coursework.commands.cohort import heading_of
from coursework.commands.export import each_person
from coursework.commands.feedback import write_page
from coursework.commands.grade import grade_these
from coursework.commands.summary import counted, grouped
from coursework.config import CONFIG
from coursework.converters import WholeClass, chosen, course_of
from coursework.course.adopt import is_plugged_in
from coursework.course.folder import Assignment, default_db_url
from coursework.course.release import load_masters
from coursework.errors import CourseworkError
from coursework.files import write_whole
from coursework.gradebook import cells, class_list
from coursework.gradebook.catching_up import catch_up
from coursework.gradebook.grades import each_grade
from coursework.gradebook.rows import open_rows
from coursework.lms.table import to_csv
from coursework.pages.feedback import feedback_page
from coursework.pages.table import nbgrader_table
from coursework.student_grade import Status, StudentGrade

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


class SaveCells(preprocessors.SaveCells):
    """Records the masters' cells in the gradebook, even after submissions exist."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        assignment = course_of(self.parent.parent).assignment(resources["nbgrader"]["assignment"])
        with open_rows(assignment) as rows:
            cells.sync(rows, load_masters(assignment))
        return nb, resources


def before_autograde(**_: object) -> None:
    """Course folders from version 0.1 name this as `c.Autograde.pre_convert_hook`. `Mark` needs nothing done first."""


class Mark(WholeClass):
    """For `Autograde`: the same batch as `coursework grade`."""

    @classmethod
    def convert(cls, assignment: Assignment, students: list[str], force: bool) -> Iterable[str]:
        return grade_these(assignment, students, force=force)


class Feedback(WholeClass):
    """For `GenerateFeedback`: the same pages as `coursework feedback`."""

    @classmethod
    def convert(cls, assignment: Assignment, students: list[str], force: bool) -> Iterator[str]:
        refused = _write_pages(assignment, students)
        yield f"Wrote {counted(len(students) - len(refused), 'page')} for {assignment.name}."
        if refused:
            raise CourseworkError(_refusal("These pages were left as they were:", refused))


def _write_pages(assignment: Assignment, students: list[str]) -> list[StudentGrade]:
    """Returns the grades that get no page, because the work is gone or must be marked again."""
    heading = heading_of(assignment)
    with open_rows(assignment) as rows:
        refused = [grade for grade in catch_up(rows, students) if not grade.is_current]
        for grade in each_grade(rows, set(students) - {grade.student for grade in refused}):
            write_page(assignment, grade.student, feedback_page(heading, grade))
    return refused


def _refusal(heading: str, refused: list[StudentGrade]) -> str:
    reasons = (
        (grade.label, grade.attention or ["Their work is no longer in submitted/."]) for grade in refused
    )
    return "\n".join(grouped(heading, reasons))


def _release_feedback(release: ExchangeReleaseFeedback, stock: Any = ExchangeReleaseFeedback.start) -> None:
    """Bring each page up to date before it goes out, and keep back those whose marks no longer stand.

    The base class is wrapped, so that this also holds for a course with an exchange plugin of its own.
    """
    if not is_plugged_in(release.config):
        return stock(release)
    asked = release.coursedir
    try:
        assignment = course_of(release).assignment(asked.assignment_id)
        refused = _write_pages(assignment, chosen(assignment.with_feedback(), asked))
    except CourseworkError as error:
        return release.fail(str(error))
    excluded = ",".join([asked.student_id_exclude, *(grade.student for grade in refused)]).strip(",")
    with temp_attrs(asked, student_id_exclude=excluded):
        stock(release)
    if refused:
        release.fail(_refusal("These pages are out of date, and were not released:", refused))


class Export(ExportPlugin):
    """For `nbgrader export`."""

    def export(self, gradebook: Gradebook) -> None:
        people = {s.id: [s.last_name, s.first_name, s.email] for s in gradebook.students}
        known = {assignment.name for assignment in gradebook.assignments}
        wanted, cohorts = known & set(map(str, self.assignment or known)), {}
        only = set(map(str, self.student))
        try:
            for assignment in course_of(self.parent).assignments():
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


converters.install()
formgrader.install()
ExchangeReleaseFeedback.start = _release_feedback
