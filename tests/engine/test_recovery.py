"""Damaged notebooks get the clean notebook's marks, and unreadable ones get no mark at all."""

import json
import random

import nbformat
import pytest
from damage import CLEAN, DAMAGED, SLIP, scrambled, unreadable
from helpers import NOTEBOOK

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("recovery")]
SEEDS = range(25)


@pytest.fixture(scope="module")
def marked(new_course):
    course = new_course(cpu_seconds=3, wall_seconds=2, memory_mb=300, disk_mb=10)
    for name, (change, _) in DAMAGED.items():
        nb = course.solved(q08=SLIP)
        course.submit(name, change(nb, course.blank()) or nb)
    for seed in SEEDS:
        course.submit(f"seed{seed}", scrambled(course.solved(q08=SLIP), course.blank(), random.Random(seed)))
    causes = unreadable(course, course.solved())
    for name, (work, _) in causes.items():
        course.submit(name, work)
    with (course.root / "submitted/too-large/part1" / NOTEBOOK).open("ab") as file:
        file.truncate(101 * 2**20)
    course.submit("intact", course.solved(q08=SLIP))
    summary = course.grade()
    course("feedback", "part1")
    return course, summary, course.losses(), causes


@pytest.mark.parametrize("name", DAMAGED)
def test_damaged_notebook_gets_the_clean_marks_and_a_note(marked, name):
    course, summary, losses, _ = marked
    page, note = course.page_text(name), DAMAGED[name][1]
    assert losses[name] == CLEAN, page
    for expected in filter(None, [note]):
        assert expected in page and expected in summary


@pytest.mark.parametrize("seed", SEEDS)
def test_random_edits_never_change_the_marks(marked, seed):
    course, _, losses, _ = marked
    assert losses[f"seed{seed}"] == CLEAN, course.page_text(f"seed{seed}")


def test_an_intact_notebook_has_no_notes(marked):
    course, summary, losses, _ = marked
    assert losses["intact"] == CLEAN
    assert "How your notebook was read" not in course.page_text("intact")
    assert "intact" not in summary


def test_unreadable_work_has_a_cause_and_no_mark(marked):
    course, summary, _, causes = marked
    marks = course.marks()
    for name, (_, cause) in causes.items():
        assert (marks[name]["status"], marks[name]["total"], marks[name]["q01"]) == ("unreadable", "", ""), (
            name
        )
        assert cause in marks[name]["notes"]
        assert cause in course.page_text(name)
        assert name in summary


def test_autograded_notebooks_are_valid_and_show_the_work(marked):
    course = marked[0]
    for path in course.root.glob("autograded/*/part1/*.ipynb"):
        nbformat.validate(json.loads(path.read_bytes()))
    written = (course.root / "autograded/extra_cells_that_fail/part1" / NOTEBOOK).read_text()
    for shown in ("google.colab", "image/png", "EOFError", "Passed: 2 of 2", "divided by 2N", "return X @ w"):
        assert shown in written
    assert "HIDDEN" not in written
