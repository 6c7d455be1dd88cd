"""What the student wrote, with the master's own text taken out and merged answers taken apart."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rapidfuzz import fuzz

from coursework.notebook.graph import support
from coursework.notebook.master import Cell, Kind, Master, Question
from coursework.notebook.statements import NO_NAMES, Statement, bound, first_error
from coursework.recovery.blocks import Block
from coursework.recovery.recognise import MERGED, Piece

FENCED = re.compile(r"^ *(?:```|~~~)\w* *\n(.*?)^ *(?:```|~~~)", re.MULTILINE | re.DOTALL)
NEAR_MISS = 88
"""How alike, out of 100, a name must be to one that was asked for, to be taken for a misspelling of it."""


class StudentCells:
    """`blocks` has the student's cells in their order. None of them has a role yet."""

    def __init__(self, master: Master, pieces: Sequence[Piece]) -> None:
        self.master = master
        own = [block for piece in pieces if not piece.untouched for block in self._own_part(piece)]
        self.blocks = [block if block.is_code else self._code_in_text(block, own) or block for block in own]
        self.undefined = master.asked - bound(s for block in self.blocks for s in block.statements)
        self.defined_at_home = {
            question: bound(s for b in self.blocks if self.is_near(b, question) for s in b.statements)
            for question in master.answers
        }
        self.blocks = [part for block in self.blocks for part in self._split(block)]

    def in_section(self, block: Block, question: Question) -> bool:
        start, end = block.gap
        return any(cell.section is question for cell in self.master.cells[max(start, 0) : end])

    def is_near(self, block: Block, question: Question) -> bool:
        return block.label is question or self.in_section(block, question)

    def question_named_by(self, statement: Statement, block: Block) -> Question | None:
        """The question whose name this defines: one round the cell, or one with no answer in its own section."""
        for question in sorted(self.master.answers, key=lambda question: question is not block.label):
            names = question.asked & statement.binds
            if statement.is_definition:
                undefined = question.asked & self.undefined
                misspelt = statement.binds - self.master.asked
                names |= {name for name in undefined for n in misspelt if fuzz.ratio(name, n) >= NEAR_MISS}
            if names and (self.is_near(block, question) or names - self.defined_at_home[question]):
                return question
        return None

    def _own_part(self, piece: Piece) -> Iterator[Block]:
        origin = piece.origin
        label = self.master.question_of[origin] if origin and origin.kind is Kind.ANSWER else None
        block = Block(piece.source, is_code=False, label=label, gap=piece.gap, repair=piece.repair)
        if origin is None or label:
            yield block.as_code(piece.source) if piece.is_code else block
        elif piece.is_code or origin.is_code:
            block = block.as_code(piece.source)
            if added := self._added_code(origin, block.statements):
                yield replace(block.only(added), repair=piece.repair or "typed into a provided cell")
        else:
            given = {line.strip() for line in origin.released.split("\n")}
            if added_lines := [line for line in piece.source.split("\n") if line.strip() not in given]:
                yield replace(block, source="\n".join(added_lines))

    def _added_code(self, origin: Cell, statements: Sequence[Statement]) -> list[Statement]:
        """Of an edited provided cell or test, new imports, helpers and answers are kept. Changes to it are not."""
        master, given = self.master, bound(origin.released_statements)
        added = [s for s in statements if s.shape not in origin.released_shapes and not s.error]
        added = [s for s in added if s.is_import or not s.binds & given]
        if bound(added) & (origin.section.asked if origin.section else master.asked):
            return [s for s in added if "assert" not in s.text.split()[:1]]
        return [
            s for s in added if s.is_import or (s.binds and not s.touches & master.provided - master.asked)
        ]

    def _code_in_text(self, block: Block, others: Sequence[Block]) -> Block | None:
        """A markdown or raw cell counts as code when it holds an answer that no code cell gives."""
        code = block.as_code("\n".join(FENCED.findall(block.source)) or block.source)
        code = replace(code, repair=block.repair or "not a code cell")
        binds = NO_NAMES if first_error(code.statements) else code.binds
        label = block.label if block.label and block.label.cell.is_code else None
        rivals = [other for other in others if other.is_code and (not label or self.is_near(other, label))]
        unanswered = self.master.asked - bound(s for rival in rivals for s in rival.statements)
        is_labelled = label and not binds & self.master.asked and (binds or label.asked & unanswered)
        return code if binds & unanswered or is_labelled else None

    def _split(self, block: Block) -> list[Block]:
        """Share a cell between questions. A helper goes with the answer after it, and the rest with the last."""
        steps = support(block.statements, block.label.asked) if block.label else []
        parts: dict[Question | None, list[Statement]] = {}
        waiting: list[Statement] = []
        owner = None
        for statement in block.statements:
            waiting.append(statement)
            named = self.question_named_by(statement, block)
            if named and block.label and statement in steps and named.cell.index > block.label.cell.index:
                named = None  # It is a step towards this answer, and only shares a later question's name.
            if named or (owner and owner.asked & statement.touches):
                owner = named or owner
                parts.setdefault(owner, []).extend(waiting)
                waiting = []
        parts.setdefault(owner, []).extend(waiting)
        repair = MERGED if len(parts) > 1 else block.repair
        return [replace(block.only(part), question=named, repair=repair) for named, part in parts.items()]
