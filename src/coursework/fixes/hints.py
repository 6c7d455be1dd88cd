"""What can be said about an answer that has no small fix, from its text alone."""

import ast
from collections.abc import Iterator, Sequence

from coursework.fixes.working import is_typed_in, variables
from coursework.notebook.master import Question
from coursework.notebook.statements import Statement


def hint_for(question: Question, answer: Sequence[Statement]) -> str:
    """Only what the model answer does differently is mentioned."""
    model = {name: s.node for s in question.solution for name in s.binds}
    last = {name: s.node for s in answer for name in s.binds & question.asked & model.keys()}
    found = (hint for name in sorted(last) for hint in _hints(name, last[name], model[name]))
    return next(found, "")


def _hints(name: str, node: ast.stmt, model: ast.stmt) -> Iterator[str]:
    match node, model:
        case ast.Assign(value=value), ast.Assign(value=wanted):
            if _is_a_number(value) and variables(wanted):
                yield f"`{name}` is typed in, and has to be worked out."
        case _ if isinstance(node, ast.FunctionDef) and isinstance(model, ast.FunctionDef):
            returns = any(isinstance(part, ast.Return) for part in ast.walk(node))
            if returns and is_typed_in(node) and not is_typed_in(model):
                yield f"The result of `{name}` is typed in. It has to be worked out from the arguments."
            for given, needed in zip(node.args.args, model.args.args, strict=False):
                if given.arg not in variables(node) and needed.arg in variables(model):
                    yield f"`{name}` never uses its argument `{given.arg}`."
                items = _numbered_items(node, given.arg)
                if len(items) > 1 and not _numbered_items(model, needed.arg):
                    yield f"`{name}` picks out `{items[0]}` and `{items[1]}` by number. It has to suit any size."


def _is_a_number(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) is float


def _numbered_items(function: ast.FunctionDef, name: str) -> list[str]:
    """Such as `w[0]` and `X[:, 1]`, in a function that has no loop to go through the rest."""
    if any(isinstance(node, ast.For | ast.While | ast.comprehension) for node in ast.walk(function)):
        return []
    items = set()
    for node in ast.walk(function):
        match node:
            case ast.Subscript(ast.Name(owner), ast.Constant(int()) | ast.Tuple([_, ast.Constant(int())])):
                if owner == name:
                    items.add(ast.unparse(node))
            case ast.Subscript(ast.Name(owner)) if owner == name:
                return []
    return sorted(items)
