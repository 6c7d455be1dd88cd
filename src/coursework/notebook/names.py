"""The global names that one statement defines, changes and reads.

This walks the syntax tree itself, because `symtable` gives different answers on different Python versions.
"""

import ast
import builtins
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

ANY_NAME = "*"
"""What `from module import *` defines."""
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
ONLY_SHOW = {"head", "tail", "describe", "info", "plot", "hist"}
ONLY_READ = {*vars(builtins), "display"} - {"setattr", "delattr", "next"}
ALTERS_ITS_ARGUMENT = re.compile(r"shuffle|fill_diagonal|put|putmask|place|copyto|heap.*|insort.*")


@dataclass
class Names:
    binds: set[str] = field(default_factory=set)
    reads: set[str] = field(default_factory=set)
    changes: set[str] = field(default_factory=set)
    """Names that it deletes or whose objects it alters, as in `a[i] = 1`."""
    calls_on: set[str] = field(default_factory=set)
    """Names whose methods it calls for their effect, as in `a.sort()`."""
    passes: set[str] = field(default_factory=set)
    """Names that it gives to a function that is called for its effect, as in `add_columns(a)`."""
    when_called: "Names | None" = None
    """What the functions that it defines do, later, when they are called."""


def names_of(node: ast.AST) -> Names:
    found = Names(when_called=Names())
    _visit(node, found)
    return found


def _root(node: ast.AST) -> list[str]:
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return [node.id] if isinstance(node, ast.Name) else []


def _visit(node: ast.AST, names: Names) -> None:
    children: Iterable[ast.AST] = ast.iter_child_nodes(node)
    match node:
        case ast.Name(id=name, ctx=ast.Store()):
            names.binds.add(name)
        case ast.Name(id=name, ctx=context):
            names.reads |= {name} - names.binds
            names.changes |= {name} if isinstance(context, ast.Del) else set()
        case ast.alias(name=name, asname=alias):
            names.binds.add(alias or name.partition(".")[0])
        case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
            names.binds.add(name)
        case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store() | ast.Del()):
            names.changes.update(_root(node))
        case ast.AugAssign(target=target):
            names.reads.update(set(_root(target)) - names.binds)
        case ast.Call(ast.Attribute(owner, "seed")):
            names.changes.update(_root(owner))
        case ast.Call(ast.Attribute(attr=method), [first, *_]) if ALTERS_ITS_ARGUMENT.fullmatch(method):
            names.changes.update(_root(first))
        case ast.Expr(ast.Call(ast.Attribute(owner, method))) if method not in ONLY_SHOW:
            names.calls_on.update(_root(owner))
        case ast.Expr(ast.Call(ast.Name(function), arguments, keywords)) if function not in ONLY_READ:
            names.passes.update(*map(_root, [*arguments, *(keyword.value for keyword in keywords)]))
        case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value) | ast.NamedExpr(value=value):
            children = sorted(children, key=lambda child: child is not value)
        case ast.For(target=target, iter=items) | ast.comprehension(target=target, iter=items):
            children = [items, target, *(child for child in children if child not in (items, target))]
        case _ if isinstance(node, (*FUNCTIONS, *COMPREHENSIONS, ast.ClassDef)):
            return _visit_scope(node, names)
    for child in children:
        _visit(child, names)


def _visit_scope(node: ast.AST, outer: Names) -> None:
    """A function, class or comprehension has its own variables. Only its other names count."""
    inner, children = Names(when_called=Names()), list(ast.iter_child_nodes(node))
    for child in sorted(children, key=lambda child: not isinstance(child, ast.comprehension)):
        is_header = isinstance(child, ast.arguments) or child in getattr(node, "decorator_list", ())
        _visit(child, outer if is_header else inner)
    assert inner.when_called and outer.when_called
    shared = {name for part in ast.walk(node) if isinstance(part, ast.Global) for name in part.names}
    own = inner.binds - shared
    if isinstance(node, FUNCTIONS):
        own |= {part.arg for part in ast.walk(node.args) if isinstance(part, ast.arg)}
    inner.changes |= inner.binds & shared
    runs_now = outer.when_called if isinstance(node, FUNCTIONS) else outer
    hides = set() if isinstance(node, ast.ClassDef) else own  # Methods cannot see their class's variables.
    for source, target, hidden in ((inner, runs_now, own), (inner.when_called, outer.when_called, hides)):
        target.reads |= source.reads - hidden - target.binds
        target.changes |= source.changes - hidden
        target.calls_on |= source.calls_on - hidden
        target.passes |= source.passes - hidden
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        outer.binds.add(node.name)
