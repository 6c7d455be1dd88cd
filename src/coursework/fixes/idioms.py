"""Edits that keep only a part of an expression, or replace an idiom that is often misused."""

import ast
import re
from collections.abc import Iterator

from coursework.fixes.code import Code
from coursework.fixes.edits import Cost, Edit, quoted, replacement
from coursework.fixes.operators import ATOM, COMPARISON, SYMBOLS, operation, precedence


def unwrapped(code: Code, node: ast.expr) -> Iterator[Edit]:
    for part in _parts(node):
        text = code.text(part)
        does_nothing = isinstance(code.parent[node], ast.Expr) and not isinstance(part, ast.Call)
        if isinstance(part, ast.Starred) or text in ("np", "pd") or does_nothing:
            continue
        extra = _all_but(text, code.text(node))
        why, kind, cost = f"{quoted(extra)} does not belong here.", f"without {extra}", Cost.SLIP
        rank = 1.8 if extra.replace(" ", "") in ("+1", "-1") else 3
        if isinstance(node, ast.Tuple) and isinstance(code.parent[node], ast.Return):
            why, rank, cost = f"The question asks for {quoted(text)} alone.", 1.8, Cost.FORM
        elif operation(node).endswith("reshape"):
            kind, cost = "ravel", Cost.FORM
        elif operation(node) == "round" and code.is_a_result(node):
            why, rank, cost = "The result should not be rounded.", 1, Cost.FORM
        edit = code.replace(node, text, why, rank, kind, binds=precedence(part), cost=cost)
        # An extra function or variable is known by its name, but an extra `- 1` or `not` could be any slip.
        is_named = cost is Cost.FORM or (extra != "not" and re.search(r"[^\W\d]", extra))
        yield edit if is_named else edit.within(code.context(node))


def _parts(node: ast.expr) -> list[ast.expr]:
    """The parts of an expression that could stand in its place."""
    match node:
        case ast.BinOp(left, _, right):
            return [left, right]
        case ast.BoolOp(values=parts) | ast.Tuple(parts) | ast.List([_] as parts):
            return parts
        case ast.UnaryOp(operand=part) | ast.Subscript(part) | ast.Attribute(part, "T" | "values"):
            return [part]
        case ast.Call(ast.Attribute(owner) as method, arguments):
            return [*arguments[:1], owner, method]
        case ast.Call(function, arguments):
            return [*arguments[:1], function]
    return []


def _all_but(part: str, whole: str) -> str:
    """What is lost when only the part is kept, such as `+ 1` or `abs(…)`."""
    before, _, after = whole.partition(part)
    if before.strip("( ") and after.strip(") "):
        return f"{before}…{after}"
    return before.strip("( ") or after.lstrip(") ")


def idioms(code: Code, node: ast.expr) -> Iterator[Edit]:
    match node:
        case ast.BinOp(matrix, ast.Pow(), ast.UnaryOp(ast.USub(), ast.Constant(1))):
            yield _inverse(code, node, matrix)
        case ast.BinOp(ast.Constant(1), ast.Div(), matrix):
            yield _inverse(code, node, matrix)
        case ast.Compare(
            left, [ast.Eq() | ast.NotEq() as op], [ast.List([]) | ast.Tuple([]) | ast.Constant(None)]
        ):
            text = f"len({code.text(left)}) {SYMBOLS[type(op)]} 0"
            why = "This does not hold for every kind of empty sequence."
            yield code.replace(node, text, why, 2, "empty", binds=COMPARISON)
        case ast.Compare(ast.Name() | ast.Subscript() as left, [_], [ast.Name() | ast.Subscript() as right]):
            splices = tuple((code.span(side)[1], code.span(side)[1], "[1]") for side in (left, right))
            why = "This compares whole items, and should compare their second parts."
            yield Edit(splices, why, 3.5, "[1]", is_one_place=True)
        case ast.Subscript(slice=ast.Slice(lower, upper) as part):
            for bound in filter(None, (lower, upper)):
                why = f"The slice should not stop or start at {quoted(code.text(bound))}."
                yield replacement(code.span(bound), "", why, 3.5, code.text(part))
        case ast.Call(ast.Attribute(attr="append"), [ast.Name(name) as item]):
            why = f"Every entry is the same object, which changes later. Store a copy of `{name}`."
            yield code.replace(item, f"{name}.copy()", why, 4, "{}.copy()")
        case ast.Call(ast.Attribute(left, "join" | "merge" | "dot" as method), [right, *_]):
            why = f"The two sides of `{method}` are the wrong way round."
            splices = (*code.span(left), code.text(right, ATOM)), (*code.span(right), code.text(left))
            yield Edit(splices, why, 1.5, f"sides of {method}", is_one_place=True)
        case ast.Call(ast.Name("map" | "filter" | "zip")) | ast.GeneratorExp() if code.is_a_result(node):
            why = "This only gives its items one at a time. They have to be put in a list."
            yield code.replace(node, f"list({code.text(node)})", why, 0.5, "list({})", cost=Cost.FORM)
        case ast.Dict(values=[_, _, *_] as values) if isinstance(code.parent[node], ast.Return):
            why = "The results should be returned in order, and not in a dictionary."
            text = f"({', '.join(map(code.text, values))})"
            yield code.replace(node, text, why, 1, "dictionary", cost=Cost.FORM)
        case ast.Attribute(owner, "length"):
            why = "Python finds a length with `len`."
            yield code.replace(node, f"len({code.text(owner)})", why, -2, "length")
        case ast.Attribute(owner, "size"):
            why = "`.size` counts every entry. The number of rows is given by `len`."
            yield code.replace(node, f"len({code.text(owner)})", why, 1, "size")
        case ast.Attribute(ast.Name("math") as module):
            why = "`math` works on single numbers. For arrays, use `np`."
            yield code.replace(module, "np", why, 2, "math")


def _inverse(code: Code, node: ast.expr, matrix: ast.expr) -> Edit:
    why = "This takes the reciprocal of each entry, which is not the inverse of the matrix."
    return code.replace(node, f"np.linalg.inv({code.text(matrix)})", why, 4, "inverse")
