"""A cell as a list of top-level statements. Text that is not valid Python becomes a statement with an error."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from coursework.notebook.dialects import as_plain_python
from coursework.notebook.names import Names, names_of

STATEMENT_START = re.compile(r"\n(?=(?!(?:else|elif|except|finally)\b)[\w@])")
DEFINED = re.compile(r"^(?:(?:def|class) +(\w+)|(\w[\w, ]{0,200})=)", re.MULTILINE)
MOST_JOINED = 8
NO_NAMES = frozenset[str]()


@dataclass(frozen=True, eq=False)
class Statement:
    text: str
    node: ast.stmt
    shape: str
    """Equal for statements that differ only in comments and layout."""
    binds: frozenset[str]
    reads: frozenset[str]
    changes: frozenset[str] = NO_NAMES
    calls_on: frozenset[str] = NO_NAMES
    later_reads: frozenset[str] = NO_NAMES
    """What the functions that it defines read when they are called."""
    later_changes: frozenset[str] = NO_NAMES
    passes: frozenset[str] = NO_NAMES
    later_may_change: frozenset[str] = NO_NAMES
    """What those functions pass on, or call methods of, for the effect."""
    error: str = ""

    @property
    def touches(self) -> frozenset[str]:
        return self.binds | self.changes | self.calls_on

    @property
    def mentions(self) -> frozenset[str]:
        return self.reads | self.later_reads

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def is_definition(self) -> bool:
        """Whether it defines a function or a class."""
        return isinstance(self.node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)

    @cached_property
    def is_conditional(self) -> bool:
        """Whether it may leave a name that it defines as it was."""
        branches = (
            isinstance(node, ast.If | ast.Try | ast.While | ast.Match) for node in ast.walk(self.node)
        )
        return not self.is_definition and any(branches)

    @property
    def is_stub(self) -> bool:
        """Whether it is `raise NotImplementedError`, or a function with nothing else in it."""
        body = self.node.body if isinstance(self.node, ast.FunctionDef) else [self.node]
        match body[1:] if len(body) > 1 and isinstance(body[0], ast.Expr) else body:
            case [ast.Raise(exc=ast.Name(id=name) | ast.Call(func=ast.Name(id=name)))]:
                return name == "NotImplementedError"
        return False


@lru_cache(maxsize=1024)
def parse(source: str) -> tuple[Statement, ...]:
    """In a cell with a syntax error, the statements round the broken one are still made out."""
    whole = _whole(source, 0)
    if not first_error(whole):
        return whole
    parts, found, start, line = STATEMENT_START.split(as_plain_python(source)), list[Statement](), 0, 0
    while start < len(parts):
        ends = range(start + 1, min(start + MOST_JOINED, len(parts)) + 1)
        readings = ((end, _whole("\n".join(parts[start:end]), line)) for end in ends)
        end, statements = next(
            (reading for reading in readings if not first_error(reading[1])),
            (start + 1, _whole(parts[start], line)),
        )
        found += statements
        line, start = line + sum(part.count("\n") + 1 for part in parts[start:end]), end
    return tuple(found) if first_error(found) else whole


def first_error(statements: Iterable[Statement]) -> str:
    return next((statement.error for statement in statements if statement.error), "")


def _whole(source: str, lines_before: int) -> tuple[Statement, ...]:
    with warnings.catch_warnings(action="ignore"):
        for python in (source, as_plain_python(source)):
            try:
                tree = ast.parse(python)
                compile(tree, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
                return tuple(_statements(python, tree))
            except SyntaxError as fault:
                error = f"{type(fault).__name__}: {fault.msg} (line {lines_before + (fault.lineno or 1)})"
            except (RecursionError, MemoryError, ValueError):  # Nesting that is too deep, or a null byte.
                error = "SyntaxError: Python cannot read this cell"
    guessed = {name for found in DEFINED.findall(source) for name in re.findall(r"\w+", "".join(found))}
    return (Statement(source, ast.Pass(), source.strip(), frozenset(guessed), NO_NAMES, error=error),)


def _statements(python: str, tree: ast.Module) -> Iterator[Statement]:
    lines, start = python.split("\n"), 0
    for node, following in zip(tree.body, [*tree.body[1:], None], strict=False):
        end = node.end_lineno or 0
        text = "\n".join(lines[start:end]).strip("\n")
        if node.lineno <= start or (following and following.lineno == end):  # It shares a line.
            text = ast.get_source_segment(python, node) if len(python) < 10_000 else ast.unparse(node)  # type: ignore[assignment]
        start, names = end, _names(node)
        later = names.when_called or Names()
        sets = [names.binds, names.reads, names.changes, names.calls_on]
        sets += [later.reads, later.changes, names.passes, later.calls_on | later.passes]
        yield Statement(text, node, ast.dump(node), *map(frozenset, sets))  # type: ignore[arg-type]


def _names(node: ast.stmt) -> Names:
    """`%%capture out` runs its cell, and so has that cell's names."""
    match node:
        case ast.Expr(
            ast.Call(args=[ast.Constant("capture"), ast.Constant(str(line)), ast.Constant(str(cell))])
        ):
            body = parse(cell)
            return Names({*bound(body), *line.split()[-1:]}, {"get_ipython", *free(body)})
    return names_of(node)


def bound(statements: Iterable[Statement]) -> frozenset[str]:
    return frozenset(name for statement in statements for name in statement.binds)


def touched(statements: Iterable[Statement]) -> frozenset[str]:
    return frozenset(name for statement in statements for name in statement.touches)


def free(statements: Iterable[Statement]) -> frozenset[str]:
    """The names that these statements take from elsewhere."""
    now, later, known = set[str](), set[str](), set[str]()
    for statement in statements:
        now |= statement.reads - known
        later |= statement.later_reads
        known |= statement.binds
    return frozenset(now | later - known)


def tidy(text: str) -> str:
    """Text without the white space that editors add and remove."""
    return "\n".join(line.rstrip() for line in text.strip().split("\n"))
