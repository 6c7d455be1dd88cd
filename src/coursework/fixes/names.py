"""Edits to names: a misnamed answer, a missing import, a misspelling, or the wrong variable or function."""

import ast
import builtins
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from rapidfuzz import fuzz

from coursework.fixes.code import Code
from coursework.fixes.edits import Cost, Edit, insertion, quoted, replacement
from coursework.fixes.model import Model
from coursework.fixes.operators import ATOM
from coursework.fixes.spelling import USUAL_IMPORTS, alike, common_attributes, modules, siblings


def _throughout(code: Code, uses: Iterable[ast.AST], text: str, why: str, rank: float, kind: str) -> Edit:
    return Edit(tuple((*code.span(use), text) for use in uses), why, rank, kind, is_one_place=True)


def _cost_of_misspelling(rank: float) -> Cost:
    """A word that is all but the same, such as one that differs only in its capitals, is a matter of form."""
    return Cost.FORM if rank < 0.3 else Cost.SLIP


def misnamed(code: Code, missing: str, asked: Collection[str]) -> Iterator[Edit]:
    """The answer does not define a name that was asked for, so perhaps it has that under another."""
    definitions = {n.name: n for n in code.tree.body if isinstance(n, ast.FunctionDef | ast.ClassDef)}
    for name in [name for name in [*definitions, *code.variables(code.tree)] if name not in asked]:
        declarations = [node for node in code.nodes if isinstance(node, ast.Global) and name in node.names]
        sharing = {code.tree, *(code.scope[declaration] for declaration in declarations)}
        uses = [n for n in code.uses(name) if code.scope[n] in sharing or name not in code.variables(n)]
        why = f"The question asks for the name `{missing}`, and this is called `{name}`."
        edit = _throughout(code, uses, missing, why, (100 - fuzz.ratio(name, missing)) / 30, "misnamed")
        if name in definitions:
            start = code.source.index(f" {name}", code.span(definitions[name])[0]) + 1
            edit.splices += ((start, start + len(name), missing),)
        for declaration in declarations:
            edit.splices += (
                (*code.span(declaration), re.sub(rf"\b{name}\b", missing, code.text(declaration))),
            )
        edit.cost, edit.alias = Cost.FORM, f"{name} = {missing}"
        yield edit
    for statement in code.without_docstrings(code.tree.body):
        match statement:
            case ast.Expr(ast.Call(ast.Name("print"), [*_, shown])) | ast.Expr(shown):
                why = f"The result is worked out, but never kept in `{missing}`."
                yield code.replace(statement, f"{missing} = {code.text(shown)}", why, 2, "not kept")


def never_defined(code: Code, name: str, model: Model, packages: Collection[str], top: int) -> Iterator[Edit]:
    """The answer uses a name that nothing defines, so a line that imports it or sets it is added at `top`."""
    imports = [f"from {module.__name__} import {name}" for module in modules(packages) if name in dir(module)]
    if name in USUAL_IMPORTS or name in sys.stdlib_module_names or name in packages:
        imports.insert(0, f"import {USUAL_IMPORTS.get(name, name)}")
    is_called = bool(re.search(rf"\b{name}[(.]", code.source))
    for order, line in enumerate(imports):
        rank = order / 10 + (0 if is_called else 2)
        yield insertion(top, f"{line}\n", f"`{name}` is used, but never imported.", rank, f"import {name}")
    if not is_called:
        for number in model.numbers:
            yield insertion(
                top, f"{name} = {number!r}\n", f"`{name}` is never given a value.", 2.2, f"{name} ="
            )


def unquoted(code: Code, name: str, model: Model) -> Iterator[Edit]:
    """An undefined name is a text in the model answer. It is put in quotation marks, with any others like it."""
    words = set(model.strings) - {*code.variables(code.tree), *model.globals}
    if name in words:
        splices = tuple((*code.span(use), f'"{word}"') for word in sorted(words) for use in code.uses(word))
        why = f"`{name}` is meant as text, so it needs quotation marks."
        yield Edit(splices, why, -1, "quotes", Cost.FORM, is_one_place=True)


def misspelt_name(code: Code, name: str, known: Collection[str]) -> Iterator[Edit]:
    """The answer uses a name that nothing defines, so another takes its place throughout a function."""
    uses = code.uses(name)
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
    found = [n for n in [*code.nodes, *code.formatted] if isinstance(n, ast.Attribute) and n.attr == name]
    ends = [code.span(node)[1] for node in found]
    others = dict.fromkeys([*siblings(name), *model.attributes], 3.0)
    others |= alike(name, common_attributes(packages))
    others |= alike(name, [*model.attributes, *code.words, f"{name}_"])
    for other, rank in others.items():
        why = f"There is no `.{name}` here. It should be `.{other}`."
        splices = tuple((end - len(name), end, other) for end in ends)
        yield Edit(splices, why, rank, f".{name} -> {other}", is_one_place=True)
    if name in vars(builtins):  # NumPy has dropped `np.float` and its like.
        why = f"There is no `.{name}` here. It should be plain `{name}`."
        yield replace(_throughout(code, found, name, why, 0, f".{name}"), cost=Cost.FORM)


