"""Whole classes get the marks that a careful marker would give.

Each file in classes/ is model-written, and model-labelled without sight of the tests or the engine. `due` has
the range of fair marks for each answer, and `why` says what is wrong with each flawed one.
"""

import json

import pytest
from helpers import ROOT, needs_real_data
from in_process import Engine, filled_in, marks


@pytest.mark.slow
@needs_real_data
@pytest.mark.parametrize(
    ("name", "share"),
    [("first", 0.95), ("second", 0.91), ("third", 0.91), ("fourth", 0.91), ("latest", 0.91)],
)
def test_right_answers_earn_all_and_flawed_ones_a_fair_mark(course, name, share):
    students, fair, unfair = json.loads((ROOT / f"tests/classes/{name}.json").read_bytes()), 0, []
    for assignment in ("part1", "lab"):
        engine, cohort = (
            Engine(course.root, assignment),
            [s for s in students if s["assignment"] == assignment],
        )
        master = engine.master
        results = engine.mark(
            {s["student"]: filled_in(master, s["answers"], s["extra"], solved=False) for s in cohort}
        )
        for student in cohort:
            result = results[student["student"]]
            assert not [verdict.test for verdict in result.verdicts if verdict.inside]
            assert not [found.held for found in result.questions if "on copies" in found.held]
            assert not [doubt for doubt in result.doubts if "search" in doubt]
            for question, mark in marks(result).items():
                low, high = student["due"][question]
                assert low <= mark <= high or question in student["why"], (student["student"], question)
                fair += low <= mark <= high and question in student["why"]
                unfair += [] if low <= mark <= high else [(student["student"], question, mark)]
    assert fair / (fair + len(unfair)) >= share, unfair
