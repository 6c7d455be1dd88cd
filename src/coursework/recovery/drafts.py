"""What the student wrote, with the master's own text taken out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from coursework.notebook.master import Cell, Kind, Master, Question
from coursework.notebook.statements import Statement, blocks, bound, parse
from coursework.recovery.recognise import Piece

DEFINED = re.compile(r"(?:def|class) +(\w+)|(\w+)[\w, ]*=")
FENCED = re.compile(r"^ *(?:```|~~~)\w* *\n(.*?)^ *(?:```|~~~)", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True, eq=False)
class Draft:
    """A cell of the student's."""

    source: str
    is_code: bool
    gap: tuple[int, int]
    label: Question | None = None
    """The question whose answer cell it claims to be."""
    statements: tuple[Statement, ...] = ()
    error: str = ""
    repair: str = ""
    question: Question | None = None
    """The question that it is taken to answer."""
    second_try: Question | None = None
    """The question whose names it defines again, away from the answer itself."""

    @property
    def binds(self) -> frozenset[str]:
        return bound(self.statements)

    @cached_property
    def salvaged(self) -> list[Statement]:
        """The statements that can still be made out, in a cell with a syntax error."""
        return [s for block in blocks(self.source) for s in parse(block).statements] if self.error else []

    def only(self, statements: Sequence[Statement]) -> "Draft":
        if len(statements) == len(self.statements):
            return self
        return replace(self, source="\n".join(s.text for s in statements), statements=tuple(statements))

    def as_code(self, source: str) -> "Draft":
        code = parse(source)
        whole = replace(self, source=source, is_code=True, statements=code.statements, error=code.error)
        return replace(whole, statements=tuple(s for s in code.statements if not s.is_stub))

    def is_near(self, master: Master, question: Question) -> bool:
        start, end = self.gap
        return question is self.label or any(c.section is question for c in master.cells[max(start, 0) : end])


def drafts_of(master: Master, pieces: Sequence[Piece]) -> list[Draft]:
    own = [draft for piece in pieces if not piece.untouched for draft in _own_part(master, piece)]
    drafts = [part for draft in own for part in (_unmerged(master, draft) if draft.error else [draft])]
    return [draft if draft.is_code else _code_in_text(master, draft, drafts) or draft for draft in drafts]


def _own_part(master: Master, piece: Piece) -> Iterator[Draft]:
    origin = piece.origin
    label = master.question_of[origin] if origin and origin.kind is Kind.ANSWER else None
    draft = Draft(piece.source, False, piece.gap, label, repair=piece.repair)
    if origin is None or label:
        yield draft.as_code(piece.source) if piece.is_code else draft
    elif piece.is_code or origin.is_code:
        draft = draft.as_code(piece.source)
        if added := _added_code(master, origin, draft.statements):
            yield replace(draft.only(added), repair=piece.repair or "typed into a provided cell")
    else:
        given = {line.strip() for line in origin.released.split("\n")}
        if added_lines := [line for line in piece.source.split("\n") if line.strip() not in given]:
            yield replace(draft, source="\n".join(added_lines))


def _unmerged(master: Master, draft: Draft) -> list[Draft]:
    """Where answers share a cell, a syntax error in one must not take the others with it."""
    parts: list[tuple[Question | None, str]] = [(None, "")]
    for block in blocks(draft.source):
        name = DEFINED.match(block)
        owner = next((q for q in master.answers if name and (name[1] or name[2]) in q.asked), None)
        current, text = parts.pop()
        starts_another = owner and current and owner is not current
        parts += (
            [(current, text), (owner, block)] if starts_another else [(owner or current, f"{text}\n{block}")]
        )
    if len(parts) == 1:
        return [draft]
    split = [(owner, replace(draft.as_code(text), repair="merged with another")) for owner, text in parts]
    return [replace(part, label=owner) if part.error else part for owner, part in split]


def _added_code(master: Master, origin: Cell, statements: Sequence[Statement]) -> list[Statement]:
    """What to keep of an edited provided cell or test: imports, helpers and answers, but no change to it."""
    given, theirs = {s.shape for s in origin.released_statements}, bound(origin.released_statements)
    added = [s for s in statements if s.shape not in given and (s.is_import or not s.binds & theirs)]
    if bound(added) & (origin.section.asked if origin.section else master.asked):
        return [s for s in added if "assert" not in s.text.split()[:1]]
    return [s for s in added if s.is_import or (s.binds and not s.touches & master.provided - master.asked)]


def _code_in_text(master: Master, draft: Draft, drafts: Sequence[Draft]) -> Draft | None:
    """A markdown or raw cell counts as code when it holds an answer that no code cell gives."""
    code = replace(
        draft.as_code("\n".join(FENCED.findall(draft.source)) or draft.source),
        repair=draft.repair or "not a code cell",
    )
    label = draft.label if draft.label and draft.label.cell.is_code else None
    rivals = [other for other in drafts if other.is_code and (not label or other.is_near(master, label))]
    unanswered = master.asked - bound(s for rival in rivals for s in rival.statements)
    if code.binds & unanswered:
        return code
    if label and not code.binds & master.asked and (code.binds or label.asked & unanswered):
        return code
    return None
