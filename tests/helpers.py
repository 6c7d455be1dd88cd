"""Driving the public commands, and writing the notebooks that students would."""

import csv
import html
import json
import multiprocessing
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import pytest
from nbgrader.apps import nbgraderapp

from coursework import cli
from coursework.sandbox.confine import why_unavailable

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
REAL_DATA = os.environ.get("COURSEWORK_DATA")
UNCONFINED = why_unavailable()
NOTEBOOK = "assignment_part1.ipynb"

needs_real_data = pytest.mark.skipif(not REAL_DATA, reason="needs the real data: set COURSEWORK_DATA")
needs_confinement = pytest.mark.skipif(bool(UNCONFINED), reason=f"cannot confine code here: {UNCONFINED}")


def _forked(folder, argv, env, output):
    """The program in a fork of this process, which has paid for the imports already."""
    os.chdir(folder)
    os.environ.update(env)
    os.dup2(output.fileno(), 1), os.dup2(output.fileno(), 2)
    sys.argv, sys.stdout = argv, open(1, "w", buffering=1, closefd=False)  # noqa: SIM115
    sys.stderr = sys.stdout
    sys.exit(cli.main() if argv[0] == "coursework" else nbgraderapp.main())


def run(folder, program, *args, ok=True, env=None, fresh=False):
    """Returns all that the command printed. With `fresh` it starts anew, in an environment that is not activated."""
    args, env = list(map(str, args)), env or {}
    with tempfile.TemporaryFile() as output:
        if program in ("coursework", "nbgrader") and not fresh:
            process = multiprocessing.get_context("fork").Process(
                target=_forked, args=(folder, [program, *args], env, output)
            )
            process.start(), process.join()
            status = process.exitcode
        else:
            path = os.pathsep.join(each for each in os.get_exec_path() if each != str(BIN))
            env = os.environ | {"PATH": path} | env
            status = subprocess.call(
                [BIN / program, *args], cwd=folder, env=env, stdout=output, stderr=output
            )
        output.seek(0)
        said = output.read().decode()
    assert (status == 0) == ok, said
    assert program != "coursework" or "Traceback" not in said, said
    return said


def code(source, **metadata):
    return {
        "cell_type": "code",
        "metadata": metadata,
        "source": source,
        "outputs": [],
        "execution_count": None,
    }


def text(source):
    return {"cell_type": "markdown", "metadata": {}, "source": source}


class Notebook:
    def __init__(self, path):
        self.json = json.loads(Path(path).read_bytes())
        self.cells = self.json["cells"]
        for cell in self.cells:
            cell["source"] = "".join(cell["source"])

    def at(self, name):
        """The position of the cell with this grade_id or cell id."""
        ids = [(cell["metadata"].get("nbgrader", {}).get("grade_id"), cell.get("id")) for cell in self.cells]
        return next(n for n, both in enumerate(ids) if name in both)

    def __getitem__(self, name):
        return self.cells[self.at(name)]

    def add(self, name, *cells, offset=1):
        """Put cells, or code, after the named cell."""
        at = self.at(name) + offset
        self.cells[at:at] = [code(cell) if isinstance(cell, str) else cell for cell in cells]
        return self

    def remove(self, name):
        return self.cells.pop(self.at(name))

    def strip(self):
        self.json.update(nbformat_minor=0, metadata={})
        for cell in self.cells:
            cell["metadata"] = {}
            cell.pop("id", None)
        return self

    def __bytes__(self):
        return json.dumps(self.json, indent=1, ensure_ascii=False).encode()

    def save(self, path):
        Path(path).write_bytes(bytes(self))


class Course:
    def __init__(self, root):
        self.root = Path(root)

    def __call__(self, *args, **options):
        return run(self.root, "coursework", *args, **options)

    def nbgrader(self, *args, **options):
        return run(self.root, "nbgrader", *args, **options)

    def configure(self, **settings):
        with (self.root / "nbgrader_config.py").open("a") as file:
            file.writelines(f"c.Coursework.{name} = {value!r}\n" for name, value in settings.items())

    def master(self, assignment="part1"):
        return min(self.root.glob(f"source/{assignment}/*.ipynb"))

    def blank(self, assignment="part1", **answers):
        notebook = Notebook(self.root / "release" / assignment / self.master(assignment).name)
        for question, source in answers.items():
            notebook[question]["source"] = source
        return notebook

    def solutions(self, assignment="part1"):
        cells = [
            (c["metadata"].get("nbgrader", {}), c["source"]) for c in Notebook(self.master(assignment)).cells
        ]
        return {
            marks["grade_id"]: re.sub(r"^ *### \w+ SOLUTION\n?", "", source, flags=re.M).rstrip()
            for marks, source in cells
            if marks.get("solution")
        }

    def solved(self, assignment="part1", **answers):
        return self.blank(assignment, **self.solutions(assignment) | answers)

    def points(self, assignment="part1"):
        """The automatic marks to be had in each question."""
        points = {}
        for cell in Notebook(self.master(assignment)).cells:
            marks = cell["metadata"].get("nbgrader", {})
            if marks.get("grade") and not marks["solution"] and marks["points"]:
                question = marks["grade_id"].split("_")[0]
                points[question] = points.get(question, 0) + marks["points"]
        return points

    def submit(self, student, work, assignment="part1"):
        """`work` is a notebook, its bytes, or files by name."""
        files = work if isinstance(work, dict) else {self.master(assignment).name: work}
        for name, content in files.items():
            path = self.root / "submitted" / student / assignment / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(bytes(content))

    def grade(self, *args, assignment="part1", **options):
        return self("grade", assignment, *args, *["--no-sandbox"] * bool(UNCONFINED), **options)

    def marks(self, assignment="part1"):
        """The export's rows, by student."""
        self("export", assignment)
        return {row["student"]: row for row in read_csv(self.root / "exports" / f"{assignment}-marks.csv")}

    def losses(self, assignment="part1"):
        """For each readable submission, the automatic marks lost in each question that lost any."""
        points = self.points(assignment)
        return {
            student: {q: full - float(row[q]) for q, full in points.items() if float(row[q]) != full}
            for student, row in self.marks(assignment).items()
            if row[next(iter(points))]
        }

    def page(self, student, assignment="part1"):
        return next(self.root.glob(f"feedback/{student}/{assignment}/*.html")).read_text()

    def page_text(self, student, assignment="part1"):
        return html.unescape(re.sub(r"<[^>]+>", "", self.page(student, assignment).partition("<main>")[2]))

    def sql(self, query, *values):
        with closing(sqlite3.connect(self.root / "gradebook.db")) as db, db:
            return db.execute(query, values).fetchall()

    def gradebook(self):
        """Every score in nbgrader's own tables."""
        return self.sql(
            "select s.student_id, c.name, g.auto_score, g.manual_score from grade g"
            " join base_cell c on c.id = g.cell_id join submitted_notebook n on n.id = g.notebook_id"
            " join submitted_assignment s on s.id = n.assignment_id order by 1, 2"
        )


def read_csv(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_csv(path, rows):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it never happened")
