"""Edits that make a function return its result."""

import ast
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from coursework.fixes.edits import Code, Edit


def is_print(statement: ast.stmt) -> bool:
    return (
        isinstance(statement, ast.Expr)
        and getattr(getattr(statement.value, "func", None), "id", "") == "print"
    )


def added_returns(code: Code, function: ast.FunctionDef) -> Iterator[Edit]:
    own = [node for node in code.nodes if isinstance(node, ast.stmt) and code.scope[node] is function]
    if not own:
        return
    returns = any(isinstance(s, ast.Return) and s.value for s in own)
    last = [statement for statement in function.body if statement in code.parent][-1]
    prints: list[Any] = [s for s in own if is_print(s) and s.value.args]  # type: ignore[attr-defined]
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
    if isinstance(last, ast.Expr) and not is_print(last):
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
