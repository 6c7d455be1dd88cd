"""What the model answer lends to the search: small pieces of itself, and a sense of which edits lead towards it."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from coursework.fixes.edits import ATOM, Code, Edit, precedence, quoted, size
from coursework.notebook.statements import Statement, free

LARGEST_PIECE = 9
TOKEN = re.compile(r"""(?:\d+\.?\d*|\.\d+)(?:e-?\d+)?|\w+|\*\*|//|[<>=!+*/-]=|[-+*/@^<>%]""")
COMMENT = re.compile(r"#.*|\"\"\"(?s:.*?)\"\"\"")


class Model:
    """The model answer, with its parameters renamed as the student named theirs."""

    def __init__(self, solution: Sequence[Statement], code: Code) -> None:
        tree = ast.parse("\n".join(statement.text for statement in solution if not statement.error))
        functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
        self.signatures = {function.name: [part.arg for part in function.args.args] for function in functions}
        theirs = {node.name: node for node in code.tree.body if isinstance(node, ast.FunctionDef)}
        for function in functions:
            if function.name in theirs:
                pairs = zip(function.args.args, theirs[function.name].args.args, strict=False)
                names = {ours.arg: other.arg for ours, other in pairs}
                for node in ast.walk(function):
                    if isinstance(node, ast.Name):
                        node.id = names.get(node.id, node.id)
        self.code = Code(ast.unparse(tree))
        self.globals = sorted(free(solution))
        nodes = self.code.nodes
        self.constants = list({repr(n.value): n.value for n in nodes if isinstance(n, ast.Constant)}.values())
        self.attributes = list(dict.fromkeys(n.attr for n in nodes if isinstance(n, ast.Attribute)))
        self._ours, self._theirs = (
            Counter(_tokens(COMMENT.sub("", each.source))) for each in (self.code, code)
        )
        self._variables = {
            node.id for node in code.nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        }

    @property
    def likeness(self) -> float:
        """The share of the model's words and symbols that the answer has too."""
        return len(self._ours.keys() & self._theirs.keys()) / max(1, len(self._ours))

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
            if more and token not in self._variables and token != "np":
                ours, theirs = self._ours[token], self._theirs[token]
                if more > 0:
                    pull += 1.2 if ours and not theirs else 0.5 if ours > theirs else 0 if ours else -0.5
                else:
                    pull += 0.7 if not ours else -0.3 if theirs > ours else -0.8
        return min(pull, 2.5)

    def pieces(self, available: set[str]) -> Iterator[ast.AST]:
        """Its small parts that use only these names. The whole of a result is never one of them."""
        for node in self.code.nodes:
            is_a_result = isinstance(self.code.parent[node], ast.Return | ast.Assign) and size(node) > 4
            if isinstance(node, ast.expr | ast.keyword | ast.Expr) and not is_a_result:
                parts = [node]
                if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
                    parts = [*node.args, *node.keywords]  # The method could be called on something else.
                names = {n.id for part in parts for n in ast.walk(part) if isinstance(n, ast.Name)}
                if sum(map(size, parts)) <= LARGEST_PIECE and names <= available:
                    yield node


@lru_cache(maxsize=2048)
def _tokens(text: str) -> list[str]:
    return TOKEN.findall(text)


def borrowed(code: Code, model: Model) -> Iterator[Edit]:
    """Edits that put a small piece of the model answer into the student's."""
    by_scope: dict[ast.AST, list[tuple[ast.AST, str, bool]]] = {}
    for node in code.nodes:
        if not isinstance(node, ast.expr | ast.stmt) or code.is_assigned_to(node):
            continue
        if (scope := code.scope[node]) not in by_scope:
            available = {*code.variables(node), *model.globals}
            by_scope[scope] = [
                (
                    piece,
                    model.code.text(piece),
                    {n.id for n in ast.walk(piece) if isinstance(n, ast.Name)} <= available,
                )
                for piece in model.pieces(available)
            ]
        for piece, text, is_whole in by_scope[scope]:
            yield from _uses(code, node, model, piece, text, is_whole)


def _uses(
    code: Code, node: ast.AST, model: Model, piece: ast.AST, text: str, is_whole: bool
) -> Iterator[Edit]:
    parent, around = code.parent[node], model.code.parent[piece]
    is_a_result = isinstance(parent, ast.Return | ast.Assign)
    if isinstance(piece, ast.keyword):
        if isinstance(node, ast.Call) and (edit := with_keyword(code, node, text, 3.5)):
            yield edit
    elif isinstance(piece, ast.Expr):
        if isinstance(node, ast.Expr) and is_whole and text not in code.source:
            yield code.insert(node, text, f"The call {quoted(text)} is missing.", 3.5, text, after=True)
    elif isinstance(node, ast.expr) and getattr(parent, "func", None) is not node:
        if (
            isinstance(piece, ast.Call)
            and isinstance(piece.func, ast.Attribute)
            and not isinstance(node, ast.Constant)
        ):
            call = text[len(model.code.text(piece.func.value, ATOM)) :]
            if not _is_module(piece.func.value) and not _is_module(node) and call.startswith("."):
                why = f"{quoted(code.text(node))} also needs {quoted(call)}."
                yield code.replace(node, code.text(node, ATOM) + call, why, 4.5, call)
        if (
            not is_whole
            or isinstance(piece, ast.Name | ast.Constant | ast.Slice | ast.Starred)
            or _is_module(node)
        ):
            return
        if (
            getattr(around, "func", None) is not piece
            and size(node) <= LARGEST_PIECE
            and not isinstance(node, ast.Slice)
        ):
            why = f"This needs {quoted(text)} in place of {quoted(code.text(node))}."
            yield code.replace(node, text, why, 5.5 + size(piece) / 4, binds=precedence(piece))
        if is_a_result and isinstance(around, ast.BinOp) and isinstance(around.op, ast.Add | ast.Sub):
            sign = "-" if isinstance(around.op, ast.Sub) and around.right is piece else "+"
            term = model.code.text(piece, 12)
            yield code.replace(
                node, f"{code.text(node, 11)} {sign} {term}", f"The term {quoted(term)} is missing.", 4, term
            )


def _is_module(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and node.id in ("np", "pd", "plt", "math")


def with_keyword(code: Code, call: ast.Call, keyword: str, rank: float) -> Edit | None:
    if any(given.arg == keyword.partition("=")[0] for given in call.keywords):
        return None
    at = code.span(call)[1] - 1
    before = code.source[:at].rstrip()
    text = keyword if before.endswith("(") else f" {keyword}" if before.endswith(",") else f", {keyword}"
    why = f"{quoted(code.text(call.func).rpartition('.')[2])} needs {quoted(keyword)}."
    return Edit(((len(before), len(before), text),), why, rank, keyword)
