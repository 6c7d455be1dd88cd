"""From an LMS's download to one folder for each student, with every file accounted for."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal
from zoneinfo import ZoneInfo

from coursework.archive import Member, Unreadable
from coursework.errors import CourseworkError
from coursework.lms import names
from coursework.lms.contents import Choose, Contents, read_contents
from coursework.lms.download import is_system_file, members_of
from coursework.lms.store import Effect, Origin, read_origin, store
from coursework.lms.system import Expected, System, Upload
from coursework.lms.systems import SYSTEMS

KEPT = "what is here is later, or has replaced this before; move the student's folder away to force it in"

Fate = Literal["taken", "superseded", "unrecognised"]


@dataclass(frozen=True)
class Student:
    id: str
    origin: Origin
    effect: Effect
    missing: list[str]
    """The assignment's notebooks that are not in the student's folder."""


@dataclass(frozen=True)
class FileFate:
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
        system, uploads = _recognise(members, expected)
        _require_readable_work(download, members, uploads, expected.notebooks[0])
        collector = _Collector(system, choosers, zone, _latest_date(members))
        senders = {up.id: Origin(system.name, up.name, id=up.id, path=up.files[0][1].path) for up in uploads}
        if len(senders) > 1 and not any(collector.read(upload).notebooks for upload in uploads):
            raise CourseworkError(
                f"None of the {len(senders)} students in {download} handed in {expected.notebooks[0]}.ipynb, under "
                "any name. Is it another assignment's download? Nothing was collected."
            )
        ids, by_student = ids_for(senders), dict[str, list[Upload]]()
        for upload in uploads:
            by_student.setdefault(ids[upload.id], []).append(upload)
        students = [collector.take(who, sent, folder_of(who)) for who, sent in sorted(by_student.items())]
    fates = [collector.files.get(member) or _stray(member, system.name) for member in members]
    return Collected(system.name, students, fates)


def _recognise(members: Sequence[Member], expected: Expected) -> tuple[System, list[Upload]]:
    """The format that explains most notebooks, then most files."""

    def explained(reading: tuple[System, list[Upload]]) -> tuple[int, int]:
        found = [member.name.lower() for upload in reading[1] for _, member in upload.files]
        return sum(name.endswith((".ipynb", ".zip")) for name in found), len(found)

    work = [member for member in members if not is_system_file(member)]
    system, uploads = max(((each, each.uploads(work, expected)) for each in SYSTEMS.values()), key=explained)
    return system, [up for up in uploads if len(names.student_id(up.id).encode()) <= names.MAX_NAME_BYTES]


def _require_readable_work(
    download: Path, members: list[Member], uploads: list[Upload], notebook: str
) -> None:
    problems = []
    for member in (member for upload in uploads for _, member in upload.files):
        try:
            member.read()
            return
        except Unreadable as problem:
            problems.append(f"{member.path} {problem}")
    if problems:
        raise CourseworkError(f"No submission in {download} can be read: {problems[0]}.")
    seen = ", ".join(member.path for member in members[:3]) + ", ..." * (len(members) > 3)
    raise CourseworkError(
        f"No submission found in {download}, which holds {seen or 'no files'}. Expected the zip of submissions "
        f"from Blackboard, Brightspace, Canvas or Moodle, or files named {notebook}_<username>.ipynb."
    )


def _stray(member: Member, lms: str) -> FileFate:
    why = (
        "a system file" if is_system_file(member) else f"not named like a student's file in a {lms} download"
    )
    return FileFate(member.path, "unrecognised", None, member.problem or why)


def _latest_date(members: Sequence[Member]) -> str:
    with suppress(ValueError):
        return str(datetime(*max(member.modified for member in members)))  # type: ignore[arg-type]
    return ""


@dataclass
class _Collector:
    system: System
    choosers: Mapping[str, Choose]
    zone: ZoneInfo | None
    date: str
    files: dict[Member, FileFate] = field(default_factory=dict)

    def read(self, upload: Upload) -> Contents:
        return read_contents(upload, self.choosers, in_upload_order=self.system.files_in_upload_order)

    def take(self, student: str, uploads: list[Upload], folder: Path) -> Student:
        latest, supersedes = self.read(uploads[-1]), []
        for earlier in map(self.read, reversed(uploads[:-1])):
            why = "an earlier attempt" + ", which held a notebook" * bool(earlier.notebooks)
            self._note(student, earlier, "superseded", dict.fromkeys(earlier.files, why))
            supersedes.append(earlier.digest)
            latest = self._added_up(earlier, latest) if self.system.uploads_add_up else latest
        origin, (files, placed) = self._origin(latest, supersedes, uploads), latest.arranged()
        if self.system.uploads_add_up and latest.notebooks:
            here = [*(folder / f"{name}.ipynb" for name in self.choosers), *folder.glob("*.py")]
            files = {
                path.name: path.read_bytes() for path in here if path.is_file() and not path.is_symlink()
            } | files
        try:
            effect = store(
                folder, origin, files, damaged=latest.damaged, is_whole=not self.system.uploads_add_up
            )
        except OSError as error:
            raise CourseworkError(f"Cannot write {folder}: {error}. Mend that and collect again.") from error
        if effect == "kept":
            self._note(student, latest, "superseded", dict.fromkeys(latest.files, KEPT))
            stored = read_origin(folder)
            found = [name for name in self.choosers if (folder / f"{name}.ipynb").exists()]
            found *= not stored or bool(stored.original)
        else:
            none = "; no notebook was found in this attempt" * (not latest.notebooks)
            self._note(
                student, latest, "taken", {key: f"saved as {name}{none}" for key, name in placed.items()}
            )
            found = [name for name in self.choosers if latest.notebooks and f"{name}.ipynb" in files]
        return Student(student, origin, effect, [name for name in self.choosers if name not in found])

    def _added_up(self, earlier: Contents, latest: Contents) -> Contents:
        """Keep the notebooks and modules that were not sent again. Work that cannot be read is not passed over."""
        sent = {name.lower() for name, _ in latest.upload.files}
        if not latest.notebooks and any(name.endswith((".ipynb", ".zip", ".pdf", ".html")) for name in sent):
            return latest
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
            self.files[member] = FileFate(member.path, "unrecognised", student, problem)


def _timestamp(local: datetime, zone: ZoneInfo | None) -> str:
    if zone is None and local.tzinfo is None:
        return f"{local:%Y-%m-%d %H:%M:%S}"
    return f"{local.replace(tzinfo=local.tzinfo or zone).astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
