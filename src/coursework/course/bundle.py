"""What students are given: the files in release/, and the zip of them for the LMS."""

import contextlib
import io
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

import nbformat

from coursework.course.folder import Assignment
from coursework.course.source_files import PLACEHOLDERS, mentions
from coursework.files import code_in, write_whole
from coursework.notebook.master import Master

PICTURES = {".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".bmp"}


def folder_of(assignment: Assignment) -> Path:
    return assignment.released().parent


def zip_of(assignment: Assignment) -> Path:
    return assignment.course.folder("release") / f"{assignment.name}.zip"


def notebooks(masters: Sequence[Master]) -> dict[str, bytes]:
    return {
        f"{master.name}.ipynb": (nbformat.writes(nbformat.from_dict(master.release)) + "\n").encode()
        for master in masters
    }


def other_files(assignment: Assignment, masters: Sequence[Master]) -> dict[str, Path]:
    """The files beside the masters, except the pictures and dot files that only a solution or hidden test names.

    As in nbgrader's exchange, a file must also match `c.CourseDirectory.include`.
    """
    included = assignment.course.option("include", ["*"]) or ["*"]
    cells = [cell for master in masters for cell in master.cells]
    text = unquote("\n".join(cell.source for cell in cells if not cell.is_code))
    needed = unquote("\n".join(cell.source if cell.is_code else cell.released for cell in cells))
    modules = code_in(path for name, path in masters[0].files.items() if not name.startswith("."))
    public = "\n".join([*(cell.released for cell in cells), modules])

    def is_secret(name: PurePosixPath) -> bool:
        dotted = (part for part in name.parts if part.startswith(".") and part not in PLACEHOLDERS)
        is_included = any(fnmatch(name.name, pattern) for pattern in included)
        if not (is_included and all(mentions(public, part) for part in dotted)):
            return True
        return (
            name.suffix.lower() in PICTURES and mentions(text, name.name) and not mentions(needed, name.name)
        )

    return {name: path for name, path in masters[0].files.items() if not is_secret(PurePosixPath(name))}


def _contents(assignment: Assignment, masters: Sequence[Master]) -> dict[str, bytes]:
    return notebooks(masters) | {
        name: path.read_bytes() for name, path in other_files(assignment, masters).items()
    }


def _zipped(path: Path) -> dict[str, bytes]:
    """What the zip holds, which is nothing if it is absent or damaged."""
    with contextlib.suppress(Exception), zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
    return {}


def out_of_date(assignment: Assignment, masters: Sequence[Master]) -> Iterator[Path]:
    """The released files that differ from today's. A fresh clone has no zip or data, so those may be absent."""
    folder, archive, contents = folder_of(assignment), zip_of(assignment), _contents(assignment, masters)
    for name, content in contents.items():
        path = folder / name
        is_stale = path.read_bytes() != content if path.exists() else path.suffix == ".ipynb"
        if is_stale:
            yield path
    if archive.exists() and _zipped(archive) != contents:
        yield archive


def write_files(assignment: Assignment, contents: Mapping[str, bytes]) -> None:
    for name, content in contents.items():
        path = folder_of(assignment) / name
        if not path.exists() or path.read_bytes() != content:
            write_whole(path, content)


def write(assignment: Assignment, masters: Sequence[Master]) -> None:
    """Write release/ and the zip, and take back what the last release held and this one does not."""
    contents, earlier = _contents(assignment, masters), _zipped(zip_of(assignment))
    for name in {*earlier, *masters[0].files} - set(contents):
        if ".." not in PurePosixPath(name).parts and not name.startswith("/"):
            (folder_of(assignment) / name).unlink(missing_ok=True)
    write_files(assignment, contents)
    if earlier != contents:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for name in contents:
                archive.write(folder_of(assignment) / name, name)
        write_whole(zip_of(assignment), buffer.getvalue())
