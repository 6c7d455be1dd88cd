"""Reading an LMS's grade sheet, and filling it in while the rest of it stays as it was."""

import html
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from coursework.errors import CourseworkError
from coursework.lms import table
from coursework.lms.names import folded, words
from coursework.lms.people import Person
from coursework.lms.system import System
from coursework.lms.systems import SYSTEMS
from coursework.lms.table import Column, Row, Table

ABOVE_MAXIMUM = "the mark is above the column's maximum"

_EXPECTED = (
    "Give a sheet downloaded from Blackboard (with a Username column), Brightspace (Username or OrgDefinedId), "
    "Canvas (Student and ID) or Moodle (the grading worksheet, with Identifier and Grade)."
)
_EXCUSED = {"ex": "excused", "excused": "excused", "exempt": "excused", "n/a": "not assigned"}
# These lines enclose what we write in a comment cell, so that it can be replaced and a person's words cannot.
_FIRST_LINE, _LAST_LINE = "Marks and reasons:", "(End of marks and reasons.)"
_OURS = re.compile(rf"(?:\s|<br ?/?>)*{re.escape(_FIRST_LINE)}.*{re.escape(_LAST_LINE)}", re.S)


@dataclass(frozen=True)
class Sheet:
    system: System
    table: Table
    rows: list[tuple[Person, Row]]
    columns: list[Column]

    def heading(self, column: Column) -> str:
        return self.table.header[column.index]


def read(path: Path) -> Sheet:
    def system_of(row: Row) -> System | None:
        order = ("Brightspace", "Canvas", "Moodle", "Blackboard")
        return next((SYSTEMS[name] for name in order if SYSTEMS[name].is_header(row)), None)

    grid = table.read(path, lambda row: bool(system_of(row)), _EXPECTED, shows_text=False)
    system = system_of(grid.header)
    assert system
    if not (rows := system.people(grid)):
        raise CourseworkError(f"{path} lists no students. {_EXPECTED}")
    if shifted := [str(row.line) for _, row in rows if grid.overflows(row)]:
        raise CourseworkError(f"{path} has more cells than headings on line {shifted[0]}. Download it again.")
    first: dict[str, Person] = {}
    for person, _ in rows:
        if system.ids_last and person.key not in person.ids.values():  # Canvas's own id lasts too.
            person.ids["id"] = f"{system.name}:{person.key}"
        if (other := first.setdefault(person.key, person)).name != person.name:
            raise CourseworkError(
                f"{path} gives one id to {other.label} on line {other.line} and to {person.label} on line "
                f"{person.line}. Download it again."
            )
    return Sheet(system, grid, rows, system.columns(grid))


def choose_column(sheet: Sheet, wanted: str | None, titles: Sequence[str], out_of: float) -> Column:
    """The column that was asked for, else the only one, else the one whose title names the assignment."""
    if wanted:
        key = folded(" ".join(wanted.split()))
        choices = [[c for c in sheet.columns if key in (folded(sheet.heading(c)), folded(c.title))]]
        problem = f"{len(choices[0]) or 'No'} assignment columns are called {wanted!r}"
    else:
        hints = [words(title) for title in titles]
        exact = [column for column in sheet.columns if words(column.title) in hints]
        partial = [column for column in sheet.columns if any(hint in words(column.title) for hint in hints)]
        choices, problem = [sheet.columns, exact, partial], "Cannot tell which column is this assignment's"
    for found in choices:
        if len(found) == 1:
            _require_points(sheet.heading(found[0]), found[0], out_of)
            return found[0]
    if not sheet.columns:
        raise CourseworkError(
            f"The sheet has no assignment column, only: {', '.join(sheet.table.header.cells)}. "
            "Download it again with this assignment's column, and leave its headings as they are."
        )
    headings = "".join(f"\n  {sheet.heading(column)}" for column in sheet.columns)
    raise CourseworkError(f"{problem}. Pass --column to `export`, with one of these headings:{headings}")


def _require_points(heading: str, column: Column, out_of: float) -> None:
    if column.scale:
        raise CourseworkError(
            f"The column {heading!r} is on a scale ({column.scale}), and not in points. "
            f"Set it to points out of {out_of:g} in the LMS and download the sheet again."
        )
    if (maximum := _maximum(column)) is not None and abs(maximum - out_of) > 0.005:
        raise CourseworkError(
            f"The column {heading!r} is out of {maximum:g}, but this assignment is out of {out_of:g}. "
            f"Set its maximum to {out_of:g} in the LMS and download the sheet again, or use --column."
        )


def _maximum(column: Column) -> float | None:
    """It may be written with a sign between its thousands, as in `1,000.00`."""
    return table.number(re.sub(r"[., ](?=\d{3}[.,])", "", column.maximum))


def fill(
    sheet: Sheet, column: Column, marks: Mapping[str, tuple[float, str]], now: datetime
) -> dict[str, str]:
    """Enter each total and comment, which are given by the row's key. Returns why each other one was left out."""
    point, maximum, left = _decimal_point(sheet, column), _maximum(column), {}
    for person, row in sheet.rows:
        if person.key not in marks:
            continue
        total, comment = marks[person.key]
        why = _EXCUSED.get(folded(row[column.index])) or person.closed
        if not why and maximum is not None and total > maximum + 0.005:
            why = ABOVE_MAXIMUM
        if why:
            left[person.key] = why
            continue
        cells = {column.index: table.spelled(total).replace(".", point)}
        if column.comment is not None and comment:
            cells[column.comment] = _with_comment(sheet, row.exact(column.comment), comment)
            cells |= column.fixed
        # Moodle skips a row whose date is older than its own record, as `-` and translated dates are.
        if column.modified is not None:
            cells[column.modified] = f"{now.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
        for index, text in cells.items():
            sheet.table.put(row, index, text)
    return left


def _with_comment(sheet: Sheet, there: str, comment: str) -> str:
    """The LMS shows the cell as HTML, so the comment is escaped. What a person wrote there comes first."""
    ours = html.escape(f"{_FIRST_LINE}\n{comment}\n{_LAST_LINE}", quote=False)
    if not sheet.table.is_unicode:
        ours = ours.encode("ascii", "xmlcharrefreplace").decode()
    return sheet.system.line_break.join(filter(None, [_OURS.sub("", there).strip(), *ours.splitlines()]))


def _decimal_point(sheet: Sheet, target: Column) -> str:
    """The sign in the first decimal of this assignment's column, else of another's."""
    for column in [target, *sheet.columns]:
        for cell in [column.maximum, *(row[column.index] for _, row in sheet.rows)]:
            if match := re.fullmatch(r"\d+([.,])\d+", cell):
                return match[1]
    return "."
