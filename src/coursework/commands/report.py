"""`report`: a page on the cohort."""

from collections.abc import Iterator

from coursework.commands import Next
from coursework.commands.cohort import heading_of, open_cohort
from coursework.course.folder import Assignment
from coursework.files import write_whole
from coursework.pages.cohort import cohort_page


def report(assignment: Assignment) -> Iterator[str]:
    path = assignment.export("report.html")
    with open_cohort(assignment) as (cohort, _):
        write_whole(path, cohort_page(heading_of(assignment), cohort).encode())
    yield f"Wrote the cohort report: {assignment.course.shown(path)}"
    yield Next("open it in a browser.")
