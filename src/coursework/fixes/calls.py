"""Edits to the arguments of a call, the items of a list, and the parameters of a function."""

import ast
import contextlib
import inspect
import re
from collections.abc import Collection, Iterator
from itertools import combinations, permutations
from typing import Any

from coursework.fixes.edits import Code, Edit, quoted
from coursework.fixes.model import Model, with_keyword
from coursework.fixes.names import alike, modules

KEYWORDS = {
    "axis=0": "sum mean std var min max concat concatenate norm",
    "axis=1": "sum mean std var min max concat concatenate drop",
    "reverse=True": "sort sorted",
    "key=lambda item: item[1]": "sort sorted min max",
    "ascending=False": "sort_values",
    "shuffle=False": "train_test_split",
    "greater_is_better=False": "make_scorer",
    "fit_intercept=False": "LinearRegression",
    "drop=True": "reset_index",
    "ord=1": "norm",
}
"""The arguments that are most often left out, with the functions that take each."""


def changed_calls(code: Code, model: Model, parameters: Collection[str]) -> Iterator[Edit]:
    """`parameters` has those of the student's earlier functions."""
    for node in code.nodes:
        if isinstance(node, ast.Call):
            yield from _more_arguments(code, node, model)
            yield from _rearranged(code, node, model, parameters)
        if isinstance(node, ast.Call | ast.List | ast.Tuple):
            yield from _fewer_items(code, node)
        if isinstance(node, ast.FunctionDef):
            yield from _signatures(code, node, model)
        match node:
            case ast.List(elts=[*_, ast.Constant(value=str()) as last]):
                at, quote, listed = (
                    code.span(last)[1],
                    code.text(last)[-1],
                    re.split("[\"']", code.text(node)),
                )
                for word in [
                    word for word in model.constants if isinstance(word, str) and word not in listed
                ]:
                    yield Edit(
                        ((at, at, f", {quote}{word}{quote}"),), f"The list leaves out `{word}`.", 2, word
                    )


def _name_of(call: ast.Call) -> str:
    return getattr(call.func, "id", "") or getattr(call.func, "attr", "")


def _more_arguments(code: Code, call: ast.Call, model: Model) -> Iterator[Edit]:
    name, parameters = _name_of(call), code.parameters(call)
    keywords = [keyword for keyword, functions in KEYWORDS.items() if name in functions.split()]
    keywords += [f"index={parameter}.index" for parameter in parameters if name == "DataFrame"]
    for keyword in keywords:
        # A sort is more often the wrong way round than out of place, so this comes before its removal.
        rank = 0 if keyword.startswith(("ascending", "reverse")) else 2.5
        yield from filter(None, [with_keyword(code, call, keyword, rank)])
    if call.args and not call.keywords and name in model.globals:
        at = code.span(call.args[-1])[1]
        for value in [*parameters, *(repr(number) for number in model.constants if type(number) is float)]:
            yield Edit(
                ((at, at, f", {value}"),),
                f"`{name}` also needs the argument `{value}`.",
                4,
                f"{name} {value}",
            )


def _rearranged(code: Code, call: ast.Call, model: Model, parameters: Collection[str]) -> Iterator[Edit]:
    name = _name_of(call)
    if name == "argsort":
        why = "This sorts from the smallest up, and the order has to be reversed."
        yield code.replace(call, f"{code.text(call)}[::-1]", why, 0, "reversed order")
    if len(call.args) > 1:
        start, end = code.span(call.args[0])[0], code.span(call.args[-1])[1]
        why, rank = (
            f"`{name}` takes these together, as one argument.",
            2 if re.search("stack|conc|array|zeros|ones", name) else 6,
        )
        yield Edit(((start, end, f"[{code.source[start:end]}]"),), why, rank, "together")
    if call.args and not isinstance(last := call.args[-1], ast.Starred):
        theirs = [
            other for other in model.code.nodes if isinstance(other, ast.Call) and _name_of(other) == name
        ]
        keywords = [keyword.arg for other in theirs for keyword in other.keywords if keyword.arg]
        keywords += [k.partition("=")[0] for k, functions in KEYWORDS.items() if name in functions.split()]
        for keyword in dict.fromkeys([*keywords, *(parameters if name == "partial" else ())]):
            at = code.span(last)[0]
            yield Edit(
                ((at, at, f"{keyword}="),),
                f"This argument has to be named, as `{keyword}=`.",
                3.5,
                f"{keyword}=",
            )


