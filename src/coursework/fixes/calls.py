"""Edits to the arguments of a call, the items of a list, and the parameters of a function."""

import ast
import contextlib
import inspect
import re
from collections.abc import Collection, Iterator
from itertools import combinations, permutations
from typing import Any

from coursework.fixes.code import Code
from coursework.fixes.edits import Edit, Span, insertion, quoted, replacement
from coursework.fixes.model import Model
from coursework.fixes.operators import operation
from coursework.fixes.spelling import alike, modules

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
TAKES_ONE_SEQUENCE = re.compile("stack|conc|array|zeros|ones")


def changed_calls(code: Code, model: Model, parameters: Collection[str]) -> Iterator[Edit]:
    """`parameters` has those of the student's earlier functions."""
    for node in code.nodes:
        if isinstance(node, ast.Call):
            yield from _more_arguments(code, node, model)
            yield from _rearranged(code, node)
            yield from _named_argument(code, node, model, parameters)
            yield from _fewer_items(code, node, sorted([*node.args, *node.keywords], key=code.span))
        elif isinstance(node, (ast.List, ast.Tuple)):
            yield from _fewer_items(code, node, node.elts)
            yield from _more_words(code, node, model)
        elif isinstance(node, ast.FunctionDef) and node.name in model.signatures:
            yield from _signatures(code, node, model)


def with_keyword(code: Code, call: ast.Call, keyword: str, rank: float) -> Iterator[Edit]:
    """The call with an argument such as `axis=0` added, unless it already has one of that name."""
    if all(given.arg != keyword.partition("=")[0] for given in call.keywords):
        before = code.source[: code.span(call)[1] - 1].rstrip()
        separator = {"(": "", ",": " "}.get(before[-1], ", ")
        why = f"{quoted(code.text(call.func).rpartition('.')[2])} needs {quoted(keyword)}."
        yield insertion(len(before), separator + keyword, why, rank, keyword)


def _usual_keywords(function: str) -> list[str]:
    return [keyword for keyword, functions in KEYWORDS.items() if function in functions.split()]


def _more_arguments(code: Code, call: ast.Call, model: Model) -> Iterator[Edit]:
    name, parameters = operation(call), code.parameters(call)
    keywords = [f"index={p}.index" for p in parameters] if name == "DataFrame" else _usual_keywords(name)
    for keyword in keywords:
        # An argument that overrides a surprising default, such as `shuffle=False`, is the first thing to try.
        rank = 2.5 if keyword.startswith(("axis", "key", "index")) else 0
        yield from with_keyword(code, call, keyword, rank)
    if call.args and not call.keywords and name in model.globals:
        unused = [own for own in code.variables_at(call) if code.is_never_read(own)]
        numbers = [repr(number) for number in model.numbers if type(number) is float]
        for value, rank in (dict.fromkeys([*parameters, *numbers], 4) | dict.fromkeys(unused, 2)).items():
            why = f"`{name}` also needs the argument `{value}`."
            yield insertion(code.span(call.args[-1])[1], f", {value}", why, rank, f"{name} {value}")


def _rearranged(code: Code, call: ast.Call) -> Iterator[Edit]:
    name = operation(call)
    if name == "argsort":
        why = "This sorts from the smallest up, and the order has to be reversed."
        yield code.replace(call, f"{code.text(call)}[::-1]", why, 0, "reversed order")
    if len(call.args) > 1:
        start, end = code.span(call.args[0])[0], code.span(call.args[-1])[1]
        why = f"`{name}` takes these together, as one argument."
        rank, context = (2, "") if TAKES_ONE_SEQUENCE.search(name) else (6, name)
        yield replacement((start, end), f"[{code.source[start:end]}]", why, rank, "together").within(context)


def _named_argument(code: Code, call: ast.Call, model: Model, parameters: Collection[str]) -> Iterator[Edit]:
    if not call.args or isinstance(call.args[-1], ast.Starred):
        return
    name = operation(call)
    in_model = [
        other for other in model.code.nodes if isinstance(other, ast.Call) and operation(other) == name
    ]
    keywords = [keyword.arg for other in in_model for keyword in other.keywords if keyword.arg]
    keywords += [keyword.partition("=")[0] for keyword in _usual_keywords(name)]
    if name == "partial":
        keywords += parameters
    for keyword in dict.fromkeys(keywords):
        why = f"This argument has to be named, as `{keyword}=`."
        yield insertion(code.span(call.args[-1])[0], f"{keyword}=", why, 3.5, f"{keyword}=")


