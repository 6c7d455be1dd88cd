"""Edits that wrap an expression in something more, or take something away from round it."""

import ast
from collections.abc import Iterator
from typing import Any

from coursework.fixes.edits import ATOM, Code, Cost, Edit, precedence, quoted
from coursework.fixes.expressions import SYMBOLS
from coursework.fixes.model import Model

# Each wrapping has its pattern, the precedence that its subject needs, its own precedence, a rank and a reason.
FOR_ANY_VALUE = [
    ("{} + 1", 11, 11, 3, "{} is one too small."),
    ("{} - 1", 11, 11, 3, "{} is one too large."),
    ("abs({})", 0, ATOM, 4, "This needs the absolute value of {}."),
    ("len({})", 0, ATOM, 4.5, "This needs the length of {}."),
    ("[{}]", 0, ATOM, 4.5, "{} has to be in a list."),
    ("({},)", 0, ATOM, 5, "{} has to be in a tuple."),
    ("list({})", 0, ATOM, 4.5, "{} has to be made into a new list."),
    ("{}[0]", ATOM, ATOM, 5, "This needs the first item of {}."),
    ("{}[1]", ATOM, ATOM, 4.5, "This needs the second item of {}."),
]
FOR_NUMBERS = [
    ("{} ** 2", 15, 14, 4, "{} has to be squared."),
    ("-{}", 12, 12, 4, "{} has the wrong sign."),
    ("2 * {}", 12, 12, 4, "A factor of 2 is missing."),
    ("{} / 2", 12, 12, 4, "A division by 2 is missing."),
    ("{} ** 0.5", 15, 14, 4.5, "The square root is missing."),
    ("int({})", 0, ATOM, 5, "{} has to be a whole number."),
]
FOR_ARRAYS = [
    ("np.sqrt({})", 0, ATOM, 4, "The square root is missing."),
    ("np.sum({})", 0, ATOM, 4, "{} has to be summed."),
    ("np.mean({})", 0, ATOM, 4.5, "This needs the mean of {}."),
    ("np.sign({})", 0, ATOM, 5, "This needs the signs of {}."),
    ("{}.T", ATOM, ATOM, 4.5, "{} has to be transposed."),
    ("{}.astype(int)", ATOM, ATOM, 5, "These values have to be whole numbers."),
    ("{}.astype(float)", ATOM, ATOM, 5, "{} has to hold floats."),
]
PLAIN_PYTHON = {"{} + 1", "{} - 1", "[{}]", "({},)", "list({})", "{}[0]", "{}[1]", "len({})"}


def wrapped_and_unwrapped(code: Code, model: Model) -> Iterator[Edit]:
    has_arrays = bool({"np", "pd"} & {*model.globals, *code.words}) or "@" in model.code.source
    has_sums = has_arrays or any(symbol in model.code.source for symbol in "*/")
    wrappings = [*FOR_ANY_VALUE, *FOR_NUMBERS * has_sums, *FOR_ARRAYS * has_arrays]
    if "linalg" in model.attributes:
        wrappings.append(("np.linalg.inv({})", 0, ATOM, 3.5, "This needs the inverse of {}."))
    for node in code.nodes:
        if isinstance(node, ast.expr) and not code.is_assigned_to(node):
            yield from _removals(code, node)
            yield from _wrappings(code, node, wrappings, has_arrays)
            yield from _idioms(code, node)


def _idioms(code: Code, node: ast.expr) -> Iterator[Edit]:
    match node:
        case ast.BinOp(matrix, ast.Pow(), ast.UnaryOp(ast.USub(), ast.Constant(1))) | ast.BinOp(
            ast.Constant(1), ast.Div(), matrix
        ):
            why = "This takes the reciprocal of each entry, which is not the inverse of the matrix."
            yield code.replace(node, f"np.linalg.inv({code.text(matrix)})", why, 4, "inverse")
        case ast.Compare(
            left, [ast.Eq() | ast.NotEq() as op], [ast.List([]) | ast.Tuple([]) | ast.Constant(None)]
        ):
            text = f"len({code.text(left)}) {SYMBOLS[type(op)]} 0"
            yield code.replace(
                node, text, "This does not hold for every kind of empty sequence.", 2, "empty", binds=6
            )
        case ast.Compare(ast.Name() | ast.Subscript() as left, [_], [ast.Name() | ast.Subscript() as right]):
            splices = tuple((code.span(side)[1], code.span(side)[1], "[1]") for side in (left, right))
            why = "This compares whole items, and should compare their second parts."
            yield Edit(splices, why, 3.5, "[1]", is_one_place=True)
        case ast.Subscript(slice=ast.Slice(lower, upper) as part):
            for bound in filter(None, (lower, upper)):
                why = f"The slice should not stop or start at {quoted(code.text(bound))}."
                yield Edit(((*code.span(bound), ""),), why, 3.5, code.text(part))
        case ast.Call(ast.Attribute(attr="append"), [ast.Name(name) as item]):
            why = f"Every entry is the same object, which changes later. Store a copy of `{name}`."
            yield code.replace(item, f"{name}.copy()", why, 4, "{}.copy()")
        case ast.Attribute(ast.Name("math") as module):
            yield code.replace(
                module, "np", "`math` works on single numbers. For arrays, use `np`.", 2, "math"
            )


