"""Listing what erasing would change, before any of it is changed."""

import contextlib
import io
import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from itertools import filterfalse
from pathlib import Path

from coursework.archive import Member, Unreadable, zip_members
from coursework.config import CONFIG
from coursework.course.folder import Course
from coursework.erasing import files
from coursework.erasing.config import without_students
from coursework.erasing.folders import STEPS, in_exchange, student_folders
from coursework.erasing.gradebook import aliases, erase_rows
from coursework.erasing.subject import Subject
from coursework.files import write_whole
from coursework.gradebook import class_list
from coursework.lms.system import Expected

CLASS_PAGES = (
    "*-marking/*.html",
    "*-report.html",
    "*-similar.*",
    "*-feedback.zip",
    "*-upload.*",
    ".*.part",
    "*/.*.part",
)
"""These mix everyone's code, often with no id beside it. A command makes each of them again."""
SHEETS = (".csv", ".tsv", ".txt", ".xls")
"""Blackboard calls its tab-separated sheet .xls."""
LARGEST_SEARCHED = 500_000_000


@dataclass
class Plan:
    course: Course
    subject: Subject
    everyone: bool
    own: list[Path] = field(default_factory=list)
    """Folders and files that are theirs alone."""
    remade: list[Path] = field(default_factory=list)
    """Pages and zips about the whole class."""
    edited: dict[Path, bytes] = field(default_factory=dict)
    """Files that they share with others, as they will be without them."""

    @classmethod
    def make(cls, course: Course, subject: Subject, *, everyone: bool) -> "Plan":
        plan, ids = cls(course, subject, everyone), None if everyone else subject.ids
        plan.own = [folder for student in ids or [None] for folder in student_folders(course, student)]
        plan.own += in_exchange(course, ids, plan.own)
        patterns = ("*",) if everyone else CLASS_PAGES
        plan.remade = sorted({path for pattern in patterns for path in course.exports.glob(pattern)})
        if not everyone:  # A classmate's feedback may quote a reason that names them.
            pages = (
                page
                for page in course.folder("feedback").rglob("*.html")
                if not {*plan.own} & {*page.parents}
            )
            plan.remade += [
                page
                for page in pages
                if subject.is_mentioned_in(_read(page).partition("<main>")[2] or _read(page))
            ]
        plan._add_shared_files()
        if (config := course.root / CONFIG).is_file():
            before = config.read_bytes()
            if (after := without_students(before, subject.has_id, subject.is_mentioned_in)) != before:
                plan.edited[config] = after
        return plan

    def _add_shared_files(self) -> None:
        course, subject = self.course, self.subject
        notebooks = [name for assignment in course.assignments() for name in assignment.notebooks]
        expected, blind = Expected(notebooks, subject.ids), aliases(course, subject)
        skipped = {*map(course.folder, STEPS), *self.own, *self.remade}
        folders: dict[str, list[Member]] = {}
        for path in walk(course, skipped):
            relative = path.relative_to(course.root)
            when = datetime.fromtimestamp(path.stat().st_mtime).timetuple()[:6]
            member = Member(relative.as_posix(), path.stat().st_size, when, partial(io.FileIO, path))
            folders.setdefault(relative.parts[0] if relative.parent.name else "", []).append(member)
            # A sheet anywhere else is likelier to be teaching material than a list of the class.
            is_at_hand = path.parent == course.root or path.is_relative_to(course.exports)
            if path.suffix.lower() == ".zip":
                self._add_zip(path, expected)
            elif (
                (
                    is_at_hand
                    and path.suffix.lower() in SHEETS
                    and (rest := files.sheet_without(path, subject))
                )
                or is_at_hand
                and path.suffix == ".json"
                and (rest := files.saved_marks_without(path, subject, blind))
            ):
                self.edited[path] = rest
            elif is_at_hand and path.suffix == ".log" and subject.is_mentioned_in(text := _read(path)):
                lines = text.splitlines(keepends=True)
                self.edited[path] = "".join(filterfalse(subject.is_mentioned_in, lines)).encode()
        for members in folders.values():  # A download may have been unzipped here.
            self.own += [course.root / path for path in sorted(files.own_members(members, subject, expected))]

    def _add_zip(self, path: Path, expected: Expected) -> None:
        """A zip that cannot be read whole is left alone, and is reported afterwards if it names them."""
        with contextlib.suppress(Unreadable):
            with zip_members(path) as members:
                gone = files.own_members(members, self.subject, expected)
            if gone and (rest := files.zip_without(path, gone)):
                self.edited[path] = rest
            elif gone:
                self.own.append(path)

    def carry_out(self) -> None:
        """What tells who they are goes last, so that a run that is stopped can be run again."""
        for path, content in self.edited.items():
            write_whole(path, content)
        for path in self.remade:
            _remove(path)
        erase_rows(self.course, self.subject, everyone=self.everyone)
        for path in reversed(self.own):
            was_unzipped = path.is_file() and "feedback" not in path.parts[-2:]
            _remove(path)
            with contextlib.suppress(OSError):  # The folders that held it may be named after them.
                for parent in path.parents if was_unzipped else []:
                    parent.rmdir()
        if self.everyone:
            _remove(class_list.folder(self.course))
        else:
            for sheet in class_list.folder(self.course).glob("*.sheet"):
                if rest := files.sheet_without(sheet, self.subject, keep_rows=True):
                    write_whole(sheet, rest)
            class_list.forget(self.course, self.subject.ids)

    def still_named(self) -> list[Path]:
        """What is not ours to change: a classmate's work, the lecturer's notes, a backup."""
        return [
            path
            for path in walk(self.course, set())
            if self.subject.is_named_in(str(path.relative_to(self.course.root)))
            or (path.stat().st_size <= LARGEST_SEARCHED and self.subject.is_named_in(path.read_bytes()))
            or (path.suffix in (".md", ".txt") and self.subject.is_mentioned_in(_read(path)))
        ]


def walk(course: Course, skipped: set[Path]) -> Iterator[Path]:
    """The course's files, without its teaching material, its version control and any Python environment."""
    skipped = skipped | {
        course.folder("source"),
        course.folder("release"),
        course.root / "data",
        course.root / "docs",
    }
    for parent, folders, names in os.walk(course.root):
        folders[:] = [
            name
            for name in sorted(folders)
            if Path(parent, name) not in skipped
            and name not in (".git", ".coursework-cache")
            and not any(Path(parent, name, sign).exists() for sign in ("pyvenv.cfg", "conda-meta"))
        ]
        paths = (Path(parent, name) for name in sorted(names))
        yield from (
            path for path in paths if path not in skipped and path.is_file() and not path.is_symlink()
        )


def _read(path: Path) -> str:
    return path.read_text("utf-8", "replace")


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        for parent, _, _ in os.walk(path):  # A folder that was copied from elsewhere may be read-only.
            with contextlib.suppress(OSError):
                Path(parent).chmod(0o700)
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
