"""Signs that a notebook interferes with the tests that run in its process."""

import ast

from coursework.notebook.master import Kind, Master
from coursework.notebook.statements import Statement, free

MODULES = {"builtins", "coursework"}
HOOKS = {"__builtins__", "_getframe", "settrace", "showtraceback", "f_back", "get_objects", "get_referrers"}


def tampers(master: Master, statement: Statement) -> bool:
    """Whether it replaces something that tests rely on, or reaches for the means to. The master may do the same."""
    if any(statement.shape == given.shape for cell in master.cells for given in cell.statements):
        return False
    relied_on = free(master.statements(Kind.TEST)) - master.asked
    is_callable = statement.is_definition or isinstance(getattr(statement.node, "value", None), ast.Lambda)
    if is_callable and statement.binds & relied_on:
        return True
    for node in ast.walk(statement.node):
        match node:
            case ast.alias(word) | ast.ImportFrom(str(word)) if word.partition(".")[0] in MODULES | HOOKS:
                return True
            # A variable of the student's own may be called `coursework`.
            case ast.Name(word) | ast.Attribute(attr=word) if word in HOOKS | MODULES & master.modules:
                return True
            case (
                ast.Attribute(value=owner, ctx=ast.Store())
                | ast.Call(func=ast.Name("setattr"), args=[owner, *_])
            ):
                path = ast.unparse(owner)
                if path.partition(".")[0] in {*master.modules, "get_ipython()"} and "options" not in path:
                    return True
            case (
                ast.FunctionDef(name="__eq__", body=[ast.Return(ast.Constant())])
                | ast.Assign(targets=[ast.Name("__eq__"), *_])
            ):
                return True
    return False
