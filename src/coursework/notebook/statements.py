"""A cell as a list of statements, each with the global names that it binds, changes and reads."""

import ast
import re
import symtable
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from IPython.core.inputtransformer2 import TransformerManager

TRANSPARENT_MAGIC = re.compile(r"\A\s*%%(time|capture)\b.*|(?<=^)%time +", re.MULTILINE)
BLOCK_START = re.compile(r"\n(?=(?!(?:else|elif|except|finally)\b)[\w@])")
ANY_NAME = "*"
"""What `from module import *` binds."""
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
IMPORTS = (ast.Import, ast.ImportFrom)


@dataclass(frozen=True, eq=False)
class Statement:
    text: str
    node: ast.stmt
    shape: str
    """Equal for statements that differ only in comments and layout."""
    binds: frozenset[str]
    changes: frozenset[str]
    """Names whose objects it may alter in place."""
    reads: frozenset[str]

    @property
    def touches(self) -> frozenset[str]:
        return self.binds | self.changes

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, IMPORTS)

    @property
    def is_function(self) -> bool:
        return isinstance(self.node, FUNCTIONS)

    @property
    def is_definition(self) -> bool:
        """Whether running it only names something, so that it cannot go on for long."""
        if isinstance(self.node, ast.Assign):
            return isinstance(self.node.value, ast.Lambda) or not self.reads
        return self.is_import or self.is_function or isinstance(self.node, ast.ClassDef)

    @property
    def is_setup(self) -> bool:
        """Imports, magics and shell commands depend on the machine, so one that fails does not end its cell."""
        return self.is_import or (isinstance(self.node, ast.Expr) and "get_ipython" in self.reads)

    @property
    def is_stub(self) -> bool:
        body = self.node.body if isinstance(self.node, FUNCTIONS) else [self.node]
        first, *rest = body[1:] if len(body) > 1 and isinstance(body[0], ast.Expr) else body
        match first:
            case ast.Raise(exc=ast.Name(id=name) | ast.Call(func=ast.Name(id=name))):
                return not rest and name == "NotImplementedError"
        return False


@dataclass(frozen=True)
class Code:
    statements: tuple[Statement, ...] = ()
    error: str = ""
    """Why it does not parse."""


@lru_cache(maxsize=1024)
def parse(source: str) -> Code:
    with warnings.catch_warnings(action="ignore"):
        try:
            return Code(tuple(_statements(*_as_python(source))))
        except SyntaxError as error:
            return Code(error=f"{type(error).__name__}: {error.msg} (line {error.lineno})")
        except Exception:  # Nesting too deep for the parser, or a null byte.
            return Code(error="SyntaxError: Python cannot read this cell")


def blocks(source: str) -> list[str]:
    """A cell that does not parse, cut where its layout shows a new top-level statement."""
    return BLOCK_START.split(source)


def _as_python(source: str) -> tuple[str, ast.Module]:
    try:
        return source, ast.parse(source)
    except SyntaxError:
        python = TransformerManager().transform_cell(TRANSPARENT_MAGIC.sub("", source))
        return python, ast.parse(python)


def _statements(python: str, tree: ast.Module) -> Iterator[Statement]:
    lines, start = python.split("\n"), 0
    for node, following in zip(tree.body, [*tree.body[1:], None], strict=False):
        end = node.end_lineno or 0
        shares_a_line = node.lineno <= start or (following and following.lineno == end)
        text = ast.unparse(node) if shares_a_line else "\n".join(lines[start:end]).strip("\n")
        start = end
        table = symtable.symtable(text, "<cell>", "exec")
        binds = frozenset(s.get_name() for s in table.get_symbols() if s.is_assigned() or s.is_imported())
        if isinstance(node, ast.ImportFrom) and node.names[0].name == ANY_NAME:
            binds = frozenset([ANY_NAME])
        changes = frozenset(_changed(node))
        reads = frozenset(_globals_read(table)) | changes
        if not isinstance(node, ast.Assign | ast.AugAssign):
            reads -= binds
        yield Statement(text, node, ast.dump(node), binds, changes, reads)


def _globals_read(table: symtable.SymbolTable) -> Iterator[str]:
    top = table.get_type() == "module"
    yield from (s.get_name() for s in table.get_symbols() if s.is_referenced() and (top or s.is_global()))
    for inner in table.get_children():
        yield from _globals_read(inner)


def _changed(node: ast.AST) -> Iterator[str]:
    """The names at the root of `a[i] = …`, `del a.b`, `a += …` and `a.method(…)`, outside any function."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.Lambda():
            return
        case (
            ast.Subscript(value=target, ctx=ast.Store() | ast.Del())
            | ast.Attribute(value=target, ctx=ast.Store() | ast.Del())
            | ast.AugAssign(target=target)
            | ast.Expr(value=ast.Call(func=ast.Attribute(value=target)))
        ):
            while isinstance(target, ast.Subscript | ast.Attribute):
                target = target.value
            if isinstance(target, ast.Name):
                yield target.id
    for child in ast.iter_child_nodes(node):
        yield from _changed(child)


def bound(statements: Iterable[Statement]) -> frozenset[str]:
    return frozenset(name for statement in statements for name in statement.binds)


def touched(statements: Iterable[Statement]) -> frozenset[str]:
    return frozenset(name for statement in statements for name in statement.touches)


def free(statements: Iterable[Statement]) -> frozenset[str]:
    """The names that these statements read before they bind them."""
    needed: set[str] = set()
    known: set[str] = set()
    for statement in statements:
        needed |= statement.reads - known
        known |= statement.binds
    return frozenset(needed)


def support(
    candidates: Sequence[Statement], needed: Iterable[str], given: Iterable[str] = ()
) -> list[Statement]:
    """The candidates that it takes to build the needed names, when the `given` names exist already."""
    given = set(given)
    wanted, size = {*needed, ANY_NAME} - given, -1
    while len(wanted) != size:
        size = len(wanted)
        for statement in reversed(candidates):
            if statement.touches & wanted:
                wanted |= statement.reads - given
    return [statement for statement in candidates if statement.touches & wanted]


def without_fit(statement: Statement) -> Statement | None:
    """`search = Search(…).fit(X, y)` as `search = Search(…)`: scikit-learn's `fit` returns its own object."""
    match statement.node:
        case ast.Assign(targets=targets, value=ast.Call(func=ast.Attribute(value=model, attr="fit"))):
            return parse(" = ".join(map(ast.unparse, [*targets, model]))).statements[0]
        case ast.Expr(value=ast.Call(func=ast.Attribute(attr="fit"))):
            return parse("pass").statements[0]
    return None


def tidy(text: str) -> str:
    """Text without the white space that editors add and remove."""
    return "\n".join(line.rstrip() for line in text.strip().split("\n"))
