"""Listing a download, whether it is a zip, a folder or a single file, within limits."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from zipfile import is_zipfile

from coursework.archive import Member, Unreadable, on_disk, zip_members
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
        yield _within_limits(download, [on_disk(download.resolve(), download.name)])


def _within_limits(download: Path, files: Iterable[Member], packed: int | None = None) -> list[Member]:
    members = [replace(member, path=_legible(member.path)) for member in islice(files, MAX_FILES + 1)]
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


def _legible(path: str) -> str:
    """A name on disk need not be valid text, and may hold a backslash."""
    return composed(path.encode(errors="backslashreplace").decode().replace("\\", "_"))


def _walk(root: Path) -> Iterator[Member]:
    def refuse(error: OSError) -> None:
        raise CourseworkError(f"Cannot list {error.filename}: {error.strerror}.")

    for parent, folders, files in os.walk(root, onerror=refuse):
        links = [name for name in folders if Path(parent, name).is_symlink()]
        for path in (Path(parent, name) for name in files + links):
            yield on_disk(path, path.relative_to(root).as_posix())
