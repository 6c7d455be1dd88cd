"""The tests that must run in the student's process, although the master passes them outside and the blank does not.

Outside, a test has copies of the notebook's values. A wrong answer could pass one of these there.
"""

import ast

from coursework.notebook.master import Cell, Kind, Master
from coursework.notebook.statements import Statement

LOOKS_AT_ITS_PROCESS = {
    "globals",
    "locals",
    "vars",
    "dir",
    "get_ipython",
    "setattr",
    "delattr",
    "patch",
    "mock",
}
ALTERS_A_CONTAINER = {
    "append",
    "extend",
    "insert",
    "pop",
    "remove",
    "clear",
    "sort",
    "reverse",
    "update",
    "add",
}
ALTERS_A_CONTAINER |= {"discard", "setdefault", "popitem", "appendleft", "popleft", "fill"}


def must_run_inside(master: Master, test: Cell) -> bool:
    # A function that is marked `@in_notebook` is sent to the student's process by itself.
    outside = [
        s
        for s in test.statements
        if not any("in_notebook" in ast.unparse(d) for d in getattr(s.node, "decorator_list", ()))
    ]
    return _acts_on_the_notebook(master, test, outside) or _tells_a_copy_from_the_original(master, outside)


def _acts_on_the_notebook(master: Master, test: Cell, statements: list[Statement]) -> bool:
    above = [c for c in master.of_kind(Kind.PROVIDED, Kind.ANSWER) if c.index < test.index]
    read_by_answers = {name for c in above for s in c.statements for name in s.later_reads} - master.modules
    notebooks = master.asked | master.provided

    def acts(statement: Statement) -> bool:
        words = {getattr(node, "attr", "") for node in ast.walk(statement.node)} & {"patch", "gca", "gcf"}
        rebinds = not statement.is_import and statement.binds & read_by_answers & notebooks
        looks = statement.mentions & LOOKS_AT_ITS_PROCESS - notebooks
        return bool(words or rebinds or looks or statement.changes & (notebooks | master.modules))

    return any(map(acts, statements))


def _tells_a_copy_from_the_original(master: Master, statements: list[Statement]) -> bool:
    """As `assert grid[0] is not grid[1]` does, or changing one row to see whether another changes with it."""
    shared, altered = set(master.asked), set[str]()
    for node in (node for statement in statements for node in ast.walk(statement.node)):
        match node:
            case ast.Compare(left, [ast.Is() | ast.IsNot()], [right]):
                # `x is None` and `type(x) is int` say nothing about copies.
                if not any(isinstance(s, ast.Constant) or "type" in _names(s) for s in (left, right)):
                    return True
            case ast.Call(ast.Name("id") | ast.Attribute(attr="shares_memory" | "may_share_memory")):
                return True
            case ast.Assign(targets, value) if _names(value) & shared:
                shared.update(*map(_names, targets))
            case ast.Call(ast.Name(function), arguments) if function in master.asked:
                shared.update(argument.id for argument in arguments if isinstance(argument, ast.Name))
            case ast.Call(ast.Attribute(owner, method)) if method in ALTERS_A_CONTAINER:
                altered |= _names(owner)
            case ast.Subscript(owner, ctx=ast.Store() | ast.Del()):
                altered |= _names(owner)
    return bool(shared & altered - master.modules)


def _names(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
