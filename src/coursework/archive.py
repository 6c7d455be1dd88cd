"""Reading files that others made, in a zip or on disk: nothing is unpacked to disk, and every read has a limit."""

import io
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO

from coursework.files import MAX_FILE_BYTES

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError)
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


class Unreadable(Exception):
    """A file cannot be read. The message completes the sentence "This file …"."""


class Oversized(Unreadable):
    """A file is past a size limit, so fetching it again would not help."""


@dataclass(frozen=True, eq=False)
class Member:
    """One file of a zip or a folder. Its path was chosen by someone else, so never write to it."""

    path: str
    size: int
    modified: tuple[int, ...]
    open: Callable[[], IO[bytes]]
    problem: str = ""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def read(self, limit: int = MAX_FILE_BYTES) -> bytes:
        """Reads no more than the size that the zip declared, however far the data would expand."""
        if self.size > limit:
            raise Oversized(f"is over the size limit of {limit // 10**6} MB for a file")
        if self.problem:
            raise Unreadable(self.problem)
        try:
            with self.open() as stream:
                return stream.read(self.size + 1)
        except _DAMAGE as error:
            raise Unreadable(f"is damaged or cannot be opened ({error})") from error


def on_disk(path: Path, shown: str) -> Member:
    """A file on disk, as a member whose path is `shown`."""
    status = path.lstat()
    modified = datetime.fromtimestamp(status.st_mtime).timetuple()[:6]
    problem = "" if stat.S_ISREG(status.st_mode) else "is a symbolic link or special file, which is not read"
    return Member(shown, status.st_size, modified, partial(io.FileIO, path), problem)


@contextmanager
def zip_members(source: Path | bytes) -> Iterator[list[Member]]:
    """The files in a zip, which can be read until the block ends. Listing them unpacks nothing."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source)
    except _DAMAGE as error:
        raise Unreadable(f"is not a readable zip: it is damaged or cut short ({error})") from error
    with archive:
        members = (_member(archive, entry) for entry in archive.infolist())
        yield [member for member in members if member.name]


def _member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Member:
    path, problem = entry.filename, ""
    if not entry.flag_bits & _UTF8_NAME:  # macOS writes UTF-8 names without saying so.
        with suppress(UnicodeError):
            path = path.encode("cp437").decode()
    if entry.flag_bits & _ENCRYPTED:
        problem = "is encrypted, and needs a password"
    elif stat.S_ISLNK(entry.external_attr >> 16):
        problem = "is a symbolic link, which is never followed"
    elif entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # Python cannot limit how far bzip2 or LZMA data in a zip expands.
        problem = "has an unusual compression, and must be unzipped first"
    opener = partial(archive.open, entry)
    return Member(path.replace("\\", "/"), entry.file_size, entry.date_time, opener, problem)
