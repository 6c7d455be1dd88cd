"""Reading nbgrader_config.py as nbgrader does, and the one call in it that plugs this package in."""

import contextlib
import importlib
import sys
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path

import traitlets.config
from jupyter_core.paths import jupyter_config_path
from traitlets.config import Config, PyFileConfigLoader
from traitlets.config.loader import LazyConfigValue

from coursework.errors import CourseworkError

CONFIG = "nbgrader_config.py"
PUBLISH, SAVE = "coursework.course.release.PublishRules", "coursework.hooks.SaveCells"
RELEASE_STEPS = (
    "nbgrader.preprocessors.IncludeHeaderFooter",
    "nbgrader.preprocessors.InstantiateTests",
    PUBLISH,
    "nbgrader.preprocessors.LockCells",
    "nbgrader.preprocessors.ClearSolutions",
    "nbgrader.preprocessors.ClearOutput",
    "nbgrader.preprocessors.ClearHiddenTests",
    "nbgrader.preprocessors.ClearMarkScheme",
    "nbgrader.preprocessors.ComputeChecksums",
    "nbgrader.preprocessors.CheckCellMetadata",
    SAVE,
)
_is_ours = ContextVar("is_ours", default=False)
"""Whether this package is the one reading the config. It has no use for the hooks, which are slow to import."""


def plug_in(c: Config) -> None:
    """Give nbgrader's own commands and the formgrader this package's engine, feedback and marks."""
    steps = c.GenerateAssignment.preprocessors
    steps = steps.get_value(list(RELEASE_STEPS)) if isinstance(steps, LazyConfigValue) else list(steps)
    steps = [SAVE if str(getattr(step, "__name__", step)).endswith("SaveCells") else step for step in steps]
    c.GenerateAssignment.preprocessors = steps if PUBLISH in steps else [PUBLISH, *steps]
    c.Autograde.exporter_class = "coursework.hooks.Mark"
    c.GenerateFeedback.exporter_class = "coursework.hooks.Feedback"
    c.ExportApp.setdefault("plugin_class", "coursework.hooks.Export")
    if "nbgrader" in sys.modules and not _is_ours.get():
        importlib.import_module("coursework.hooks").prepare(c)


def load_config(folder: Path) -> Config:
    """The machine's settings, then the user's, then this folder's, then those in the course's root."""
    config, folder = Config(), folder.resolve()
    for each in map(Path, reversed(jupyter_config_path())):
        config.merge(_read(each / CONFIG))
    own = _read(folder / CONFIG)
    inherited = config.CourseDirectory.get("root")
    config.merge(own)
    root = (folder / config.CourseDirectory.get("root", "")).resolve()
    if root != folder:
        if inherited and "root" not in own.CourseDirectory and (folder / CONFIG).is_file():
            raise CourseworkError(
                f"A {CONFIG} in your Jupyter settings sends nbgrader to the course in {root}. "
                f"To work on this one, add c.CourseDirectory.root = {str(folder)!r} to its own {CONFIG}."
            )
        config.merge(_read(root / CONFIG))
    elif not (folder / CONFIG).is_file() and not inherited:
        raise CourseworkError(
            f"There is no {CONFIG} here. Go to a course folder, or make one with `coursework init DIR`."
        )
    config.CourseDirectory.root = str(root)
    return config


@contextlib.contextmanager
def importing_from(folder: Path) -> Iterator[None]:
    """nbgrader finds a lecturer's own plugins in the course folder. Students' code must not, so it ends here."""
    sys.path.append(str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))


def _read(path: Path) -> Config:
    if not path.is_file():
        return Config()
    # The path is given whole, because traitlets would expand a `$NAME` in a folder to search.
    loader = PyFileConfigLoader(str(path.absolute()))
    token, stock = _is_ours.set(True), traitlets.config.get_config
    # A file that imports `get_config` expects the running program's settings, and here there is no such program.
    traitlets.config.get_config = lambda: loader.config
    try:
        with importing_from(path.parent):
            config: Config = loader.load_config()
    except Exception as error:
        raise CourseworkError(f"{path} cannot be run: {type(error).__name__}: {error}") from None
    finally:
        traitlets.config.get_config = stock
        _is_ours.reset(token)
    for old, value in config.get("NbGrader", {}).items():  # nbgrader still reads these under their old names.
        if old.endswith("_directory") or old in ("directory_structure", "db_url", "ignore"):
            config.CourseDirectory["root" if old == "course_directory" else old] = value
    return config
