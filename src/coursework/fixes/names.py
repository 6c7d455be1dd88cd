"""Edits to names: a misnamed answer, a missing import, a misspelling, or the wrong variable or function."""

import ast
import builtins
import importlib
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from types import ModuleType

from rapidfuzz import fuzz

from coursework.fixes.edits import ATOM, Code, Cost, Edit, quoted
from coursework.fixes.model import Model

USUAL_IMPORTS = {"np": "numpy as np", "pd": "pandas as pd", "plt": "matplotlib.pyplot as plt"}
STANDARD = "math collections itertools functools statistics random copy operator"
LIBRARIES = (
    "numpy numpy.linalg pandas sklearn.metrics sklearn.model_selection sklearn.preprocessing scipy.stats"
)
SIBLINGS = """
    sum mean median, min max, argmin argmax, std var, any all, loc iloc ix, as_matrix to_numpy, iteritems
    items, append extend add, remove pop, sort reverse, sorted reversed list, floor ceil round int, zeros
    ones, sin cos, log log2 log10 exp, sum len, hstack vstack column_stack concatenate, dot multiply, sqrt
    square abs sign, keys values items, lower upper, head tail, nlargest nsmallest, arange linspace,
    transform fit_transform, asarray array, count index, list tuple set, ravel flatten, startswith endswith
"""


def _siblings(name: str) -> list[str]:
    groups = (group.split() for group in SIBLINGS.split(","))
    return [other for group in groups if name in group for other in group if other != name]


def modules(packages: Collection[str]) -> list[ModuleType]:
    """The modules that a name may have been meant to come from. A library counts if the master imports it."""
    libraries = [name for name in LIBRARIES.split() if name.partition(".")[0] in packages]
    return [importlib.import_module(name) for name in (*libraries, *STANDARD.split())]


def alike(name: str, others: Iterable[str], least: int = 70) -> dict[str, float]:
    """The others that are near misses of a name, each with a rank."""
    scores = sorted((-fuzz.ratio(name.lower(), other.lower()), other) for other in set(others) - {name})
    return {other: (100 + score) / 30 for score, other in scores[:5] if -score >= least}


def _uses(code: Code, name: str) -> list[ast.Name]:
    return [node for node in code.nodes if isinstance(node, ast.Name) and node.id == name]


def _throughout(code: Code, uses: Iterable[ast.AST], text: str, why: str, rank: float, habit: str) -> Edit:
    return Edit(tuple((*code.span(use), text) for use in uses), why, rank, habit, is_one_place=True)


def misnamed(code: Code, missing: str, asked: Collection[str]) -> Iterator[Edit]:
    """The answer does not define a name that was asked for, so perhaps it has that under another."""
    definitions = {n.name: n for n in code.tree.body if isinstance(n, ast.FunctionDef | ast.ClassDef)}
    for name in [name for name in [*definitions, *code.variables(code.tree)] if name not in asked]:
        uses = [n for n in _uses(code, name) if code.scope[n] is code.tree or name not in code.variables(n)]
        why = f"The question asks for the name `{missing}`, and this is called `{name}`."
        edit = _throughout(code, uses, missing, why, (100 - fuzz.ratio(name, missing)) / 30, "misnamed")
        if name in definitions:
            start = code.source.index(f" {name}", code.span(definitions[name])[0]) + 1
            edit.splices += ((start, start + len(name), missing),)
        edit.cost, edit.alias = Cost.FORM, f"{name} = {missing}"
        yield edit
    for statement in [statement for statement in code.tree.body if statement in code.parent]:
        match statement:
            case ast.Expr(ast.Call(ast.Name("print"), [*_, shown])) | ast.Expr(shown):
                why = f"The result is worked out, but never kept in `{missing}`."
                yield code.replace(statement, f"{missing} = {code.text(shown)}", why, 2, "not kept")


def undefined(
    code: Code, name: str, model: Model, known: Collection[str], packages: Collection[str], top: int
) -> Iterator[Edit]:
    """The answer uses a name that nothing defines. An import may be added at `top`."""
    uses = _uses(code, name)
    imports = [f"from {module.__name__} import {name}" for module in modules(packages) if name in dir(module)]
    if name in USUAL_IMPORTS or name in sys.stdlib_module_names or name in packages:
        imports.insert(0, f"import {USUAL_IMPORTS.get(name, name)}")
    is_called = bool(re.search(rf"\b{name}[(.]", code.source))
    for order, line in enumerate(imports):
        why, rank = f"`{name}` is used, but never imported.", order / 10 + 2 * (not is_called)
        yield Edit(((top, top, f"{line}\n"),), why, rank, f"import {name}")
    for number in [number for number in model.constants if type(number) in (int, float) and not is_called]:
        yield Edit(
            ((top, top, f"{name} = {number!r}\n"),), f"`{name}` is never given a value.", 2.2, f"{name} ="
        )
    for scope in dict.fromkeys(code.scope[use] for use in uses):
        own = dict.fromkeys(code.variables(code.tree), 3.0) | dict.fromkeys(code.variables(scope), 2.0)
        others = own | {f"len({parameter})": 2.5 for parameter in code.parameters(scope)}
        others |= alike(name, [*known, *vars(builtins)], least=60) | alike(name, own, least=50)
        here = [use for use in uses if code.scope[use] is scope]
        for other, rank in others.items():
            why = f"`{name}` is not defined. It should be `{other}`."
            yield _throughout(code, here, other, why, rank, f"{name} -> {other.partition('(')[0]}")


