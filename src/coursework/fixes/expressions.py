"""Edits within an expression: its operators, constants, order and brackets."""

import ast
import re
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from coursework.fixes.edits import ATOM, PRECEDENCE, Code, Cost, Edit, precedence, quoted
from coursework.fixes.model import Model

SYMBOLS: dict[type, str] = {
    **{
        ast.Add: "+",
        ast.Sub: "-",
        ast.Mult: "*",
        ast.Div: "/",
        ast.FloorDiv: "//",
        ast.Mod: "%",
        ast.Pow: "**",
    },
    **{ast.MatMult: "@", ast.BitXor: "^", ast.BitAnd: "&", ast.BitOr: "|", ast.And: "and", ast.Or: "or"},
    **{ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
    **{ast.In: "in", ast.NotIn: "not in", ast.Is: "is", ast.IsNot: "is not"},
}
BINDS = {symbol: PRECEDENCE.get(kind, 6) for kind, symbol in SYMBOLS.items()}
IN_PLACE_OF = {
    **{
        "+": "-",
        "-": "+",
        "*": "@,/,**,+",
        "/": "//,*",
        "//": "/,%",
        "%": "//",
        "**": "*",
        "@": "*",
        "^": "**",
    },
    **{
        "&": "|",
        "|": "&",
        "and": "or",
        "or": "and",
        "in": "not in",
        "not in": "in",
        "is": "==",
        "is not": "!=",
    },
    **{"<": "<=,>,==,>=,!=", "<=": "<,>=,==,>", ">": ">=,<,!=,==,<=", ">=": ">,<=,==,<"},
    **{"==": "!=,<=,>=,>,<,in", "!=": "==,>,<"},
}
OPERATOR_WHY = {
    ("^", "**"): "In Python `^` is not a power. That is `**`.",
    ("*", "@"): "`*` multiplies element by element. The matrix product is `@`.",
}


def changed_expressions(code: Code, model: Model) -> Iterator[Edit]:
    for node in code.nodes:
        yield from _operators(code, node)
        if isinstance(node, ast.expr):
            yield from _swaps(code, node)
            yield from _constants(code, node, model)
            yield from _brackets(code, node)
    for comma in re.finditer(r"(?<![\w.\[])\d+(,)\d", code.source):
        yield Edit(
            ((*comma.span(1), "."),), "A decimal needs a point, and not a comma.", 3.5, "decimal comma"
        )
    for sign in re.finditer(r"(?<=[\w\] ])=([+-]) ", code.source):
        why = f"This should be `{sign[1]}=`. As it stands, it replaces the value each time."
        yield Edit(((*sign.span(), f"{sign[1]}= "),), why, 0.5, "=+")


def _operators(code: Code, node: Any) -> Iterator[Edit]:
    match node:
        case ast.BinOp(left, op, right) | ast.AugAssign(left, op, right):
            places: list[Any] = [(left, op, right)]
        case ast.BoolOp(op, [left, right, *_]):
            places = [(left, op, right)]
        case ast.Compare(left, ops, others):
            places = list(zip([left, *others], ops, others, strict=False))
        case _:
            return
    for left, op, right in places:
        old, after = SYMBOLS.get(type(op), "?"), code.span(left)[1]
        at = code.source.find(old, after, code.span(right)[0])
        for order, new in enumerate(
            IN_PLACE_OF.get(old, "").split(",") if at >= 0 and old in IN_PLACE_OF else ()
        ):
            why = OPERATOR_WHY.get((old, new), f"This should be `{new}`, and not `{old}`.")
            rank = 0 if old == "^" else 1.5 + order / 2
            habit = f"{old} -> {new}" if (old, new) in OPERATOR_WHY else f"{code.text(node)} {new}"
            yield Edit(((at, at + len(old), new),), why, rank, habit, Cost.IDEA if new == "@" else Cost.SLIP)


def _constants(code: Code, node: ast.expr, model: Model) -> Iterator[Edit]:
    old, others = code.text(node), dict[str, float]()
    match node:
        case ast.Constant(value=bool(value)):
            others = {str(not value): 2}
        case ast.Constant(value=None):
            others = {"0": 2, "False": 3, "[]": 3} | {f"len({p})": 3 for p in code.parameters(node)}
        case ast.Constant(value=int(value) | float(value)):
            others = {repr(c): 3 for c in model.constants if type(c) in (int, float)}
            others |= {
                repr(c / 100): 3 for c in model.constants if type(c) is int and 0 < value < 1 < c < 100
            }
            others |= {
                repr(round(c, 9)): 3.5
                for c in (value * 10, value * 100, value / 10)
                if value > 9 or value % 1
            }
            others |= {str(c): 2.2 for c in (value + 1, value - 1) if type(value) is int} | {"0": 2.5}
            for name in code.parameters(node):
                others |= {name: 3.5, f"len({name})": 3.8} | {f"(2 * len({name}))": 4.5}
        case ast.Tuple(elts=[]) | ast.List(elts=[]):
            others = {"[]": 2, "()": 3}
    for new, rank in others.items():
        why = f"This should be {quoted(new)}, and not {quoted(old)}."
        if re.search("[a-z]{2}|^[a-zA-Z]", new) and old[0] in ".0123456789":
            why = f"The number {quoted(old)} is typed in. It should come from {quoted(new)}."
        around = code.parent[node]
        habit = (
            "typed-in size"
            if "len(" in new
            else f"{code.text(around) if isinstance(around, ast.expr) else old} {new}"
        )
        does_nothing = new == "0" and isinstance(around, ast.BinOp)
        if new != old and not does_nothing:
            yield code.replace(node, new, why, rank, habit, binds=13 if new[0] == "-" else ATOM)


def _swaps(code: Code, node: ast.expr) -> Iterator[Edit]:
    match node:
        case ast.BinOp(left, ast.Sub() | ast.Div() | ast.MatMult() | ast.Add() as op, right):
            symbol, binds = SYMBOLS[type(op)], precedence(node)
            text = f"{code.text(right, binds)} {symbol} {code.text(left, binds + 1)}"
            why = f"The two sides of `{symbol}` are the wrong way round."
            yield code.replace(node, text, why, 5 if symbol == "+" else 2, binds=binds)
        case ast.Call(args=parts) | ast.Tuple(elts=parts) | ast.List(elts=parts) | ast.BoolOp(values=parts):
            for first, second in combinations(parts, 2) if len(parts) <= 5 else ():
                one, other = code.text(first), code.text(second)
                why = f"{quoted(one)} and {quoted(other)} are swapped."
                splices = (*code.span(first), other), (*code.span(second), one)
                yield Edit(
                    splices,
                    why,
                    2.8,
                    f"swap {parts.index(first)} {parts.index(second)} of {len(parts)}",
                    is_one_place=True,
                )


def _operation(node: ast.AST) -> str:
    match node:
        case ast.BinOp(op=op):
            return SYMBOLS.get(type(op), "")
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return name
    return ""


def _brackets(code: Code, node: ast.expr) -> Iterator[Edit]:
    def joined(left: str, op: ast.operator, right: str) -> str:
        return f"{left} {SYMBOLS.get(type(op), '+')} {right}"

    def moved(text: str, binds: int = ATOM, why: str = "A bracket is missing or in the wrong place.") -> Edit:
        # The habit is the way that the operations were nested, whatever they were applied to.
        nesting = ",".join(map(_operation, [node, *ast.iter_child_nodes(node)]))
        return code.replace(node, text, why, 1.3, f"brackets {nesting} {binds}", binds=binds)

    own = precedence(node)
    match node:
        case ast.BinOp(ast.BinOp(a, first, b) as inner, second, c):
            right = joined(code.text(b, own), second, code.text(c, own + 1))
            yield moved(joined(code.text(a, precedence(inner)), first, f"({right})"), precedence(inner))
    match node:
        case ast.BinOp(a, first, ast.BinOp(b, second, c) as inner):
            left = joined(code.text(a, own), first, code.text(b, own + 1))
            yield moved(joined(f"({left})", second, code.text(c, precedence(inner) + 1)), precedence(inner))
    match node:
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
        case ast.Call(ast.Name() | ast.Attribute() as function, [a], []) if code.text(
            function
        ) in code.variables(node):
            yield moved(f"{code.text(function)}[{code.text(a)}]", why="An index goes in square brackets.")
