"""The course's one verified copy of the measurements, in `data/`."""

import os
from pathlib import Path

from coursework.errors import CourseworkError
from coursework.files import write_whole
from coursework.pm25.dataset.download import Unreachable, download
from coursework.pm25.dataset.local import read
from coursework.pm25.dataset.station import FILE_NAME


def stored_path(root: Path) -> Path:
    return root / "data" / FILE_NAME


def configured_source() -> Path | None:
    setting = os.environ.get("COURSEWORK_DATA")
    return Path(setting) if setting else None


def fetch(root: Path, source: Path | None = None) -> Path:
    """Put the verified station file in `root/data` and return its path.

    It comes from `source`, else COURSEWORK_DATA, else the copy already there, else the download.
    """
    target = stored_path(root)
    content = _obtain(source or configured_source(), target)
    try:
        if not target.is_file() or target.read_bytes() != content:
            write_whole(target, content)
    except OSError as error:
        raise CourseworkError(f"Cannot write {target}: {error.strerror}. Check its folder.") from error
    return target


def _obtain(source: Path | None, target: Path) -> bytes:
    if source:
        return read(source.expanduser())
    if not target.exists():
        return download()
    try:
        return read(target)
    except CourseworkError as damage:
        try:
            return download()
        except Unreachable:
            raise damage from None
