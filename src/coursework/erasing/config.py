"""Taking students out of nbgrader_config.py, and leaving the rest of it as the lecturer wrote it."""

import ast
import io
import re
import tokenize
from collections.abc import Callable, Iterator
from itertools import accumulate

Span = tuple[int, int, int, int]
"""The first line and byte, and the last line and byte, as `ast` counts them."""
AFTER_ITEM = re.compile(rb"[ \t]*,?[ \t]*")
GONE = b"\0"
"""Stands for removed text until the lines that it emptied have been dropped. Python source cannot hold it."""


def without_students(
    source: bytes, is_student: Callable[[str], bool], is_named: Callable[[str], bool]
) -> bytes:
    """Remove the entries whose id passes `is_student`, and the comments that pass `is_named`."""
    lines = source.removeprefix(b"\xef\xbb\xbf").splitlines(keepends=True)
    body, starts = bytearray(b"".join(lines)), [0, *accumulate(map(len, lines))]
    spans = [*_entries(ast.parse(body), is_student), *_comments(bytes(body), is_student, is_named)]
    for first_line, first, last_line, last in spans:
        start, end = starts[first_line - 1] + first, starts[last_line - 1] + last
        end += len(next(AFTER_ITEM.finditer(body, end))[0])
        body[start:end] = GONE * (end - start)
    # A comment that is left alone on its line was about the entry that has gone.
    kept = re.sub(rb"(?m)^[ \t]*\0[\0 \t]*(#.*)?\r?(\n|\Z)", b"", bytes(body))
    # The comma or space before an entry goes too, if that entry was last in its brackets or on its line.
    kept = re.sub(rb"(?m)(,[ \t]*\0+(?=[\]}])|[ \t]*\0+(?=\r?$)|\0+)", b"", kept)
    try:
        ast.parse(kept)
    except SyntaxError:  # The entry was all that a block held. The file is left, and reported as naming them.
        return source
    return kept if spans else source


def _entries(tree: ast.AST, is_student: Callable[[str], bool]) -> Iterator[Span]:
    def is_entry(key: ast.expr, value: ast.expr) -> bool:
        return (
            isinstance(key, ast.Constant) and is_student(str(key.value)) and not isinstance(value, ast.Dict)
        )

    def span(first: ast.expr | ast.stmt, last: ast.expr | ast.stmt) -> Span:
        return first.lineno, first.col_offset, last.end_lineno or 0, last.end_col_offset or 0

    for statement in ast.walk(tree):
        if not isinstance(statement, ast.Assign | ast.AugAssign | ast.Expr):
            continue
        # Deadlines, and a key whose value is another dict, are by assignment, which may have a student's name.
        if ".deadlines" in ast.unparse(statement):
            continue
        match statement:
            case ast.Assign(targets=[ast.Subscript(slice=key)], value=value) if is_entry(key, value):
                yield span(statement, statement)
                continue
        for node in ast.walk(statement):
            if isinstance(node, ast.Dict):
                items = zip(node.keys, node.values, strict=True)
                yield from (span(key, value) for key, value in items if key and is_entry(key, value))


def _comments(
    source: bytes, is_student: Callable[[str], bool], is_named: Callable[[str], bool]
) -> Iterator[Span]:
    for token in tokenize.tokenize(io.BytesIO(source).readline):
        quoted = re.findall(r"""["']([^"']+)["'] *[:\]]""", token.string)
        if token.type == tokenize.COMMENT and (is_named(token.string) or any(map(is_student, quoted))):
            start = len(token.line[: token.start[1]].encode())
            yield token.start[0], start, token.start[0], start + len(token.string.encode())
