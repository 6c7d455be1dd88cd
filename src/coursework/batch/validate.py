"""Proving a master: it earns every automatic mark, the blank release earns none, and no secret gets out."""

import copy
import json
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from shutil import copytree
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbgrader.utils import determine_grade

from coursework.batch import pool
from coursework.course.folder import Assignment
from coursework.course.leaks import leaks
from coursework.course.release import load_master
from coursework.errors import CourseworkError
from coursework.files import write_whole
from coursework.marking.faithful import unfaithful
from coursework.notebook.master import Kind, Master
from coursework.notebook.statements import parse
from coursework.result import Result
from coursework.sandbox.confine import why_unavailable

FULL_RUN_SECONDS = 4 * 3600


@dataclass
class Validation:
    points: float
    master_score: float = 0.0
    blank_score: float = 0.0
    problems: list[str] = field(default_factory=list)
    references: list[str] = field(default_factory=list)
    """The reference values that a full run printed."""


def validate(assignment: Assignment, *, full: bool, real_data: bool) -> Validation:
    fork_server = pool.fork_server_for(assignment.course.root, confined=not why_unavailable())
    master = load_master(assignment)
    found = Validation(sum(test.points or 0 for test in master.of_kind(Kind.TEST)))
    found.problems += [*leaks(assignment, master), *unfaithful(master), *_syntax_errors(master)]
    results = _mark_trials(assignment, master, fork_server)
    found.master_score, found.blank_score = results["master"].score, results["blank"].score
    executed, error = _run_in_kernel(assignment, master, full=full)
    found.problems += [*_lost_marks(results["master"], sound=not error), *_free_marks(results), *error]
    if full:
        write_whole(assignment.export("executed.ipynb"), nbformat.writes(executed).encode())
    if full and real_data:
        printed = " ".join(
            " ".join(o.get("text", "") for c in executed.cells for o in c.get("outputs", [])).split()
        )
        for line in _reference_values(assignment):
            if line in printed:
                found.references.append(line)
            else:
                found.problems.append(f"The full run did not print the reference value: {line}")
    return found


def _reference_values(assignment: Assignment) -> list[str]:
    path = assignment.source.with_name(f"{assignment.name}.reference.txt")
    lines = path.read_text("utf-8-sig").splitlines() if path.exists() else []
    return [" ".join(line.split()) for line in lines if line.strip() and not line.startswith("#")]


def _syntax_errors(master: Master) -> Iterator[str]:
    for cell in master.cells:
        if cell.is_code and (error := parse(cell.source).error or parse(cell.released).error):
            yield f"Cell {cell.grade_id or cell.index + 1} is not valid Python, in the master or the release: {error}"


def _with_answers(master: Master, source_of: Any) -> Any:
    notebook = copy.deepcopy(master.release)
    for cell in master.cells:
        notebook["cells"][cell.index]["source"] = source_of(cell)
    return notebook


def _mark_trials(assignment: Assignment, master: Master, fork_server: pool.ForkServer) -> dict[str, Result]:
    """The third trial answers everything with `pass`, so that follow-through is put to work as well."""
    trials = {
        "master": _with_answers(
            master, lambda cell: cell.source if cell.kind is Kind.ANSWER else cell.released
        ),
        "blank": master.release,
        "pass": _with_answers(master, lambda cell: "pass" if cell.kind is Kind.ANSWER else cell.released),
    }
    with tempfile.TemporaryDirectory() as scratch:
        for name, notebook in trials.items():
            write_whole(Path(scratch, name, assignment.master.name), json.dumps(notebook).encode())
        folders = {name: Path(scratch, name) for name in trials}
        finished = dict(pool.mark_all(assignment, master, folders, fork_server, pool.all_cores()))
    if failures := [done for done in finished.values() if isinstance(done, str)]:
        raise CourseworkError(f"The engine failed on the master of {assignment.name}:\n{failures[0]}")
    return {name: done.result for name, done in finished.items() if not isinstance(done, str)}


def _lost_marks(result: Result, *, sound: bool) -> Iterator[str]:
    if result.unreadable:
        yield f"The master is not recognised as its own assignment: {result.unreadable}."
    cause = (
        " It passes in a kernel, so the engine cannot run it faithfully: see the page on writing questions."
    )
    for verdict in result.verdicts:
        if verdict.reason:
            yield f"The master fails its test {verdict.test}. {verdict.reason}{cause if sound else ''}"


def _free_marks(results: dict[str, Result]) -> Iterator[str]:
    free = {verdict.test for name in ("blank", "pass") for verdict in results[name].verdicts if verdict.score}
    yield from (
        f"Test {test} gives marks with no answer. Does it test one, or is a solution exposed?"
        for test in sorted(free)
    )


def _run_in_kernel(assignment: Assignment, master: Master, *, full: bool) -> tuple[Any, list[str]]:
    """The master as Jupyter and stock nbgrader would run it."""
    notebook = _with_answers(master, lambda cell: cell.source)
    seconds = FULL_RUN_SECONDS if full else int(assignment.course.settings.wall_seconds) + 1
    client = NotebookClient(notebook, timeout=seconds, kernel_name="python3")
    client.skip_cells_with_tag = "no cell is skipped" if full else "skip-execution"
    with tempfile.TemporaryDirectory() as scratch:
        try:
            client.execute(
                cwd=str(copytree(assignment.source, Path(scratch, "run"))), stderr=subprocess.DEVNULL
            )
        except CellExecutionError as error:
            failed = next(
                c
                for c in master.cells
                if any(o.output_type == "error" for o in notebook.cells[c.index].get("outputs", []))
            )
            return notebook, [
                f"In a kernel, cell {failed.grade_id or failed.index + 1} raises {error.ename}: {error.evalue}"
            ]
        except (CellTimeoutError, DeadKernelError) as error:
            return notebook, [f"In a kernel, the master does not finish: {str(error).splitlines()[0]}"]
    tests = [
        test
        for test in master.of_kind(Kind.TEST)
        if determine_grade(notebook.cells[test.index])[0] != test.points
    ]
    return notebook, [
        f"Stock nbgrader would take marks off the master in {test.grade_id}: does it warn?" for test in tests
    ]
