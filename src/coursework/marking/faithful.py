"""Finding tests that would mean one thing in a kernel and another under the engine."""

import ast
from collections.abc import Iterator

from coursework.notebook.master import Cell, Kind, Master
from coursework.notebook.statements import bound, touched

INTROSPECTION = {
    *("globals", "locals", "vars", "dir", "eval", "exec", "id", "get_ipython", "In", "Out", "_"),
    *("inspect", "mock", "patch", "__main__", "shares_memory", "may_share_memory"),
    *("gcf", "gca", "get_fignums", "perf_counter", "process_time", "timeit", "catch_warnings"),
}
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
REMEDY = "Move that part into a function marked `@in_notebook`, or pass the value as an argument."


def unfaithful(master: Master) -> Iterator[str]:
    for test in master.of_kind(Kind.TEST):
        for cause in _causes(master, test):
            yield f"Test {test.grade_id} {cause}, but tests run outside the student's process. {REMEDY}"


def _causes(master: Master, test: Cell) -> Iterator[str]:
    earlier = [
        s for c in master.of_kind(Kind.PROVIDED, Kind.ANSWER) if c.index < test.index for s in c.statements
    ]
    theirs = bound(s for s in earlier if not s.is_import)
    read_by_functions = {name for s in earlier if isinstance(s.node, DEFINITIONS) for name in s.reads}
    nodes = [node for statement in test.statements for node in _outside_the_notebook(statement.node)]
    own = bound(test.statements) | theirs | {node.arg for node in nodes if isinstance(node, ast.arg)}

    deleted = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Del)} & theirs
    altered = {n.value.id for n in nodes if _stores_into_a_name(n)} - bound(test.statements)  # type: ignore[attr-defined]
    shared = touched(s for s in test.statements if not s.is_import) & theirs & read_by_functions
    for name in sorted(deleted | shared | (altered & (master.provided - theirs))):
        yield f"changes `{name}`, which the notebook's own code may use"

    words = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)} - own
    words |= {n.attr for n in nodes if isinstance(n, ast.Attribute)} - {"id", "dir", "eval"}
    words |= {n.name.rpartition(".")[2] for n in nodes if isinstance(n, ast.alias)}
    words |= {n.module for n in nodes if isinstance(n, ast.ImportFrom) and n.module}
    is_random = any("random" in s.text for s in earlier if s.is_function)
    for word in sorted(words & (INTROSPECTION | {"seed"} if is_random else INTROSPECTION)):
        yield f"looks at or alters its own process with `{word}`"

    for node in nodes:
        match node:
            case ast.Compare(left=ast.Name(id=a), ops=[ast.Is() | ast.IsNot()], comparators=[ast.Name(id=b)]):
                if {a, b} <= theirs:
                    yield f"asks whether `{a}` and `{b}` are one object"


def _stores_into_a_name(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.Attribute)
        and isinstance(node.value, ast.Name)
        and not isinstance(node.ctx, ast.Load)
    )


def _outside_the_notebook(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.FunctionDef) and any(
        "in_notebook" in ast.unparse(d) for d in node.decorator_list
    ):
        return
    yield node
    for child in ast.iter_child_nodes(node):
        yield from _outside_the_notebook(child)
