"""Making the students' notebook from the master, with nbgrader's own preprocessors."""

import copy
import io
import re
import zipfile
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbgrader.converters import GenerateAssignment
from nbgrader.preprocessors import IncludeHeaderFooter, InstantiateTests, NbGraderPreprocessor, SaveCells
from traitlets.utils.importstring import import_item

from coursework.course.folder import Assignment
from coursework.course.settings import Coursework
from coursework.errors import CourseworkError
from coursework.files import write_whole
from coursework.notebook.master import Master

RULES = re.compile(r"(<!-- rules -->\n).*?(\n<!-- end rules -->)", re.DOTALL)


class PublishRules(NbGraderPreprocessor):
    """Writes the configured limits, deadline and late policy between a text cell's `rules` comments."""

    def preprocess_cell(self, cell: NotebookNode, resources: Any, index: int) -> tuple[NotebookNode, Any]:
        assignment = resources["nbgrader"]["assignment"]
        cell.source = RULES.sub(
            lambda m: m[1] + _rules(Coursework.read(self.config), assignment) + m[2], cell.source
        )
        return cell, resources


def _rules(settings: Coursework, assignment: str) -> str:
    due, limits = settings.deadline(assignment), settings.limits
    when = (
        f"{due.astimezone(settings.zone or due.tzinfo):%A %d %B %Y, %H:%M %Z}"
        if due
        else "as your lecturer announces"
    )
    late = []
    if settings.late_percent_per_day:
        late.append(f"Each day late, or part of one, costs {settings.late_percent_per_day:g}% of your mark.")
    if settings.late_cutoff_days is not None:
        late.append(f"Work more than {settings.late_cutoff_days} days late earns nothing.")
    policy = " ".join(late) or "The autograder takes nothing off; your department's rules apply."
    return (
        f"- **Deadline:** {when}.\n"
        f"- **Lateness:** {policy} Ask for an extension before the deadline.\n"
        f"- **Limits when marked:** each cell, and each question's tests, may take {limits.cpu_seconds:g} seconds "
        f"of processor time, or wait for {limits.wall_seconds:g} seconds. The notebook may use {limits.memory_mb} MB "
        f"of memory, {limits.disk_mb} MB of disk and {limits.processes} processes, and {limits.output_kb} kB of its "
        "output is kept. It has no network. A sound answer needs well under a second."
    )


def load_masters(assignment: Assignment) -> list[Master]:
    return [load_master(assignment, path) for path in assignment.masters]


def load_master(assignment: Assignment, path: Path | None = None) -> Master:
    """The master with its release, made in memory."""
    path = path or assignment.master
    course, name = assignment.course, path.stem
    converter = GenerateAssignment(coursedir=course.directory, config=course.config)
    steps = [import_item(step) if isinstance(step, str) else step for step in converter.preprocessors]
    resources = {
        "nbgrader": {"assignment": assignment.name, "notebook": name},
        "metadata": {"path": str(assignment.source), "name": name},
    }
    try:
        notebook = nbformat.reads(path.read_text("utf-8-sig"), as_version=4)
        for step in steps:
            if step in (IncludeHeaderFooter, InstantiateTests):
                notebook, _ = step(parent=converter)(notebook, resources)
        release = copy.deepcopy(notebook)
        for step in steps:
            if not issubclass(step, IncludeHeaderFooter | InstantiateTests | SaveCells):
                release, _ = step(parent=converter)(release, resources)
    except CourseworkError:
        raise
    except Exception as error:  # nbgrader reports a master's faults with many kinds of exception.
        raise CourseworkError(f"nbgrader cannot make a release of {path}: {error}") from None
    return Master(name, notebook, release, assignment.files)


def release_bytes(master: Master) -> bytes:
    return (nbformat.writes(master.release) + "\n").encode()


def is_current(assignment: Assignment, master: Master) -> bool:
    return assignment.release.exists() and assignment.release.read_bytes() == release_bytes(master)


def write_notebook(assignment: Assignment, master: Master) -> None:
    if not is_current(assignment, master):
        write_whole(assignment.release, release_bytes(master))


def write_bundle(assignment: Assignment, master: Master) -> Path:
    """Put the data beside the release, and zip the two for the LMS."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as bundle:
        bundle.write(assignment.release, assignment.release.name)
        for name, path in master.files.items():
            write_whole(assignment.release.parent / name, path.read_bytes())
            bundle.write(path, name)
    path = assignment.release.parent.with_name(f"{assignment.name}.zip")
    write_whole(path, buffer.getvalue())
    return path
