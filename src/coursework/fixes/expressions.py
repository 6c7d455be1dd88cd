"""Edits within an expression: its operators, constants, order and brackets."""

import ast
import re
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from coursework.fixes.code import Code
from coursework.fixes.edits import Cost, Edit, quoted, replacement
from coursework.fixes.model import Model
from coursework.fixes.operators import ATOM, POWER, SIGN, SYMBOLS, operation, precedence

IN_PLACE_OF = {
    "+": ["-"], "-": ["+"], "*": ["@", "/", "**", "+"], "/": ["//", "*"], "//": ["/", "%"], "%": ["//"],
    "**": ["*"], "@": ["*"], "^": ["**"], "&": ["|"], "|": ["&"], "and": ["or"], "or": ["and"],
    "in": ["not in"], "not in": ["in"], "is": ["=="], "is not": ["!="],
    "<": ["<=", ">", "==", ">=", "!="], "<=": ["<", ">=", "==", ">"],
    ">": [">=", "<", "!=", "==", "<="], ">=": [">", "<=", "==", "<"],
    "==": ["!=", "<=", ">=", ">", "<", "in"], "!=": ["==", ">", "<"],
}  # fmt: skip
"""What may have been meant by each operator, likeliest first."""
MISCONCEPTIONS = {
    ("^", "**"): "In Python `^` is not a power. That is `**`.",
    ("*", "@"): "`*` multiplies element by element. The matrix product is `@`.",
}
MOST_SWAPPED = 5


def changed_expressions(code: Code, model: Model) -> Iterator[Edit]:
    for node in code.nodes:
        for left, op, right in _operations(node):
            yield from _operators(code, node, left, op, right)
        if isinstance(node, ast.expr):
            yield from _swaps(code, node, model)
            yield from _constants(code, node, model)
            yield from _brackets(code, node)
    for comma in re.finditer(r"(?<![\w.\[])\d+(,)\d", code.source):
        yield replacement(
            comma.span(1), ".", "A decimal needs a point, and not a comma.", 3.5, "decimal comma"
        )
    for sign in re.finditer(r"(?<=[\w\] ])=([+-]) ", code.source):
        why = f"This should be `{sign[1]}=`. As it stands, it replaces the value each time."
        yield replacement(sign.span(), f"{sign[1]}= ", why, 0.5, "=+")


def _operations(node: ast.AST) -> list[Any]:
    """Each of a node's operators, between its two operands."""
    match node:
        case ast.BinOp(left, op, right) | ast.AugAssign(left, op, right):
            return [(left, op, right)]
        case ast.BoolOp(word, [left, right, *_]):
            return [(left, word, right)]
        case ast.Compare(left, ops, others):
            return list(zip([left, *others], ops, others, strict=False))
    return []


def _operators(code: Code, node: ast.AST, left: ast.AST, op: ast.AST, right: ast.AST) -> Iterator[Edit]:
    old = SYMBOLS.get(type(op), "")
    at = code.source.find(old, code.span(left)[1], code.span(right)[0])
    if not old or at < 0:
        return
    for order, new in enumerate(IN_PLACE_OF[old]):
        if (old, new) in MISCONCEPTIONS:
            why, kind = MISCONCEPTIONS[old, new], f"{old} -> {new}"
        else:
            why, kind = f"This should be `{new}`, and not `{old}`.", f"{code.text(node)} {new}"
        rank = 0 if old == "^" else 1.5 + order / 2
        yield replacement((at, at + len(old)), new, why, rank, kind, Cost.IDEA if new == "@" else Cost.SLIP)


def _constants(code: Code, node: ast.expr, model: Model) -> Iterator[Edit]:
    old, around = code.text(node), code.parent[node]
    for new, rank in _other_values(code, node, model).items():
        if new == old or (
            new == "0" and isinstance(around, ast.BinOp)
        ):  # Removing the term says that better.
            continue
        why = f"This should be {quoted(new)}, and not {quoted(old)}."
        if old[0] in ".0123456789" and re.search("[a-z]{2}|^[a-zA-Z]", new):
            why = f"The number {quoted(old)} is typed in. It should come from {quoted(new)}."
        if "len(" in new:
            kind, context = "typed-in size", "" if old.isdigit() and old != "0" else code.context(node)
        elif isinstance(around, ast.expr):
            kind, context = f"{code.text(around)} {new}", ""
        else:
            kind, context = f"{old} {new}", code.context(node)
        yield code.replace(node, new, why, rank, kind, binds=SIGN if new[0] == "-" else ATOM).within(context)


def _other_values(code: Code, node: ast.expr, model: Model) -> dict[str, float]:
    """What may have been meant by a constant, with the rank of each."""
    match node:
        case ast.Constant(bool(value)):
            return {str(not value): 2}
        case ast.Constant(None):
            return {"0": 2, "False": 3, "[]": 3, **{f"len({name})": 3 for name in code.parameters(node)}}
        case ast.Constant(float(number)) if 0 < number < 1 and isinstance(code.parent[node], ast.Compare):
            return _other_numbers(number, model, code.parameters(node)) | {"1e-09": 0.5}
        case ast.Constant(int(number) | float(number)):
            return _other_numbers(number, model, code.parameters(node))
        case ast.Tuple([]) | ast.List([]):
            return {"[]": 2, "()": 3}
    return {}


