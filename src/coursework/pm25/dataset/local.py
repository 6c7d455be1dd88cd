"""Finding the station's file in a CSV, a folder or either of UCI's zips."""

from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path, PurePath

from coursework.archive import Member, Unreadable, on_disk, zip_members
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
        return _unpack(on_disk(path.resolve(), path.name), str(path))
    except OSError as error:
        raise CourseworkError(f"Cannot read {path}: {error.strerror}. {REMEDY}") from error


def _unpack(file: Member, label: str, zips_left: int = 3) -> bytes:
    try:
        content = file.read(SIZE_LIMIT)
        if not (content.startswith(b"PK") and zips_left):
            return canonical(content, label)
        with zip_members(content) as members:
            inside = {member.path: member for member in members}
            name = _pick(inside, label)
            return _unpack(inside[name], f"{name} in {label}", zips_left - 1)
    except Unreadable as error:
        raise CourseworkError(f"{label} {error}. {REMEDY}") from error


def _pick(paths: Iterable[str], label: str) -> str:
    names = {path: PurePath(path).name.lower() for path in paths}
    for pattern in WANTED:
        for path, name in names.items():
            if fnmatch(name, pattern) and not name.startswith("."):
                return path
    raise CourseworkError(f"{label} holds no CSV file named after {STATION}. {REMEDY}")
