"""The notebook that is marked: the master's cells, with the student's answers and extra cells in position."""

import ast
import builtins
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from coursework.notebook.graph import support
from coursework.notebook.master import Cell, Kind, Master, Question
from coursework.notebook.statements import Statement, bound, free, tidy
from coursework.recovery.blocks import Block, Role
from coursework.recovery.reading import Submitted
from coursework.recovery.recognise import Piece, recognise
from coursework.recovery.rules import place
from coursework.recovery.student_cells import StudentCells


@dataclass(frozen=True)
class Rebuilt:
    blocks: list[Block]
    """In running order."""
    blank: frozenset[Question]
    notes: list[str]
    is_this_assignment: bool
    submitted: Sequence[Submitted]


def rebuild(master: Master, submitted: Sequence[Submitted]) -> Rebuilt:
    pieces = recognise(master, submitted)
    cells = StudentCells(master, pieces)
    own = place(cells)
    blank = frozenset(question for question in master.answers if _is_blank(question, own))
    blocks = _in_order(cells, _without_stubs([*_scaffolding(master, own), *own], blank))
    notes = list(_notes(master, pieces, own))
    return Rebuilt(
        _with_late_helpers(master, blocks), blank, notes, _is_this_assignment(master, pieces, own), submitted
    )


def masters_blocks(master: Master) -> list[Block]:
    def block(cell: Cell) -> Block:
        question = master.question_of.get(cell)
        statements = question.solution if question and cell.kind is Kind.ANSWER else cell.statements
        return Block(cell.source, cell.is_code, statements, Role.MASTER, question, cell)

    return list(map(block, master.cells))


def _is_blank(question: Question, own: list[Block]) -> bool:
    def is_work(statement: Statement) -> bool:
        return not (statement.is_stub or statement.shape in {*question.cell.released_shapes, "Pass()"})

    answer = [block for block in own if block.answers(question)]
    # Where a person marks a code cell, comments alone are an answer.
    if question.cell.points and any(
        set(b.source.split()) - set(question.cell.released.split()) for b in answer
    ):
        return False
    return not any(not block.is_code or any(map(is_work, block.statements)) for block in answer)


def _scaffolding(master: Master, own: list[Block]) -> Iterator[Block]:
    """What the release gives in an answer cell still runs, if the student left that cell alone or lost it."""
    for question in master.answers:
        if question.cell.is_code and not any(b.label is question and b.answers(question) for b in own):
            yield Block("", True, question.cell.released_statements, Role.ANSWER, question, label=question)


def _without_stubs(own: list[Block], blank: frozenset[Question]) -> list[Block]:
    """Remove `raise NotImplementedError` stubs, except in unanswered questions, which must still fail."""
    written = bound(s for block in own for s in block.statements if not s.is_stub)

    def kept(block: Block) -> Iterator[Statement]:
        for statement in block.statements:
            is_needed = block.question in blank if isinstance(statement.node, ast.Raise) else True
            if not statement.is_stub or (is_needed and not statement.binds & written):
                yield statement

    return [replace(block, statements=tuple(kept(block))) for block in own]


def _in_order(cells: StudentCells, own: list[Block]) -> list[Block]:
    """Answers go to their question's place. Other cells stay as they stood to the cells round them."""
    slots: dict[Block, int] = {}
    following: Question | None = None
    for block in reversed(own):
        slots[block] = block.gap[1] - 1
        if block.role is Role.ANSWER and block.question:
            slots[block], following = block.question.cell.index, block.question
        elif following and cells.is_near(block, following):
            slots[block] = min(slots[block], following.cell.index)
    blocks = [*masters_blocks(cells.master), *own]
    return sorted(blocks, key=lambda block: block.cell.index if block.cell else slots[block])


def _with_late_helpers(master: Master, blocks: list[Block]) -> list[Block]:
    """Code may use a name from a visible check, from a cell that marking skips, or from further down."""
    known = set(vars(builtins))
    ordered: list[Block] = []
    for position, block in enumerate(blocks):
        runs = block.kind in (None, Kind.PROVIDED)
        if runs and (missing := free(block.statements) - known):
            above = [(b.kind, s) for b in blocks[:position] if b.cell for s in b.cell.released_statements]
            sources = {Role.FROM_A_CHECK: [s for kind, s in above if kind is Kind.TEST], Role.EXTRA: []}
            if block.role is Role.ANSWER:
                sources[Role.EXTRA] += [s for kind, s in above if kind is Kind.SKIPPED]
                sources[Role.EXTRA] += [s for b in blocks[position + 1 :] if not b.cell for s in b.statements]
            for role, statements in sources.items():
                spare = [
                    s
                    for s in statements
                    if s.is_import or not s.touches & (master.asked | known | block.binds)
                ]
                if helpers := tuple(support([s for s in spare if not s.error], missing - known)):
                    ordered.append(Block("", statements=helpers, role=role))
                    known |= bound(helpers)
        ordered.append(block)
        known |= block.binds if runs else set()
    return ordered


def _notes(master: Master, pieces: list[Piece], own: list[Block]) -> Iterator[str]:
    has_labels = any(block.label for block in own)
    untouched = {piece.origin for piece in pieces if piece.untouched}
    for question in master.answers:
        answer = [block for block in own if block.answers(question)]
        main = [b for b in answer if b.label is question or b.binds & question.asked or not b.is_code]
        for repair in dict.fromkeys(block.repair for block in answer if block.repair):
            yield f"{question.id}: the answer's cell was {repair}; the answer was recovered from it."
        if len(main) > 1:
            yield f"{question.id}: the answer is copied or split over several cells; they were taken in order."
        elif main and question.cell in untouched:
            yield f"{question.id}: the answer stands beside an untouched stub; the stub was ignored."
        elif main and main[0].label is not question and has_labels and not main[0].repair:
            yield f"{question.id}: the answer was found by its content, in a cell not labelled as its own."
    unique = [c for c in master.of_kind(Kind.PROVIDED, Kind.TEST) if master.by_text[tidy(c.released)] == [c]]
    if any(cell.released.strip() and cell not in untouched for cell in unique):
        yield "Where provided cells or checks differed from the course's own current ones, those were used."


def _is_this_assignment(master: Master, pieces: list[Piece], own: list[Block]) -> bool:
    """Ids such as `q01` prove nothing: it takes a quarter of the master's text, or two answers."""
    fixed = {cell for cell in master.cells if cell.kind is not Kind.ANSWER and cell.released.strip()}
    seen = {piece.origin for piece in pieces if piece.alike} & fixed
    defined = bound(statement for block in own for statement in block.statements)
    answered = sum(bool(question.asked) and question.asked <= defined for question in master.answers)
    # A very short master has little to be known by but its ids.
    is_short = len(fixed) < 4 and any(piece.origin for piece in pieces)
    return is_short or len(seen) > len(fixed) / 4 or answered >= max(1, min(2, len(master.answers)))
