"""Edits that add, delete or rewrite one whole statement."""

import ast
from collections.abc import Iterator
from typing import Any

from coursework.fixes.edits import Code, Cost, Edit, size
from coursework.fixes.expressions import SYMBOLS
from coursework.fixes.moves import LOOPS, moved_lines
from coursework.fixes.returns import added_returns, is_print

LARGEST_DELETION = 14


def changed_lines(code: Code) -> Iterator[Edit]:
    for node in [code.tree, *code.nodes]:
        if isinstance(node, ast.FunctionDef):
            yield from added_returns(code, node)
            yield from _openings(code, node)
        for field in ("body", "orelse"):
            body = getattr(node, field, None)
            if isinstance(body, list) and (body := [s for s in body if s in code.parent]):
                yield from moved_lines(code, node, body)
        if isinstance(node, ast.stmt):
            yield from _rewrites(code, node)


def deletion(code: Code, statement: Any, why: str, rank: float, cost: Cost = Cost.SLIP) -> Edit:
    parent = code.parent[statement]
    siblings = parent.body if statement in getattr(parent, "body", ()) else getattr(parent, "orelse", ())
    start, end = code.whole_lines(statement)
    if len(siblings) == 1 or code.source[start : code.span(statement)[0]].strip():
        return code.replace(statement, "pass", why, rank, f"without {code.text(statement)}", cost=cost)
    return Edit(((start, end + 1, ""),), why, rank, f"without {code.text(statement)}", cost)


def first_values(code: Code, name: str) -> Iterator[Edit]:
    """A function uses a variable before giving it a value."""
    functions = [code.scope[node] for node in code.nodes if isinstance(node, ast.Name) and node.id == name]
    for function in [function for function in dict.fromkeys(functions) if function is not code.tree]:
        first = next(statement for statement in function.body if statement in code.parent)
        lengths = [f"len({parameter})" for parameter in code.parameters(function)]
        for value in ("0", "[]", "False", "()", *lengths):
            why = f"`{name}` is used before it has a value."
            yield code.insert(first, f"{name} = {value}", why, 2.2, f"first value {value}")


def _openings(code: Code, function: ast.FunctionDef) -> Iterator[Edit]:
    first = next((statement for statement in function.body if statement in code.parent), None)
    if first is None or first.lineno == function.lineno:
        return
    for name in code.parameters(function):
        for value in ("0", "[]", "False"):
            why = f"The function does not allow for an empty `{name}`."
            yield code.insert(first, f"if not {name}:\n    return {value}", why, 2.8, f"guard {value}")
        why = f"The function changes the caller's `{name}`. Work on a copy."
        yield code.insert(first, f"{name} = {name}.copy()", why, 2.5, "{}.copy()")
        if "np" in code.words:
            why = f"`{name}` has to be made into an array of floats of the function's own."
            yield code.insert(first, f"{name} = np.array({name}, dtype=float)", why, 3.5, "{}.copy()")


def _rewrites(code: Code, statement: Any) -> Iterator[Edit]:
    text = code.text(statement)
    if (
        size(statement) <= LARGEST_DELETION
        and not isinstance(statement, ast.Pass | ast.FunctionDef)
        and not is_print(statement)
    ):
        is_stub = "NotImplementedError" in text
        why = (
            "The stub's `raise` is still here, so nothing after it runs."
            if is_stub
            else "This line does not belong here."
        )
        yield deletion(code, statement, why, 0 if is_stub else 3.2, Cost.FORM if is_stub else Cost.SLIP)
    match statement:
        case ast.Expr(ast.BinOp(ast.Name(name), ast.Sub(), value)):
            yield code.replace(
                statement, f"{name} = {code.text(value)}", "This should be `=`, and not `-`.", 1
            )
        case ast.While(test):
            for name in code.variables(statement):
                for limit in [p for p in code.parameters(statement) if p != name]:
                    why = f"The loop should go on until `{name}` has `{limit}` items."
                    yield code.replace(test, f"len({name}) < {limit}", why, 4, binds=6)
        case ast.AugAssign(target, op, value) if type(op) in SYMBOLS:
            name, symbol = code.text(target), SYMBOLS[type(op)]
            why = (
                f"`{symbol}=` changes `{name}` in place, and so changes every other name for the same object."
            )
            yield code.replace(
                statement, f"{name} = {name} {symbol} {code.text(value, 12)}", why, 2, "in place"
            )
            yield code.replace(
                statement, f"{name} = {code.text(value)}", f"This should be `=`, and not `{symbol}=`.", 4
            )
            if isinstance(value, ast.Call):
                yield code.replace(
                    statement,
                    code.text(value),
                    "This call changes its object, and gives None.",
                    3,
                    "gives None",
                )
        case ast.Assign([target], value):
            name = code.text(target)
            why = f"This replaces `{name}` on each turn, and should add to it."
            if isinstance(code.parent[statement], (*LOOPS, ast.If)):
                yield code.replace(statement, f"{name} += {code.text(value)}", why, 3.5, "accumulate")
            if isinstance(value, ast.Name | ast.Subscript):
                yield code.replace(
                    statement, f"{code.text(value)} = {name}", "This assignment is the wrong way round.", 3.5
                )
            if (
                isinstance(value, ast.Call)
                and isinstance(value.func, ast.Attribute)
                and code.text(value.func.value) == name
            ):
                yield code.replace(
                    statement,
                    code.text(value),
                    "This call changes its object, and gives None.",
                    2,
                    "gives None",
                )
        case ast.Expr(
            ast.Call(ast.Attribute(ast.Name(name)))
            | ast.Call(ast.Name(), [ast.Name(name), *_])
            | ast.BinOp(ast.Name(name))
        ):
            if not is_print(statement):
                yield code.replace(
                    statement,
                    f"{name} = {text}",
                    "This makes a new value, which is never kept.",
                    2.5,
                    "not kept",
                )
        case ast.Expr(ast.Compare(left, [ast.Eq()], [right])):
            yield code.replace(
                statement,
                f"{code.text(left)} = {code.text(right)}",
                "`==` compares. To assign, use `=`.",
                0.5,
                "==",
            )
        case ast.Return(
            ast.Call(ast.Attribute(ast.Name(name), "sort" | "reverse" | "append" | "extend")) as call
        ):
            new = f"{code.text(call)}\n{code.indent(statement)}return {name}"
            yield code.replace(
                statement, new, "This call changes its object, and gives None.", 1, "gives None"
            )
        case ast.Break() | ast.Continue():
            other = "continue" if text == "break" else "break"
            yield code.replace(statement, other, f"This should be `{other}`, and not `{text}`.", 3)
        case ast.If(body=[*_, last], orelse=orelse):
            start = code.span(statement)[0]
            old = "elif" if text.startswith("elif") else "if"
            for new in ["if"] if old == "elif" else ["elif", *["while"] * (not orelse)]:
                yield Edit(
                    ((start, start + len(old), new),), f"This should be `{new}`, and not `{old}`.", 4, new
                )
            if isinstance(code.parent[statement], LOOPS) and not isinstance(
                last, ast.Return | ast.Break | ast.Continue
            ):
                yield code.insert(
                    last, "break", "The loop has to stop once this is found.", 3.5, "break", after=True
                )
