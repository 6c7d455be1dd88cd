"""Running a release's cells in this process, as a student's kernel would."""

import contextlib
import io
import json
import re
from functools import cache
from pathlib import Path

import matplotlib

matplotlib.use("Agg")

ROOT = Path(__file__).parent.parent


@cache
def notebook(folder, assignment):
    return json.loads(next((ROOT / folder / assignment).glob("*.ipynb")).read_bytes())


def marks_of(cell):
    return cell["metadata"].get("nbgrader", {})


def is_test(cell):
    return marks_of(cell).get("grade", False) and not marks_of(cell)["solution"]


def is_skipped(cell):
    return "skip-execution" in cell["metadata"].get("tags", [])


@cache
def code_cells(folder, assignment):
    """Map each code cell's grade_id to the cell, with its source as one text."""
    cells = [cell for cell in notebook(folder, assignment)["cells"] if cell["cell_type"] == "code"]
    return {marks_of(cell)["grade_id"]: cell | {"source": "".join(cell["source"])} for cell in cells}


class Student:
    """A namespace in which the release's cells run. Answer cells hold the master's solutions."""

    def __init__(self, assignment, names=None):
        self.assignment, self.cells = assignment, code_cells("release", assignment)
        self.names = dict(names or {"__name__": "__main__"})

    def copy(self):
        return Student(self.assignment, self.names)

    def type(self, source):
        """Run code, and return what it printed."""
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(source, self.names)
        return printed.getvalue()

    def run(self, *ids):
        return "".join(self.type(self.source_of(grade_id)) for grade_id in ids)

    def source_of(self, grade_id):
        if marks_of(self.cells[grade_id])["solution"]:
            return re.sub(r"### \w+ SOLUTION", "", code_cells("source", self.assignment)[grade_id]["source"])
        return self.cells[grade_id]["source"]

    def after(self, question):
        """List the cells that follow an answer, up to its last check."""
        ids = list(self.cells)
        last = max(n for n, grade_id in enumerate(ids) if grade_id.startswith(f"{question}_"))
        return ids[ids.index(question) + 1 : last + 1]
