"""Reading the whole class, for the commands that publish marks."""

import contextlib
from collections.abc import Iterator

from coursework.commands.summary import state_of
from coursework.course.folder import Assignment
from coursework.gradebook.grades import student_grades
from coursework.gradebook.rows import open_rows
from coursework.pages import Heading
from coursework.pm25 import dataset
from coursework.student_grade import StudentGrade


def heading_of(assignment: Assignment) -> Heading:
    return Heading(assignment.title, dataset.is_stand_in(assignment.source))


@contextlib.contextmanager
def open_cohort(assignment: Assignment) -> Iterator[tuple[list[StudentGrade], list[str]]]:
    with open_rows(assignment) as ledger:
        ledger.require_marks()
        cohort = student_grades(ledger)
        yield cohort, list(state_of(ledger, cohort))