def _removals(code: Code, node: ast.expr) -> Iterator[Edit]:
    kept: list[ast.expr] = []
    match node:
        case ast.BinOp(left, _, right):
            kept = [left, right]
        case ast.BoolOp(values=parts) | ast.Tuple(elts=parts) | ast.List(elts=[_] as parts):
            kept = parts
        case (
            ast.UnaryOp(operand=part)
            | ast.Subscript(value=part)
            | ast.Attribute(value=part, attr="T" | "values")
        ):
            kept = [part]
        case ast.Call(func=function, args=arguments):
            kept = [
                *arguments[:1],
                *([function.value] if isinstance(function, ast.Attribute) else []),
                function,
            ]
    is_a_result = isinstance(node, ast.Tuple) and isinstance(code.parent[node], ast.Return)
    for part in [
        part for part in kept if not isinstance(part, ast.Starred) and code.text(part) not in ("np", "pd")
    ]:
        before, _, after = code.text(node).partition(code.text(part))
        extra = (
            f"{before}…{after}"
            if before.strip("( ") and after.strip(") ")
            else (before.strip("( ") or after.lstrip(") "))
        )
        is_a_shape = isinstance(node, ast.Call) and code.text(node.func).endswith("reshape")
        why = (
            f"The question asks for {quoted(code.text(part))} alone."
            if is_a_result
            else f"{quoted(extra)} does not belong here."
        )
        cost, habit = (
            Cost.FORM if is_a_result or is_a_shape else Cost.SLIP,
            "ravel" if is_a_shape else f"without {extra}",
        )
        yield code.replace(
            node,
            code.text(part),
            why,
            1.8 if is_a_result or extra.replace(" ", "") in ("+1", "-1") else 3,
            habit,
            binds=precedence(part),
            cost=cost,
        )


def _wrappings(code: Code, node: ast.expr, wrappings: list[Any], has_arrays: bool) -> Iterator[Edit]:
    parent, text = code.parent[node], code.text(node)
    if isinstance(node, ast.Constant | ast.Slice | ast.Starred | ast.Lambda) or isinstance(parent, ast.Expr):
        return
    if getattr(parent, "func", None) is node or text in ("np", "pd", "plt"):
        return
    own = list(wrappings)
    if getattr(parent, "test", None) is node or isinstance(node, ast.Compare | ast.BoolOp):
        own = [("not {}", 5, 5, 3.5, "The condition {} is the wrong way round.")]
    if getattr(parent, "iter", None) is node:
        own = [("range({})", 0, ATOM, 3, "To count up to {}, a loop needs `range`."), *own[6:7]]
        own += [("range(len({}))", 0, ATOM, 3, "This loop needs the positions in {}, and not its items.")]
        own += [("enumerate({})", 0, ATOM, 4, "This loop needs the positions in {} as well as its items.")]
    is_a_result = isinstance(parent, ast.Return | ast.Assign)
    if is_a_result or isinstance(parent, ast.Call):
        own += [("{}()", ATOM, ATOM, 3.5, "{} is never called. It needs `()`.")] * isinstance(
            node, ast.Name | ast.Attribute
        )
        own += [("{}[::-1]", ATOM, ATOM, 4, "{} is in the opposite order.")]
    if is_a_result and text in code.parameters(node):
        why = "This is the caller's own {}, so changing it changes theirs. Work on a copy."
        own += [
            ("{}.copy()", ATOM, ATOM, 1, why),
            *[("np.array({}, dtype=float)", 0, ATOM, 1.5, why)] * has_arrays,
        ]
    for name in code.parameters(node) if is_a_result else ():
        own += [(f"{{}}[:{name}]", ATOM, ATOM, 4.5, f"This needs only the first `{name}` items.")] * (
            not has_arrays
        )
    for name in (
        code.parameters(node)[:2]
        if has_arrays and isinstance(node, ast.BinOp | ast.Call) and text[:4] != "len("
        else ()
    ):
        own += [(f"{{}} / len({name})", 12, 12, 4.5, "The division by the number of rows is missing.")]
        own += [
            (f"{{}} / (2 * len({name}))", 12, 12, 5, "The division by twice the number of rows is missing.")
        ]
    for pattern, needs, binds, rank, why in own:
        new = pattern.format(code.text(node, needs))
        inner = (
            0
            if is_a_result
            else 0.5
            + isinstance(parent, ast.Attribute | ast.Subscript) * (parent.__dict__.get("value") is node)
        )
        unlikely = 3 * (
            has_arrays and pattern in PLAIN_PYTHON and not isinstance(parent, ast.Slice | ast.Subscript)
        )
        yield code.replace(node, new, why.format(quoted(text)), rank + inner + unlikely, pattern, binds=binds)
    if has_arrays and isinstance(parent, ast.Return):
        why = "The numbers are right, but they should be in a one-dimensional array."
        yield code.replace(node, f"np.ravel({text})", why, 2, "ravel", cost=Cost.FORM)
