"""A course folder: its configuration, its assignments, and where their files belong."""

import contextlib
import glob
import json
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout
from nbgrader.coursedir import CourseDirectory
from nbgrader.utils import find_all_files
from traitlets.config import Config, PyFileConfigLoader

from coursework.course.settings import Coursework
from coursework.errors import CourseworkError

CONFIG = "nbgrader_config.py"


class Course:
    def __init__(self, config: Config, directory: CourseDirectory) -> None:
        self.config, self.directory = config, directory
        self.root = Path(directory.root)
        self.settings = Coursework.read(config)
        timed = {*self.settings.deadlines, *self.settings.extensions, *self.settings.received}
        if unknown := timed - {assignment.name for assignment in self.assignments()}:
            raise CourseworkError(
                f"{CONFIG} gives times for {min(unknown)!r}, which is not a folder in source/."
            )
        self._lock = FileLock(self.root / ".coursework.lock")

    @classmethod
    def at(cls, root: Path) -> "Course":
        if not (root / CONFIG).is_file():
            raise CourseworkError(
                f"There is no {CONFIG} here. Go to a course folder, or make one with `coursework init DIR`."
            )
        try:
            config = PyFileConfigLoader(CONFIG, path=str(root)).load_config()
        except Exception as error:
            raise CourseworkError(f"{CONFIG} cannot be run: {type(error).__name__}: {error}") from None
        config.CourseDirectory.setdefault("root", str(root.resolve()))
        return cls(config, CourseDirectory(config=config))

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """One run at a time. The system releases the lock of a run that is killed."""
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            print("Waiting for another run in this course folder to finish…", file=sys.stderr)
            self._lock.acquire()
        try:
            yield
        finally:
            self._lock.release()

    @property
    def exports(self) -> Path:
        return self.root / "exports"

    def shown(self, path: Path) -> Path:
        """A path as the lecturer would type it."""
        return path.relative_to(self.root) if path.is_relative_to(self.root) else path

    def assignments(self, only: str | None = None) -> list["Assignment"]:
        masters = (self.root / self.directory.source_directory).glob("[!.]*/[!.]*.ipynb")
        names = sorted({master.parent.name for master in masters})
        if only is not None and only.rstrip("/") not in names:
            raise CourseworkError(
                f"There is no assignment {only!r} in source/. There are: {', '.join(names)}."
            )
        return [Assignment(self, name) for name in (names if only is None else [only.rstrip("/")])]

    def assignment(self, name: str) -> "Assignment":
        return self.assignments(name)[0]


@dataclass(frozen=True)
class Assignment:
    course: Course
    name: str

    def _path(self, step: str, student: str = ".") -> Path:
        directory = self.course.directory
        return Path(directory.format_path(getattr(directory, f"{step}_directory"), student, self.name))

    @property
    def source(self) -> Path:
        return self._path("source")

    @cached_property
    def masters(self) -> list[Path]:
        return sorted(self.source.glob("[!.]*.ipynb"))

    @cached_property
    def master(self) -> Path:
        first, *others = sorted(self.source.glob("[!.]*.ipynb"))
        if others:
            raise CourseworkError(
                f"{self.source} holds {first.name} and {others[0].name}. An assignment is one notebook: "
                "move the other out, or into an assignment of its own."
            )
        return first

    @property
    def title(self) -> str:
        """The master's first heading."""
        cells = json.loads(self.master.read_bytes())["cells"]
        text = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
        return next(iter(re.findall(r"^# +(.+)", text, re.MULTILINE)), self.name)

    @property
    def files(self) -> dict[str, Path]:
        """What goes with the notebook, to students and into marking."""
        found = map(Path, find_all_files(str(self.source), [*self.course.directory.ignore, "*.ipynb", ".*"]))
        return {path.relative_to(self.source).as_posix(): path for path in sorted(found)}

    @property
    def release(self) -> Path:
        return self._path("release") / self.master.name

    def submitted(self, student: str) -> Path:
        return self._path("submitted", student)

    def autograded(self, student: str) -> Path:
        return self._path("autograded", student) / self.master.name

    def feedback(self, student: str) -> Path:
        return self._path("feedback", student) / f"{self.master.stem}.html"

    def export(self, ending: str) -> Path:
        return self.course.exports / f"{self.name}-{ending}"

    def students(self) -> list[str]:
        """Everyone with a folder in submitted/."""
        before, after = str(self.submitted("\0")).split("\0")
        found = glob.glob(f"{glob.escape(before)}*{glob.escape(after)}/")  # noqa: PTH207
        return sorted(path[len(before) : -len(after) - 1] for path in found)
