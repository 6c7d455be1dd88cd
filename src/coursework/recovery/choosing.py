"""Finding this assignment's notebook, by its content, among the files handed in."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from coursework.notebook.master import Master
from coursework.recovery.align import Alignment, align
from coursework.recovery.drafts import Draft
from coursework.recovery.reading import Content, Unreadable, is_by_product, read_cells, unpacked

MOST_CAUSES = 3


@dataclass(frozen=True)
class Choice:
    file: str
    """The file handed in."""
    name: str
    """The same, followed by the notebook's path inside it if it is a zip."""
    content: bytes
    alignment: Alignment
    answers: int
    rivals: tuple[str, ...] = ()
    """Other copies of this assignment that hold different work."""

    @property
    def text(self) -> list[str]:
        return [entry.source for entry in self.alignment.script if isinstance(entry, Draft)]


def choose(master: Master, files: Iterable[tuple[str, Content]], *, collected: bool = False) -> Choice:
    """The copy with most answers; among equals, the rightly named one, then the last saved copy.

    Once `collected`, the choice has been made, and the rightly named one is it.
    """

    def merit(choice: Choice) -> tuple[bool, bool, int, bool, list[int], str]:
        copy = [int(number) for number in re.findall(r"\((\d{1,4})\)", choice.name)]
        named = choice.name == f"{master.name}.ipynb"
        return collected and named, not is_by_product(choice.name), choice.answers, named, copy, choice.name

    best, answered, causes = None, {}, {}
    for file, whole in files:
        for name, content in unpacked(file, whole):
            try:
                choice = _candidate(master, file, name, content)
            except Unreadable as cause:
                causes[name] = cause
                continue
            best = max(best or choice, choice, key=merit)
            if choice.answers and not is_by_product(name):
                answered[name] = choice.text
    damaged = [name for name in causes if name.lower().endswith(".ipynb") and not is_by_product(name)]
    if best is None or (damaged and (not best.answers or is_by_product(best.name))):
        telling = [name for name in causes if not name.lower().endswith((".txt", ".csv"))]
        names = (damaged or telling or list(causes))[:MOST_CAUSES]
        raise Unreadable("; ".join(f"{name} {causes[name]}" for name in names) or "no file was handed in")
    return replace(best, rivals=tuple(name for name, text in answered.items() if text != best.text))


def _candidate(master: Master, file: str, name: str, content: Content) -> Choice:
    alignment = align(master, read_cells(content))
    if not alignment.is_this_assignment:
        raise Unreadable("is another assignment: it has too few of this one's cells and answers")
    assert isinstance(content, bytes)
    return Choice(file, name, content, alignment, sum(not alignment.is_blank(q) for q in master.answers))