def misspelt_attribute(code: Code, name: str, model: Model, packages: Collection[str]) -> Iterator[Edit]:
    """The names to choose from are those of common types. The student's process is not trusted to suggest any."""
    found_in = modules(packages)
    types = [
        getattr(module, kind)
        for module in found_in
        for kind in ("ndarray", "Series", "DataFrame")
        if kind in dir(module)
    ]
    known = {
        word for owner in (list, dict, str, set, *found_in, *types) for word in dir(owner) if word[0] != "_"
    }
    found = [node for node in code.nodes if isinstance(node, ast.Attribute) and node.attr == name]
    others = dict.fromkeys([*_siblings(name), *model.attributes], 3.0)
    for other, rank in (
        others | alike(name, known) | alike(name, [*model.attributes, *code.words, f"{name}_"])
    ).items():
        splices = tuple((code.span(node)[1] - len(name), code.span(node)[1], other) for node in found)
        yield Edit(
            splices,
            f"There is no `.{name}` here. It should be `.{other}`.",
            rank,
            f".{name} -> {other}",
            is_one_place=True,
        )
    if name in vars(builtins):  # NumPy has dropped `np.float` and its like.
        yield _throughout(
            code, found, name, f"There is no `.{name}` here. It should be plain `{name}`.", 0, f".{name}"
        )


def other_names(code: Code, model: Model, known: Collection[str]) -> Iterator[Edit]:
    """Another variable, sibling function, attribute or key in place of the one that is there."""
    strings = [value for value in model.constants if isinstance(value, str)]
    for node in code.nodes:
        match node:
            case ast.Name(id=name) if getattr(code.parent[node], "func", None) is node:
                siblings = [other for other in _siblings(name) if other in vars(builtins)]
                for other in dict.fromkeys([*siblings, *alike(name, [*model.globals, *known], least=60)]):
                    yield code.replace(node, other, f"This should call `{other}`, and not `{name}`.", 2.5)
            case ast.Name(id=name) if name not in USUAL_IMPORTS:
                yield from _other_variables(code, node, model, known)
            case ast.Attribute(attr=name, value=owner):
                for other, rank in (
                    dict.fromkeys(model.attributes, 5.0) | dict.fromkeys(_siblings(name), 2.0)
                ).items():
                    why = f"This should be `{other}`, and not `{name}`."
                    yield code.replace(
                        node, f"{code.text(owner, ATOM)}.{other}", why, rank, f".{name} -> {other}"
                    )
            case ast.Constant(value=str(text)):
                yield from _other_strings(code, node, text, strings)
            case ast.keyword(arg=str(name)):
                keywords = [
                    other.arg for other in model.code.nodes if isinstance(other, ast.keyword) and other.arg
                ]
                start = code.span(node)[0]
                for other, rank in alike(
                    name, [*keywords, *filter(str.isidentifier, strings)], least=55
                ).items():
                    why, cost = (
                        f"This is called `{other}`, and not `{name}`.",
                        Cost.FORM if rank < 0.3 else Cost.SLIP,
                    )
                    yield Edit(
                        ((start, start + len(name), other),), why, rank + 1, f"{name} -> {other}", cost
                    )


def _other_strings(code: Code, node: ast.Constant, text: str, strings: list[str]) -> Iterator[Edit]:
    quote = code.text(node)[-1]
    for other, rank in (
        {other: 3.0 for other in strings if other not in code.source} | alike(text, strings)
    ).items():
        new = f"{quote}{other}{quote}" if re.fullmatch(r"[^\\\n\"']*", other) else repr(other)
        why = f"This should be {quoted(new)}, and not {quoted(code.text(node))}."
        yield code.replace(node, new, why, rank + 1, cost=Cost.FORM if rank < 0.3 else Cost.SLIP)
    if text in code.variables(node):
        yield code.replace(
            node, text, f"In quotation marks this is the word itself, and not the variable `{text}`.", 1
        )
    if (file := re.split(r"[\\/]", text)[-1]) != text and file in strings:
        why = "This path is on your own computer. The file is beside the notebook."
        yield code.replace(node, f"{quote}{file}{quote}", why, -1, "path", cost=Cost.FORM)


def _other_variables(code: Code, node: ast.Name, model: Model, known: Collection[str]) -> Iterator[Edit]:
    name, own, parameters = node.id, code.variables(node), code.parameters(node)
    outside = [other for other in model.globals if other not in vars(builtins) and other not in USUAL_IMPORTS]
    is_read = isinstance(node.ctx, ast.Load)
    for other in dict.fromkeys([*own, *outside * is_read]):
        rank = 3 + 1.5 * (not is_read) + (other not in own)
        if other != name:
            around = code.parent[node] if isinstance(code.parent[node], ast.expr) else node
            why = f"This should be `{other}`, and not `{name}`."
            yield code.replace(node, other, why, rank, f"{code.text(around)} {name} -> {other}")
    if name in own or name not in known:
        return
    uses = [use for use in _uses(code, name) if code.scope[use] is code.scope[node]]
    for parameter in parameters if node is uses[0] else ():
        why = f"`{name}` is a variable from outside the function. Use the argument `{parameter}`."
        is_unused = not any(code.scope[use] is code.scope[node] for use in _uses(code, parameter))
        yield _throughout(code, uses, parameter, why, 1.2 - is_unused, f"{name} -> {parameter}")
        why = (
            f"`{name}` is a variable from outside the function. Work it out from the argument `{parameter}`."
        )
        yield _throughout(code, uses, f"len({parameter})", why, 1.5, f"{name} -> len")
