"""Digests that tell whether a submission must be marked again."""

import contextlib
import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from coursework.course.folder import Assignment
from coursework.files import MAX_FILE_BYTES
from coursework.recovery.reading import paths_in

PACKAGE = Path(__file__).parent.parent
ENGINE = ("notebook/*.py", "recovery/*.py", "marking/*.py", "fixes/*.py", "sandbox/*.py", "testing.py")


def _digest(paths: Iterable[Path], base: Path, *, largest: float = float("inf")) -> str:
    digest = hashlib.sha256()
    for path in paths:
        size = path.stat().st_size
        digest.update(b"%s\0%d\0" % (os.fsencode(path.relative_to(base)), size))
        with contextlib.suppress(PermissionError), path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest() if size <= largest else b"")
    return digest.hexdigest()[:24]


def of_work(assignment: Assignment, student: str) -> str:
    folder = assignment.submitted(student)
    return _digest(paths_in(folder), folder, largest=MAX_FILE_BYTES)


def of_rules(assignment: Assignment) -> str:
    """The master, its data, the limits and the engine."""
    master = _digest([assignment.master, *assignment.files.values()], assignment.source)
    engine = _digest(sorted(path for pattern in ENGINE for path in PACKAGE.glob(pattern)), PACKAGE)
    return hashlib.sha256(f"{master} {engine} {assignment.course.settings.limits}".encode()).hexdigest()[:24]
