"""Hints for answers that have no small fix."""

from types import SimpleNamespace

import pytest

from coursework.fixes.hints import hint_for
from coursework.notebook.statements import parse

MODEL = "def f(X, w):\n    return X @ w\nerror = score(data)\nrate = 0.1"


@pytest.mark.parametrize(
    ("answer", "hint"),
    [
        ("def f(X, w):\n    return np.array([0.0, 7.0])", "The result of `f` is typed in"),
        ("def f(X, w):\n    return X @ start", "never uses its argument `w`"),
        ("def f(X, w):\n    return X[:, 0] * w[0] + X[:, 1] * w[1]", "`X[:, 0]` and `X[:, 1]` by number"),
        ("def f(X, w):\n    pass", "never uses its argument `X`"),
        ("error = 71.2", "`error` is typed in"),
    ],
)
def test_a_hint_names_what_the_text_shows(answer, hint):
    assert hint in hint_for(SimpleNamespace(solution=parse(MODEL), asked={"f", "error"}), parse(answer))


@pytest.mark.parametrize(
    "answer", ["rate = 0.5", "f = 3", "def f(X, w):\n    return w[0] + X @ w[1:] + w[1]"]
)
def test_there_is_none_where_the_text_shows_nothing(answer):
    assert not hint_for(SimpleNamespace(solution=parse(MODEL), asked={"f", "rate"}), parse(answer))
