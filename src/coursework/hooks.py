"""What nbgrader_config.py plugs into nbgrader, so that its own commands and the formgrader use this engine."""

import logging
import shutil
from pathlib import Path
from typing import Any

from nbconvert.exporters import Exporter
from nbformat import NotebookNode
from nbgrader import preprocessors
from nbgrader.api import Gradebook
from nbgrader.converters.base import NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.plugins import ExportPlugin

from coursework.commands import as_one_step
from coursework.commands.cohort import heading_of
from coursework.commands.grade import grade
from coursework.course.folder import Assignment, Course
from coursework.course.release import load_master
from coursework.errors import CourseworkError
from coursework.files import TIMESTAMP, write_whole
from coursework.gradebook import tables as book
from coursework.gradebook.grades import student_grades
from coursework.gradebook.rows import open_rows
from coursework.lms.table import to_csv
from coursework.pages.feedback import feedback_page
from coursework.pages.table import nbgrader_table

book.find_alembic()


class SaveCells(preprocessors.SaveCells):
    """Records the master's cells in the gradebook, even after submissions exist."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        names = resources["nbgrader"]
        with book.opened(CourseDirectory(config=self.config, db_url=names["db_url"])) as gradebook:
            book.sync_cells(gradebook, names["assignment"], names["notebook"], nb)
        return nb, resources


def before_autograde(assignment: str, student: str, notebooks: list[str]) -> None:
    """nbgrader stops at a renamed notebook, or an assignment that is not in the gradebook. The engine need not."""
    folder = Path(notebooks[0]).parent
    found = Course.at(Path.cwd()).assignment(folder.name)
    notebooks[:] = [str(folder / found.master.name)]
    with open_rows(found) as ledger:
        if not ledger.graded:
            ledger.sync(load_master(found).release)


def _course_of(plugin: Any) -> Course:
    return Course(plugin.config, plugin.parent.coursedir)


class _StudentExporter(Exporter):
    """Stands in for nbconvert, which cannot so much as read a damaged notebook."""

    def from_filename(self, filename: str, resources: Any = None, **kw: Any) -> tuple[Any, Any]:
        names = resources["nbgrader"]
        try:
            assignment = _course_of(self).assignment(names["assignment"])
            text = self.render(assignment, names["student"])
        except CourseworkError as error:
            self.log.error("%s", error)
            raise NbGraderException(str(error)) from None
        return text, {**resources, "output_extension": self.file_extension}

    def render(self, assignment: Assignment, student: str) -> str:
        raise NotImplementedError


class Mark(_StudentExporter):
    """For `Autograde`, which calls it twice. The second time, nothing has changed and nothing is marked."""

    file_extension = ".ipynb"

    def render(self, assignment: Assignment, student: str) -> str:
        notebook = assignment.autograded(student)
        is_first_call = not notebook.exists()
        for line in as_one_step(grade(assignment, student)):
            self.log.log(logging.INFO if is_first_call else logging.DEBUG, "%s", line)
        for copy in set(notebook.parent.iterdir()) - {notebook, notebook.with_name(TIMESTAMP)}:
            if copy.is_dir():  # nbgrader has copied in the data, and any page that a student planted.
                shutil.rmtree(copy)
            else:
                copy.unlink()
        return notebook.read_text("utf-8")


class Feedback(_StudentExporter):
    """For `GenerateFeedback`: the same page as `coursework feedback`."""

    file_extension = ".html"

    def render(self, assignment: Assignment, student: str) -> str:
        with open_rows(assignment) as ledger:
            return feedback_page(heading_of(assignment), *student_grades(ledger, [student]))


class Export(ExportPlugin):
    """For `nbgrader export`."""

    def export(self, gradebook: Gradebook) -> None:
        people = {s.id: [s.last_name, s.first_name, s.email] for s in gradebook.students}
        known = {assignment.name for assignment in gradebook.assignments}
        wanted, cohorts = known & set(map(str, self.assignment or known)), {}
        for assignment in _course_of(self).assignments():
            if assignment.name in wanted:
                with open_rows(assignment) as ledger:
                    cohorts[assignment.name] = student_grades(ledger, list(map(str, self.student)) or None)
        rows = nbgrader_table(cohorts, people)
        write_whole(Path(self.to or "grades.csv"), to_csv(rows).decode("utf-8-sig").encode())
