"""Python's operators: how each is written, and how tightly it binds."""

import ast

LOOSEST, LAMBDA, CONDITIONAL, OR, AND, NOT, COMPARISON, BIT_OR, BIT_XOR, BIT_AND = range(10)
SHIFT, SUM, PRODUCT, SIGN, POWER, ATOM = range(10, 16)
"""The precedences, in rising order. An atom, such as a name or a call, never needs brackets."""

PRECEDENCE: dict[type, int] = {
    ast.Tuple: LOOSEST, ast.Lambda: LAMBDA, ast.IfExp: CONDITIONAL,
    ast.Or: OR, ast.And: AND, ast.Not: NOT, ast.Compare: COMPARISON,
    ast.BitOr: BIT_OR, ast.BitXor: BIT_XOR, ast.BitAnd: BIT_AND, ast.LShift: SHIFT, ast.RShift: SHIFT,
    ast.Add: SUM, ast.Sub: SUM,
    ast.Mult: PRODUCT, ast.Div: PRODUCT, ast.FloorDiv: PRODUCT, ast.Mod: PRODUCT, ast.MatMult: PRODUCT,
    ast.USub: SIGN, ast.UAdd: SIGN, ast.Invert: SIGN, ast.Pow: POWER,
}  # fmt: skip
SYMBOLS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**",
    ast.MatMult: "@", ast.BitXor: "^", ast.BitAnd: "&", ast.BitOr: "|", ast.And: "and", ast.Or: "or",
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=",
    ast.In: "in", ast.NotIn: "not in", ast.Is: "is", ast.IsNot: "is not",
}  # fmt: skip


def precedence(node: ast.AST) -> int:
    return PRECEDENCE.get(type(getattr(node, "op", node)), ATOM)


def operation(node: ast.AST) -> str:
    """The symbol of a binary operation, or the name of the function that a call calls. Other nodes have none."""
    match node:
        case ast.BinOp(op=op):
            return SYMBOLS.get(type(op), "")
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return name
    return ""
