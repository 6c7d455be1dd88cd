"""The vocabulary of edits: each kind of slip has its edit, and no answer makes the vocabulary fail."""

import json
from types import SimpleNamespace

import pytest
from helpers import ROOT

from coursework.fixes.syntax import repairs, syntax_error
from coursework.fixes.trial import Trial
from coursework.fixes.vocabulary import edits_for
from coursework.notebook.statements import parse

MODEL = "def f(X, y):\n    return np.sum((X @ y) ** 2) / len(y) + 0.1 * np.sign(y)"


def edited(source, error="AssertionError", message="", line=0):
    question = SimpleNamespace(solution=parse(MODEL), asked=frozenset({"f"}))
    subject = SimpleNamespace(
        question=question, known={"np", "N", "helper"}, packages={"numpy"}, parameters=[]
    )
    subject.names_read_by, subject.start_of_answer = lambda position: set(), lambda source: 0
    return [
        edit.applied_to(source) for edit in edits_for(subject, source, Trial(0, 0, error, message, line), ())
    ]


def function(body):
    return "def f(X, y):\n" + "\n".join(f"    {line}" for line in body.split("\n"))


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("return X ^ 2", "return X ** 2"),
        ("return X < y", "return X <= y"),
        ("return X - y", "return y - X"),
        ("return X - y / 2", "return (X - y) / 2"),
        ("return sum(X) ** 2", "return sum(X ** 2)"),
        ("return X / N", "return X / len(y)"),
        ("return X.mean()", "return X.sum()"),
        ("return np.mean(X)", "return np.mean(X, axis=0)"),
        ("return np.sum(y)", "return np.sum(abs(y))"),
        ("return X, y", "return X"),
        ("return X + y", "return (X + y) ** 2"),
        ("return 0,5 * X", "return 0.5 * X"),
        ("return np.hstack(X, y)", "return np.hstack([X, y])"),
        ("return X @ y", "return X @ y + 0.1 * np.sign(y)"),
        ("print('got', X)", "return X"),
        ("α = X + y", "α = X + y\nreturn α"),
        ("X.dropna()\nreturn X", "X = X.dropna()\nreturn X"),
        ("X -= y\nreturn X", "X = X - y\nreturn X"),
        ("X[0] = 1\nreturn X", "X = X.copy()\nX[0] = 1\nreturn X"),
        ("return X[0]", "if not X:\n    return 0\nreturn X[0]"),
        ("for a in X:\n    y += a\n    return y", "for a in X:\n    y += a\nreturn y"),
        ("raise NotImplementedError()\nreturn X", "return X"),
    ],
)
def test_the_slip_has_an_edit(wrong, right):
    assert function(right) in edited(function(wrong))


@pytest.mark.parametrize(
    ("wrong", "error", "message", "right"),
    [
        ("x = sqrt(2)", "NameError", "name 'sqrt' is not defined", "from numpy import sqrt\nx = sqrt(2)"),
        ("x = helpr(2)", "NameError", "name 'helpr' is not defined", "x = helper(2)"),
        ("x = a.t", "AttributeError", "'ndarray' object has no attribute 't'", "x = a.T"),
        ("x = np.float(2)", "AttributeError", "module 'numpy' has no attribute 'float'", "x = float(2)"),
        ("x = np.sum(a, axes=0)", "TypeError", "unexpected keyword argument 'axes'", "x = np.sum(a, axis=0)"),
    ],
)
def test_the_error_says_which_edit_comes_first(wrong, error, message, right):
    assert edited(wrong, error, message, line=1)[0] == right


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("for i in x  # each\n    pass", "for i in x:  # each\n    pass"),
        ("y = f((a - b) ** 2", "y = f((a - b) ** 2)"),
        ("y = f(a))", "y = f(a)"),
        ("if a = 1:\n    pass", "if a == 1:\n    pass"),
        ("def f():\nreturn 1", "def f():\n    return 1"),
        ("def f():\n    a = 1\n     return a", "def f():\n    a = 1\n    return a"),
        ("y = 2X", "y = 2 * X"),
        ("y = d[“a”]", 'y = d["a"]'),
    ],
)
def test_syntax_is_mended(wrong, right):
    assert right in [edit.applied_to(wrong) for edit in repairs(wrong, syntax_error(wrong))]


def test_every_sample_answer_can_be_edited():
    sources = [answer["source"] for answer in json.loads((ROOT / "tests/answers/part1.json").read_bytes())]
    candidates = [text for source in sources if not syntax_error(source) for text in edited(source)]
    broken = [text for text in candidates[::20] if syntax_error(text)]
    assert len(candidates) > 100 * len(sources)
    assert len(broken) < len(candidates[::20]) / 50, broken[:5]
