"""Edits to whole lines: a missing return, a guard, a result that is not kept, or a line in the wrong place."""

import ast
import textwrap
from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import Any

from coursework.fixes.edits import Code, Cost, Edit, quoted, size
from coursework.fixes.expressions import SYMBOLS

LOOPS = (ast.For, ast.While)
LARGEST_DELETION = 14


def changed_lines(code: Code) -> Iterator[Edit]:
    for node in [code.tree, *code.nodes]:
        if isinstance(node, ast.FunctionDef):
            yield from _returns(code, node)
            yield from _openings(code, node)
        for field in ("body", "orelse"):
            body = getattr(node, field, None)
            if isinstance(body, list) and (body := [s for s in body if s in code.parent]):
                yield from _moves(code, node, body)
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


def _is_print(statement: ast.stmt) -> bool:
    return (
        isinstance(statement, ast.Expr)
        and getattr(getattr(statement.value, "func", None), "id", "") == "print"
    )


def _returns(code: Code, function: ast.FunctionDef) -> Iterator[Edit]:
    own = [node for node in code.nodes if isinstance(node, ast.stmt) and code.scope[node] is function]
    if not own:
        return
    returns = any(isinstance(s, ast.Return) and s.value for s in own)
    last = [statement for statement in function.body if statement in code.parent][-1]
    prints: list[Any] = [s for s in own if _is_print(s) and s.value.args]  # type: ignore[attr-defined]
    why = "The result is printed, but the function has to return it."
    for statement in prints:
        values = [
            code.text(a) for a in statement.value.args if not isinstance(a, ast.Constant | ast.JoinedStr)
        ]
        fields = [ast.unparse(f.value) for f in ast.walk(statement) if isinstance(f, ast.FormattedValue)]
        text = ", ".join(values or fields or [code.text(statement.value.args[0])])
        yield code.replace(statement, f"return {text}", why, 2.5 * returns, "print for return")
    if (
        len(tail := [s for s in function.body[-3:] if s in prints]) > 1
        and tail == function.body[-len(tail) :]
    ):
        text = ", ".join(code.text(statement.value.args[-1]) for statement in tail)  # type: ignore[attr-defined]
        yield Edit(
            ((code.span(tail[0])[0], code.span(last)[1], f"return {text}"),), why, 0, "print for return"
        )
    if isinstance(last, ast.Return) and isinstance(last.value, ast.Constant) and last.value.value is True:
        for name in code.variables(function)[len(function.args.args) :]:
            why = f"The result also depends on `{name}`: it is true only if something was found."
            for test in (f"{name} == 1", f"len({name}) == 1"):
                yield code.replace(last.value, test, why, 2.5, "found")
    if isinstance(last, ast.Return) and last.value:
        return
    why = "The function works out its result, but never returns it."
    if isinstance(last, ast.Expr) and not _is_print(last):
        yield code.replace(last, f"return {code.text(last)}", why, 2 * returns, "no return")
    variables = code.variables(function)[::-1]
    results = {name: 0.5 + order / 10 + 3 * returns for order, name in enumerate(variables)}
    for inner in [statement for statement in function.body if isinstance(statement, ast.FunctionDef)]:
        results[f"{inner.name}({', '.join(a.arg for a in inner.args.args)})"] = 1
    results |= {f"{b}, {a}": 3 for a, b in combinations(variables[:5], 2) if not returns}
    if returns:
        why = "When no other `return` is reached, the function gives None."
        results |= {f"len({name})": 2 for name in code.parameters(function)} | {
            "False": 2,
            "True": 3,
            "0": 2.5,
            "[]": 3,
        }
    for text, rank in results.items():
        if isinstance(last, ast.Return | ast.Pass):
            yield code.replace(last, f"return {text}", why, rank, "no return")
        else:
            yield code.insert(last, f"return {text}", why, rank, "no return", after=True)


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


def _moves(code: Code, owner: Any, body: list[Any]) -> Iterator[Edit]:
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


def _rewrites(code: Code, statement: Any) -> Iterator[Edit]:
    text = code.text(statement)
    if (
        size(statement) <= LARGEST_DELETION
        and not isinstance(statement, ast.Pass | ast.FunctionDef)
        and not _is_print(statement)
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
            if not _is_print(statement):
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
