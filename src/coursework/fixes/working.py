"""Whether an answer works its result out, or only states it."""

import ast
import re
from collections.abc import Sequence

from coursework.fixes.operators import operation
from coursework.notebook.names import names_in
from coursework.notebook.statements import Statement, first_error, free

ONLY_SPELL_NUMBERS = {"np", "math", "float", "round"}
ONLY_STATE_VALUES = ONLY_SPELL_NUMBERS | {
    "print", "display", "NotImplementedError", "list", "tuple", "set", "frozenset", "dict", "sorted", "str", "int",
}  # fmt: skip
SHOWS_OR_CONVERTS = re.compile(r"print|display|(float|int)\d*|double|round|(as)?array")


def has_work(statements: Sequence[Statement]) -> bool:
    """Whether an answer that parses works anything out. Listing, converting or printing values is not work."""
    if first_error(statements):
        return False
    functions = [s.node for s in statements if isinstance(s.node, ast.FunctionDef)]
    if any(function.args.args for function in functions):
        return not all(map(is_typed_in, functions))
    if free(statements) - ONLY_STATE_VALUES:
        return True
    return any(_is_a_step(node) for statement in statements for node in ast.walk(statement.node))


def _is_a_step(node: ast.AST) -> bool:
    match node:
        case ast.ClassDef() | ast.Lambda() | ast.For() | ast.While() | ast.comprehension() | ast.AugAssign():
            return True
        case ast.BinOp(ast.BinOp()) | ast.BinOp(right=ast.BinOp()):
            return True  # `24 * 60 * 60` is working, but `1 / 3` is not.
        case ast.Call() if SHOWS_OR_CONVERTS.fullmatch(operation(node)):
            return False
        case ast.BinOp() | ast.Call() | ast.Subscript() | ast.Compare() | ast.Starred():
            return bool(variables(node) - ONLY_STATE_VALUES)
    return False


def variables(node: ast.AST) -> frozenset[str]:
    return names_in(node) - ONLY_SPELL_NUMBERS


def is_typed_in(function: ast.FunctionDef) -> bool:
    """Whether it takes arguments, and yet uses no variable or always returns a value that was typed."""
    returns = [node for node in ast.walk(function) if isinstance(node, ast.Return)]
    match function.body[-2:]:
        case [ast.Assign([ast.Name(name)], value), ast.Return(ast.Name(returned))] if name == returned:
            is_fixed = not variables(value)
        case [*_, ast.Return(ast.expr() as value)]:
            is_fixed = not variables(value) and any(
                type(getattr(n, "value", 0)) is float for n in ast.walk(value)
            )
        case _:
            is_fixed = False
    return bool(function.args.args) and (not variables(function) or (is_fixed and len(returns) == 1))