def _fewer_items(code: Code, node: ast.expr, items: list[Any]) -> Iterator[Edit]:
    for n, item in enumerate(items):
        text, span = code.text(item), _with_its_comma(code, items, n)
        rank, context = (2, "") if isinstance(item, ast.keyword) else (4, operation(node) or code.text(node))
        why = f"{quoted(text)} does not belong here."
        yield replacement(span, "", why, rank, f"without {text}").within(context)
        if text.replace(" ", "") == "squared=False":
            why = "scikit-learn has dropped `squared=False`. Take the square root yourself."
            end = code.span(node)[1]
            yield Edit(((*span, ""), (end, end, " ** 0.5")), why, 0, text, is_one_place=True)


def _with_its_comma(code: Code, items: list[Any], n: int) -> Span:
    start, end = code.span(items[n])
    if n > 0:
        return code.span(items[n - 1])[1], end
    return start, code.span(items[1])[0] if len(items) > 1 else end


def _more_words(code: Code, node: ast.expr, model: Model) -> Iterator[Edit]:
    match node:
        case ast.List([*_, ast.Constant(str()) as last]):
            quote, listed = code.text(last)[-1], re.split("[\"']", code.text(node))
            for word in model.strings:
                if word not in listed:
                    why = f"The list leaves out `{word}`."
                    yield insertion(code.span(last)[1], f", {quote}{word}{quote}", why, 2, word)


def _signatures(code: Code, function: ast.FunctionDef, model: Model) -> Iterator[Edit]:
    """The tests call a function with the model answer's parameters, in their order."""
    own, wanted = function.args.args, model.signatures[function.name]
    required = own[: len(own) - len(function.args.defaults)]
    for one, other in combinations(required, 2):
        why = f"The parameters `{one.arg}` and `{other.arg}` are swapped."
        is_likely = one.arg in wanted and wanted.index(one.arg) != own.index(one)
        splices = (*code.span(one), code.text(other)), (*code.span(other), code.text(one))
        yield Edit(splices, why, 0.5 if is_likely else 5, "parameter order", is_one_place=True, context=why)
    if 0 < len(own) < len(wanted):
        name = wanted[len(own)]
        why = f"The function also has to take `{name}`."
        yield insertion(code.span(own[-1])[1], f", {name}", why, 0, f"takes {name}")
    if spare := required[len(wanted) :]:
        for n, parameter in enumerate(required):
            why = f"The question does not pass `{parameter.arg}`."
            yield replacement(_with_its_comma(code, own, n), "", why, 1, "extra parameter")
    if 1 <= len(spare) <= 2:
        why = f"The question does not pass `{spare[0].arg}`, so it needs a default value."
        ends = [code.span(parameter)[1] for parameter in spare]
        for values in permutations(model.numbers[:5], len(spare)):
            defaults = tuple((end, end, f"={value!r}") for end, value in zip(ends, values, strict=True))
            yield Edit(defaults, why, 1, "extra parameter", is_one_place=True)


def renamed_keyword(code: Code, name: str, packages: Collection[str]) -> Iterator[Edit]:
    """A library function has no such argument, so its signature is searched for what was meant."""
    for node in [node for node in code.nodes if isinstance(node, ast.keyword) and node.arg == name]:
        known: list[str] = []
        for module in modules(packages):
            for owner in (module, getattr(module, "DataFrame", None)):
                with contextlib.suppress(AttributeError, TypeError, ValueError):
                    known += inspect.signature(getattr(owner, operation(code.parent[node]))).parameters
        start = code.span(node)[0]
        for other, rank in alike(name, known, least=55).items():
            why = f"This argument is called `{other}`, and not `{name}`."
            yield replacement((start, start + len(name)), other, why, rank - 1, f"{name} -> {other}")
