"""Choosing the statements to run: the whole notebook, or the slice that one question depends on."""

import builtins
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from coursework.notebook.graph import Graph
from coursework.notebook.master import Kind, Question
from coursework.notebook.statements import NO_NAMES, Statement
from coursework.recovery.blocks import Block, Role


class Step(NamedTuple):
    block: Block
    statement: Statement

    @property
    def is_hidden(self) -> bool:
        cell = self.block.cell
        return cell is not None and self.statement.shape not in cell.released_shapes


def graph_of(steps: Sequence[Step], *, inside: bool) -> Graph:
    """Tests that run outside the student's process keep their variables to themselves.

    A test's bare call, such as `check(df)`, is taken to alter nothing.
    """
    tests = {n for n, step in enumerate(steps) if step.block.kind is Kind.TEST}
    statements = [
        replace(s, passes=NO_NAMES) if s.passes and n in tests else s for n, (_, s) in enumerate(steps)
    ]
    return Graph(statements, apart=() if inside else tests)


def as_submitted(blocks: Sequence[Block], *, inside: bool) -> list[Step]:
    kept = [b for b in blocks if b.kind in (None, Kind.PROVIDED, Kind.TEST)]
    return [Step(b, s) for b in kept if not (inside and b.role is Role.FROM_A_CHECK) for s in b.statements]


def with_substitutions(
    blocks: Sequence[Block], question: Question, replaced: Collection[Question], *, inside: bool
) -> Iterator[Step]:
    """The notebook down to a question's last test, with the model answers in place of the `replaced` ones.

    Extra cells and replaced answers may still supply helpers, but cannot touch a name that belongs to another.
    """
    owned = set[str]()
    for block in blocks:
        statements = block.statements
        if block.kind is Kind.PROVIDED:
            owned |= block.binds
        elif block.kind is Kind.ANSWER and block.question:
            statements = statements if block.question in replaced else ()
            owned |= block.question.asked.union(*(statement.later_reads for statement in statements))
        elif block.kind in (Kind.SKIPPED, Kind.TEXT) or (inside and block.role is Role.FROM_A_CHECK):
            continue
        elif is_spare(block, replaced):
            statements = tuple(s for s in statements if _is_harmless(s, owned))
        yield from (Step(block, statement) for statement in statements)
        if block.cell is question.tests[-1]:
            return


def is_spare(block: Block, replaced: Collection[Question]) -> bool:
    return not block.cell and (block.role is not Role.ANSWER or block.question in replaced)


def _is_harmless(statement: Statement, owned: set[str]) -> bool:
    hides_a_builtin = not statement.is_definition and not statement.binds.isdisjoint(vars(builtins))
    return statement.is_import or not ((statement.touches | statement.passes) & owned or hides_a_builtin)


def sliced(steps: Sequence[Step], is_wanted: Callable[[Step], bool], *, inside: bool) -> list[Step]:
    """The wanted steps and all that they depend on.

    Provided statements that use no answer stay too, since they may write files or set options.
    """
    graph = graph_of(steps, inside=inside)
    provided = {n for n, step in enumerate(steps) if step.block.kind is Kind.PROVIDED}
    setup = provided - graph.affected_by(set(range(len(steps))) - provided)
    needed = graph.needed_by([*setup, *(n for n, step in enumerate(steps) if is_wanted(step))])
    return [step for n, step in enumerate(steps) if n in needed]


def for_questions(
    blocks: Sequence[Block], questions: Sequence[Question], replaced: Collection[Question], *, inside: bool
) -> list[Step]:
    """A test that runs inside may look at anything, so only the spare statements are cut for it."""
    tests = {test for question in questions for test in question.tests}

    def is_wanted(step: Step) -> bool:
        return not is_spare(step.block, replaced) if inside else step.block.cell in tests

    last = max(questions, key=lambda question: question.tests[-1].index)
    return sliced(list(with_substitutions(blocks, last, replaced, inside=inside)), is_wanted, inside=inside)
