"""Running the course's own `GenerateAssignment` preprocessors on a master, in memory."""

import contextlib
import copy
import inspect
import json
import shutil
import tempfile
import traceback
import warnings
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from nbgrader.nbgraderformat import MetadataValidator
from nbgrader.preprocessors import ClearSolutions, IncludeHeaderFooter, InstantiateTests, SaveCells
from traitlets.utils.importstring import import_item

from coursework.config import SAVE, importing_from
from coursework.course.cache import Entry
from coursework.course.folder import Assignment
from coursework.course.preprocessors import PublishRules
from coursework.errors import CourseworkError


class Generation:
    """Makes the release of one master. `run` returns the master and the release, whose cells correspond."""

    def __init__(self, assignment: Assignment, path: Path, *, store: bool) -> None:
        self.assignment, self.course, self.path, self.store = assignment, assignment.course, path, store
        config, db_url = self.course.config, self.course.db_url
        self.converter = GenerateAssignment(
            coursedir=CourseDirectory(config=config, db_url=db_url), config=config
        )
        self.steps: list[Any] = []
        self.files = [path, Path(__file__)]
        """The files that the result depends on, so far as they are known."""
        self.ids: set[str] = set()
        """The cell ids that the author saved. nbformat makes up others at random."""
        self.resources = {
            "nbgrader": {
                "assignment": assignment.name,
                "notebook": path.stem,
                "student": ".",
                "db_url": db_url,
            },
            "metadata": {"path": str(assignment.source), "name": path.stem},
        }

    def run(self) -> tuple[NotebookNode, NotebookNode]:
        try:
            with importing_from(self.course.root), contextlib.chdir(self.course.root):
                self.steps = self._steps()
                return self._apply(self._read(self.path))
        except CourseworkError:
            raise
        except Exception as error:  # nbgrader reports a master's faults with many kinds of exception.
            shown = self.course.shown(self.path)
            raise CourseworkError(f"nbgrader cannot make a release of {shown}: {_cause(error)}") from None

    def save(self, entry: Entry, value: Any) -> None:
        """A lecturer's own preprocessor may read anything, so a result that it had a part in is not kept."""
        kinds = [type(step) for step in self.steps]
        if self.store and all(kind.__module__.startswith(("nbgrader.", "coursework.")) for kind in kinds):
            sections = [base.__name__ for kind in kinds for base in kind.__mro__]
            files = [*self.files, *(Path(inspect.getfile(kind)) for kind in kinds)]
            entry.store(value, files, ["Coursework", "GenerateAssignment", *sections])

    def _steps(self) -> list[Any]:
        """The configured steps, without the one that writes to the gradebook, and always with ours."""
        named = [step for step in self.converter.preprocessors if step != SAVE]
        found = [import_item(step) if isinstance(step, str) else step for step in named]
        steps = [step(parent=self.converter) if isinstance(step, type) else step for step in found]
        if not any(isinstance(step, PublishRules) for step in steps):
            clears = next((n for n, step in enumerate(steps) if isinstance(step, ClearSolutions)), 0)
            steps.insert(clears, PublishRules(parent=self.converter))
        return [step for step in steps if not isinstance(step, SaveCells)]

    def _read(self, path: Path) -> NotebookNode:
        self.files.append(path)
        text = path.read_text("utf-8-sig")
        with warnings.catch_warnings(action="ignore"):
            notebook = nbformat.reads(text, as_version=4)
        self.ids |= {cell.id for cell in notebook.cells if f'"{cell.get("id")}"' in text}
        return MetadataValidator().upgrade_notebook_metadata(notebook)

    def _cells_of(self, name: str) -> list[NotebookNode]:
        return self._read(self.course.root / name).cells if name else []

    def _apply(self, release: NotebookNode) -> tuple[NotebookNode, NotebookNode]:
        master = copy.deepcopy(release)
        originals: dict[Any, NotebookNode] = {}  # Each cell as it was before a step removed its secrets.
        seen = []  # A cell that is kept alive cannot pass its `id()` on to a new one.
        for step in self.steps:
            if type(step) is IncludeHeaderFooter and step.enabled:  # Its own reader refuses old metadata.
                release.cells = [*self._cells_of(step.header), *release.cells, *self._cells_of(step.footer)]
            elif isinstance(step, InstantiateTests):
                for cell in self._instantiate(step, release):
                    originals.pop(_identity(cell), None)
            else:
                new = [cell for cell in release.cells if _identity(cell) not in originals]
                originals |= {_identity(cell): copy.deepcopy(cell) for cell in new}
                seen += new
                release, _ = step(release, self.resources)
        # A lecturer's own step may add and remove cells. Students see its result, so marking does too.
        master.cells = [copy.deepcopy(originals.get(_identity(cell), cell)) for cell in release.cells]
        for notebook in (master, release):
            _settle_ids(notebook, set(self.ids))
        return master, release

    def _instantiate(self, step: InstantiateTests, notebook: NotebookNode) -> list[NotebookNode]:
        """Expand AUTOTEST lines, and return the cells that changed. This runs the master in a kernel."""
        sources = [cell.source for cell in notebook.cells]
        code = [cell.source if cell.cell_type == "code" else "" for cell in notebook.cells]
        if not any(step.autotest_delimiter in source for source in code):
            return []
        templates = [folder / step.autotest_filename for folder in (self.assignment.source, self.course.root)]
        files = [*templates, *self.assignment.files.values(), Path(inspect.getfile(type(step)))]
        self.files += files
        entry = Entry(self.course, f"{self.assignment.name}/{self.path.stem}.tests", json.dumps(code))
        if (expanded := entry.recall()) is None:
            if not any(template.exists() for template in templates):
                raise CourseworkError(
                    f"{self.course.shown(self.path)} has {step.autotest_delimiter} lines, but there is no "
                    f"{step.autotest_filename} beside it or in the course folder."
                )
            with tempfile.TemporaryDirectory() as scratch:  # What the master writes must not be released.
                copied = shutil.copytree(self.assignment.source, Path(scratch, "master"))
                made, _ = step(copy.deepcopy(notebook), {**self.resources, "metadata": {"path": str(copied)}})
            expanded = [cell.source for cell in made.cells]
            if self.store:
                entry.store(expanded, files, ["InstantiateTests", type(step).__name__])
        for cell, source in zip(notebook.cells, expanded, strict=True):
            if cell.cell_type == "code":
                cell.source = source
        return [cell for cell, before in zip(notebook.cells, sources, strict=True) if cell.source != before]


