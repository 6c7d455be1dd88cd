"""Taking a student out of the downloads and sheets that they share with the rest of the class."""

import contextlib
import io
import json
import re
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from coursework.archive import Member, zip_members
from coursework.erasing.subject import Subject
from coursework.errors import CourseworkError
from coursework.lms import sheets, table
from coursework.lms.system import Expected
from coursework.lms.systems import recognise
from coursework.lms.table import ID_HEADINGS, Row

PROSE_HEADING = re.compile("comment|feedback|reason|note|attention|disagreement|answer", re.IGNORECASE)


def own_members(members: Sequence[Member], subject: Subject, expected: Expected) -> set[str]:
    """The paths of their files in any downloads among these. A classmate's file that names them is not theirs."""
    by_folder = defaultdict(list)  # Several assignments' downloads may have been put side by side.
    for member in members:
        by_folder[member.path.rpartition("/")[0]].append(member)
    placed, theirs = set[Member](), set[str]()
    for files in by_folder.values():
        with contextlib.suppress(CourseworkError):  # What cannot be read is reported afterwards.
            system, uploads = recognise(files, expected)
            for upload in uploads:
                placed.update(member for _, member in upload.files)
                if subject.has_key(system.name, upload.id, upload.name):
                    theirs.update(member.path for _, member in upload.files)
    if not any(member.name.lower().endswith((".ipynb", ".zip")) for member in placed):
        return set()  # A name such as `plot_12_1_final.png` only looks like Canvas's.
    for stray in (member for member in members if member not in placed):
        # macOS and Jupyter keep copies in folders of their own.
        original = re.sub(r"__MACOSX/|\.ipynb_checkpoints/|(?<![^/])\._|-checkpoint(?=\.)", "", stray.path)
        if original in theirs or subject.is_named_in(stray.name):
            theirs.add(stray.path)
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


def sheet_without(path: Path, subject: Subject) -> bytes | None:
    """The LMS's sheet or one of ours, without their rows and without mentions of them. None if it has neither."""
    try:
        sheet = sheets.read(path)
        grid, prose = sheet.table, {column.comment for column in sheet.columns}
        gone = {row.line for person, row in sheet.rows if subject.is_person(sheet.system.name, person)}
    except CourseworkError:
        try:
            grid = table.read(path, lambda row: bool(row.find_each(*ID_HEADINGS)), "", shows_text=False)
        except CourseworkError:
            return None
        columns, prose = grid.header.find_each(*ID_HEADINGS), set()
        gone = {row.line for row in grid.body if _is_theirs(row, columns, subject)}
    before = grid.to_bytes()
    grid.body = [row for row in grid.body if row.line not in gone]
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


def log_without(path: Path, subject: Subject) -> bytes | None:
    """nbgrader's log, without the lines that mention them. None if none does."""
    lines = path.read_text("utf-8", "replace").splitlines(keepends=True)
    kept = [line for line in lines if not subject.is_mentioned_in(line)]
    return None if kept == lines else "".join(kept).encode()


def _is_theirs(row: Row, columns: Sequence[int], subject: Subject) -> bool:
    """A row with no id, such as a file that `collect` could not place, is theirs if it names them."""
    ids = [table.unprotected(row[column]) for column in columns if row[column]]
    return any(map(subject.has_id, ids)) if ids else subject.is_named_in(" ".join(row.raw))
