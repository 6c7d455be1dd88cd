"""Edits that put a small piece of the model answer into the student's."""

import ast
import re
from collections.abc import Iterator

from coursework.fixes.calls import with_keyword
from coursework.fixes.code import Code, size
from coursework.fixes.edits import Edit, quoted
from coursework.fixes.model import LARGEST_PIECE, Model, Piece, pieces_of
from coursework.fixes.operators import ATOM, PRODUCT, SUM, operation, precedence
from coursework.fixes.spelling import USUAL_IMPORTS
from coursework.notebook.names import names_in

TYPED_IN = re.compile(r"\[-?\d*\.\d+, *-?\d")
"""A list of worked-out numbers. To replace it would supply the working, and not mend a slip."""


def borrowed(code: Code, model: Model) -> Iterator[Edit]:
    for node in code.nodes:
        if not isinstance(node, ast.expr | ast.Expr) or code.is_assigned_to(node):
            continue
        if code.is_called(node) or _is_module(node):
            continue
        for piece in pieces_of(model.code, frozenset([*code.variables_at(node), *model.globals])):
            if isinstance(piece.node, ast.keyword):
                if isinstance(node, ast.Call):
                    is_same_function = operation(node) == operation(model.code.parent[piece.node])
                    yield from with_keyword(code, node, piece.text, 3.5 if is_same_function else 5.5)
            elif isinstance(piece.node, ast.Expr):
                if isinstance(node, ast.Expr) and piece.is_whole and piece.text not in code.source:
                    why = f"The call {quoted(piece.text)} is missing."
                    yield code.insert(node, piece.text, why, 3.5, piece.text, after=True)
            elif isinstance(node, ast.expr):
                yield from _with_method(code, node, model, piece)
                yield from _with_expression(code, node, model, piece)


def _with_method(code: Code, node: ast.expr, model: Model, piece: Piece) -> Iterator[Edit]:
    match piece.node:
        case ast.Call(ast.Attribute(owner)) if not (_is_module(owner) or isinstance(node, ast.Constant)):
            call = piece.text[len(model.code.text(owner, ATOM)) :]
            if call.startswith("."):
                why = f"{quoted(code.text(node))} also needs {quoted(call)}."
                yield code.replace(node, code.text(node, ATOM) + call, why, 4.5, call)


def _with_expression(code: Code, node: ast.expr, model: Model, piece: Piece) -> Iterator[Edit]:
    """The piece in place of the node, or added to it as a term."""
    if not piece.is_whole or isinstance(piece.node, (ast.Slice, ast.Starred)):
        return
    is_replaceable = size(node) <= LARGEST_PIECE and not TYPED_IN.search(code.text(node))
    if is_replaceable and not (model.code.is_called(piece.node) or isinstance(node, ast.Slice)):
        why = f"This needs {quoted(piece.text)} in place of {quoted(code.text(node))}."
        rank = 3 if _is_near(code, node, model, piece) else 5.5 + size(piece.node) / 4
        yield code.replace(node, piece.text, why, rank, binds=precedence(piece.node))
    match model.code.parent[piece.node]:
        case ast.BinOp(_, ast.Add() | ast.Sub() as op, right) if code.is_a_result(node):
            sign = "-" if isinstance(op, ast.Sub) and right is piece.node else "+"
            term = model.code.text(piece.node, PRODUCT)
            why = f"The term {quoted(term)} is missing."
            yield code.replace(node, f"{code.text(node, SUM)} {sign} {term}", why, 4, term)


def _is_near(code: Code, node: ast.expr, model: Model, piece: Piece) -> bool:
    """Whether the piece is a call with the node's own function or variables, or a notebook's function of it."""
    if not isinstance(piece.node, ast.Call):
        return False
    function, arguments = model.code.text(piece.node.func), list(map(model.code.text, piece.node.args))
    is_same_call = isinstance(node, ast.Call) and code.text(node.func) == function
    variables = names_in(piece.node) - {function}
    has_same_variables = len(variables) > 1 and variables <= names_in(node) - set(USUAL_IMPORTS)
    return (
        is_same_call or has_same_variables or (function in model.globals and arguments == [code.text(node)])
    )


def _is_module(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and node.id in ("np", "pd", "plt", "math")