def other_names(code: Code, model: Model, known: Collection[str]) -> Iterator[Edit]:
    """Another variable, sibling function, attribute or key in place of the one that is there."""
    for node in code.nodes:
        match node:
            case ast.Name(name) if code.is_called(node):
                built_in = [other for other in siblings(name) if other in vars(builtins)]
                for other in dict.fromkeys([*built_in, *alike(name, [*model.globals, *known], least=60)]):
                    yield code.replace(node, other, f"This should call `{other}`, and not `{name}`.", 2.5)
            case ast.Name(name) if name not in USUAL_IMPORTS:
                yield from _other_variables(code, node, model)
                yield from _arguments_for_global(code, node, known)
            case ast.Attribute(owner, name):
                others = dict.fromkeys(model.attributes, 5.0) | dict.fromkeys(siblings(name), 2.0)
                for other, rank in others.items():
                    why = f"This should be `{other}`, and not `{name}`."
                    text = f"{code.text(owner, ATOM)}.{other}"
                    cost = Cost.IDEA if (name, other) == ("multiply", "dot") else Cost.SLIP
                    edit = code.replace(node, text, why, rank, f".{name} -> {other}", cost=cost)
                    # A mean may be the wrong thing to take of one quantity, and a sum of another.
                    yield edit.within(code.text(code.parent[node])) if name in ("sum", "mean") else edit
            case ast.Constant(str(text)):
                yield from _other_strings(code, node, text, model.strings)
            case ast.keyword(str(name)):
                yield from _other_keywords(code, node, name, model)
    for node in code.formatted:
        if isinstance(node, ast.Name):
            yield from _arguments_for_global(code, node, known)


def _other_keywords(code: Code, node: ast.keyword, name: str, model: Model) -> Iterator[Edit]:
    keywords = [other.arg for other in model.code.nodes if isinstance(other, ast.keyword) and other.arg]
    start = code.span(node)[0]
    for other, rank in alike(name, [*keywords, *filter(str.isidentifier, model.strings)], least=55).items():
        why, cost = f"This is called `{other}`, and not `{name}`.", _cost_of_misspelling(rank)
        yield replacement((start, start + len(name)), other, why, rank + 1, f"{name} -> {other}", cost)


def _other_strings(code: Code, node: ast.Constant, text: str, strings: list[str]) -> Iterator[Edit]:
    quote = code.text(node)[-1]
    others = {other: 3.0 for other in strings if other not in code.source} | alike(text, strings)
    if code.source.count(code.text(node)) > 2:  # A line may have been pasted, and only partly edited.
        first = re.findall(rf"{quote}(\w+){quote}", code.lines[node.lineno - 1])[:1]
        others |= {word: 0 for word in first if word != text}
    for other, rank in others.items():
        new = f"{quote}{other}{quote}" if re.fullmatch(r"[^\\\n\"']*", other) else repr(other)
        why = f"This should be {quoted(new)}, and not {quoted(code.text(node))}."
        yield code.replace(node, new, why, rank + 1, cost=_cost_of_misspelling(rank))
    if text in code.variables(node):
        why = f"In quotation marks this is the word itself, and not the variable `{text}`."
        yield code.replace(node, text, why, 1)
    if (file := re.split(r"[\\/]", text)[-1]) != text and file in strings:
        why = "This path is on your own computer. The file is beside the notebook."
        yield code.replace(node, f"{quote}{file}{quote}", why, -1, "path", cost=Cost.FORM)


def _other_variables(code: Code, node: ast.Name, model: Model) -> Iterator[Edit]:
    if isinstance(node.ctx, ast.Load):
        others = dict.fromkeys(code.variables_at(node), 3.0)
        for other in model.globals:
            if other not in vars(builtins) and other not in USUAL_IMPORTS:
                others.setdefault(other, 4.0)
        if isinstance(code.parent[node], ast.Return) and node.id in code.parameters(node):
            others |= dict.fromkeys(code.variables(node)[len(code.parameters(node)) :], 1.0)
    else:
        others = dict.fromkeys(code.variables(node), 4.5)
        if code.is_never_read(node.id):
            others |= alike(node.id, code.variables(node))
    parent = code.parent[node]
    around = code.text(parent if isinstance(parent, ast.expr) else node)
    for other, rank in others.items():
        if isinstance(parent, ast.Attribute) and f"{other}.{parent.attr}" not in model.code.source:
            rank += 1.5  # Most other variables will not have this attribute.
        if other != node.id:
            why = f"This should be `{other}`, and not `{node.id}`."
            yield code.replace(node, other, why, rank, f"{around} {node.id} -> {other}")


def _arguments_for_global(code: Code, node: ast.Name, known: Collection[str]) -> Iterator[Edit]:
    """A function reads a global variable. Each edit replaces all of its uses, so they are made at the first."""
    name, function = node.id, code.scope[node]
    if name not in known or name in code.variables(node):
        return
    uses = [use for use in code.uses(name) if code.scope[use] is function]
    if node is not uses[0]:
        return
    fault = f"`{name}` is a variable from outside the function."
    for own in code.variables_at(node):
        if code.is_never_read(own) and own not in code.parameters(node):
            why = f"{fault} Use `{own}`, which the function works out."
            yield _throughout(code, uses, own, why, 1 - fuzz.ratio(name, own) / 100, f"{name} -> {own}")
    for parameter in code.parameters(node):
        is_used = any(code.scope[use] is function for use in code.uses(parameter))
        why = f"{fault} Use the argument `{parameter}`."
        yield _throughout(code, uses, parameter, why, 1.2 if is_used else 0.2, f"{name} -> {parameter}")
        why = f"{fault} Work it out from the argument `{parameter}`."
        yield _throughout(code, uses, f"len({parameter})", why, 1.5, f"{name} -> len")
