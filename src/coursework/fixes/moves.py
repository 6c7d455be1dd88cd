"""Edits that move a line into, out of or across a loop or a branch."""

import ast
import textwrap
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from coursework.fixes.code import Code, size
from coursework.fixes.edits import Edit, Splice, quoted, replacement

LOOPS = (ast.For, ast.While)
PLAIN_ASSIGNMENT = 4
"""The most nodes in an assignment such as `total = 0`, which only gives a variable its first value."""


def moved_lines(code: Code, owner: Any, body: list[Any]) -> Iterator[Edit]:
    """`body` is one block of statements, and `owner` is the node that it belongs to."""
    for before, statement in pairwise(body):
        if before.end_lineno != statement.lineno:
            yield from _moved_up(code, before, statement)
    for n, statement in enumerate(body):
        if isinstance(statement, LOOPS):
            yield from _round_a_loop(code, statement, body[:n])
    if isinstance(owner, (*LOOPS, ast.If)) and body[-1].lineno > owner.lineno:
        yield from _moved_out(code, owner, body)
        yield from _return_after_loop(code, owner, body)


def _indented_like(code: Code, statement: ast.stmt, other: ast.stmt) -> str:
    start, end = code.whole_lines(statement)
    return textwrap.indent(textwrap.dedent(code.source[start:end]), code.indent(other))


def _moved_above(code: Code, statement: ast.stmt, other: ast.stmt) -> tuple[Splice, ...]:
    (start, end), at = code.whole_lines(statement), code.whole_lines(other)[0]
    return tuple(sorted([(start, end + 1, ""), (at, at, _indented_like(code, statement, other) + "\n")]))


def _name_of(block: ast.stmt) -> str:
    return "`if`" if isinstance(block, ast.If) else "loop"


def _moved_up(code: Code, before: Any, statement: ast.stmt) -> Iterator[Edit]:
    """A statement goes above the one before it, or inside it."""
    if isinstance(statement, ast.Expr) and code.text(statement)[0] in "+-":
        why = "A new line starts a new statement, so this term is not part of the line above."
        yield replacement((code.span(before)[1], code.span(statement)[0]), " ", why, -1, "joined")
    if not isinstance(statement, ast.FunctionDef):
        span = code.whole_lines(before)[0], code.whole_lines(statement)[1]
        swapped = f"{_indented_like(code, statement, before)}\n{_indented_like(code, before, before)}"
        yield replacement(span, swapped, "These two steps are in the wrong order.", 4, swapped)
    if isinstance(before, (*LOOPS, ast.If)):
        text = _indented_like(code, statement, (before.orelse or before.body)[-1])
        why = f"This line belongs inside the {_name_of(before)}."
        yield replacement(code.whole_lines(statement), text, why, 3.5, "indent").within(text)


def _round_a_loop(code: Code, loop: ast.For | ast.While, above: list[ast.stmt]) -> Iterator[Edit]:
    first = loop.body[0]
    for earlier in above:
        if isinstance(earlier, ast.Assign) and size(earlier) <= PLAIN_ASSIGNMENT:
            why = f"{quoted(code.text(earlier.targets[0]))} still holds its old value, and has to be reset."
            yield code.insert(loop, code.text(earlier), why, 3.5, "reset").within(code.text(earlier))
            rank = 2 if isinstance(first, LOOPS) else 4.5  # An inner loop usually starts its total afresh.
            yield code.insert(first, code.text(earlier), why, rank, "reset").within(code.text(earlier))
    for earlier in above[-2:]:
        if isinstance(earlier, ast.Assign) and size(earlier) > PLAIN_ASSIGNMENT:
            why = "This is worked out once, and has to be worked out again inside the loop."
            yield Edit(_moved_above(code, earlier, first), why, 3, "sink", is_one_place=True)
    if not loop.orelse and any(isinstance(node, ast.Break) for node in ast.walk(loop)):
        for name in code.parameters(loop):
            why = "Nothing deals with a loop that runs to its end without `break`."
            yield code.insert(loop, f"else:\n    return len({name})", why, 3.5, "for else", after=True)
    if isinstance(first, ast.Assign) and len(loop.body) > 1:
        why = "This line belongs before the loop, or every turn starts afresh."
        yield Edit(_moved_above(code, first, loop), why, 3, "hoist", is_one_place=True)


def _moved_out(code: Code, owner: ast.stmt, body: list[ast.stmt]) -> Iterator[Edit]:
    """The last one or two statements of a loop or a branch go after it."""
    last, place = body[-1], f"after the {_name_of(owner)}, and not inside it"
    if last.end_lineno != owner.end_lineno:
        return
    if len(body) > 1:
        rank = (1 if isinstance(last, ast.Return) else 3) + isinstance(owner, ast.If)
        text = _indented_like(code, last, owner)
        edit = replacement(code.whole_lines(last), text, f"This line belongs {place}.", rank, "dedent")
        # Returning from inside a loop is one misconception, whatever is returned.
        yield edit if isinstance(last, ast.Return) and isinstance(owner, LOOPS) else edit.within(text)
    if len(body) > 2:
        span = code.whole_lines(body[-2])[0], code.whole_lines(last)[1]
        text = "\n".join(_indented_like(code, statement, owner) for statement in body[-2:])
        yield replacement(span, text, f"These lines belong {place}.", 3, "dedent").within(text)


def _return_after_loop(code: Code, owner: Any, body: list[ast.stmt]) -> Iterator[Edit]:
    """A loop that ends with `else: return` loses the `else`, and returns once it is over."""
    last, loop = body[-1], owner
    if not (isinstance(last, ast.Return) and body == owner.orelse == [last]):
        return
    while not isinstance(loop, (*LOOPS, ast.Module)):
        loop = code.parent[loop]
    if isinstance(loop, LOOPS) and loop.end_lineno == last.end_lineno:
        span = code.whole_lines(owner.body[-1])[1], code.whole_lines(last)[1]
        why = "This `return` ends the loop on its first turn. It belongs after it."
        yield replacement(span, "\n" + _indented_like(code, last, loop), why, 1.5, "dedent")
