"""Marking a few submissions to a small master with the engine alone: no gradebook, and no command."""

import json
import shutil
from pathlib import Path

from helpers import ROOT, UNCONFINED, code
from masters import write_master

from coursework.batch import pool
from coursework.course.folder import Course
from coursework.course.release import load_masters


def solution(body, header=""):
    indent = "    " * bool(header)
    lines = ["### BEGIN SOLUTION", *body.split("\n"), "### END SOLUTION"]
    return "\n".join([*filter(None, [header]), *(indent + line for line in lines)])


def hidden(source):
    return f"### BEGIN HIDDEN TESTS\n{source}\n### END HIDDEN TESTS"


def filled_in(master, answers, extra=(), *, solved=True):
    """The release with these answers. The others are the master's if `solved`, and an empty one stays a stub."""
    notebook = json.loads(json.dumps(master.release))
    cells = notebook["cells"]
    for question in master.answers:
        model = "\n".join(line for line in question.cell.source.split("\n") if " SOLUTION" not in line)
        cells[question.cell.index]["source"] = (
            answers.get(question.id, solved and model) or question.cell.released
        )
    for added in reversed(extra):
        ids = [cell["metadata"].get("nbgrader", {}).get("grade_id") for cell in cells]
        cells.insert(ids.index(added["after"]) + 1, code(added["source"]))
    return notebook


class Engine:
    def __init__(self, root, assignment="work"):
        self.root, self.name = Path(root), assignment

    @classmethod
    def of(cls, root, cells, files=None, slip_keeps=None, config="", **settings):
        metadata = {"coursework": {"slip_keeps": slip_keeps}} if slip_keeps else {}
        write_master(root / "source/work/work.ipynb", cells, **metadata)
        for name, content in (files or {}).items():
            (root / "source/work" / name).parent.mkdir(exist_ok=True)
            (root / "source/work" / name).write_text(content)
        lines = [config, *(f"c.Coursework.{name} = {value!r}" for name, value in settings.items())]
        (root / "nbgrader_config.py").write_text(
            "\n".join([(ROOT / "nbgrader_config.py").read_text(), *lines])
        )
        return cls(root)

    @property
    def assignment(self):
        return Course.at(self.root).assignment(self.name)

    @property
    def master(self):
        return load_masters(self.assignment)[0]

    def mark(self, submissions, *, processes=1, earlier=None):
        """Each submission is its answers by question, or a whole notebook. Keys with a dot are other files."""
        assignment, master, jobs = self.assignment, self.master, {}
        for student, work in submissions.items():
            folder = assignment.submitted(student)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            for name in [name for name in work if "." in name]:
                (folder / name).write_text(work[name])
            notebook = work if "cells" in work else filled_in(master, work, work.get("extra", ()))
            (folder / f"{master.name}.ipynb").write_text(json.dumps(notebook))
            jobs[student] = pool.Job(folder, [earlier[student]] if earlier else ())
        results = {}
        for student, done in pool.mark_class(assignment, jobs, confined=not UNCONFINED, processes=processes):
            assert not isinstance(done, str), done
            assignment.autograded(student).parent.mkdir(parents=True, exist_ok=True)
            assignment.autograded(student).write_bytes(done[0].notebook)
            results[student] = done[0].result
        return results


def marks(result):
    return {
        q.id: round(sum(v.score for v in q.verdicts), 6)
        for q in result.questions
        if any(v.points for v in q.verdicts)
    }


def losses(result):
    lost = {q.id: round(sum(v.points - v.score for v in q.verdicts), 6) for q in result.questions}
    return {question: marks for question, marks in lost.items() if marks}


def question(result, name):
    return next(found for found in result.questions if found.id == name)


def told(result):
    """All that the student is told, apart from their own code."""
    parts = [*result.notes]
    for found in result.questions:
        parts += [found.error, found.follow_through, *(verdict.reason for verdict in found.verdicts)]
        parts += [*found.fix.why, *(change.after for change in found.fix.changes)] if found.fix else []
    return "\n".join(filter(None, parts))
