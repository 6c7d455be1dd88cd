"""Both masters work under nbgrader alone, with an empty config."""

import os
import shutil

import pytest
from helpers import BIN, Course


@pytest.mark.slow
@pytest.mark.parametrize(("assignment", "full"), [("part1", 45), ("lab", 24)])
def test_stock_nbgrader_gives_a_right_notebook_every_mark_and_a_blank_none(
    pristine, tmp_path, assignment, full
):
    shutil.copytree(pristine.root / "source" / assignment, tmp_path / "source" / assignment)
    (tmp_path / "nbgrader_config.py").touch()
    course, env = Course(tmp_path), {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    course.nbgrader("generate_assignment", assignment, env=env)
    course.submit("right", course.solved(assignment), assignment)
    course.submit("blank", course.blank(assignment), assignment)
    course.nbgrader("autograde", assignment, env=env)
    totals = {"right": 0, "blank": 0}
    for student, _, automatic, _ in course.gradebook():
        totals[student] += automatic or 0
    assert totals == {"right": full, "blank": 0}
