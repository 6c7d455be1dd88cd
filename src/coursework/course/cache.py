"""Keeping what is slow to make from a master, for as long as everything that it was made from is unchanged."""

import contextlib
import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coursework.course.folder import Course
from coursework.files import write_whole

FOLDER = ".coursework-cache"
"""It holds solutions, so it is inside the course folder, which students' code cannot read."""


@dataclass(frozen=True)
class Entry:
    """One stored value. It is recalled only with the same `key`, files and settings as it was stored with."""

    course: Course
    name: str
    key: str = ""

    @property
    def path(self) -> Path:
        return self.course.root / FOLDER / f"{self.name}.json"

    def recall(self) -> Any:
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            stored = json.loads(self.path.read_bytes())
            if stored["digest"] == self._digest(stored["files"], stored["sections"]):
                return stored["value"]
        return None

    def store(self, value: Any, files: Iterable[Path], sections: Iterable[str]) -> None:
        """`files` and the config's `sections` are what the value depends on. A file may be absent."""
        # Paths inside the course are stored as relative, so that a copy of the course checks its own files.
        names, sections = sorted({str(self.course.shown(file)) for file in files}), sorted(set(sections))
        stored = {
            "files": names,
            "sections": sections,
            "digest": self._digest(names, sections),
            "value": value,
        }
        with contextlib.suppress(OSError):
            write_whole(self.course.root / FOLDER / ".gitignore", b"*\n")
            write_whole(self.path, json.dumps(stored).encode())

    def _digest(self, files: list[str], sections: list[str]) -> str:
        config = self.course.config
        settings = [(name, sorted(config[name].items())) for name in sections if config.get(name)]
        digest = hashlib.sha256(ascii((self.key, settings)).encode())
        for name in files:
            path = self.course.root / name
            digest.update(hashlib.sha256(path.read_bytes()).digest() if path.is_file() else b"absent")
        return digest.hexdigest()
