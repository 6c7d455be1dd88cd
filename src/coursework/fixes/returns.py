"""Edits that make a function return its result."""

import ast
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from coursework.fixes.code import Code
from coursework.fixes.edits import Edit, replacement


def is_print(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Name("print"))):
            return True
    return False


def added_returns(code: Code, function: ast.FunctionDef) -> Iterator[Edit]:
    own: list[Any] = [n for n in code.nodes if isinstance(n, ast.stmt) and code.scope[n] is function]
    if not own:
        return
    has_return = any(isinstance(statement, ast.Return) and statement.value for statement in own)
    prints = [statement for statement in own if is_print(statement) and statement.value.args]
    yield from _in_place_of_prints(code, function, prints, has_return)
    match last := code.without_docstrings(function.body)[-1]:
        case ast.Return(ast.Constant(True) as value):
            for name in code.variables(function)[len(function.args.args) :]:
                why = f"The result also depends on `{name}`: it is true only if something was found."
                for test in (f"{name} == 1", f"len({name}) == 1"):
                    yield code.replace(value, test, why, 2.5, "found")
        case ast.Return(ast.Tuple(results)):
            for unused in filter(code.is_never_read, code.variables(function)[len(function.args.args) :]):
                why = f"`{unused}` is worked out, but something else is returned in its place."
                yield from (code.replace(result, unused, why, 1) for result in results)
        case _ if not (isinstance(last, ast.Return) and last.value):
            yield from _at_the_end(code, function, last, has_return)


def _in_place_of_prints(
    code: Code, function: ast.FunctionDef, prints: list[Any], has_return: bool
) -> Iterator[Edit]:
    why, kind = "The result is printed, but the function has to return it.", "print for return"
    for statement in prints:
        arguments = statement.value.args
        values = [code.text(a) for a in arguments if not isinstance(a, ast.Constant | ast.JoinedStr)]
        fields = [ast.unparse(f.value) for f in ast.walk(statement) if isinstance(f, ast.FormattedValue)]
        text = ", ".join(values or fields or [code.text(arguments[0])])
        yield code.replace(statement, f"return {text}", why, 2.5 if has_return else 0, kind)
    # A function that ends with two or three prints may have that many results.
    tail: list[Any] = [statement for statement in function.body[-3:] if statement in prints]
    if len(tail) > 1 and tail == function.body[-len(tail) :]:
        text = ", ".join(code.text(statement.value.args[-1]) for statement in tail)
        yield replacement((code.span(tail[0])[0], code.span(tail[-1])[1]), f"return {text}", why, 0, kind)


def _at_the_end(code: Code, function: ast.FunctionDef, last: ast.stmt, has_return: bool) -> Iterator[Edit]:
    why = "The function works out its result, but never returns it."
    if isinstance(last, ast.Expr) and not is_print(last):
        yield code.replace(last, f"return {code.text(last)}", why, 2 if has_return else 0, "no return")
    context = ""
    if has_return:  # This student knows about `return`, and has overlooked a case of this one function.
        why, context = "When no other `return` is reached, the function gives None.", function.name
    for text, rank in _likely_results(code, function, has_return).items():
        if isinstance(last, ast.Return | ast.Pass):
            yield code.replace(last, f"return {text}", why, rank, "no return").within(context)
        else:
            yield code.insert(last, f"return {text}", why, rank, "no return", after=True).within(context)


def _likely_results(code: Code, function: ast.FunctionDef, has_return: bool) -> dict[str, float]:
    """What a function may have been meant to end by returning, with the rank of each."""
    latest_first = code.variables(function)[::-1]
    results = {name: 0.5 + order / 10 + (3 if has_return else 0) for order, name in enumerate(latest_first)}
    for inner in function.body:
        if isinstance(inner, ast.FunctionDef):
            results[f"{inner.name}({', '.join(a.arg for a in inner.args.args)})"] = 1
    if not has_return:
        return results | {f"{earlier}, {later}": 3 for later, earlier in combinations(latest_first[:5], 2)}
    for node in code.nodes:
        if isinstance(node, ast.Return) and code.scope[node] is function and node.value:
            results[code.text(node.value)] = 3 if isinstance(node.value, ast.Constant) else 1.8
    results |= {f"len({name})": 2 for name in code.parameters(function)}
    return results | {"False": 2, "True": 3, "0": 2.5, "[]": 3}
