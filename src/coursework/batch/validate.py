"""Proving a master: it earns every automatic mark, the blank release earns none, and no secret gets out."""

import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from shutil import copytree
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbgrader.utils import determine_grade

from coursework.batch import pool
from coursework.course.folder import Assignment
from coursework.course.leaks import is_held_to_our_rules, leaks, slips
from coursework.course.release import load_masters
from coursework.errors import CourseworkError, MasterFails
from coursework.files import write_whole
from coursework.notebook.master import Cell, Kind, Master
from coursework.result import Result
from coursework.sandbox.confine import why_unavailable

FULL_RUN_SECONDS = 4 * 3600
TRIALS: dict[str, Callable[[Cell], str]] = {
    "master": lambda cell: cell.source,
    "blank": lambda cell: cell.released,
}


@dataclass
class Validation:
    points: float
    master_score: float = 0.0
    blank_score: float = 0.0
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    references: list[str] = field(default_factory=list)
    """The reference values that a full run printed."""

    def flaws_of(self, master: Master) -> list[str]:
        """Where to put a flaw that stock nbgrader would let through."""
        return self.problems if is_held_to_our_rules(master) else self.notes


def validate(assignment: Assignment, *, full: bool, real_data: bool) -> Validation:
    masters = load_masters(assignment)
    found = Validation(sum(question.points for master in masters for question in master.questions))
    found.problems += leaks(assignment, *masters)
    found.notes += slips(assignment, *masters)
    try:
        results = _mark_trials(assignment, masters)
    except MasterFails as fault:
        found.problems.append(str(fault))
        found.master_score = found.points - fault.marks_lost
        return found
    found.master_score, found.blank_score = (sum(r.score for r in results[trial]) for trial in TRIALS)
    printed = []
    for master, solved, blank in zip(masters, results["master"], results["blank"], strict=True):
        _judge_trials(found, master, solved, blank)
        executed = _with_sources(master, TRIALS["master"])
        found.problems += _run_in_kernel(assignment, master, executed, full=full)
        found.flaws_of(master).extend(_marks_lost_in_nbgrader(master, executed))
        printed += [output.get("text", "") for cell in executed.cells for output in cell.get("outputs", [])]
        if full:
            ending = "executed.ipynb" if len(masters) == 1 else f"{master.name}-executed.ipynb"
            write_whole(assignment.export(ending), nbformat.writes(executed).encode())
    for line in _reference_values(assignment) if full and real_data else ():
        if line in " ".join(" ".join(printed).split()):
            found.references.append(line)
        else:
            found.problems.append(f"The full run did not print the reference value: {line}")
    return found


def _reference_values(assignment: Assignment) -> list[str]:
    path = assignment.source.with_name(f"{assignment.name}.reference.txt")
    lines = path.read_text("utf-8-sig").splitlines() if path.exists() else []
    return [" ".join(line.split()) for line in lines if line.strip() and not line.startswith("#")]


def _with_sources(master: Master, source_of: Callable[[Cell], str], kind: Kind | None = None) -> Any:
    notebook = nbformat.from_dict(master.release)
    for cell in master.of_kind(kind) if kind else master.cells:
        notebook["cells"][cell.index]["source"] = source_of(cell)
    return notebook


def _mark_trials(assignment: Assignment, masters: list[Master]) -> dict[str, list[Result]]:
    with tempfile.TemporaryDirectory() as scratch:
        for trial, source_of in TRIALS.items():
            for master in masters:
                notebook = _with_sources(master, source_of, Kind.ANSWER)
                write_whole(Path(scratch, trial, f"{master.name}.ipynb"), json.dumps(notebook).encode())
        jobs = {trial: pool.Job(Path(scratch, trial)) for trial in TRIALS}
        finished = dict(pool.mark_class(assignment, jobs, confined=not why_unavailable(), processes=1))
    if failures := [done for done in finished.values() if isinstance(done, str)]:
        raise CourseworkError(f"The engine failed on the master of {assignment.name}:\n{failures[0]}")
    return {
        trial: [each.result for each in done] for trial, done in finished.items() if not isinstance(done, str)
    }


def _judge_trials(found: Validation, master: Master, solved: Result, blank: Result) -> None:
    if solved.unreadable:
        found.problems.append(f"The master is not recognised as its own assignment: {solved.unreadable}.")
    found.problems += [
        f"The master earns {verdict.score:g} of {verdict.points:g} in {verdict.test}."
        for verdict in solved.verdicts
        if verdict.score < verdict.points
    ]
    if inside := [verdict.test for verdict in solved.verdicts if verdict.inside]:
        found.notes.append(
            f"These tests of {master.name}.ipynb run inside the student's process, so they could be forged as "
            f"in stock nbgrader: {', '.join(inside)}."
        )
    for question, result in zip(master.questions, blank.questions, strict=True):
        free = [verdict.test for verdict in result.verdicts if verdict.score]
        if free and question in master.answers and not any(verdict.reason for verdict in result.verdicts):
            found.flaws_of(master).append(
                f"{question.id} earns all its marks with no answer. Is it tested, or is its solution exposed?"
            )
        elif free:
            found.notes += [f"The test {test} gives marks with no answer." for test in free]


def _run_in_kernel(assignment: Assignment, master: Master, notebook: Any, *, full: bool) -> Iterator[str]:
    """Run the master as stock nbgrader would. A provided cell may raise an error on purpose, to teach."""
    seconds = FULL_RUN_SECONDS if full else int(assignment.course.settings.wall_seconds) + 1
    client = NotebookClient(notebook, timeout=seconds, kernel_name="python3", allow_errors=True)
    client.skip_cells_with_tag = "no cell is skipped" if full else "skip-execution"
    with tempfile.TemporaryDirectory() as scratch:
        try:
            client.execute(
                cwd=str(copytree(assignment.source, Path(scratch, "run"))), stderr=subprocess.DEVNULL
            )
        except (CellTimeoutError, DeadKernelError) as error:
            yield f"In a kernel, the master does not finish: {str(error).splitlines()[0]}"
            return
    for cell in master.of_kind(Kind.TEST, Kind.SKIPPED):
        ran = notebook.cells[cell.index]
        errors = [output for output in ran.outputs if output.output_type == "error"]
        if errors and (cell.points or cell.kind is Kind.SKIPPED):
            yield f"In a kernel, cell {cell.name} raises {errors[0].ename}: {errors[0].evalue}"


def _marks_lost_in_nbgrader(master: Master, executed: Any) -> Iterator[str]:
    for cell in master.of_kind(Kind.TEST):
        ran = executed.cells[cell.index]
        has_raised = any(output.output_type == "error" for output in ran.outputs)
        if cell.points and not (has_raised or _has_full_marks(ran)):
            yield f"Stock nbgrader would take marks off the master in {cell.name}. Does it warn, or end in a number?"


def _has_full_marks(cell: Any) -> bool:
    try:
        score, points = determine_grade(cell)
    except ValueError:  # Its last value is a number above the maximum.
        return False
    return bool(score == points)
