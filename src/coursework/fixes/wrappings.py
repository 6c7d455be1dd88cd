"""Edits that wrap an expression in something more."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from coursework.fixes.code import Code
from coursework.fixes.edits import Cost, Edit, quoted
from coursework.fixes.idioms import idioms, unwrapped
from coursework.fixes.model import Model
from coursework.fixes.operators import ATOM, LOOSEST, NOT, POWER, PRODUCT, SUM, operation


class Wrapping(NamedTuple):
    pattern: str
    """Here and in `why`, `{}` stands for the expression that is wrapped."""
    rank: float
    why: str
    needs: int = LOOSEST
    """The precedence that the expression needs if it is to go without brackets."""
    binds: int = ATOM
    """The precedence of the result."""
    is_a_habit: bool = False
    """Whether needing it twice is one misconception, whatever is wrapped."""


AS_A_LIST = Wrapping("list({})", 4.5, "{} has to be made into a new list.")
FOR_ANY_VALUE = [
    Wrapping("{} + 1", 3, "{} is one too small.", needs=SUM, binds=SUM),
    Wrapping("{} - 1", 3, "{} is one too large.", needs=SUM, binds=SUM),
    Wrapping("abs({})", 4, "This needs the absolute value of {}."),
    Wrapping("len({})", 4.5, "This needs the length of {}."),
    Wrapping("[{}]", 4.5, "{} has to be in a list."),
    Wrapping("({},)", 5, "{} has to be in a tuple.", is_a_habit=True),
    AS_A_LIST,
    Wrapping("{}[0]", 5, "This needs the first item of {}.", needs=ATOM),
    Wrapping("{}[1]", 4.5, "This needs the second item of {}.", needs=ATOM),
]
RARE_WITH_ARRAYS = {wrapping.pattern for wrapping in FOR_ANY_VALUE} - {"abs({})"}
FOR_NUMBERS = [
    Wrapping("{} ** 2", 4, "{} has to be squared.", needs=ATOM, binds=POWER),
    Wrapping("-{}", 4, "{} has the wrong sign.", needs=PRODUCT, binds=PRODUCT),
    Wrapping("2 * {}", 4, "A factor of 2 is missing.", needs=PRODUCT, binds=PRODUCT),
    Wrapping("{} / 2", 4, "A division by 2 is missing.", needs=PRODUCT, binds=PRODUCT),
    Wrapping("{} ** 0.5", 4.5, "The square root is missing.", needs=ATOM, binds=POWER, is_a_habit=True),
    Wrapping("int({})", 5, "{} is a float, and has to be an integer.", is_a_habit=True),
]
FOR_ARRAYS = [
    Wrapping("np.sqrt({})", 4, "The square root is missing.", is_a_habit=True),
    Wrapping("np.sum({})", 4, "{} has to be summed.", is_a_habit=True),
    Wrapping("np.mean({})", 4.5, "This needs the mean of {}."),
    Wrapping("np.sign({})", 5, "This needs the signs of {}."),
    Wrapping("{}.T", 4.5, "{} has to be transposed.", needs=ATOM),
    Wrapping("{}.astype(int)", 5, "These values have to be whole numbers.", needs=ATOM, is_a_habit=True),
    Wrapping("{}.astype(float)", 5, "{} has to hold floats.", needs=ATOM, is_a_habit=True),
]
FOR_A_LOOP = [
    Wrapping("range({})", 3, "To count up to {}, a loop needs `range`.", is_a_habit=True),
    AS_A_LIST,
    Wrapping("range(len({}))", 3, "This loop needs the positions in {}, and not its items.", is_a_habit=True),
    Wrapping(
        "enumerate({})", 4, "This loop needs the positions in {} as well as its items.", is_a_habit=True
    ),
]
NEGATED = Wrapping("not {}", 3.5, "The condition {} is the wrong way round.", needs=NOT, binds=NOT)


def rewritten_values(code: Code, model: Model) -> Iterator[Edit]:
    """Each expression that is read: with less round it, with more, and in another idiom."""
    has_arrays = bool({"np", "pd"} & {*model.globals, *code.words}) or "@" in model.code.source
    usual = list(FOR_ANY_VALUE)
    if has_arrays or "*" in model.code.source or "/" in model.code.source:
        usual += FOR_NUMBERS
    if has_arrays:
        usual += FOR_ARRAYS
    if "linalg" in model.attributes:
        usual.append(Wrapping("np.linalg.inv({})", 3.5, "This needs the inverse of {}."))
    for node in code.nodes:
        if isinstance(node, ast.expr) and not code.is_assigned_to(node):
            yield from unwrapped(code, node)
            if _may_be_wrapped(code, node):
                yield from _wrapped(code, node, usual, has_arrays)
            yield from idioms(code, node)
    yield from _each_result_wrapped(code, usual)


def _each_result_wrapped(code: Code, usual: list[Wrapping]) -> Iterator[Edit]:
    """Results that come from the same function, such as a training and a test error, lack the same last step."""
    results = defaultdict(list)
    for node in code.nodes:
        whole = code.parent[node] if isinstance(code.parent[node], ast.Tuple) else node
        if isinstance(node, ast.Call) and code.is_a_result(whole):
            results[operation(node)].append(node)
    for calls in (calls for calls in results.values() if len(calls) > 1):
        for wrapping in (wrapping for wrapping in usual if wrapping.is_a_habit):
            splices = tuple((*code.span(call), wrapping.pattern.format(code.text(call))) for call in calls)
            yield Edit(splices, wrapping.why.format("Each result"), wrapping.rank - 1, wrapping.pattern)


def _may_be_wrapped(code: Code, node: ast.expr) -> bool:
    return not (
        isinstance(node, ast.Constant | ast.Slice | ast.Starred | ast.Lambda)
        or isinstance(code.parent[node], ast.Expr)
        or code.is_called(node)
        or code.text(node) in ("np", "pd", "plt")
    )


def _wrapped(code: Code, node: ast.expr, usual: list[Wrapping], has_arrays: bool) -> Iterator[Edit]:
    parent, text = code.parent[node], code.text(node)
    if getattr(parent, "iter", None) is node:
        usual = FOR_A_LOOP
    elif getattr(parent, "test", None) is node or isinstance(node, ast.Compare | ast.BoolOp):
        usual = [NEGATED]
    # A whole result is the likeliest thing to need wrapping, and the `a` of `a.b` or `a[b]` is the least likely.
    is_an_owner = isinstance(parent, ast.Attribute | ast.Subscript) and parent.value is node
    depth = 0 if code.is_a_result(node) else 0.5 + is_an_owner
    is_array_work = has_arrays and not isinstance(parent, ast.Slice | ast.Subscript)
    context = code.context(node)
    for pattern, rank, why, needs, binds, is_a_habit in [*usual, *_for_its_place(code, node, has_arrays)]:
        rank = rank + depth + (3 if is_array_work and pattern in RARE_WITH_ARRAYS else 0)
        new = pattern.format(code.text(node, needs))
        edit = code.replace(node, new, why.format(quoted(text)), rank, pattern, binds=binds)
        yield edit if is_a_habit else edit.within(context)
    if has_arrays and isinstance(parent, ast.Return):
        why = "The numbers are right, but they should be in a one-dimensional array."
        yield code.replace(node, f"np.ravel({text})", why, 2, "ravel", cost=Cost.FORM)


def _for_its_place(code: Code, node: ast.expr, has_arrays: bool) -> Iterator[Wrapping]:
    """The wrappings that suit only a result, an argument or a calculation."""
    text, parameters, is_a_result = code.text(node), code.parameters(node), code.is_a_result(node)
    if is_a_result or isinstance(code.parent[node], ast.Call):
        if isinstance(node, ast.Name | ast.Attribute):
            yield Wrapping("{}()", 3.5, "{} is never called. It needs `()`.", needs=ATOM, is_a_habit=True)
        yield Wrapping("{}[::-1]", 4, "{} is in the opposite order.", needs=ATOM)
    if is_a_result and text in parameters:
        why = "This is the caller's own {}, so changing it changes theirs. Work on a copy."
        yield Wrapping("{}.copy()", 1, why, needs=ATOM, is_a_habit=True)
        if has_arrays:
            yield Wrapping("np.array({}, dtype=float)", 1.5, why, is_a_habit=True)
    if is_a_result and not has_arrays:
        for name in parameters:
            yield Wrapping(f"{{}}[:{name}]", 4.5, f"This needs only the first `{name}` items.", needs=ATOM)
    if has_arrays and isinstance(node, ast.BinOp | ast.Call) and not text.startswith("len("):
        for name in parameters[:2]:
            why = "The division by the number of rows is missing."
            yield Wrapping(f"{{}} / len({name})", 4.5, why, needs=PRODUCT, binds=PRODUCT, is_a_habit=True)
            why = "The division by twice the number of rows is missing."
            yield Wrapping(f"{{}} / (2 * len({name}))", 5, why, needs=PRODUCT, binds=PRODUCT, is_a_habit=True)
