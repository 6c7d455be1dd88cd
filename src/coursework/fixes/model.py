"""What the model answer lends to the search: small pieces of itself, and a sense of which edits lead towards it."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from coursework.fixes.code import Code, size
from coursework.fixes.edits import Edit
from coursework.notebook.statements import Statement, free

LARGEST_PIECE = 9
TOKEN = re.compile(r"""(?:\d+\.?\d*|\.\d+)(?:e-?\d+)?|\w+|\*\*|//|[<>=!+*/-]=|[-+*/@^<>%]""")
COMMENT = re.compile(r"#.*|\"\"\"(?s:.*?)\"\"\"")


class Piece(NamedTuple):
    """A small part of the model answer."""

    node: ast.AST
    text: str
    is_whole: bool
    """Whether the student has every name in it. If not, it is a method's call, and they lack only its object."""


class Model:
    """The model answer, with its parameters renamed as the student named theirs."""

    def __init__(self, solution: Sequence[Statement], code: Code) -> None:
        tree = ast.parse("\n".join(statement.text for statement in solution if not statement.error))
        functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
        self.signatures = {function.name: [part.arg for part in function.args.args] for function in functions}
        _rename_parameters(functions, code)
        self.code = Code(ast.unparse(tree))
        self.globals = sorted(free(solution))
        nodes = self.code.nodes
        constants = {repr(n.value): n.value for n in nodes if isinstance(n, ast.Constant)}.values()
        self.numbers = [
            value for value in constants if isinstance(value, int | float) and type(value) is not bool
        ]
        self.strings = [value for value in constants if isinstance(value, str)]
        self.attributes = list(dict.fromkeys(n.attr for n in nodes if isinstance(n, ast.Attribute)))
        self._in_model = Counter(_tokens(COMMENT.sub("", self.code.source)))
        self._in_answer = Counter(_tokens(COMMENT.sub("", code.source)))
        stored = [n.id for n in code.nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
        self._uninformative = {"np", *stored}

    @property
    def likeness(self) -> float:
        """The share of the model's words and symbols that the answer has too."""
        return len(self._in_model.keys() & self._in_answer.keys()) / max(1, len(self._in_model))

    def pull(self, edit: Edit, source: str) -> float:
        """How far an edit moves the answer's words and symbols towards the model's. Away from it is negative."""
        change: dict[str, int] = {}
        for start, end, text in edit.splices:
            for token in _tokens(text):
                change[token] = change.get(token, 0) + 1
            for token in _tokens(source[start:end]):
                change[token] = change.get(token, 0) - 1
        pull = 0.0
        for token, more in change.items():
            if more and token not in self._uninformative:
                counts = self._in_model.get(token, 0), self._in_answer.get(token, 0)
                pull += _pull_of_adding(*counts) if more > 0 else _pull_of_removing(*counts)
        return min(pull, 2.5)

    def pieces(self, available: set[str]) -> Iterator[Piece]:
        """Its small parts that use only these names. The whole of a result is never one of them."""
        for node in self.code.nodes:
            if not isinstance(node, (ast.expr, ast.keyword, ast.Expr)):
                continue
            if self.code.is_a_result(node) and size(node) > 4:
                continue
            parts = [node]
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
                parts = [*node.args, *node.keywords]  # The method could be called on something else.
            if sum(map(size, parts)) <= LARGEST_PIECE and all(_names(part) <= available for part in parts):
                yield Piece(node, self.code.text(node), is_whole=_names(node) <= available)


def _rename_parameters(functions: list[ast.FunctionDef], code: Code) -> None:
    students = {node.name: node.args.args for node in code.tree.body if isinstance(node, ast.FunctionDef)}
    for function in functions:
        pairs = zip(function.args.args, students.get(function.name, []), strict=False)
        names = {ours.arg: theirs.arg for ours, theirs in pairs}
        for node in ast.walk(function):
            if isinstance(node, ast.Name):
                node.id = names.get(node.id, node.id)


def _pull_of_adding(in_model: int, in_answer: int) -> float:
    if not in_model:
        return -0.5
    if not in_answer:
        return 1.2
    return 0.5 if in_model > in_answer else 0


def _pull_of_removing(in_model: int, in_answer: int) -> float:
    if not in_model:
        return 0.7
    return -0.3 if in_answer > in_model else -0.8


def _names(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


@lru_cache(maxsize=2048)
def _tokens(text: str) -> list[str]:
    return TOKEN.findall(text)
