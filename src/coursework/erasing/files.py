"""Taking a student out of the downloads and sheets that they share with the rest of the class."""

import contextlib
import io
import json
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path

from coursework.archive import Member, zip_members
from coursework.erasing.subject import Subject
from coursework.errors import CourseworkError
from coursework.lms import sheets, table
from coursework.lms.names import username_of
from coursework.lms.system import Expected
from coursework.lms.systems import SYSTEMS
from coursework.lms.table import ID_HEADINGS, Row

PROSE_HEADING = re.compile("comment|feedback|reason|note|attention|disagreement|answer", re.IGNORECASE)


def own_members(members: Sequence[Member], subject: Subject, expected: Expected) -> set[str]:
    """The paths of their files, if these are an LMS's download. A classmate's file that names them is not theirs."""
    theirs, others = set[str](), set[str]()
    readings = {name: system.uploads(members, expected) for name, system in SYSTEMS.items()}
    lms = max(readings, key=lambda name: sum(len(upload.files) for upload in readings[name]))
    for upload in readings[lms]:
        paths = theirs if subject.has_key(lms, upload.id, upload.name) else others
        paths.update(member.path for _, member in upload.files)
    if readings[lms]:  # A download also holds receipts, and the copies that macOS makes.
        keys = {
            *map(username_of, subject.ids),
            *(up.id for up in readings[lms] if up.files[0][1].path in theirs),
        }
        placed = others | theirs
        strays = (member.path for member in members if member.path not in placed)
        theirs.update(
            [path for path in strays if any(f"_{key}_" in path or f"_{key}." in path for key in keys)]
        )
    return theirs


def zip_without(path: Path, gone: set[str]) -> bytes | None:
    """None if nothing would be left. `gone` has paths as `archive.zip_members` gives them."""
    buffer = io.BytesIO()
    with zip_members(path) as members, zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        kept = [member for member in members if member.path not in gone]
        for member in kept:
            entry = zipfile.ZipInfo(member.path, member.modified)  # type: ignore[arg-type]
            archive.writestr(entry, member.read(member.size), zipfile.ZIP_DEFLATED)
    return buffer.getvalue() if kept else None


def sheet_without(path: Path, subject: Subject, *, keep_rows: bool = False) -> bytes | None:
    """The LMS's sheet or one of ours, without their rows and without mentions of them. None if it has neither."""
    grid, gone, prose = None, set[int](), set[int]()
    with contextlib.suppress(CourseworkError):
        sheet = sheets.read(path)
        grid, prose = sheet.table, {column.comment for column in sheet.columns if column.comment is not None}
        gone = {row.line for person, row in sheet.rows if subject.is_person(sheet.system.name, person)}
    with contextlib.suppress(CourseworkError):
        if grid is None:
            grid = table.read(path, lambda row: row.find(*ID_HEADINGS) is not None, "", shows_text=False)
            columns = [at for heading in ID_HEADINGS if (at := grid.header.find(heading)) is not None]
            gone = {row.line for row in grid.body if _is_theirs(row, columns, subject)}
    if grid is None:
        return None
    before, grid.body = grid.to_bytes(), [row for row in grid.body if keep_rows or row.line not in gone]
    prose.update(at for at, heading in enumerate(grid.header.cells) if PROSE_HEADING.search(heading))
    for row in grid.body:
        row.raw = [subject.blanked(raw) if at in prose else raw for at, raw in enumerate(row.raw)]
    return None if (after := grid.to_bytes()) == before else after


def saved_marks_without(path: Path, subject: Subject, aliases: set[str]) -> bytes | None:
    """A file from a marker's page, without their marks and without mentions of them. None if it has neither."""
    with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
        saved, kept = json.loads(path.read_bytes()), []
        for given in saved["marks"]:
            if others := {alias: seen for alias, seen in given["students"].items() if alias not in aliases}:
                kept.append(given | {"students": others, "comment": subject.blanked(given["comment"])})
        if kept != saved["marks"]:
            return json.dumps(saved | {"marks": kept}).encode()
    return None


def _is_theirs(row: Row, columns: Sequence[int], subject: Subject) -> bool:
    """A row with no id, such as a file that `collect` could not place, is theirs if it names them."""
    ids = [table.unprotected(row[column]) for column in columns if row[column]]
    return any(map(subject.has_id, ids)) if ids else subject.is_named_in(" ".join(row.raw))
