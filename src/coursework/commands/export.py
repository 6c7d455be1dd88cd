"""`export`: the marks as CSV, and the LMS's sheet filled in."""

import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from coursework.commands import Next, upload
from coursework.commands.cohort import open_cohort
from coursework.commands.summary import counted
from coursework.course.folder import Assignment
from coursework.errors import CourseworkError
from coursework.files import write_whole
from coursework.gradebook.class_list import ClassList
from coursework.gradebook.linking import Linker
from coursework.gradebook.rows import open_rows
from coursework.lms.matching import require_a_match
from coursework.lms.sheets import Sheet
from coursework.lms.table import to_csv
from coursework.pages.table import marks_table
from coursework.student_grade import StudentGrade


def export(assignment: Assignment, sheet: Path | None = None, column: str | None = None) -> Iterator[str]:
    path = assignment.export("marks.csv")
    with upload.nothing_stale_on_failure(assignment, keep=sheet):
        if not (sheet and sheet.resolve() == path.resolve()):
            path.unlink(missing_ok=True)
        people, grid = _class_list(assignment, sheet, column)
        with open_cohort(assignment, publishing=True, pictures=False) as (cohort, state):
            rows = list(each_person(cohort, people))
            write_whole(path, to_csv(marks_table(rows)))
            lines = [
                f"Wrote the marks of {counted(len(rows), 'student')} to {assignment.course.shown(path)}",
                *state,
            ]
            barred: set[str] = set()
            if people and grid:
                filled = upload.fill_sheet(assignment, cohort, people, grid, is_fresh=bool(sheet))
                labels, barred = {grade.student: grade.label for grade in cohort}, filled.barred
                lines += [*filled.lines, *upload.about_people(assignment, people, grid, labels)]
            else:
                upload.remove_uploads(assignment)
            lines += _remove_stale_feedback(assignment, upload.feedback_digest(cohort, people, barred))
    yield from lines
    if all(grade.total is None for grade in cohort):
        yield Next(
            f"see to what is listed above, since no total is final. Then: {assignment.command('export')}"
        )
    elif people:
        yield Next(f"upload the filled sheet to the LMS, then: {assignment.command('report')}")
    else:
        yield Next(f"{assignment.command('export')} --sheet FILE, to fill in your LMS's grade sheet")


def _class_list(
    assignment: Assignment, sheet: Path | None, column: str | None
) -> tuple[ClassList | None, Sheet | None]:
    """Match the work to the sheet before any total is read, since the sheet's times can change them."""
    with open_rows(assignment) as rows:
        rows.require_marks()
        linker = Linker(rows, sheet)
        if not linker.sheet:
            if column:
                raise CourseworkError("--column names a column of the LMS's sheet. Give that with --sheet.")
            return None, None
        people = linker.link()
        if sheet:
            require_a_match(sheet, linker.sheet.system, linker.people, linker.matches)
        if sheet or column:  # This comes before `save`, so a refused sheet does not replace the stored one.
            target = upload.column_for(assignment, linker.sheet, people, sum(rows.points.values()), column)
            people.column = linker.sheet.heading(target) if column else people.column
        linker.save(people)
        return people, linker.sheet


def each_person(cohort: Sequence[StudentGrade], people: ClassList | None) -> Iterator[StudentGrade]:
    """A team's grade is repeated for each of its members."""
    for grade in cohort:
        owners = people.owners.get(grade.student, []) if people else []
        for owner in owners:
            notes = [f"Work of {owner.team}."] if owner.team else []
            if owner.person.closed:
                notes.append(f"Not sent to the LMS: {owner.person.closed}.")
            yield replace(grade, student=owner.student, name=owner.name, attention=[*notes, *grade.attention])
        if not owners:
            yield grade


def _remove_stale_feedback(assignment: Assignment, digest: bytes) -> Iterator[str]:
    if (path := assignment.export(upload.FEEDBACK_ZIP)).exists():
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            if archive.comment == digest:
                return
        path.unlink()
        yield f"Removed {path.name}, which was out of date. Run `{assignment.command('feedback')}` again."
