"""How much of an answer a fix changes, counted in the nodes of its syntax tree."""

import ast
from collections import Counter
from collections.abc import Iterator

from rapidfuzz.distance import Levenshtein

from coursework.notebook.statements import parse

SHORT_ANSWER = 40


def nodes_of(source: str) -> list[str]:
    """A label for each node, in reading order."""

    def labels(node: ast.AST) -> Iterator[str]:
        values = [value for _, value in ast.iter_fields(node) if isinstance(value, str | int | float)]
        yield f"{type(node).__name__}{values}"
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr_context):
                yield from labels(child)

    return [label for statement in parse(source) for label in labels(statement.node)]


def is_small(before: list[str], after: list[str]) -> bool:
    """Whether it adds or removes at most a quarter of the answer, or of a short answer's worth. Moves are free."""
    added, removed = (Counter(after) - Counter(before)).total(), (Counter(before) - Counter(after)).total()
    return max(added, removed) <= max(len(before), SHORT_ANSWER) / 4 and added < len(before) - 3


def is_within_a_quarter(before: list[str], after: list[str]) -> bool:
    """The stricter count, in which moves are charged and a short answer has no allowance."""
    return Levenshtein.distance(before, after) <= len(before) / 4