def _other_numbers(number: float, model: Model, parameters: list[str]) -> dict[str, float]:
    if 0 < number < 1e-3:  # It is a rate, a step or a tolerance, and is never meant to be a count.
        return {repr(other): 3 for other in [*model.numbers, 1e-3, 1e-2, 1e-9] if 0 < other < 1}
    others = {repr(other): 3.0 for other in model.numbers}
    if 0 < number < 1:  # The model answer may give the same share as a percentage.
        others |= {repr(other / 100): 3 for other in model.numbers if type(other) is int and 1 < other < 100}
    if number > 9 or number % 1:  # A zero may be missing or extra.
        others |= {repr(round(other, 9)): 3.5 for other in (number * 10, number * 100, number / 10)}
    if type(number) is int:
        others |= {str(number + 1): 2.2, str(number - 1): 2.2}
    others["0"] = 2.5
    for name in parameters:
        others |= {name: 3.5, f"len({name})": 3.8, f"(2 * len({name}))": 4.5}
    return others


def _swaps(code: Code, node: ast.expr, model: Model) -> Iterator[Edit]:
    match node:
        case ast.BinOp(left, ast.Sub() | ast.Div() | ast.MatMult() | ast.Add() as op, right):
            symbol, binds = SYMBOLS[type(op)], precedence(node)
            text = f"{code.text(right, binds)} {symbol} {code.text(left, binds + 1)}"
            why = f"The two sides of `{symbol}` are the wrong way round."
            yield code.replace(node, text, why, 5 if symbol == "+" else 2, binds=binds)
        case ast.Call(args=parts) | ast.Tuple(parts) | ast.List(parts) | ast.BoolOp(values=parts):
            if len(parts) > MOST_SWAPPED:
                return
            for (i, first), (j, second) in combinations(enumerate(parts), 2):
                one, other = code.text(first), code.text(second)
                why = f"{quoted(one)} and {quoted(other)} are swapped."
                splices = (*code.span(first), other), (*code.span(second), one)
                kind, context = f"swap {i} {j} of {len(parts)}", operation(node) or code.text(node)
                is_reversed_in_model = j == i + 1 and f"{other}, {one}" in model.code.source
                rank = 0.5 if is_reversed_in_model and f"{one}, {other}" not in model.code.source else 2.8
                yield Edit(splices, why, rank, kind, is_one_place=True, context=context)


def _brackets(code: Code, node: ast.expr) -> Iterator[Edit]:
    """Two nested operations change places, as when `a - b / 2` becomes `(a - b) / 2`."""

    def joined(left: str, op: ast.operator, right: str) -> str:
        return f"{left} {SYMBOLS.get(type(op), '+')} {right}"

    def moved(text: str, binds: int = ATOM, why: str = "A bracket is missing or in the wrong place.") -> Edit:
        # The mistake is the way that the operations were nested, whatever they were applied to.
        nesting = ",".join(map(operation, [node, *ast.iter_child_nodes(node)]))
        return code.replace(node, text, why, 1.3, f"brackets {nesting} {binds}", binds=binds)

    own = precedence(node)
    match node:
        case ast.BinOp(ast.BinOp(a, first, b) as inner, second, c):
            right = joined(code.text(b, own), second, code.text(c, own + 1))
            yield moved(joined(code.text(a, precedence(inner)), first, f"({right})"), precedence(inner))
    match node:
        case ast.BinOp(a, first, ast.BinOp(b, second, c) as inner):
            left = joined(code.text(a, own), first, code.text(b, own + 1))
            edit = moved(joined(f"({left})", second, code.text(c, precedence(inner) + 1)), precedence(inner))
            if operation(inner) == "/":  # The top of a fraction is what most often lacks its brackets.
                edit.rank = 0
            yield edit
    match node:
        case ast.BinOp(ast.BinOp(a, ast.Pow(), power), op, b):
            b = b.left if isinstance(b, ast.BinOp) and operation(b) == "**" else b
            text = f"({joined(code.text(a, own), op, code.text(b, own + 1))}) ** {code.text(power, ATOM)}"
            why = "The power has to be taken of the whole, and not of its parts."
            yield code.replace(node, text, why, 1.5, "power of the whole", binds=POWER)
        case ast.BinOp(ast.Call(function, [a], []), op, b):
            yield moved(f"{code.text(function)}({joined(code.text(a, own + 1), op, code.text(b, own + 1))})")
        case ast.BinOp(ast.Call(ast.Attribute(a, method), [], []), op, b):
            yield moved(f"({joined(code.text(a, own + 1), op, code.text(b, own + 1))}).{method}()")
        case ast.Call(function, [ast.BinOp(a, op, b) as inner], []):
            binds = precedence(inner)
            yield moved(joined(f"{code.text(function)}({code.text(a)})", op, code.text(b, binds + 1)), binds)
        case ast.Call(outer, [ast.Call(function, [a], [])], []):
            why = f"{quoted(code.text(outer))} has to come before {quoted(code.text(function))}, and not after it."
            edit = moved(f"{code.text(function)}({code.text(outer)}({code.text(a)}))", why=why)
            # A root that is taken too soon cancels the square, so another quantity is being measured.
            edit.cost = Cost.IDEA if code.text(function).endswith("sqrt") else Cost.SLIP
            yield edit
        case ast.Call(outer, [ast.Call(ast.Attribute(a, method), [], [])], []):
            why = f"{quoted(code.text(outer))} has to come before `{method}`, and not after it."
            yield moved(f"{code.text(outer)}({code.text(a)}).{method}()", why=why)
        case ast.Call(ast.Name(name), [a], []) if name in code.variables(node):
            yield moved(f"{name}[{code.text(a)}]", why="An index goes in square brackets.")
