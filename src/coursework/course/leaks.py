"""Looking for solutions and hidden tests in what students would be given."""

import builtins
import json
import re
from collections.abc import Iterator

from coursework.course.folder import Assignment
from coursework.notebook.master import Cell, Kind, Master
from coursework.notebook.statements import bound, free

MARKER = re.compile(r"^\W*(BEGIN|START|END)[ _]*(SOL|HID|MARK)[A-Z_ ]*\W*$", re.IGNORECASE | re.MULTILINE)
REGIONS = ("SOLUTION", "HIDDEN TESTS", "MARK SCHEME")
TELLING_LINE, TELLING_ANSWER = 40, 10


def leaks(assignment: Assignment, master: Master) -> Iterator[str]:
    given = {_label(cell): cell.released for cell in master.cells}
    given |= {
        name: path.read_bytes()[:1_000_000].decode(errors="replace") for name, path in master.files.items()
    }
    for place, text in given.items():
        if marker := MARKER.search(text):
            yield f"{place} would be released with {marker[0].strip()!r} in it. Mend the marker, or remove the file."
    for cell in master.cells:
        for region in REGIONS:
            if cell.source.count(f"BEGIN {region}") != cell.source.count(f"END {region}"):
                yield f"{_label(cell)} has BEGIN {region} and END {region} lines that do not pair up."
        for secret in _secrets(cell):
            places = [
                place for place, text in given.items() if place != _label(cell) and secret in _squeezed(text)
            ]
            yield from (
                f"{place} would give away part of {cell.grade_id}: {secret[:60]}" for place in places[:1]
            )
    yield from _unhidden_tests(master)
    yield from _in_released_file(assignment)


def _label(cell: Cell) -> str:
    return f"Cell {cell.grade_id or cell.index + 1}"


def _squeezed(text: str) -> str:
    return re.sub(r"[ \t]+", " ", text)


def _secrets(cell: Cell) -> list[str]:
    """The lines that the release lacks and that would not recur by chance."""
    shown = {_squeezed(line.strip()) for line in cell.released.split("\n")}
    lines = [_squeezed(line.strip()) for line in cell.source.split("\n")]
    if cell.kind not in (Kind.ANSWER, Kind.TEST):
        return []
    lines = [
        line
        for line in lines
        if line and line not in shown and not line.startswith(("#", "import ", "from "))
    ]
    if cell.kind is Kind.TEST:
        return [line for line in lines if line.startswith("assert ") and len(line) >= TELLING_LINE]
    return [line for line in lines if len(line) >= (TELLING_ANSWER if len(lines) == 1 else TELLING_LINE)]


def _unhidden_tests(master: Master) -> Iterator[str]:
    """A test that has lost its markers shows itself by leaning on other hidden code."""
    known = {
        *vars(builtins),
        *master.asked,
        *bound(s for cell in master.cells for s in cell.released_statements),
    }
    hidden = bound(s for cell in master.of_kind(Kind.TEST) for s in cell.statements) - known
    for test in master.of_kind(Kind.TEST):
        if (names := free(test.released_statements) & hidden) or re.search(
            r"\bcoursework\.testing", test.released
        ):
            used = min(names, default="coursework.testing")
            yield f"{_label(test)} would be released using `{used}`, which is hidden. Has it lost its markers?"


def _in_released_file(assignment: Assignment) -> Iterator[str]:
    for path in assignment.release.parent.glob("*.ipynb"):
        try:
            cells = json.loads(path.read_bytes())["cells"]
        except (ValueError, KeyError):
            continue
        if any(cell.get("outputs") or MARKER.search("".join(cell["source"])) for cell in cells):
            yield f"{path} holds saved output, a solution or a hidden test. Delete it, then run `coursework release`."
