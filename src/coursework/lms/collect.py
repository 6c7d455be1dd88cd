"""From an LMS's download to one folder for each student, with every file accounted for."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from coursework.archive import Member
from coursework.errors import CourseworkError
from coursework.lms.contents import Choose, Contents, read_contents
from coursework.lms.download import is_system_file, members_of
from coursework.lms.names import first_few
from coursework.lms.store import Effect, Origin, read_origin, store
from coursework.lms.system import Expected, System, Upload
from coursework.lms.systems import recognise

KEPT = "what is here is later, or has replaced this before; move the student's folder away to force it in"

Fate = Literal["taken", "superseded", "unrecognised"]


@dataclass(frozen=True)
class Student:
    id: str
    origin: Origin
    effect: Effect
    missing: list[str]
    """The assignment's notebooks that are not in the student's folder."""


class FileFate(NamedTuple):
    path: str
    fate: Fate
    student: str | None
    why: str


@dataclass(frozen=True)
class Collected:
    lms: str
    students: list[Student]
    files: list[FileFate]


def collect(
    download: Path,
    expected: Expected,
    *,
    ids_for: Callable[[Mapping[str, Origin]], Mapping[str, str]],
    folder_of: Callable[[str], Path],
    choosers: Mapping[str, Choose],
    zone: ZoneInfo | None,
) -> Collected:
    """Put each student's latest upload in their folder. `ids_for` turns the download's ids into ours."""
    with members_of(download) as members:
        system, uploads = recognise(members, expected)
        if not uploads:
            raise CourseworkError(
                f"No submission found in {download}, which holds {first_few([m.path for m in members]) or 'no files'}. "
                "Expected the zip of submissions from Blackboard, Brightspace, Canvas or Moodle, "
                f"or files named {expected.notebooks[0]}_<username>.ipynb."
            )
        collector = _Collector(system, choosers, zone, _latest_date(members))
        senders = {up.id: Origin(system.name, up.name, id=up.id, path=up.files[0][1].path) for up in uploads}
        if not any(collector.read(upload).files for upload in uploads):
            member, problem = collector.read(uploads[0]).skipped.popitem()
            raise CourseworkError(f"No submission in {download} can be read: {member.path} {problem}.")
        if len(senders) > 1 and not any(collector.read(upload).notebooks for upload in uploads):
            raise CourseworkError(
                f"None of the {len(senders)} students in {download} handed in {expected.notebooks[0]}.ipynb, under "
                "any name. Is it another assignment's download? Nothing was collected."
            )
        ids = ids_for(senders)
        by_student: dict[str, list[Upload]] = {}
        for upload in uploads:
            by_student.setdefault(ids[upload.id], []).append(upload)
        students = [collector.take(who, sent, folder_of(who)) for who, sent in sorted(by_student.items())]
    fates = [collector.files.get(member) or _stray(member, system.name) for member in members]
    return Collected(system.name, students, fates)


def _stray(member: Member, lms: str) -> FileFate:
    why = f"not named like a student's file in a {lms} download"
    if is_system_file(member):
        why = "a system file"
    elif (lms, member.name) == ("Brightspace", "index.html"):
        why = "Brightspace's own list of the uploads, which is not needed"
    return FileFate(member.path, "unrecognised", None, member.problem or why)


def _latest_date(members: Sequence[Member]) -> str:
    """It is empty if a zip gives a date that does not exist, as some programs do."""
    with suppress(ValueError):
        return str(datetime(*max(member.modified for member in members)))  # type: ignore[arg-type]
    return ""


@dataclass
class _Collector:
    """Stores each student's work from one download, and notes in `files` what became of each file."""

    system: System
    choosers: Mapping[str, Choose]
    zone: ZoneInfo | None
    date: str
    files: dict[Member, FileFate] = field(default_factory=dict)

    def read(self, upload: Upload) -> Contents:
        return read_contents(upload, self.choosers, in_upload_order=self.system.files_in_upload_order)

    def take(self, student: str, uploads: list[Upload], folder: Path) -> Student:
        adds_up, latest, supersedes = self.system.uploads_add_up, self.read(uploads[-1]), []
        for earlier in map(self.read, reversed(uploads[:-1])):
            why = "an earlier attempt, which held a notebook" if earlier.notebooks else "an earlier attempt"
            self._note(student, earlier, "superseded", dict.fromkeys(earlier.files, why))
            supersedes.append(earlier.digest)
            if adds_up:
                latest = self._added_up(earlier, latest)
        origin = self._origin(latest, supersedes, uploads)
        files, placed = latest.arranged()
        if adds_up and latest.notebooks:  # What was collected before, and has not been sent again, stays.
            for path in [*(folder / f"{name}.ipynb" for name in self.choosers), *folder.glob("*.py")]:
                if path.is_file() and not path.is_symlink():
                    files.setdefault(path.name, path.read_bytes())
        try:
            effect = store(folder, origin, files, damaged=latest.damaged, is_whole=not adds_up)
        except OSError as error:
            raise CourseworkError(f"Cannot write {folder}: {error}. Mend that and collect again.") from error
        if effect == "kept":
            self._note(student, latest, "superseded", dict.fromkeys(latest.files, KEPT))
        else:
            remark = "" if latest.notebooks else "; no notebook was found in this attempt"
            self._note(student, latest, "taken", {key: f"saved as {placed[key]}{remark}" for key in placed})
        return Student(student, origin, effect, self._missing(folder))

    def _missing(self, folder: Path) -> list[str]:
        """Where no notebook was found, a file that merely has a notebook's name does not count."""
        if (stored := read_origin(folder)) and not stored.original:
            return list(self.choosers)
        return [name for name in self.choosers if not (folder / f"{name}.ipynb").exists()]

    def _added_up(self, earlier: Contents, latest: Contents) -> Contents:
        """The latest upload, with the notebooks and modules that it did not send again."""
        sent = {name.lower() for name, _ in latest.upload.files}
        if not latest.notebooks and any(name.endswith((".ipynb", ".zip", ".pdf", ".html")) for name in sent):
            return latest  # An older notebook must not hide that the student's last work cannot be read.
        wanted = {holder for name, (holder, _) in earlier.notebooks.items() if name not in latest.notebooks}
        wanted |= {key for key in earlier.files if key.endswith(".py") and key.lower() not in sent}
        kept = [(key, member) for member, key in earlier.keys.items() if key in wanted]
        return self.read(replace(latest.upload, files=kept + latest.upload.files)) if kept else latest

    def _origin(self, latest: Contents, supersedes: list[str], uploads: list[Upload]) -> Origin:
        upload, skipped, digest = latest.upload, latest.skipped, latest.digest
        members = [member for _, member in upload.files]
        holders = [member for member, key in latest.keys.items() if key == latest.holder]
        return Origin(
            lms=self.system.name,
            name=upload.name,
            late=upload.late,
            original=latest.holder,
            skipped=[f"{name} {skipped[member]}" for name, member in upload.files if member in skipped],
            timestamp=_timestamp(upload.local_time, self.zone) if upload.local_time else None,
            order=upload.order,
            digest=digest,
            supersedes=[earlier for earlier in supersedes if earlier != digest],
            id=upload.id,
            path=(holders or members)[-1].path,
            date=_latest_date(members) if self.system.uploads_add_up else self.date,
            comment=" ".join(dict.fromkeys(each.comment for each in uploads if each.comment)),
        )

    def _note(self, student: str, contents: Contents, fate: Fate, why: Mapping[str, str]) -> None:
        for member, key in contents.keys.items():
            self.files[member] = FileFate(member.path, fate, student, why[key])
        for member, problem in contents.skipped.items():
            self.files[member] = FileFate(member.path, "unrecognised", student, str(problem))


def _timestamp(local: datetime, zone: ZoneInfo | None) -> str:
    if zone is None and local.tzinfo is None:
        return f"{local:%Y-%m-%d %H:%M:%S}"
    return f"{local.replace(tzinfo=local.tzinfo or zone).astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
