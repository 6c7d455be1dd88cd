"""Finding the station's file in a CSV, a folder or either of UCI's zips."""

import io
import zipfile
import zlib
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path, PurePath
from typing import IO

from coursework.errors import CourseworkError
from coursework.pm25.dataset.station import FILE_NAME, STATION, canonical

SIZE_LIMIT = 20_000_000  # The CSV is 3 MB and the zip 8 MB.
REMEDY = f"Give `coursework data --from PATH` (or COURSEWORK_DATA) {FILE_NAME}, its folder, or UCI's zip."

# Best first. Another station's file is picked last, so that the refusal can name it.
WANTED = [f"*{STATION.lower()}*.csv", "prsa2017*.zip", "beijing*.zip", "prsa_data_*.csv"]


def read(path: Path) -> bytes:
    """The verified measurements at `path`, in their stored form."""
    try:
        if path.is_dir():
            nearby = (str(found) for depth in ("*", "*/*", "*/*/*") for found in sorted(path.glob(depth)))
            path = Path(_pick(nearby, str(path)))
        with path.open("rb") as stream:
            return _unpack(stream, str(path))
    except OSError as error:
        raise CourseworkError(f"Cannot read {path}: {error.strerror}. {REMEDY}") from error


def _unpack(stream: IO[bytes], label: str, zips_left: int = 3) -> bytes:
    content = stream.read(SIZE_LIMIT + 1)
    if len(content) > SIZE_LIMIT:
        raise CourseworkError(f"{label} is over the limit of {SIZE_LIMIT // 10**6} MB. {REMEDY}")
    if not (content.startswith(b"PK") and zips_left):
        return canonical(content, label)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            name = _pick(archive.namelist(), label)
            with archive.open(name) as member:
                return _unpack(member, f"{name} in {label}", zips_left - 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        raise CourseworkError(f"{label} is a truncated or unreadable zip ({error}). {REMEDY}") from error


def _pick(paths: Iterable[str], label: str) -> str:
    names = {path: PurePath(path).name.lower() for path in paths}
    for pattern in WANTED:
        for path, name in names.items():
            if fnmatch(name, pattern) and not name.startswith("."):
                return path
    raise CourseworkError(f"{label} holds no CSV file named after {STATION}. {REMEDY}")
