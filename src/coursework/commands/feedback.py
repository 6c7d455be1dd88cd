"""`feedback`: a page for each student."""

from collections.abc import Iterator

from coursework.commands import Next
from coursework.commands.cohort import heading_of, open_cohort
from coursework.commands.summary import counted
from coursework.course.folder import Assignment
from coursework.files import write_whole
from coursework.pages.feedback import feedback_page


def feedback(assignment: Assignment) -> Iterator[str]:
    heading = heading_of(assignment)
    with open_cohort(assignment) as (cohort, state):
        for standing in cohort:
            if standing.questions:
                write_whole(assignment.feedback(standing.student), feedback_page(heading, standing).encode())
            else:
                assignment.feedback(standing.student).unlink(missing_ok=True)
    pages = sum(bool(standing.questions) for standing in cohort)
    yield f"Wrote {counted(pages, 'page')}: {assignment.course.shown(assignment.feedback('<student>'))}"
    yield from state
    yield Next(f"coursework export {assignment.name}")
