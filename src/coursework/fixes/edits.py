"""An edit to an answer's text, and the parsed answer on which edits are made.

Edits replace spans of text, so the student's layout and comments stay as they were.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Any

Splice = tuple[int, int, str]
ATOM = 20
PRECEDENCE: dict[type, int] = {
    **{ast.Tuple: 0, ast.Lambda: 1, ast.IfExp: 2, ast.Or: 3, ast.And: 4, ast.Not: 5, ast.Compare: 6},
    **{ast.BitOr: 7, ast.BitXor: 8, ast.BitAnd: 9, ast.LShift: 10, ast.RShift: 10, ast.Add: 11, ast.Sub: 11},
    **dict.fromkeys([ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.MatMult], 12),
    **{ast.USub: 13, ast.UAdd: 13, ast.Invert: 13, ast.Pow: 14},
}


class Cost(Enum):
    """What share of a slip's price an edit costs."""

    IDEA = 1.5
    """The answer misunderstands the operation that the question is about."""
    SLIP = 1.0
    FORM = 0.5
    """The work is right, but is under another name or in another shape."""
    NONE = 0.0
    """The line is right, and fails only on the marking machine."""


@dataclass(slots=True)
class Edit:
    splices: tuple[Splice, ...]
    why: str
    rank: float
    """Likelier edits have lower ranks, and are tried first."""
    habit: str
    """Equal for edits that mend the same mistake, wherever it is made."""
    cost: Cost = Cost.SLIP
    is_one_place: bool = False
    """Whether its splices count as one change, as when a name is corrected wherever it is used."""
    alias: str = ""
    """For a renaming: a statement that keeps the old name working in the student's later cells."""

    def applied_to(self, source: str) -> str:
        for start, end, text in sorted(self.splices, reverse=True):
            source = source[:start] + text + source[end:]
        return source


def precedence(node: ast.AST) -> int:
    return PRECEDENCE.get(type(getattr(node, "op", node)), ATOM)


@lru_cache(maxsize=2048)
def size(node: ast.AST) -> int:
    return sum(not isinstance(part, ast.expr_context) for part in ast.walk(node))


def quoted(code: str) -> str:
    code = " ".join(code.split())
    return f"`{code}`" if len(code) <= 60 else f"`{code[:45]} …`"


class Code:
    """An answer that parses."""

    def __init__(self, source: str) -> None:
        self.source, self.tree, self.lines = source, ast.parse(source), source.split("\n")
        self.starts = [0, *accumulate(len(line) + 1 for line in self.lines)]
        self.parent: dict[ast.AST, Any] = {}
        self.scope: dict[ast.AST, Any] = {self.tree: self.tree}
        """The function that each node is in, or else the whole tree."""
        self.nodes: list[Any] = list(self._walk(self.tree))
        self._variables: dict[ast.AST, list[str]] = {}

    def _walk(self, node: ast.AST) -> Iterator[ast.AST]:
        for child in ast.iter_child_nodes(node):
            is_docstring = isinstance(child, ast.Expr) and isinstance(child.value, ast.Constant)
            if not (is_docstring or isinstance(child, ast.JoinedStr)):
                self.parent[child] = node
                self.scope[child] = node if isinstance(node, ast.FunctionDef) else self.scope[node]
                yield child
                yield from self._walk(child)

    def span(self, node: Any) -> tuple[int, int]:
        return self._offset(node.lineno, node.col_offset), self._offset(node.end_lineno, node.end_col_offset)

    def _offset(self, number: int, utf8_column: int) -> int:
        line = self.lines[number - 1]
        return self.starts[number - 1] + (
            utf8_column if line.isascii() else len(line.encode()[:utf8_column].decode())
        )

    def text(self, node: Any, binds_at: int = 0) -> str:
        """A node's text, in brackets if it is to stand beside an operator of a higher precedence."""
        start, end = self.span(node)
        text = self.source[start:end]
        return (
            f"({text})"
            if precedence(node) < binds_at and not (isinstance(node, ast.Tuple) and text[0] == "(")
            else text
        )

    def whole_lines(self, statement: Any) -> tuple[int, int]:
        return self.starts[statement.lineno - 1], self.starts[statement.end_lineno] - 1

    def indent(self, statement: Any) -> str:
        line = self.lines[statement.lineno - 1]
        return line[: len(line) - len(line.lstrip())]

    def is_assigned_to(self, node: ast.AST) -> bool:
        """Whether this is a target, or the object whose item or attribute is one."""
        while getattr(self.parent[node], "value", None) is node and hasattr(self.parent[node], "ctx"):
            node = self.parent[node]
        return isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)

    def parameters(self, node: ast.AST) -> list[str]:
        function = node if isinstance(node, ast.FunctionDef) else self.scope[node]
        return [a.arg for a in function.args.args if a.arg != "self"] if function is not self.tree else []

    def variables(self, node: ast.AST) -> list[str]:
        """The parameters and variables of a function, or of the scope that a node is in."""
        scope = node if isinstance(node, ast.FunctionDef) else self.scope[node]
        if scope not in self._variables:
            stored = (n for n in self.nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
            own = [name.id for name in stored if self.scope[name] is scope]
            self._variables[scope] = list(dict.fromkeys([*self.parameters(scope), *own]))
        return self._variables[scope]

    @cached_property
    def words(self) -> set[str]:
        return set(re.findall(r"\w+", self.source))

    def replace(
        self,
        node: Any,
        text: str,
        why: str,
        rank: float,
        habit: str = "",
        *,
        binds: int = ATOM,
        cost: Cost = Cost.SLIP,
    ) -> Edit:
        """Put text in a node's place. `binds` is the text's precedence, which says if it needs brackets there."""
        start, end = self.span(node)
        parent = self.parent[node]
        is_subject = (
            isinstance(parent, ast.Attribute | ast.Subscript | ast.Call) and self.span(parent)[0] == start
        )
        needed = ATOM if is_subject else 0
        if isinstance(parent, ast.BinOp | ast.UnaryOp | ast.BoolOp | ast.Compare):
            needed = precedence(parent) + (
                getattr(parent, "left", None) is not node or precedence(parent) == 14
            )
        is_bracketed = self.source[start - 1 : start] == "(" and self.source[end : end + 1] == ")"
        text = f"({text})" if binds < needed and not is_bracketed else text
        return Edit(((start, end, text),), why, rank, habit or f"{self.source[start:end]} -> {text}", cost)

    def insert(
        self, statement: Any, line: str, why: str, rank: float, habit: str, *, after: bool = False
    ) -> Edit:
        """Add one or more lines above or below a statement, at its indentation."""
        start, end = self.whole_lines(statement)
        text = "\n".join(self.indent(statement) + part for part in line.split("\n"))
        return Edit(((end, end, f"\n{text}") if after else (start, start, f"{text}\n"),), why, rank, habit)
