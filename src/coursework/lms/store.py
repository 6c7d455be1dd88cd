"""A student's folder in `submitted/`: what it records, when it is replaced, and where old work goes."""

import json
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from coursework.files import ATTEMPT, TIMESTAMP, parse_time, write_whole
from coursework.lms.names import username_of

Effect = Literal["new", "replaced", "unchanged", "kept"]


@dataclass(frozen=True)
class Origin:
    """Where the work in a student's folder came from."""

    lms: str
    name: str
    late: bool | None = None
    original: str | None = None
    """The student's name for the file that held the first notebook."""
    skipped: list[str] = field(default_factory=list)
    """A sentence for each file that was not read."""
    timestamp: str | None = None
    order: int | None = None
    digest: str = ""
    supersedes: list[str] = field(default_factory=list)
    """The digests of the student's earlier uploads in the same download."""
    id: str = ""
    path: str = ""
    """The download's id for the student, and its path for that file. Feedback is returned by them."""
    date: str = ""
    """The date of the download, which orders two that say nothing else about time."""
    comment: str = ""
    """For staff: what the student wrote when handing in."""


def read_origin(folder: Path) -> Origin | None:
    """None for a folder that was placed by hand."""
    try:
        record = json.loads((folder / ATTEMPT).read_bytes())
        return Origin(**{key.name: record[key.name] for key in fields(Origin) if key.name in record})
    except (OSError, ValueError, TypeError):
        return None


def origins(students: Iterable[str], folder_of: Callable[[str], Path]) -> dict[str, Origin | None]:
    """A record with no id is from a time when the folder was always named after it."""
    found = {student: read_origin(folder_of(student)) for student in students}
    return {who: o if not o or o.id else replace(o, id=username_of(who)) for who, o in found.items()}


def store(
    folder: Path, origin: Origin, files: Mapping[str, bytes], *, damaged: bool, is_whole: bool
) -> Effect:
    """Put the work in `folder`, unless what is there is the same or later.

    `is_whole` says that a download shows all that counts at its time, so that with no dates the last one is believed.
    """
    _finish_interrupted(folder)
    current = read_origin(folder)
    effect = _effect(folder, current, origin, damaged, is_whole)
    if effect in ("new", "replaced"):
        for name, content in files.items():
            (_draft(folder) / name).parent.mkdir(parents=True, exist_ok=True)
            (_draft(folder) / name).write_bytes(content)
        if origin.timestamp:
            write_whole(_draft(folder) / TIMESTAMP, origin.timestamp.encode())
        _write_origin(_draft(folder), origin)
        if folder.exists() or folder.is_symlink():
            _set_aside(folder)
        _draft(folder).rename(folder)
    elif effect == "unchanged" and current:
        known = replace(current, id=origin.id, name=origin.name, path=origin.path, comment=origin.comment)
        if known != current:
            _write_origin(folder, replace(known, date=current.date or origin.date))
    return effect


def _write_origin(folder: Path, origin: Origin) -> None:
    write_whole(folder / ATTEMPT, json.dumps(asdict(origin), indent=1).encode())


def _effect(folder: Path, current: Origin | None, new: Origin, damaged: bool, is_whole: bool) -> Effect:
    if not folder.is_dir() or not any(folder.iterdir()):
        return "new"
    if current and current.digest == new.digest:
        gains_zone = new.timestamp != current.timestamp and (new.timestamp or "").endswith("UTC")
        gains_notebook = new.original and not (current.original and any(folder.glob("*.ipynb")))
        return "replaced" if gains_zone or gains_notebook else "unchanged"
    history = [old for old in [current, *map(read_origin, _superseded(folder))] if old]
    was_here = any(new.digest == old.digest for old in history)
    if any(new.digest in old.supersedes for old in history):
        return "kept"
    latest = max((old.order for old in history if old.lms == new.lms and old.order), default=None)
    if new.order and latest:
        is_later = new.order > latest or (new.order == latest and not damaged)
        return "replaced" if is_later and not was_here else "kept"
    if damaged or _is_dated_later(folder, new.timestamp):
        return "kept"
    if current and current.lms == new.lms:
        if current.date and new.date:
            gap = datetime.fromisoformat(new.date) - datetime.fromisoformat(current.date)
            if abs(gap) > timedelta(minutes=1):
                return "replaced" if gap > timedelta() else "kept"
        if is_whole:
            return "replaced"
    return "kept" if was_here else "replaced"


def _is_dated_later(folder: Path, timestamp: str | None) -> bool:
    """For work placed by hand. A time with a zone and one without cannot be compared."""
    with suppress(OSError, ValueError, TypeError):
        return parse_time((folder / TIMESTAMP).read_text()) > parse_time(timestamp or "")
    return False


def _draft(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.incoming")


def _finish_interrupted(folder: Path) -> None:
    """The record is written last, so a draft that has one is whole."""
    if (_draft(folder) / ATTEMPT).exists() and not folder.exists():
        _draft(folder).rename(folder)
    elif _draft(folder).exists():
        (_draft(folder) / ATTEMPT).unlink(missing_ok=True)
        shutil.rmtree(_draft(folder))


def _shelf(folder: Path) -> Path:
    return folder.parent / ".superseded" / folder.name


def _superseded(folder: Path) -> list[Path]:
    return [path for path in _shelf(folder).glob("*") if path.name.isdecimal()]


def _set_aside(folder: Path) -> None:
    number = max((int(path.name) for path in _superseded(folder)), default=0) + 1
    _shelf(folder).mkdir(parents=True, exist_ok=True)
    folder.rename(_shelf(folder) / str(number))
