"""The spreadsheet in which a person gives marks: written out, edited anywhere, and read back."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from coursework.errors import CourseworkError
from coursework.gradebook.judgements import Entry
from coursework.lms import table
from coursework.lms.people import Index
from coursework.lms.table import Row, Table

MAX_CELL_LENGTH = 32_000  # Excel's limit is 32,767 UTF-16 units.
_REQUIRED = ("student", "question", "mark", "comment")
_SUMMARIES = ("total", "sum", "mean", "average")
_EXPECTED = "It needs the columns student, question, mark and comment, as `coursework marks` writes them."
# A spreadsheet would turn this text into another number or a date.
_FRAGILE = re.compile(r"0\d+|\d{12,}|\d+[eE]\d+|\d+(?:[-/.,:]\d+)+")

Line = tuple[Entry, float, Mapping[str, str]]
"""An entry, what it is out of, and evidence for the marker by heading."""


class _BadRow(Exception):
    """What is wrong with one row."""


def write(lines: Iterable[Line]) -> bytes:
    lines = list(lines)
    headings = list(dict.fromkeys(heading for _, _, evidence in lines for heading in evidence))
    rows: list[list[str | float | None]] = []
    for entry, out_of, evidence in lines:
        shown = [_fitted(evidence.get(heading, "")) for heading in headings]
        rows.append(
            [entry.student, entry.question, entry.mark, out_of, entry.comment, *shown, entry.reference]
        )
    header = ["student", "question", "mark", "out_of", "comment", *headings, "reference"]
    return table.to_csv([header, *rows], fragile=_FRAGILE)


def _fitted(text: str) -> str:
    units = text.encode("utf-16-le", errors="replace")
    if len(units) <= 2 * MAX_CELL_LENGTH:
        return text
    return units[: 2 * MAX_CELL_LENGTH].decode("utf-16-le", errors="ignore") + "\n[cut to fit a cell]"


def read(sheet: Path, out_of: Mapping[tuple[str, str], float]) -> tuple[list[Entry], list[str]]:
    """The entries and what to say of them, or one error that lists every bad row. `out_of` has the valid keys."""
    grid = table.read(sheet, lambda row: all(row.find(name) is not None for name in _REQUIRED), _EXPECTED)
    reader = _Reader(sheet, grid, out_of)
    entries: dict[tuple[str, str], tuple[Entry, int]] = {}
    problems = []
    for row in filter(reader.is_entry, grid.body):
        try:
            entry = reader.entry(row)
            first, line = entries.setdefault((entry.student, entry.question), (entry, row.line))
            if first != entry:
                raise _BadRow(f"{entry.student}, {entry.question} has another mark or comment on line {line}")
        except _BadRow as problem:
            problems.append(f"\n  {reader.place(row)}: {problem}")
    if problems:
        raise CourseworkError(f"Nothing was taken from {sheet}. Mend these and try again:{''.join(problems)}")
    found = [entry for entry, _ in entries.values()]
    return found, list(grid.as_read(sheet, (entry.comment for entry in found)))


class _Reader:
    def __init__(self, sheet: Path, grid: Table, out_of: Mapping[tuple[str, str], float]) -> None:
        self.grid, self.out_of = grid, out_of
        self.columns = {name: grid.header.find(name) or 0 for name in _REQUIRED}
        self.optional = [grid.header.find(name) for name in ("out of", "reference", "marker")]
        self.students = Index((student, student) for student, _ in out_of)
        self.questions = Index((question, question) for _, question in out_of)
        self.row_numbers = {row.line: n for n, row in enumerate(grid.body, start=len(grid.above) + 2)}
        headings = [cell.lower() for cell in grid.header.cells]
        if twice := [name for name in _REQUIRED if headings.count(name) > 1]:
            raise CourseworkError(f"{sheet} has two columns called {twice[0]}. Delete or rename one.")

    def place(self, row: Row) -> str:
        """Answers span lines, so a spreadsheet's row number is often not the line number."""
        number = self.row_numbers[row.line]
        return f"line {row.line}" + (f" (row {number} in a spreadsheet)" if number != row.line else "")

    def is_entry(self, row: Row) -> bool:
        """Blank rows, repeated headers, notes in the first column and totals are not entries."""
        cells = tuple(row[index].lower() for index in self.columns.values())
        student, question, mark, comment = cells
        if question or self.students[table.unprotected(student)]:
            return cells != _REQUIRED
        return student not in _SUMMARIES and bool(mark or comment)

    def entry(self, row: Row) -> Entry:
        student = self._one(row, "student", self.students)
        question = self._one(row, "question", self.questions)
        if (student, question) not in self.out_of:
            raise _BadRow(f"{student} has no {question} to mark")
        maximum = self.out_of[student, question]
        stated, reference, marker = (row[column] for column in self.optional)
        if self.grid.overflows(row):
            raise _BadRow("more cells than headings; put quotation marks round a cell that holds a comma")
        if stated and table.number(stated) != table.number(table.spelled(maximum)):
            raise _BadRow(f"out_of is {stated!r}, but {question} is out of {maximum:g}")
        mark = self._mark(row, student, maximum)
        return Entry(student, question, mark, self._comment(row), reference, marker)

    def _comment(self, row: Row) -> str:
        """A comment is kept as typed, but for a space that the header also has after its delimiter."""
        column = self.columns["comment"]
        padding = " " if self.grid.header.exact(column).startswith(" ") else ""
        return table.unprotected(row.exact(column).removeprefix(padding))

    def _one(self, row: Row, heading: str, index: Index) -> str:
        text = table.unprotected(row[self.columns[heading]])
        found = sorted(index[text])
        if not found:
            raise _BadRow(f"unknown {heading} {text!r}")
        if len(found) > 1:
            raise _BadRow(f"{text!r} could be {' or '.join(found)}")
        return found[0]

    def _mark(self, row: Row, student: str, maximum: float) -> float | None:
        text = row[self.columns["mark"]]
        mark = table.number(text)
        if text and mark is None:
            raise _BadRow(
                f"{student}'s mark {text!r} is not a number; give 0 to {maximum:g} or leave it blank"
            )
        if mark is not None and not 0 <= mark <= maximum:
            raise _BadRow(f"{student}'s mark {text} is out of range; give 0 to {maximum:g}")
        return mark
