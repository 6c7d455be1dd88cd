"""Whether an answer works its result out, or only states it."""

import ast
from collections.abc import Sequence

from coursework.notebook.statements import Statement, first_error, free

ONLY_SPELL_NUMBERS = {"np", "math", "float", "round"}


def has_work(statements: Sequence[Statement]) -> bool:
    """An answer whose results are typed in, or that ignores what it is given, is never the start of a fix."""
    if first_error(statements):
        return True
    if functions := [s.node for s in statements if isinstance(s.node, ast.FunctionDef)]:
        return not all(map(is_typed_in, functions))
    nodes = [node for statement in statements for node in ast.walk(statement.node)]
    is_built = any(
        isinstance(node, ast.BinOp | ast.List | ast.Dict | ast.ClassDef | ast.Lambda) for node in nodes
    )
    return is_built or bool(free(statements) - ONLY_SPELL_NUMBERS)


def variables(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)} - ONLY_SPELL_NUMBERS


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
