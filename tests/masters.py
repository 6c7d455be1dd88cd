"""Writing small masters, which are marked far more quickly than the coursework."""

import json

from helpers import code, text


def _marks(grade_id, points=None, **flags):
    marks = {"schema_version": 3, "grade_id": grade_id}
    marks |= dict.fromkeys(("solution", "grade", "locked", "task"), False) | flags
    return marks if points is None else marks | {"points": points}


def answer(grade_id, source):
    return code(source, nbgrader=_marks(grade_id, solution=True))


def graded(grade_id, points, source):
    return code(source, nbgrader=_marks(grade_id, points, grade=True, locked=True))


def locked(grade_id, source):
    return code(source, nbgrader=_marks(grade_id, locked=True))


def by_hand(grade_id, points, source, kind=code):
    """An answer that a person marks. With `kind=text` it is written in markdown."""
    return kind(source) | {"metadata": {"nbgrader": _marks(grade_id, points, grade=True, solution=True)}}


def task(grade_id, points, source):
    return text(source) | {"metadata": {"nbgrader": _marks(grade_id, points, task=True, locked=True)}}


def write_master(path, cells, **metadata):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    cells = [{"id": f"cell-{n}", **cell} for n, cell in enumerate(cells)]
    path.parent.mkdir(parents=True, exist_ok=True)
    notebook = {"cells": cells, "metadata": kernel | metadata, "nbformat": 4, "nbformat_minor": 5}
    path.write_text(json.dumps(notebook))


SUMS = [
    text("# Sums"),
    text("## Double\n\nDefine `double(x)`."),
    answer("q1", "def double(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"),
    graded("q1_small", 2, "assert double(2) == 4"),
    graded("q1_large", 2, "### BEGIN HIDDEN TESTS\nassert double(-35) == -70\n### END HIDDEN TESTS"),
    text("## Total\n\nDefine `total(items)`, the sum of their doubles."),
    answer("q2", "def total(items):\n    ### BEGIN SOLUTION\n    return sum(map(double, items))\n    ### END SOLUTION"),
    graded("q2_sum", 1, "assert total([1, 2]) == 6\n"
           "### BEGIN HIDDEN TESTS\nassert total([7]) == 14\n### END HIDDEN TESTS"),
    task("style", 5, "## Style\n\nA person marks how readable your code is."),
]  # fmt: skip
"""The assignment `sums`: 5 automatic marks, and 5 from a person."""
