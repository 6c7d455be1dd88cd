"""Which of a submission's cells are the master's, which are the student's, and where those stand."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

from rapidfuzz import fuzz, process

from coursework.notebook.master import Cell, Kind, Master
from coursework.notebook.statements import first_error, parse, tidy
from coursework.recovery.reading import Submitted

DISTINCTIVE_LENGTH = 30
SIMILAR_ENOUGH = 80
MOST_FRAGMENTS = 8
MERGED = "merged with another"
CONTINUATION = re.compile(r"\n*([ \t]+\S|[)\]}]|(else|elif|except|finally)\b)")


@dataclass(frozen=True)
class Piece:
    """A cell, or part of a merged one."""

    source: str
    is_code: bool
    origin: Cell | None = None
    untouched: bool = False
    alike: bool = False
    """Its text, and not only its id, shows it to be the master's cell."""
    repair: str = ""
    gap: tuple[int, int] = (0, 0)
    """The master's cells that it lies between: it stands after the first and before the second."""


def recognise(master: Master, cells: Sequence[Submitted]) -> list[Piece]:
    grade_ids = {cell.grade_id: cell for cell in master.cells if cell.grade_id}
    cell_ids = {cell.cell_id: cell for cell in master.cells if cell.cell_id}
    fixed = {
        cell: text
        for cell in master.cells
        if cell.kind is not Kind.ANSWER and len(text := tidy(cell.released)) >= DISTINCTIVE_LENGTH
    }
    pieces = [
        piece
        for cell in cells
        if cell.source.strip()
        for piece in _identify(
            master, cell, grade_ids.get(cell.grade_id) or cell_ids.get(cell.cell_id), fixed
        )
    ]
    return _located(list(_rejoined(pieces)), len(master.cells))


def _identify(master: Master, cell: Submitted, label: Cell | None, fixed: dict[Cell, str]) -> Iterator[Piece]:
    text = tidy(cell.source)
    if same := master.by_text.get(text):
        origin = label if label in same else same[0] if len(same) == 1 else None
        yield Piece(cell.source, cell.is_code, origin, untouched=True, alike=True)
    elif inner := next((known for known in fixed.values() if f"\n{known}\n" in f"\n{text}\n"), None):
        yield from _unmerge(master, cell, label, fixed, inner)
    else:
        candidates = fixed if label is None else {label: fixed.get(label, "")}
        match = process.extractOne(text, candidates, scorer=fuzz.ratio, score_cutoff=SIMILAR_ENOUGH)
        yield Piece(cell.source, cell.is_code, match[2] if match else label, alike=bool(match))


def _unmerge(
    master: Master, cell: Submitted, label: Cell | None, fixed: dict[Cell, str], inner: str
) -> Iterator[Piece]:
    """Cut a cell round the master's text that it holds."""
    rest = {other: text for other, text in fixed.items() if text != inner}
    for number, part in enumerate(f"\n{tidy(cell.source)}\n".split(f"\n{inner}\n")):
        if number:
            yield from _identify(master, replace(cell, source=inner), label, rest)
        if part.strip():
            for piece in _identify(master, replace(cell, source=part), label, rest):
                yield replace(piece, repair=MERGED)


def _is_broken(source: str) -> bool:
    return bool(first_error(parse(source)))


def _rejoined(pieces: list[Piece]) -> Iterator[Piece]:
    """Put together again a statement that was split over several cells."""
    while pieces:
        piece = pieces.pop(0)
        fragments = [] if piece.untouched or not piece.is_code else _fragments(piece, pieces)
        for fragment in fragments:
            source, origin = f"{piece.source}\n{fragment.source}", piece.origin or fragment.origin
            piece = replace(piece, source=source, origin=origin, repair="split in mid-statement")
            pieces.remove(fragment)
        yield piece


def _fragments(first: Piece, rest: list[Piece]) -> list[Piece]:
    """The cells that complete `first`. Stray cells may lie between them, so the indented ones are also tried alone."""
    near = [p for p in takewhile(lambda p: not p.untouched, rest[:MOST_FRAGMENTS]) if p.is_code]
    indented: list[Piece] = []
    for before, piece in pairwise([first, *near]):
        if CONTINUATION.match(piece.source):
            is_anothers = before not in (first, *indented) and not _is_broken(
                f"{before.source}\n{piece.source}"
            )
            if is_anothers and not _is_broken(first.source):
                break
            indented.append(piece)
    return max(_parsing_start(first, near), _parsing_start(first, indented), key=len)


def _parsing_start(first: Piece, candidates: list[Piece]) -> list[Piece]:
    text, length = first.source, 0
    for count, piece in enumerate(candidates, start=1):
        if not (CONTINUATION.match(piece.source) or _is_broken(text)):
            break
        text = f"{text}\n{piece.source}"
        length = length if _is_broken(text) else count
    return candidates[:length]


def _located(pieces: list[Piece], size: int) -> list[Piece]:
    """Give each piece its gap, by the longest run of recognised cells that is in the master's order."""
    anchors = _longest_rising({n: piece.origin.index for n, piece in enumerate(pieces) if piece.origin})
    places, indexes = list(anchors), [-1, *anchors.values(), size]
    located = []
    for n, piece in enumerate(pieces):
        after = bisect_left(places, n + 1)
        located.append(replace(piece, gap=(indexes[after], indexes[after + 1])))
    return located


def _longest_rising(values: dict[int, int]) -> dict[int, int]:
    runs: list[list[int]] = []
    for key, value in values.items():
        length = bisect_left(runs, value, key=lambda run: values[run[-1]])
        if length == len(runs) or values[runs[length][-1]] != value:
            runs[length : length + 1] = [[*(runs[length - 1] if length else []), key]]
    return {key: values[key] for key in (runs[-1] if runs else [])}
