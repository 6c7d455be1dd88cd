"""From the files that a student handed in to the text of their cells."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from coursework.archive import Unreadable, zip_members
from coursework.files import ATTEMPT, MAX_FILE_BYTES, MAX_FILE_MB, TIMESTAMP

MAX_FILES = 2000
MAX_CELLS = 2000
MAX_TEXT = 1_000_000
LITTER = re.compile(r"(^|/)(\.DS_Store$|\._|Thumbs\.db$|desktop\.ini$|__pycache__/)", re.IGNORECASE)
SIGNATURES = {
    b"%PDF": "is a PDF, not a notebook",
    b"<!doctype html": "is a web page, not a notebook",
    b"<html": "is a web page, not a notebook",
}


TOO_LARGE = Unreadable(f"is past the size limit of {MAX_FILE_MB} MB")
Content = bytes | Unreadable


@dataclass(frozen=True)
class Submitted:
    """A cell. Only its text is believed; the ids are hints."""

    source: str
    is_code: bool
    grade_id: str = ""
    cell_id: str = ""
    ran_cleanly: bool = False
    """Whether it was saved after running without an error."""
    attachments: dict[str, str] = field(default_factory=dict)
    """Its attached pictures by name, as `data:` URLs."""


def paths_in(folder: Path) -> list[Path]:
    """The student's own files. Links are left out, since one could point at the master, and so is litter."""
    found = [Path(parent, name) for parent, _, names in os.walk(folder) for name in names]
    own = [path for path in found if path.parent != folder or path.name not in (TIMESTAMP, ATTEMPT)]
    own = [path for path in own if not LITTER.search(path.relative_to(folder).as_posix())]
    return sorted(path for path in own if path.is_file() and not path.is_symlink())


def files_in(folder: Path, skip: str = "\0") -> Iterator[tuple[str, Content]]:
    """The files of a student's folder, or else the one file that this is."""
    for path in paths_in(folder) if folder.is_dir() else [folder]:
        if path.suffix == skip:
            continue
        name = _text(path.name if path == folder else path.relative_to(folder).as_posix())
        try:
            yield name, TOO_LARGE if path.stat().st_size > MAX_FILE_BYTES else path.read_bytes()
        except OSError as error:
            yield name, Unreadable(f"cannot be opened ({error.strerror})")


def unpacked(name: str, content: Content, depth: int = 2) -> Iterator[tuple[str, Content]]:
    """The file itself or, for a zip, the files in it that may be notebooks or modules."""
    if not (isinstance(content, bytes) and content.startswith(b"PK") and depth):
        yield name, content
        return
    try:
        members = list(_members(content))
    except Unreadable as problem:
        yield name, problem
    else:
        for member, data in members:
            yield from unpacked(f"{name}/{member}", data, depth - 1)


def _members(content: bytes) -> Iterator[tuple[str, bytes]]:
    with zip_members(content) as members:
        wanted = [member for member in members if re.search(r"\.ipynb|\.(zip|json|py)$", member.path, re.I)]
        if len(wanted) > MAX_FILES or sum(member.size for member in wanted) > MAX_FILE_BYTES:
            raise Unreadable(f"unpacks past the size limit of {MAX_FILE_MB} MB or {MAX_FILES} files")
        if not wanted:
            raise Unreadable("holds no notebook")
        yield from ((member.path, member.read()) for member in wanted)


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
    pictures = _attachments(cell)

    def attach(picture: re.Match[str]) -> str:
        pictures[name := f"pasted-{len(pictures)}"] = picture[0]
        return f"attachment:{name}"

    source = re.sub(r"data:image/[\w+]{1,20};base64,[\w+/=]{200,}", attach, source)
    is_code = at("cell_type") not in ("markdown", "raw", "heading")
    outputs = cell.get("outputs")
    ran = type(cell.get("execution_count")) is int and isinstance(outputs, list)
    return Submitted(
        source,
        is_code,
        grade_id=at("metadata", "nbgrader", "grade_id"),
        cell_id=at("id") or at("metadata", "id"),
        ran_cleanly=ran
        and not any(isinstance(output, dict) and "ename" in output for output in outputs or []),
        attachments=pictures,
    )


def _attachments(cell: dict[str, Any]) -> dict[str, str]:
    attached = cell.get("attachments")
    return {
        _text(name): f"data:{_text(kind)};base64,{_text(data)}"
        for name, forms in (attached.items() if isinstance(attached, dict) else ())
        for kind, data in (forms.items() if isinstance(forms, dict) else ())
    }


def _text(value: object) -> str:
    parts = value if isinstance(value, list) else [value]
    return "".join(part for part in parts if isinstance(part, str)).encode(errors="replace").decode()
