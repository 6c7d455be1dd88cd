"""`report`: a page on the cohort."""

from collections.abc import Iterator

from coursework.commands import Next
from coursework.commands.cohort import heading_of
from coursework.course.folder import Assignment
from coursework.files import write_whole
from coursework.gradebook import judgements
from coursework.gradebook.grades import student_grades
from coursework.gradebook.rows import open_rows
from coursework.pages.cohort import cohort_page
from coursework.team.moderation import compare


def report(assignment: Assignment) -> Iterator[str]:
    path = assignment.export("report.html")
    with open_rows(assignment) as rows:
        rows.require_marks()
        cohort = student_grades(rows, pictures=False)
        moderation = compare(cohort, judgements.read(rows))
        write_whole(path, cohort_page(heading_of(assignment), cohort, moderation).encode())
    yield f"Wrote the cohort report: {assignment.course.shown(path)}"
    if behind := sum(bool(grade.attention) and not grade.is_current for grade in cohort):
        yield f"Its figures leave out {behind} whose marks are out of date. Run `{assignment.command('grade')}`."
    yield Next("open it in a browser.")
