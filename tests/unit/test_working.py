"""Telling an answer that works its result out from one that only states it."""

import pytest

from coursework.fixes.working import has_work
from coursework.notebook.statements import parse


@pytest.mark.parametrize(
    "answer",
    [
        'chosen = ["b", "c"]',
        'kinds = {"x": "nominal"}',
        'chosen: list[str] = sorted(set(["b", "c"]))',
        'chosen = "b"\nprint(f"I choose {chosen}", chosen)\nraise NotImplementedError()',
        'guess = ("b", -1)\nchosen = guess',
        "copied = 72.4\ntrain, test = np.float64(copied), round(copied, 1)",
        "chances = np.array([1 / 3, 2 / 3])",
        'def chosen():\n    return ["b", "c"]',
        "def mean(values):\n    return 2",
    ],
)
def test_stating_a_value_is_not_work(answer):
    assert not has_work(parse(answer))


@pytest.mark.parametrize(
    "answer",
    [
        "seconds = 24 * 60 * 6",
        "mean = sum(DATA) / 3",
        "xs = [1, 2]\nlast = xs[1]",
        "a = 1\nprint(a + 2)",
        "a = np.array([1, 2])\nmean = np.mean(a)",
        "squares = [n * n for n in (1, 2)]",
        "def total():\n    return sum(DATA)",
        "def first(values):\n    return values",
    ],
)
def test_a_calculation_is_work(answer):
    assert has_work(parse(answer))
