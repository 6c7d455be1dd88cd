"""From the files that a student handed in to the text of their cells."""

import io
import json
import os
import re
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from coursework.files import ATTEMPT, MAX_FILE_BYTES, MAX_FILE_MB, TIMESTAMP

MAX_FILES = 2000
MAX_CELLS = 2000
MAX_TEXT = 1_000_000
SIGNATURES = {
    b"%PDF": "is a PDF, not a notebook",
    b"<!doctype html": "is a web page, not a notebook",
    b"<html": "is a web page, not a notebook",
}


class Unreadable(Exception):
    """Completes the sentence "This file …"."""


TOO_LARGE = Unreadable(f"is past the size limit of {MAX_FILE_MB} MB")
Content = bytes | Unreadable


@dataclass(frozen=True)
class Submitted:
    """A cell. Only its text is believed; the ids are hints."""

    source: str
    is_code: bool
    grade_id: str = ""
    cell_id: str = ""


def paths_in(folder: Path) -> list[Path]:
    """The student's own files. Links are left out: one could point at the master."""
    found = [Path(parent, name) for parent, _, names in os.walk(folder) for name in names]
    own = [path for path in found if path.parent != folder or path.name not in (TIMESTAMP, ATTEMPT)]
    return sorted(path for path in own if path.is_file() and not path.is_symlink())


def files_in(folder: Path) -> Iterator[tuple[str, Content]]:
    for path in paths_in(folder):
        name = _text(path.relative_to(folder).as_posix())
        try:
            yield name, TOO_LARGE if path.stat().st_size > MAX_FILE_BYTES else path.read_bytes()
        except OSError as error:
            yield name, Unreadable(f"cannot be opened ({error.strerror})")


def unpacked(name: str, content: Content, depth: int = 2) -> Iterator[tuple[str, Content]]:
    """The file itself or, for a zip, the files in it that may be notebooks."""
    if not (isinstance(content, bytes) and content.startswith(b"PK") and depth):
        yield name, content
        return
    try:
        members = list(_members(content))
    except Unreadable as problem:
        yield name, problem
    except Exception:  # zipfile has no one error for damage, passwords and unknown compression.
        yield name, Unreadable("is a zip that is damaged or needs a password")
    else:
        for member, data in members:
            yield from unpacked(f"{name}/{member}", data, depth - 1)


def _members(content: bytes) -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        wanted = [m for m in archive.infolist() if re.search(r"\.ipynb|\.(zip|json)$", m.filename, re.I)]
        if len(wanted) > MAX_FILES or sum(member.file_size for member in wanted) > MAX_FILE_BYTES:
            raise Unreadable(f"unpacks past the size limit of {MAX_FILE_MB} MB or {MAX_FILES} files")
        if not wanted:
            raise Unreadable("holds no notebook")
        for member in wanted:
            with archive.open(member) as stream:
                yield member.filename, stream.read(member.file_size)


def is_by_product(name: str) -> bool:
    """Whether an editor or archiver made this file, as with `.ipynb_checkpoints`."""
    return any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(name).parts)


def read_cells(content: Content) -> list[Submitted]:
    if isinstance(content, Unreadable):
        raise Unreadable(*content.args)
    if len(content) > MAX_FILE_BYTES:
        raise Unreadable(*TOO_LARGE.args)
    if not content.strip():
        raise Unreadable("is empty")
    try:
        notebook = json.loads(content.decode(json.detect_encoding(content), "replace"), strict=False)
    except (ValueError, RecursionError):
        start = content[:100].lstrip().lower()
        causes = [cause for signature, cause in SIGNATURES.items() if start.startswith(signature.lower())]
        raise Unreadable(causes[0] if causes else "is not JSON: it is cut short, or not a notebook") from None
    match notebook:
        case {"cells": list(cells)} | {"worksheets": [{"cells": list(cells)}, *_]}:
            return _checked(_cell(cell) for cell in cells[: MAX_CELLS + 1] if isinstance(cell, dict))
    raise Unreadable("is JSON but not a notebook")


def _checked(found: Iterable[Submitted]) -> list[Submitted]:
    cells = list(found)
    if len(cells) > MAX_CELLS or sum(len(cell.source) for cell in cells) > MAX_TEXT:
        raise Unreadable(f"is past the size limit of {MAX_CELLS} cells or {MAX_TEXT:,} characters of text")
    return cells


def _cell(cell: dict[str, Any]) -> Submitted:
    def at(*path: str) -> str:
        value: Any = cell
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return _text(value)

    source = re.sub(r"\r\n?", "\n", at("source") or at("input")).lstrip("\ufeff")
    source = re.sub(r"(data:image/[\w+]+;base64,)[\w+/=]{200,}", r"\1", source)
    is_code = at("cell_type") not in ("markdown", "raw", "heading")
    return Submitted(
        source, is_code, at("metadata", "nbgrader", "grade_id"), at("id") or at("metadata", "id")
    )


def _text(value: object) -> str:
    parts = value if isinstance(value, list) else [value]
    return "".join(part for part in parts if isinstance(part, str)).encode(errors="replace").decode()
