"""Reading one upload's files, finding its notebooks and modules, and naming them for the student's folder."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import PurePosixPath

from coursework.archive import Member, Oversized, Unreadable, zip_members
from coursework.files import MAX_FILE_BYTES, SECRET, TIMESTAMP
from coursework.lms.download import is_system_file
from coursework.lms.names import MAX_NAME_BYTES, FileNames, composed, folded
from coursework.lms.system import Upload

MAX_UPLOAD_BYTES = 250_000_000
MAX_MODULES = 200

Choose = Callable[[Mapping[str, bytes]], tuple[str, bytes] | None]
"""Finds one of the assignment's notebooks. It returns the file that is or holds it, and the notebook's bytes."""

# A browser saves a second copy as `helper (1).py`, and Canvas stores one as `helper-1.py`.
_MODULE = re.compile(r"(?P<stem>\w+?)(?:-\d+| ?\(\d+\))*\.py", re.I)


@dataclass
class Contents:
    """One upload in memory."""

    upload: Upload
    in_upload_order: bool
    files: dict[str, bytes] = field(default_factory=dict)
    """The files that could be read, under the student's own names."""
    keys: dict[Member, str] = field(default_factory=dict)
    """The name that each readable member has in `files`."""
    skipped: dict[Member, Unreadable] = field(default_factory=dict)
    """Why each other member was not read."""
    notebooks: dict[str, tuple[str, bytes]] = field(default_factory=dict)
    """What `Choose` found for each of the assignment's notebooks."""

    @property
    def damaged(self) -> bool:
        """Whether a file was skipped through a fault in the download."""
        return any(not isinstance(problem, Oversized) for problem in self.skipped.values())

    @property
    def digest(self) -> str:
        """The same for the same upload, however the download was packed."""
        hashes = sorted({hashlib.sha256(content).hexdigest() for content in self.files.values()})
        sizes = sorted(member.size for member in self.skipped)
        return hashlib.sha256(repr((hashes, sizes, self.upload.order, self.upload.late)).encode()).hexdigest()

    @property
    def holder(self) -> str | None:
        """The file that is or holds the first notebook."""
        return next((holder for holder, _ in self.notebooks.values()), None)

    def arranged(self) -> tuple[dict[str, bytes], dict[str, str]]:
        """The folder's files, and the name that each of the student's files has there."""
        folder = {f"{name}.ipynb": content for name, (_, content) in self.notebooks.items()}
        placed = {
            holder: f"{name}.ipynb"
            for name, (holder, content) in self.notebooks.items()
            if self.files[holder] == content
        }
        taken = set()
        for path, content, key in self._modules():
            if path and folded(path) not in taken:
                taken.add(folded(path))
                folder[path] = content
                if key:
                    placed[key] = path
        names = FileNames([TIMESTAMP, SECRET, *(path.partition("/")[0] for path in folder)])
        for key, content in self.files.items():
            if key not in placed:
                placed[key] = names.claim(key)
                folder[placed[key]] = content
        return folder, placed

    def _modules(self) -> Iterator[tuple[str, bytes, str]]:
        """Each file's `_import_path`, its bytes, and its key unless it was in a zip. The copy to keep comes first."""
        if self.in_upload_order:
            keys = list(reversed(self.files))
        else:  # `helper.py` comes before `helper (1).py`.
            keys = sorted(self.files, key=lambda key: not PurePosixPath(key).stem.isidentifier())
        for key in keys:
            yield _import_path(key, beside=self.holder or ""), self.files[key], key
        sizes = [len(content) for _, content in self.notebooks.values()]
        for key, content in self.files.items():
            if key.lower().endswith(".zip"):
                with suppress(Unreadable):  # Marking says what is wrong with a zip.
                    yield from _zipped_modules(content, sizes)


def _zipped_modules(packed: bytes, notebook_sizes: list[int]) -> list[tuple[str, bytes, str]]:
    """The modules beside the notebook, which is told from any others in the zip by its size."""
    with zip_members(packed) as members:
        own = [member for member in members if not is_system_file(member)]
        notebooks = (m.path for m in own if m.name.lower().endswith(".ipynb") and m.size in notebook_sizes)
        beside = next(notebooks, "")
        modules = {member: path for member in own if (path := _import_path(member.path, beside))}
        if len(modules) > MAX_MODULES or sum(member.size for member in modules) > MAX_FILE_BYTES:
            return []
        return [(path, member.read(), "") for member, path in modules.items()]


def _import_path(name: str, beside: str) -> str:
    """Where a module goes, given the notebook's path. A package keeps its folders. Any other file gives nothing."""
    *folders, last = composed(name).removeprefix(beside.rpartition("/")[0] + "/").split("/")
    match = _MODULE.fullmatch(last)
    if not (match and all(map(str.isidentifier, folders)) and len(name.encode()) < MAX_NAME_BYTES):
        return ""
    return "/".join([*folders, match["stem"] + ".py"])


def read_contents(upload: Upload, choosers: Mapping[str, Choose], *, in_upload_order: bool) -> Contents:
    contents = Contents(upload, in_upload_order)
    read = _read_within_limits(contents)
    for original, member in upload.files:
        if member in read:
            key, numbers = original, count(2)
            while contents.files.get(key, read[member]) != read[member]:  # Two files can have one name.
                key = f"{next(numbers)}-{original}"
            contents.files[key], contents.keys[member] = read[member], key
    for notebook, choose in choosers.items():
        files = contents.files
        # Where the files are in the order that they were uploaded, the last copy of the notebook counts.
        while files and (found := choose(files)):
            contents.notebooks[notebook], keys = found, list(files)
            newer = keys[keys.index(found[0]) + 1 :] if in_upload_order else []
            files = {key: files[key] for key in newer}
    return contents


def _read_within_limits(contents: Contents) -> dict[Member, bytes]:
    """Notebooks are read first and small files next, so that bulky data never crowds out the work."""
    members = [member for _, member in contents.upload.files]
    members.sort(key=lambda member: (not member.name.lower().endswith(".ipynb"), member.size))
    read, room = {}, MAX_UPLOAD_BYTES
    for member in members:
        try:
            if room < member.size <= MAX_FILE_BYTES:
                raise Oversized(f"takes the attempt over its limit of {MAX_UPLOAD_BYTES // 10**6} MB")
            read[member] = member.read(MAX_FILE_BYTES)
            room -= member.size
        except Unreadable as problem:
            contents.skipped[member] = problem
    return read
