"""Listing a download, whether it is a zip, a folder or a single file, within limits."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime
from itertools import islice
from pathlib import Path
from zipfile import is_zipfile

from coursework.archive import Member, Unreadable, zip_members
from coursework.errors import CourseworkError
from coursework.files import MAX_FILE_BYTES
from coursework.lms.names import composed

MAX_FILES = 100_000
MAX_TOTAL_BYTES = 20 * 10**9
MAX_EXPANSION = 100
EXPANSION_ALLOWED_UP_TO = 10**9

_SYSTEM_NAMES = {"__macosx", ".ds_store", "thumbs.db", "desktop.ini", ".ipynb_checkpoints", "__pycache__"}


def is_system_file(member: Member) -> bool:
    return member.name.startswith("._") or not _SYSTEM_NAMES.isdisjoint(member.path.lower().split("/"))


@contextmanager
def members_of(download: Path) -> Iterator[list[Member]]:
    """Every file of the download, readable until the block ends."""
    if download.is_dir():
        yield _within_limits(download, _walk(download))
    elif not download.is_file():
        raise CourseworkError(f"There is no file or folder {download}. Give the path of the LMS's download.")
    elif download.suffix.lower() == ".zip" or is_zipfile(download):
        with ExitStack() as stack:
            try:
                members = stack.enter_context(zip_members(download))
            except Unreadable as problem:
                raise CourseworkError(f"{download} {problem}. Download it again.") from problem
            yield _within_limits(download, members, packed=download.stat().st_size)
    else:
        yield _within_limits(download, [_on_disk(download.resolve(), download.name)])


def _within_limits(download: Path, files: Iterable[Member], packed: int | None = None) -> list[Member]:
    members = [replace(member, path=composed(member.path)) for member in islice(files, MAX_FILES + 1)]
    if len(members) > MAX_FILES:
        raise CourseworkError(f"{download} holds more than {MAX_FILES:,} files. Collect it in parts.")
    total = sum(member.size for member in members if member.size <= MAX_FILE_BYTES)
    limit = MAX_TOTAL_BYTES
    if packed is not None:
        limit = min(limit, max(EXPANSION_ALLOWED_UP_TO, packed * MAX_EXPANSION))
    if total > limit:
        raise CourseworkError(
            f"{download} is too large: it unpacks to {total // 10**6:,} MB and the limit for it is "
            f"{limit // 10**6:,} MB. Check that it is the LMS's download, and collect it in parts."
        )
    return sorted(members, key=lambda member: member.path)


def _walk(root: Path) -> Iterator[Member]:
    unlisted: list[OSError] = []
    for parent, folders, files in os.walk(root, onerror=unlisted.append):
        links = [name for name in folders if Path(parent, name).is_symlink()]
        for path in (Path(parent, name) for name in files + links):
            yield _on_disk(path, path.relative_to(root).as_posix())
    if unlisted:
        raise CourseworkError(f"Cannot list {unlisted[0].filename}: {unlisted[0].strerror}.")


def _on_disk(path: Path, shown: str) -> Member:
    status = path.lstat()
    problem = (
        "" if stat.S_ISREG(status.st_mode) else "is a symbolic link or special file, which is never read"
    )
    modified = datetime.fromtimestamp(status.st_mtime).timetuple()[:6]
    shown = shown.encode(errors="backslashreplace").decode().replace("\\", "_")
    return Member(shown, status.st_size, modified, lambda: path.open("rb"), problem)
