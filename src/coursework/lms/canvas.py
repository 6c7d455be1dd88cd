"""Canvas: its download, its gradebook sheet, and the zip that it takes as a re-upload."""

import io
import json
import re
import zipfile
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from coursework.archive import Member
from coursework.lms.names import folded, letters, name_parts
from coursework.lms.people import Match, People, Person, people_in
from coursework.lms.store import Origin
from coursework.lms.system import Expected, Feedback, System, Upload
from coursework.lms.table import Column, Row, Table

_REST = r"_(?:(?P<attachment>[0-9]{1,20})_(?P<original>.+)|(?P<typed>text\.html|link\.html))"
_ANONYMOUS = re.compile(rf"(?P<late>LATE_)?(?P<user>anon_[A-Za-z0-9]+){_REST}")
_AFTER_NAME = re.compile(rf"_(?P<late>LATE_)?(?P<user>[0-9]{{1,20}}){_REST}")
_WORK = re.compile(r"(.*?)(?:-\d+| ?\(\d+\))*(\.ipynb|\.zip)", re.I)
_HEADING = re.compile(r"(.*\S)\s*[(（]\d+[)）]", re.S)


class _File(NamedTuple):
    name: str
    late: bool
    user: str
    attachment: int
    original: str


class Canvas(System):
    name = "Canvas"
    sheet_help = "Grades → Import"
    feedback_help = "the assignment → Re-Upload Submissions"
    files_in_upload_order = True

    def uploads(self, members: Sequence[Member], expected: Expected) -> list[Upload]:
        by_user: dict[str, list[tuple[_File, Member]]] = {}
        for member in members:
            if file := _parse(member.name, expected.people):
                by_user.setdefault(file.user, []).append((file, member))
        uploads = []
        for user, files in by_user.items():
            for part in _separate_uploads(files, expected.notebooks):
                last, named = part[-1][0], [(file.original, member) for file, member in part]
                uploads.append(Upload(user, last.name, named, last.attachment or None, late=last.late))
        return uploads

    def is_header(self, row: Row) -> bool:
        named = row.find("student") is not None and row.find("section") is not None
        return row.find("id") is not None and (named or any(map(_HEADING.fullmatch, row.cells)))

    def people(self, table: Table) -> list[tuple[Person, Row]]:
        user, name = table.header.find("id") or 0, table.header.find("student") or 0
        return people_in(table, [user], [name], self.columns(table))

    def columns(self, table: Table) -> list[Column]:
        points = next((row for row in table.body if row.find("points possible") is not None), None)
        return [
            Column(index, match[1], points[index] if points else "")
            for index, heading in enumerate(table.header.cells)
            if (match := _HEADING.fullmatch(heading))
        ]

    def owners(self, origin: Origin, people: People) -> Match:
        """A team's file has one member's id, and the team's name where that member's would be."""
        file = _file_of(origin, people)
        if not (file and (found := people.with_key(file.user))):
            return Match()
        sender, shown = found[0], letters(file.name)
        if sender.group and letters(sender.group) == shown:
            return replace(people.team(sender.group) or Match(found), by_name=False)
        if (parts := name_parts(sender.name)) and not any(part in shown for part in parts):
            remark = (
                f"is named {file.name!r}, like a group's, but only they get its mark. "
                "To give it to each member, add a Group column to the sheet"
            )
            return Match(found, remark=remark)
        return Match(found)

    def feedback_files(
        self, origin: Origin | None, owners: Sequence[Person], feedback: Feedback
    ) -> dict[str, bytes]:
        """Canvas shows the file under the name of the student's own, so it has to be of the same kind."""
        file = origin and origin.lms == self.name and _file_of(origin, People(owners))
        if not (file and file.attachment and (work := _WORK.fullmatch(file.original))):
            return {}
        cell = {"cell_type": "markdown", "metadata": {}, "source": feedback.markdown}
        content = json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}).encode()
        if work[2].lower() == ".zip":
            with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
                archive.writestr("feedback.ipynb", content)
            content = packed.getvalue()
        # Canvas takes the first two numbers for the user and the attachment, so the name must not be one.
        name = re.sub(r"^(\d*|anon)$", r"student\1", letters(file.name))
        start = file.user if file.user.startswith("anon_") else f"{name}_{file.user}"
        return {f"{start}_{file.attachment}_feedback{work[2].lower()}": content}


def _file_of(origin: Origin, people: People) -> _File | None:
    """Version 0.1 recorded no path, but the file's name can be put together from what it did record."""
    start = origin.id if origin.id.startswith("anon_") else f"{origin.name}_{origin.id}"
    rebuilt = f"{start}_{origin.order or 0}_{origin.original}"
    return _parse(origin.path.rpartition("/")[2] or rebuilt, people)


def _parse(file_name: str, people: People) -> _File | None:
    """A group's name can end in a number, and a student's file can start with one, so the ids need finding."""

    def reading(name: str, match: re.Match[str]) -> _File:
        original = match["original"] or match["typed"]
        return _File(name, bool(match["late"]), match["user"], int(match["attachment"] or 0), original)

    def likelihood(file: _File) -> tuple[bool, bool, bool]:
        found = people.with_key(file.user)
        named = any(letters(file.name) in (letters(person.name), letters(person.group)) for person in found)
        # With no sheet to ask, one or two digits before a longer id are taken for a team's number.
        follows_team_number = len(readings[0].user) < 3 <= len(file.user) and int(file.user) < file.attachment
        return named, bool(found), follows_team_number

    if match := _ANONYMOUS.fullmatch(file_name):
        return reading("", match)
    readings: list[_File] = []
    # The ids are in the first run of numbers. `LATE` comes just before them, so nothing after it is tried.
    for underscore in re.finditer(r"(?<!LATE)_", re.split("[ .]", file_name)[0]):
        if match := _AFTER_NAME.fullmatch(file_name, underscore.start()):
            readings.append(reading(file_name[: underscore.start()], match))
        if readings and (not match or match["late"]):
            break
    return max(readings, key=likelihood, default=None)


def _separate_uploads(
    files: list[tuple[_File, Member]], notebooks: Collection[str]
) -> list[list[tuple[_File, Member]]]:
    """Canvas sends one upload, but downloads get merged. A new late flag or a repeated notebook shows it."""
    uploads: list[list[tuple[_File, Member]]] = []
    for file, member in sorted(files, key=lambda pair: pair[0].attachment):
        if not uploads or file.late != uploads[-1][-1][0].late:
            uploads.append([])
        current, name = uploads[-1], _unnumbered(file)
        current.append((file, member))
        # With several notebooks, `part-1` and `part-2` may be two of them, and not two copies of one.
        if not name or len(notebooks) > 1:
            continue
        first_copy = next(at for at, (other, _) in enumerate(current) if _unnumbered(other) == name)
        if cuts := range(len(current) - 1, first_copy, -1):
            # Files that were uploaded together have attachment ids close together, so cut at the widest gap.
            cut = max(cuts, key=lambda at: current[at][0].attachment - current[at - 1][0].attachment)
            uploads[-1:] = current[:cut], current[cut:]
    return uploads


def _unnumbered(file: _File) -> str:
    """A notebook's or zip's name without the number of its copy. It is empty for any other file."""
    match = _WORK.fullmatch(file.original)
    return folded(match[1] + match[2]) if match else ""
