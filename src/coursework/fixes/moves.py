"""Edits that move a line into, out of or across a loop or a branch."""

import ast
import textwrap
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from coursework.fixes.edits import Code, Edit, quoted, size

LOOPS = (ast.For, ast.While)


def moved_lines(code: Code, owner: Any, body: list[Any]) -> Iterator[Edit]:
    def lines(statement: Any, indent: str) -> str:
        start, end = code.whole_lines(statement)
        return textwrap.indent(textwrap.dedent(code.source[start:end]), indent)

    for before, statement in pairwise(body):
        (start, _), (middle, end), indent = (
            code.whole_lines(before),
            code.whole_lines(statement),
            code.indent(before),
        )
        if before.end_lineno == statement.lineno:
            continue
        if not isinstance(statement, ast.FunctionDef):
            swapped = f"{lines(statement, indent)}\n{lines(before, indent)}"
            yield Edit(((start, end, swapped),), "These two steps are in the wrong order.", 4, swapped)
        if isinstance(before, (*LOOPS, ast.If)):
            place = "`if`" if isinstance(before, ast.If) else "loop"
            moved = lines(statement, code.indent((before.orelse or before.body)[-1]))
            yield Edit(((middle, end, moved),), f"This line belongs inside the {place}.", 3.5, "indent")
    for loop in [statement for statement in body if isinstance(statement, LOOPS)]:
        for earlier in [s for s in body[: body.index(loop)] if isinstance(s, ast.Assign) and size(s) <= 4]:
            why = f"{quoted(code.text(earlier.targets[0]))} still holds its old value, and has to be reset."
            yield code.insert(loop, code.text(earlier), why, 3.5, "reset")
            yield code.insert(loop.body[0], code.text(earlier), why, 4.5, "reset")
        for earlier in [
            s for s in body[: body.index(loop)][-2:] if isinstance(s, ast.Assign) and size(s) > 4
        ]:
            (start, end), (at, _) = code.whole_lines(earlier), code.whole_lines(loop.body[0])
            splices = (start, end + 1, ""), (at, at, lines(earlier, code.indent(loop.body[0])) + "\n")
            why = "This is worked out once, and has to be worked out again inside the loop."
            yield Edit(splices, why, 3, "sink", is_one_place=True)
        if not loop.orelse and any(isinstance(node, ast.Break) for node in ast.walk(loop)):
            for name in code.parameters(loop):
                why = "Nothing deals with a loop that runs to its end without `break`."
                yield code.insert(loop, f"else:\n    return len({name})", why, 3.5, "for else", after=True)
        first = loop.body[0]
        if isinstance(first, ast.Assign) and len(loop.body) > 1:
            (start, _), (middle, end) = code.whole_lines(loop), code.whole_lines(first)
            splices = (start, start, lines(first, code.indent(loop)) + "\n"), (middle, end + 1, "")
            yield Edit(
                splices,
                "This line belongs before the loop, or every turn starts afresh.",
                3,
                "hoist",
                is_one_place=True,
            )
    last = body[-1]
    if isinstance(owner, (*LOOPS, ast.If)) and last.lineno > owner.lineno:
        place, (start, end) = "`if`" if isinstance(owner, ast.If) else "loop", code.whole_lines(last)
        why, rank = (
            f"This line belongs after the {place}, and not inside it.",
            1 if isinstance(last, ast.Return) else 3,
        )
        if len(body) > 1 and last.end_lineno == owner.end_lineno:
            yield Edit(
                ((start, end, lines(last, code.indent(owner))),),
                why,
                rank + isinstance(owner, ast.If),
                "dedent",
            )
        if len(body) > 2 and last.end_lineno == owner.end_lineno:
            both = "\n".join(lines(statement, code.indent(owner)) for statement in body[-2:])
            splice = code.whole_lines(body[-2])[0], end, both
            yield Edit((splice,), f"These lines belong after the {place}, and not inside it.", 3, "dedent")
        if isinstance(last, ast.Return) and body == owner.orelse and len(body) == 1:
            around: Any = owner
            while not isinstance(around, (*LOOPS, ast.Module)):
                around = code.parent[around]
            if isinstance(around, LOOPS) and around.end_lineno == last.end_lineno:
                splice = code.whole_lines(owner.body[-1])[1], end, "\n" + lines(last, code.indent(around))
                yield Edit(
                    (splice,),
                    "This `return` ends the loop on its first turn. It belongs after it.",
                    1.5,
                    "dedent",
                )