def _fewer_items(code: Code, node: Any) -> Iterator[Edit]:
    items = sorted([*node.args, *node.keywords], key=code.span) if isinstance(node, ast.Call) else node.elts
    for n, item in enumerate(items):
        text, span = code.text(item), _with_its_comma(code, items, n)
        rank = 2 if isinstance(item, ast.keyword) else 4
        yield Edit(((*span, ""),), f"{quoted(text)} does not belong here.", rank, f"without {text}")
        if text.replace(" ", "") == "squared=False":
            why, end = (
                "scikit-learn has dropped `squared=False`. Take the square root yourself.",
                code.span(node)[1],
            )
            yield Edit(((*span, ""), (end, end, " ** 0.5")), why, 0, text, is_one_place=True)


def _with_its_comma(code: Code, items: list[Any], n: int) -> tuple[int, int]:
    start, end = code.span(items[n])
    return (code.span(items[n - 1])[1], end) if n else (start, code.span(items[1])[0] if items[1:] else end)


def _signatures(code: Code, function: ast.FunctionDef, model: Model) -> Iterator[Edit]:
    """The tests call a function with the model answer's parameters, in their order."""
    own = function.args.args
    wanted = model.signatures.get(function.name, [parameter.arg for parameter in own])
    required = own[: len(own) - len(function.args.defaults)]
    for one, other in combinations(required, 2) if function.name in model.signatures else ():
        why = f"The parameters `{one.arg}` and `{other.arg}` are swapped."
        is_likely = one.arg in wanted and wanted.index(one.arg) != own.index(one)
        splices = (*code.span(one), code.text(other)), (*code.span(other), code.text(one))
        yield Edit(splices, why, 0.5 if is_likely else 5, "parameter order", is_one_place=True)
    if 0 < len(own) < len(wanted):
        at, name = code.span(own[-1])[1], wanted[len(own)]
        yield Edit(((at, at, f", {name}"),), f"The function also has to take `{name}`.", 0, f"takes {name}")
    for n, parameter in enumerate(required) if len(required) > len(wanted) else ():
        why = f"The question does not pass `{parameter.arg}`."
        yield Edit(((*_with_its_comma(code, own, n), ""),), why, 1, "extra parameter")
    spare = required[len(wanted) :]
    numbers = [number for number in model.constants if type(number) in (int, float)][:5]
    for values in (v for count in (1, 2) if count == len(spare) for v in permutations(numbers, count)):
        defaults = tuple(
            (code.span(p)[1], code.span(p)[1], f"={v!r}") for p, v in zip(spare, values, strict=True)
        )
        why = f"The question does not pass `{spare[0].arg}`, so it needs a default value."
        yield Edit(defaults, why, 1, "extra parameter", is_one_place=True)


def renamed_keyword(code: Code, name: str, packages: Collection[str]) -> Iterator[Edit]:
    """A library function has no such argument, so its signature is searched for what was meant."""
    for node in [node for node in code.nodes if isinstance(node, ast.keyword) and node.arg == name]:
        known: list[str] = []
        for module in modules(packages):
            for owner in (module, getattr(module, "DataFrame", None)):
                with contextlib.suppress(AttributeError, TypeError, ValueError):
                    known += inspect.signature(getattr(owner, _name_of(code.parent[node]))).parameters
        start = code.span(node)[0]
        for other, rank in alike(name, known, least=55).items():
            why = f"This argument is called `{other}`, and not `{name}`."
            yield Edit(((start, start + len(name), other),), why, rank - 1, f"{name} -> {other}")
