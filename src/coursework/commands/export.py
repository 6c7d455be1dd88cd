"""`export`: the marks as CSV, and the LMS's sheet filled in."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from coursework.commands import Next
from coursework.commands.cohort import open_cohort
from coursework.commands.summary import counted
from coursework.course.folder import Assignment
from coursework.files import write_whole
from coursework.lms import sheets
from coursework.lms.table import to_csv
from coursework.pages.table import marks_table
from coursework.student_grade import StudentGrade


def export(assignment: Assignment, sheet: Path | None = None, column: str | None = None) -> Iterator[str]:
    with open_cohort(assignment) as (cohort, state):
        filled = list(_fill(assignment, cohort, sheet, column)) if sheet else []
        write_whole(path := assignment.export("marks.csv"), to_csv(marks_table(cohort)))
    yield f"Wrote the marks of {counted(len(cohort), 'student')} to {assignment.course.shown(path)}"
    yield from state
    yield from filled
    if sheet:
        yield Next(f"upload the filled sheet to the LMS, then: coursework report {assignment.name}")
    else:
        yield Next(f"coursework export {assignment.name} --sheet FILE, to fill in your LMS's grade sheet")


def _fill(
    assignment: Assignment, cohort: Sequence[StudentGrade], sheet: Path, column: str | None
) -> Iterator[str]:
    submitted = set(assignment.students())
    filled = sheets.fill(
        sheet,
        {s.student: s.total for s in cohort if s.questions or s.student in submitted},
        titles=[assignment.name, assignment.master.stem, assignment.title],
        out_of=cohort[0].out_of,
        column=column,
        now=datetime.now(UTC),
    )
    path = assignment.export(f"upload{sheet.suffix}")
    write_whole(path, filled.content)
    where = f"the {filled.lms} column {filled.column!r}"
    yield f"Filled {counted(len(filled.filled), 'mark')} into {where}: {assignment.course.shown(path)}"
    for remark, students in (
        ("Left as they were, having no final mark yet", filled.left_blank),
        ("Did not match any row of the sheet", filled.not_in_sheet),
        ("In the sheet, but absent", filled.rows_without_student),
    ):
        if students:
            yield f"  {remark}: {', '.join(students)}"
