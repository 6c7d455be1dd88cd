"""`init`: a new course folder, or this package added to a course that nbgrader already runs."""

import contextlib
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

from traitlets.config import Config

from coursework.commands import Next
from coursework.config import CONFIG, load_config
from coursework.course import adopt
from coursework.course.folder import Course
from coursework.errors import CourseworkError

PACKAGE = Path(__file__).parent.parent
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parent.parent
"""A wheel carries the repository's files under template/. A checkout has them at its top."""
DOCS = tuple(
    f"docs/{page}.md"
    for page in ("lecturers", "lms", "team", "queries", "writing-questions", "marking", "security")
)
EVERY_COURSE = (CONFIG, ".gitignore", "autograded/README.md", *DOCS)
PM25_COURSE = ("data/README.md", "docs/students.md", "source/*/*.ipynb", "source/*.txt")
PM25_IGNORES = b"# The data set"
"""The start of the paragraph in .gitignore that only the PM2.5 course needs."""


def init(folder: Path, empty: bool = False) -> Iterator[str]:
    folder = folder.expanduser()
    if (
        (folder / CONFIG).exists()
        or (folder / "gradebook.db").exists()
        or any(folder.glob("source/*/*.ipynb"))
    ):
        yield from _add_to(folder)
        return
    files = _small_example() if empty else _template(*EVERY_COURSE, *PM25_COURSE)
    ignores = files.pop(".gitignore")
    if taken := sorted(name for name in files if (folder / name).exists()):
        raise CourseworkError(
            f"{folder / taken[0]} exists already, and nothing was changed. Choose a new folder."
        )
    _write(folder, files)
    _append(folder / ".gitignore", ignores)
    yield f"Made a course in {folder}. It holds the solutions: keep it private."
    if empty:
        yield "source/example/example.ipynb is a master to copy, and docs/writing-questions.md says how."
    yield _next(folder, "release example" if empty else "demo")


def _template(*patterns: str) -> dict[str, bytes]:
    paths = (path for pattern in patterns for path in TEMPLATE.glob(pattern))
    return {path.relative_to(TEMPLATE).as_posix(): path.read_bytes() for path in paths}


def _small_example() -> dict[str, bytes]:
    files = _template(*EVERY_COURSE)
    paragraphs = files[".gitignore"].split(b"\n\n")
    return files | {
        ".gitignore": b"\n\n".join(each for each in paragraphs if not each.startswith(PM25_IGNORES)),
        CONFIG: files[CONFIG].replace(b'"part1"', b'"example"'),
        "source/example/example.ipynb": (PACKAGE / "course/example.ipynb").read_bytes(),
    }


def _add_to(folder: Path) -> Iterator[str]:
    """Set up an existing nbgrader course. Its files are only added to, and its gradebook is not opened."""
    if not (folder / CONFIG).exists():
        _append(folder / CONFIG, b"c = get_config()\n")
    config = _config_of(folder)
    if not Path(named := config.CourseDirectory.root).is_dir() and any(folder.glob("source/*/*.ipynb")):
        _append(folder / CONFIG, f"c.CourseDirectory.root = {str(folder.resolve())!r}\n".encode())
        config = _config_of(folder)
        yield f"The config put the course in {named}, which is not there. A new line puts it in this folder."
    if adopt.is_plugged_in(config):
        yield f"{folder} is set up already, and nothing was changed."
    else:
        lines, remarks = adopt.additions(config)
        _append(folder / CONFIG, lines.encode())
        root = Path(config.CourseDirectory.root)
        if (root / ".gitignore").exists() or (root / ".git").exists():
            _append(root / ".gitignore", b"# Written by coursework\n/exports/\n/.coursework.lock\n")
        docs = {f"docs/coursework/{Path(name).name}": text for name, text in _template(*DOCS).items()}
        _write(folder, {name: text for name, text in docs.items() if not (folder / name).exists()})
        yield f"Added a few lines to the end of {folder / CONFIG}, and the manual in docs/coursework/."
        yield "Your settings, gradebook, marks and comments are as they were."
        yield from remarks
    assignments = Course(_config_of(folder)).assignments()
    handed_in = [assignment.name for assignment in assignments if assignment.students()]
    yield _next(folder, f"grade {shlex.quote(handed_in[-1])}" if handed_in else "validate")


def _config_of(folder: Path) -> Config:
    """A config may work out its paths from the current folder, as nbgrader is run in the course's."""
    with contextlib.chdir(folder):
        return load_config(Path.cwd())


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _append(path: Path, content: bytes) -> None:
    with path.open("ab") as file:
        file.write(b"\n" + content if file.tell() else content)


def _next(folder: Path, command: str) -> Next:
    here = folder.resolve() == Path.cwd()
    return Next(f"coursework {command}" if here else f"cd {shlex.quote(str(folder))} && coursework {command}")