def _identity(cell: NotebookNode) -> Any:
    """What tells a cell from the others while the steps change it, or replace it with a copy."""
    marks = cell.metadata.get("nbgrader", {})
    is_marked = any(marks.get(flag) for flag in ("solution", "grade", "task"))
    return marks["grade_id"] if is_marked and marks.get("grade_id") else id(cell)


def _settle_ids(notebook: NotebookNode, unused: set[str]) -> None:
    """Give cells the ids that the notebook's format needs, and the same ones in every release."""
    for index, cell in enumerate(notebook.cells):
        if notebook.nbformat_minor < 5:
            cell.pop("id", None)
        elif cell.get("id") in unused:
            unused.remove(cell.id)
        else:
            cell.id = f"unnamed-cell-{index}"


def _cause(error: BaseException) -> str:
    """The first error, with the cell that nbgrader was working on, which its own messages leave out."""
    while type(error).__name__ == "ValidationError" and error.__context__:
        error = error.__context__
    said = " ".join(str(getattr(error, "message", error)).split()).rstrip(".") or type(error).__name__
    if isinstance(error, KeyError):
        said = f"a cell or the notebook has no {said}"
    for frame, _ in reversed(list(traceback.walk_tb(error.__traceback__))):
        if isinstance(cell := frame.f_locals.get("cell"), NotebookNode):
            source = frame.f_locals.get("orig_cell_source", cell.source)
            name = cell.metadata.get("nbgrader", {}).get("grade_id") or f"that starts {source[:40]!r}"
            return f"{said}. See the cell {name}."
    return f"{said}."
