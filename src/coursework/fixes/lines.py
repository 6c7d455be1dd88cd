"""Edits that add, delete or rewrite one whole statement."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from coursework.fixes.code import Code, size
from coursework.fixes.edits import Cost, Edit, replacement
from coursework.fixes.moves import LOOPS, moved_lines
from coursework.fixes.operators import AND, COMPARISON, PRODUCT, SYMBOLS
from coursework.fixes.returns import added_returns, is_print
from coursework.fixes.spelling import USUAL_IMPORTS

LARGEST_DELETION = 14
COMMENTED_CODE = re.compile(r"^ *(# ?)(?!print)(?:[\w.]+\(|[\w.\[\]]+ [-+*/]?= (?!\.\.\.))", re.MULTILINE)
GIVES_NONE = "This call changes its object, and gives None."
NEVER_KEPT = "This makes a new value, which is never kept."


def changed_lines(code: Code) -> Iterator[Edit]:
    for comment in COMMENTED_CODE.finditer(code.source):
        yield replacement(comment.span(1), "", "This line is commented out, and is needed.", -1, "commented")
    for node in [code.tree, *code.nodes]:
        if isinstance(node, ast.FunctionDef):
            yield from added_returns(code, node)
            yield from _first_lines(code, node)
        for body in (getattr(node, "body", None), getattr(node, "orelse", None)):
            if isinstance(body, list) and (statements := code.without_docstrings(body)):
                yield from moved_lines(code, node, statements)
        if isinstance(node, ast.stmt):
            yield from _deletions(code, node)
            yield from _assignments(code, node)
            yield from _unused_values(code, node)
            yield from _control_flow(code, node)


def deletion(code: Code, statement: Any, why: str, rank: float, cost: Cost = Cost.SLIP) -> Edit:
    """Other statements on the same line stay, and a block that would be empty gets `pass`."""
    blocks = (value for _, value in ast.iter_fields(code.parent[statement]) if isinstance(value, list))
    block = next(block for block in blocks if statement in block)
    at, kind = block.index(statement), f"without {code.text(statement)}"
    start, end = code.span(statement)
    if len(block) == 1:
        return code.replace(statement, "pass", why, rank, kind, cost=cost)
    if at + 1 < len(block) and block[at + 1].lineno == statement.end_lineno:
        end = code.span(block[at + 1])[0]
    elif at > 0 and block[at - 1].end_lineno == statement.lineno:
        start = code.span(block[at - 1])[1]
    else:
        start, end = code.starts[statement.lineno - 1], code.starts[statement.end_lineno]
    return replacement((start, end), "", why, rank, kind, cost)


def first_values(code: Code, name: str) -> Iterator[Edit]:
    """A function uses a variable before giving it a value."""
    why = f"`{name}` is used before it has a value."
    for function in dict.fromkeys(code.scope[use] for use in code.uses(name)):
        if function is not code.tree:
            first = code.without_docstrings(function.body)[0]
            lengths = [f"len({parameter})" for parameter in code.parameters(function)]
            for value in ("0", "[]", "False", "()", *lengths):
                yield code.insert(first, f"{name} = {value}", why, 2.2, f"first value {value}")


def _first_lines(code: Code, function: ast.FunctionDef) -> Iterator[Edit]:
    """A new first line deals with an empty argument, or takes a copy of one."""
    first = next(iter(code.without_docstrings(function.body)), None)
    if first is None or first.lineno == function.lineno:
        return
    for name in code.parameters(function):
        for value in ("0", "[]", "False"):
            why = f"The function does not allow for an empty `{name}`."
            yield code.insert(
                first, f"if not {name}:\n    return {value}", why, 2.8, f"guard {value}"
            ).within(name)
        why = f"The function changes the caller's `{name}`. Work on a copy."
        yield code.insert(first, f"{name} = {name}.copy()", why, 2.5, "{}.copy()")
        if "np" in code.words:
            why = f"`{name}` has to be made into an array of floats of the function's own."
            yield code.insert(first, f"{name} = np.array({name}, dtype=float)", why, 3.5, "{}.copy()")


def _deletions(code: Code, statement: ast.stmt) -> Iterator[Edit]:
    if isinstance(statement, ast.Pass | ast.FunctionDef) or is_print(statement):
        return
    if size(statement) > LARGEST_DELETION:
        return
    if "NotImplementedError" in code.text(statement):
        why = "The stub's `raise` is still here, so nothing after it runs."
        yield deletion(code, statement, why, 0, Cost.FORM)
    else:
        yield deletion(code, statement, "This line does not belong here.", 3.2)


def _assignments(code: Code, statement: ast.stmt) -> Iterator[Edit]:
    match statement:
        case ast.AugAssign(target, op, value) if type(op) in SYMBOLS:
            name, symbol = code.text(target), SYMBOLS[type(op)]
            why = (
                f"`{symbol}=` changes `{name}` in place, and so changes every other name for the same object."
            )
            text = f"{name} = {name} {symbol} {code.text(value, PRODUCT)}"
            yield code.replace(statement, text, why, 2, "in place")
            why = f"This should be `=`, and not `{symbol}=`."
            yield code.replace(statement, f"{name} = {code.text(value)}", why, 4)
            if isinstance(value, ast.Call):
                yield code.replace(statement, code.text(value), GIVES_NONE, 3, "gives None")
        case ast.Assign([target], value):
            name, text = code.text(target), code.text(value)
            if isinstance(code.parent[statement], (*LOOPS, ast.If)):
                why = f"This replaces `{name}` on each turn, and should add to it."
                yield code.replace(statement, f"{name} += {text}", why, 3.5, "accumulate")
            is_changed_in_place = re.search(rf"\b{re.escape(name)}(\[.*\])? *[-+*/]=", code.source)
            for unused in filter(code.is_never_read, code.parameters(statement)):
                why = f"This has to start from the argument `{unused}`."
                for start in (unused, f"{unused}.copy()") if is_changed_in_place else (unused,):
                    yield code.replace(value, start, why, 1.5, "ignores an argument").within(text)
            match value:
                case ast.Name() | ast.Subscript():
                    why = "This assignment is the wrong way round."
                    yield code.replace(statement, f"{text} = {name}", why, 3.5)
                case ast.Call(ast.Attribute(owner)) if code.text(owner) == name:
                    yield code.replace(statement, text, GIVES_NONE, 2, "gives None")


def _unused_values(code: Code, statement: ast.stmt) -> Iterator[Edit]:
    """An expression that stands alone may have been meant as an assignment."""
    if not isinstance(statement, ast.Expr) or is_print(statement):
        return
    match statement.value:
        case ast.BinOp(ast.Name(name), ast.Sub(), value):
            yield code.replace(
                statement, f"{name} = {code.text(value)}", "This should be `=`, and not `-`.", 1
            )
        case ast.Call(ast.Attribute(ast.Name(module)), [ast.Name(name), *_]) if module in USUAL_IMPORTS:
            yield code.replace(statement, f"{name} = {code.text(statement)}", NEVER_KEPT, 1, "not kept")
        case (
            ast.Call(ast.Attribute(ast.Name(name)))
            | ast.Call(ast.Name(), [ast.Name(name), *_])
            | ast.BinOp(ast.Name(name))
        ):
            yield code.replace(statement, f"{name} = {code.text(statement)}", NEVER_KEPT, 1.5, "not kept")
        case ast.Compare(left, [ast.Eq()], [right]):
            why = "`==` compares. To assign, use `=`."
            yield code.replace(statement, f"{code.text(left)} = {code.text(right)}", why, 0.5, "==")


def _control_flow(code: Code, statement: ast.stmt) -> Iterator[Edit]:
    match statement:
        case ast.While(test):
            for name in code.variables(statement):
                for limit in [parameter for parameter in code.parameters(statement) if parameter != name]:
                    why = f"The loop should go on until `{name}` has `{limit}` items."
                    yield code.replace(test, f"len({name}) < {limit}", why, 4, binds=COMPARISON)
        case ast.Return(
            ast.Call(ast.Attribute(ast.Name(name), "sort" | "reverse" | "append" | "extend")) as call
        ):
            text = f"{code.text(call)}\n{code.indent(statement)}return {name}"
            yield code.replace(statement, text, GIVES_NONE, 1, "gives None")
        case ast.Break() | ast.Continue():
            old = code.text(statement)
            new = "continue" if old == "break" else "break"
            yield code.replace(statement, new, f"This should be `{new}`, and not `{old}`.", 3)
        case ast.If():
            yield from _branches(code, statement)


def _branches(code: Code, branch: ast.If) -> Iterator[Edit]:
    start, test, last = code.span(branch)[0], code.text(branch.test), branch.body[-1]
    if code.source.startswith("elif", start):
        old, others = "elif", ["if"]
    else:
        old, others = "if", ["elif"] if branch.orelse else ["elif", "while"]
    for new in others:
        why = f"This should be `{new}`, and not `{old}`."
        yield replacement((start, start + len(old)), new, why, 4, new).within(test)
    for unused in filter(code.is_never_read, code.parameters(branch)):
        why = f"The argument `{unused}` is never used. It should decide whether this is done."
        guarded = f"{unused} and {code.text(branch.test, AND)}"
        yield code.replace(branch.test, guarded, why, 1.5, "ignores a switch")
    if isinstance(code.parent[branch], LOOPS) and not isinstance(last, ast.Return | ast.Break | ast.Continue):
        why = "The loop has to stop once this is found."
        yield code.insert(last, "break", why, 3.5, "break", after=True).within(test)
