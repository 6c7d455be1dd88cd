"""Reading whom `adjust` is about, and until when, from the command line or from a CSV."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from coursework.course.folder import Assignment
from coursework.errors import CourseworkError
from coursework.files import parse_time
from coursework.gradebook.class_list import cohort, student_called
from coursework.gradebook.rows import Rows
from coursework.lms import dates, table

TIME_HEADINGS = ("extension", "until", "time", "deadline", "new deadline", "due", "due date")


@dataclass(frozen=True)
class Extension:
    until: datetime | None
    reason: str


class Finder:
    """Turns a student as typed into our id."""

    def __init__(self, rows: Rows) -> None:
        self.assignment, self._submitted = rows.assignment, rows.assignment.students()
        self.known = {*rows.names(), *cohort(rows)}

    def __call__(self, typed: str) -> str:
        """Before any work is collected, an unknown id is accepted, since extensions are often given that early."""
        found = student_called(self.assignment, typed, self._submitted)
        if found not in self.known and self._submitted:
            raise CourseworkError(
                f"There is no student {typed!r}, and nothing was changed. For one who has yet to hand in, "
                f"first give `collect` the LMS's sheet with --sheet, or run `nbgrader db student add {found}`."
            )
        return found


def new_deadline(assignment: Assignment, due: datetime | None, text: str, where: str) -> datetime:
    if due is None:
        raise CourseworkError(
            f"{assignment.name} has no deadline to extend. Set one in c.Coursework.deadlines."
        )
    try:
        parse_time(text)
    except ValueError:  # A spreadsheet saves dates in its own way. One that could be two dates is refused.
        text = str(dates.parse(text) or text)
    if (until := assignment.course.settings.moment(text, where)) < due:
        raise CourseworkError(f"{where} is {text!r}, which is before the deadline of {assignment.name}.")
    return until


def read_extensions(
    sheet: Path, find: Finder, due: datetime | None, reason: str
) -> tuple[dict[str, Extension], list[str]]:
    """Each student's extension, and remarks on how the sheet was read. One bad row refuses the whole sheet."""

    def is_header(row: table.Row) -> bool:
        return None not in (row.find(*table.ID_HEADINGS), row.find(*TIME_HEADINGS))

    found = table.read(sheet, is_header, "It needs the columns student and extension, and may have reason.")
    places = [found.header.find(*each) for each in (table.ID_HEADINGS, TIME_HEADINGS, ("reason",))]
    extensions: dict[str, Extension] = {}
    for row in (row for row in found.body if any(row.cells)):
        typed, time, why = (row[at] for at in places)
        where = f"Line {row.line} of {sheet}"
        if found.overflows(row):
            raise CourseworkError(
                f"{where} has more cells than there are headings. Put its reason in quotes."
            )
        if not typed:
            raise CourseworkError(f"{where} has no student.")
        if not (why or reason):
            raise CourseworkError(f"{where} has no reason, and nor was --reason given.")
        until = new_deadline(find.assignment, due, time, f"The time on line {row.line} of {sheet}")
        granted = Extension(until, why or reason)
        if extensions.setdefault(find(typed), granted).until != granted.until:
            raise CourseworkError(f"{where} gives {typed} a second, different extension.")
    if not extensions:
        raise CourseworkError(f"{sheet} has no rows under its headings.")
    reasons_read = (each.reason for each in extensions.values() if each.reason != reason)
    return extensions, list(found.as_read(sheet, reasons_read))
