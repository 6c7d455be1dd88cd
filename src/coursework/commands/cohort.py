"""Reading the whole class, for the commands that show or publish marks."""

import contextlib
from collections.abc import Iterator

from coursework import pm25
from coursework.commands.summary import state_of
from coursework.course.folder import Assignment
from coursework.errors import CourseworkError
from coursework.gradebook.catching_up import catch_up
from coursework.gradebook.grades import student_grades
from coursework.gradebook.rows import open_rows
from coursework.pages import Heading
from coursework.student_grade import StudentGrade


def heading_of(assignment: Assignment) -> Heading:
    return Heading(assignment.title, pm25.uses_stand_in(assignment))


@contextlib.contextmanager
def open_cohort(
    assignment: Assignment, *, publishing: bool = False, pictures: bool = True
) -> Iterator[tuple[list[StudentGrade], list[str]]]:
    """Each student's grade, and the lines that say how the class stands.

    Marks that are published must be in the log, so only then is anything written. Publishing ends in an error
    while the master is broken, after the caller has replaced what it published before.
    """
    with open_rows(assignment) as rows:
        rows.require_marks()
        cohort = catch_up(rows, pictures=pictures) if publishing else student_grades(rows, pictures=pictures)
        yield cohort, list(state_of(rows, cohort))
        if publishing and rows.fault:
            raise CourseworkError(
                f"{rows.fault}\nEvery total is held. Mend the master, then run `{assignment.command('grade')}`."
            )
