"""Edits for one mistake that shows in several names at once, so that mending any one of them would not help."""

import ast
from collections.abc import Collection, Iterator

from coursework.fixes.code import Code
from coursework.fixes.edits import Edit
from coursework.fixes.spelling import alike
from coursework.notebook.names import names_in


def mixed_up_names(code: Code, known: Collection[str]) -> Iterator[Edit]:
    """`known` has the names that the notebook defines."""
    for node in code.nodes:
        match node:
            case ast.FunctionDef():
                yield from _globals_for_arguments(code, node, known)
            case ast.Assign([ast.Name(target)], value) if not isinstance(value, ast.JoinedStr):
                yield from _pasted_line(code, target, value, {*known, *code.variables_at(value)})


def _globals_for_arguments(code: Code, function: ast.FunctionDef, known: Collection[str]) -> Iterator[Edit]:
    """The function takes `X_test` and `y_test`, but reads the notebook's `Xtest` and `ytest`."""
    outer = sorted(names_in(function).intersection(known) - set(code.variables(function)))
    unused = [name for name in code.parameters(function) if name not in names_in(function)]
    meant = {min(like, key=like.__getitem__): name for name in unused if (like := alike(name, outer))}
    if len(meant) > 1:
        why = f"{_listed(meant)} are variables from outside the function. Use the arguments {_listed(meant.values())}."
        yield _renamed(code, function, meant, why)


def _pasted_line(code: Code, target: str, value: ast.expr, available: set[str]) -> Iterator[Edit]:
    """The line for `error_test` was copied from that for `error_train`, and still reads `X_train` and `y_train`."""
    for other in code.variables(value):
        pairs = [
            pair for pair in zip(other.split("_"), target.split("_"), strict=False) if len(set(pair)) > 1
        ]
        if len(pairs) != 1 or min(map(len, pairs[0])) < 2:
            continue
        old, new = pairs[0]
        twins = {_without(new, name): name for name in sorted(available, key=lambda n: (new in n, n))}
        meant = {name: twins.get(_without(old, name), name) for name in sorted(names_in(value) - {other})}
        if meant := {name: twin for name, twin in meant.items() if twin not in (name, target)}:
            why = f"`{target}` should be worked out from {_listed(meant.values())}, and not from {_listed(meant)}."
            yield _renamed(code, value, meant, why)


def _without(word: str, name: str) -> str:
    return name.replace(word, "").replace("_", "")


def _renamed(code: Code, within: ast.AST, meant: dict[str, str], why: str) -> Edit:
    parts = set(ast.walk(within))
    splices = tuple(
        (*code.span(use), meant[name]) for name in meant for use in code.uses(name) if use in parts
    )
    return Edit(splices, why, -1, str(meant), is_one_place=True)


def _listed(names: Collection[str]) -> str:
    return " and ".join(f"`{name}`" for name in names)
