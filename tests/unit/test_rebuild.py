"""Recovery without running anything: each answer of a damaged notebook is found, whole and under its question."""

import copy
import json
import random
from types import SimpleNamespace

import pytest
from damage import DAMAGED, scrambled, unreadable, zipped
from helpers import NOTEBOOK, ROOT, Course, Notebook, text
from masters import by_hand

from coursework.archive import Unreadable
from coursework.course.folder import Course as Folder
from coursework.course.release import load_masters
from coursework.marking import plan
from coursework.notebook.master import Master
from coursework.notebook.statements import bound, parse
from coursework.recovery.blocks import Role
from coursework.recovery.choosing import choose

pytestmark = pytest.mark.xdist_group("rebuild")
FOUND_BY_RUNNING = ("failed; the other", "output limit", "time limit", "written again")
REWRITES_AN_ANSWER = {
    *("split_into_steps", "stub_deleted", "import_added_to_a_provided_cell", "helper_further_down"),
    *("helper_in_a_later_answer", "future_import", "chatty_right_answer", "chains_the_full_fit"),
    "warnings_and_reused_toy_variables",
}


@pytest.fixture(scope="module")
def part1():
    course, (master,) = Course(ROOT), load_masters(Folder.at(ROOT).assignment("part1"), store=False)
    return SimpleNamespace(
        course=course,
        master=master,
        solutions=course.solutions(),
        blank=course.blank(),
        solved=course.solved(),
    )


def chosen(part1, work):
    files = work if isinstance(work, dict) else {NOTEBOOK: work}
    return choose(part1.master, [(name, bytes(content)) for name, content in files.items()])


def missing(part1, notebook):
    """The questions that lack a statement of their answer."""

    def shapes(question):
        blocks = [block for block in notebook.blocks if block.question is question and not block.cell]
        return {statement.shape for block in blocks for statement in block.statements}

    return [
        q.id for q in part1.master.answers if not {s.shape for s in parse(part1.solutions[q.id])} <= shapes(q)
    ]


@pytest.mark.parametrize("name", DAMAGED)
def test_every_answer_is_recovered(part1, name):
    change, note = DAMAGED[name]
    notebook = copy.deepcopy(part1.solved)
    choice = chosen(part1, change(notebook, copy.deepcopy(part1.blank)) or notebook)
    assert choice.notebook.blank == frozenset()
    assert len(missing(part1, choice.notebook)) == (name in REWRITES_AN_ANSWER)
    for question in part1.master.answers:
        steps = plan.for_questions(choice.notebook.blocks, [question], (), inside=False)
        assert question.asked <= bound(step.statement for step in steps if not step.block.cell)
    if note and not any(words in note for words in FOUND_BY_RUNNING):
        assert note in " ".join(choice.notes(part1.master))


@pytest.mark.parametrize("seed", range(60))
def test_random_edits_lose_no_answer(part1, seed):
    notebook = scrambled(copy.deepcopy(part1.solved), copy.deepcopy(part1.blank), random.Random(seed))
    assert missing(part1, chosen(part1, notebook).notebook) == []


def test_an_intact_notebook_needs_no_repair(part1):
    choice = chosen(part1, part1.solved)
    assert choice.notes(part1.master) == []
    assert {block.role for block in choice.notebook.blocks} == {Role.MASTER, Role.ANSWER}


def test_the_release_is_all_blank(part1):
    assert chosen(part1, Notebook(ROOT / "release/part1" / NOTEBOOK)).notebook.blank == set(
        part1.master.answers
    )


def test_what_cannot_be_read_has_its_cause(part1):
    causes = unreadable(part1.course, part1.solved)
    causes["too-large"] = bytes(101 * 10**6), causes["too-large"][1]
    for work, cause in causes.values():
        with pytest.raises(Unreadable, match=cause):
            chosen(part1, work)


def test_a_damaged_zip_is_never_passed_over_in_silence(part1):
    cut_short = {"final.zip": zipped({NOTEBOOK: part1.solved})[:-99]}
    with pytest.raises(Unreadable, match="final.zip is not a readable zip"):
        chosen(part1, cut_short | {NOTEBOOK: part1.blank})
    data = {"data.zip": zipped({"data.csv": b"1"})}
    assert chosen(part1, cut_short | data | {NOTEBOOK: part1.solved}).damaged == ("final.zip",)


def pasted(letter):
    return f"![](data:image/png;base64,{letter * 400})"


def essay(*written):
    """A written question whose wording has a picture pasted into it, with these cells after its stub."""
    release = {"metadata": {}, "cells": [text(f"# Explain\n{pasted('A')}"), by_hand("why", 2, "HERE", text)]}
    handed_in = json.dumps({"cells": [*release["cells"], *map(text, written)]}).encode()
    return choose(Master("essay", release, release, {}), [("essay.ipynb", handed_in)])


def test_a_picture_pasted_into_the_master_is_not_the_students_answer():
    assert essay().answers == 0


def test_pictures_pasted_into_two_cells_keep_apart():
    cells = essay(pasted("B"), pasted("C")).notebook.submitted[2:]
    pictures = cells[0].attachments | cells[1].attachments
    shown = [pictures[cell.source.removeprefix("![](attachment:")[:-1]] for cell in cells]
    assert [f"![]({url})" for url in shown] == [pasted("B"), pasted("C")]


def test_a_comment_in_a_fenced_example_is_no_heading():
    wording = text("## Why it works (2 marks)\n```python\n# An example\n```")
    release = {"metadata": {}, "cells": [wording, by_hand("why", 2, "HERE", text)]}
    assert Master("essay", release, release, {}).questions[0].title == "Why it works"
