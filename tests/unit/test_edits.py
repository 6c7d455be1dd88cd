"""The vocabulary of edits: each kind of slip has its edit, and no answer makes the vocabulary fail."""

import json
import re
from types import SimpleNamespace

import pytest
from helpers import ROOT

from coursework.fixes.syntax import repairs, syntax_error
from coursework.fixes.trial import Trial
from coursework.fixes.vocabulary import edits_for
from coursework.notebook.statements import parse

MODEL = "def f(X, y):\n    return np.sum((X @ y) ** 2) / len(y) + 0.1 * np.sign(y)"


def edits(source, error="AssertionError", message="", line=0, known=()):
    question = SimpleNamespace(solution=parse(MODEL), asked=frozenset({"f"}))
    subject = SimpleNamespace(
        question=question, known={"np", "N", "helper", *known}, packages={"numpy"}, parameters=[]
    )
    subject.names_read_by, subject.start_of_answer = lambda position: set(), lambda source: 0
    if fault := syntax_error(source):
        return list(repairs(source, fault))
    return edits_for(subject, source, Trial(0, 0, error, message, line), ())


def edited(source, *trial, **named):
    return [edit.applied_to(source) for edit in edits(source, *trial, **named)]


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
        ("return X.size", "return len(X)"),
        ("return 2X - 3y + 1e3", "return 2 * X - 3 * y + 1e3"),
        ("//the sum\nreturn X", "# the sum\nreturn X"),
        ("return X**2 - y**2", "return (X - y) ** 2"),
        ("return X ** 0.5 / y", "return (X / y) ** 0.5"),
        ("w = np.zeros(3)\nreturn w + X", "w = y\nreturn w + X"),
        ("w = np.zeros(3)\nw -= X\nreturn w", "w = y.copy()\nw -= X\nreturn w"),
        ("if X > 1:\n    return 0", "if y and X > 1:\n    return 0"),
        ("a = X + 1\nreturn max(X), y", "a = X + 1\nreturn a, y"),
        ("return (X + 1).join(y)", "return (y).join(X + 1)"),
        ("return X.join(y + 1)", "return (y + 1).join(X)"),
        ("return abs(X - y), abs(X + y)", "return abs(X - y) ** 0.5, abs(X + y) ** 0.5"),
        ("return X.length", "return len(X)"),
        ("rate = 0,01\nreturn rate", "rate = 0.01\nreturn rate"),
        ("return {'a': X, 'b': y}", "return (X, y)"),
        ("return X\n+y", "return X +y"),
        ("# X.fit(y)\nreturn X", "X.fit(y)\nreturn X"),
        ("if y:\n    return [X, y]", "if y:\n    return [X, y]\nreturn [X, y]"),
        ("X['N'] = y == 'N'\nX['S'] = y == 'N'", "X['N'] = y == 'N'\nX['S'] = y == 'S'"),
        ("return map(abs, X)", "return list(map(abs, X))"),
        ("return abs(X\uff0cy)", "return abs(X,y)"),
        ("return abs(X) < 0.01", "return abs(X) < 1e-09"),
        ("pd.get_dummies(X)\nreturn X", "X = pd.get_dummies(X)\nreturn X"),
        ("n = len(X)\nreturn y / N", "n = len(X)\nreturn y / n"),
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
        ('return f"{N} rows"', 'return f"{len(X)} rows"'),
    ],
)
def test_the_slip_has_an_edit(wrong, right):
    assert function(right) in edited(function(wrong))


@pytest.mark.parametrize(
    ("wrong", "error", "message", "right"),
    [
        ("x = sqrt(2)", "NameError", "name 'sqrt' is not defined", "from numpy import sqrt\nx = sqrt(2)"),
        ("x = helpr(2)", "NameError", "name 'helpr' is not defined", "x = helper(2)"),
        ('x = f"{helpr(2)}"', "NameError", "name 'helpr' is not defined", 'x = f"{helper(2)}"'),
        ('x = f"{a.shap}"', "AttributeError", "no attribute 'shap'", 'x = f"{a.shape}"'),
        ("x = a.t", "AttributeError", "'ndarray' object has no attribute 't'", "x = a.T"),
        ("x = np.float(2)", "AttributeError", "module 'numpy' has no attribute 'float'", "x = float(2)"),
        ("x = np.sum(a, axes=0)", "TypeError", "unexpected keyword argument 'axes'", "x = np.sum(a, axis=0)"),
    ],
)
def test_the_error_says_which_edit_comes_first(wrong, error, message, right):
    assert edited(wrong, error, message, line=1)[0] == right


@pytest.mark.parametrize(
    "slip",
    [
        "e_train = abs(X - y)\ne_test = abs(«X|Xtest» - «y|ytest»)",
        "e_train = abs(«Xtest|X» - «ytest|y»)\ne_test = abs(Xtest - ytest)",
        "a_left = b_left = a_right = b_right = 1\nleft = a_left * b_left\nright = «a_left|a_right» * «b_left|b_right»",
        "def f(X_test, y_test):\n    return abs(«Xtest|X_test» - «ytest|y_test»)",
    ],
)
def test_names_that_are_mixed_up_together_are_mended_first_and_at_once(slip):
    wrong, right = (re.sub("«(.*?)[|](.*?)»", side, slip) for side in (r"\1", r"\2"))
    assert right in edited(wrong, known={"X", "y", "Xtest", "ytest"})[:2]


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
    assert right in edited(wrong)


@pytest.mark.parametrize(
    "template",
    [
        'NAME = 2\nprint(f"é avg {NAME:.1f} {{avg}} {1:{NAME}} {NAME.real}")',
        'NAME = 2\ntext = f"""avg\n  {NAME} {NAME + 1}"""',
        'NAME = 0\ndef add(x):\n    global NAME\n    NAME += x\ndef other(avg):\n    return f"{avg}"',
    ],
)
def test_a_renaming_reaches_every_use_and_nothing_else(template):
    found = edited(template.replace("NAME", "avg"), "NameError", "name 'f' is not defined")
    assert template.replace("NAME", "f") in found


@pytest.mark.parametrize(
    ("wrong", "left"),
    [
        ("a = 1; b = 2; c = 3", {"b = 2; c = 3", "a = 1; c = 3", "a = 1; b = 2"}),
        ("with X: a = 1; b = 2", {"with X: b = 2", "with X: a = 1"}),
        ("a = 1;  # why\nb = 2\n", {"b = 2\n", "a = 1;  # why\n"}),
        ("try: a = 1\nfinally:\n b = 2", {"try: pass\nfinally:\n b = 2", "try: a = 1\nfinally:\n pass"}),
    ],
)
def test_a_deletion_takes_one_statement(wrong, left):
    assignments = [edit for edit in edits(wrong) if re.fullmatch(r"without \w = \d", edit.kind)]
    assert {edit.applied_to(wrong) for edit in assignments} == left


def habit(slip):
    """In a slip, `«a|b»` marks text that is `a` and should be `b`."""
    wrong, right = (
        function(re.sub("«(.*?)[|](.*?)»", side, slip, flags=re.DOTALL)) for side in (r"\1", r"\2")
    )
    return next(edit.habit for edit in edits(wrong) if edit.applied_to(wrong) == right)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("«print(X)|return X»", "«print(y + 1)|return y + 1»"),
        ("a = X«|\nreturn a»", "b = 2 * y«|\nreturn b»"),
        ("return X «^|**» 2", "return 1 + y «^|**» 3"),
        ("return pow(«y, X|X, y»)", "return 1 + pow(«2, y|y, 2»)"),
        ("return X / «N|y»", "return «N|y» + 1"),
        ("return sum(range(y«| + 1»))", "for i in range(1, len(X)«| + 1»):\n    y += i"),
        ("return X.index(y)«| + 1»", "return sorted(y).index(3)«| + 1»"),
        ("return X + «y|abs(y)»", "return 2 * (X+«y|abs(y)»)"),
        ("for a in X:\n    y += a\n«    |»return y", "while X:\n    b = X.pop()\n«    |»return b"),
        ("if X«|:»\n    return 1", "for a in y«|:»\n    return a"),
    ],
)
def test_one_misconception_is_one_habit(first, second):
    assert habit(first) == habit(second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("return pow(«y, X|X, y»)", "return «max(X), min(X)|min(X), max(X)»"),
        ("return pow(«y, X|X, y»)", "return divmod(«y, X|X, y»)"),
        ("return y - X«| + 1»", "return sorted(X).index(y)«| + 1»"),
        ("a = X * y\nreturn a«| + 1»", "a = max(X)\nreturn a«| + 1»"),
        ("return max(X)« - 1|»", "return X * y« - 1|»"),
        ("return «X - y|abs(X - y)»", "return «min(X)|abs(min(X))»"),
        ("return X.split()«|[0]»", "return divmod(X, y)«|[0]»"),
        ("return «|not »X in y", "return «|not »X.a == 2"),
        ("a = «1|0»\nreturn a + X", "if X:\n    return «1|0»"),
        ("if X:\n    return «True|False»", "for a in y:\n    return «True|False»"),
        ("if X:\n    y = 1\n«    |»y += 2", "for a in X:\n    y = a\n«    |»X.pop()"),
        ("if X:\n    y = 1\n«if|elif» y:\n    y = 2", "if X:\n    y = 1\n«if|elif» X > 3:\n    y = 2"),
        ("return max(X, y«|)»", "return abs(X«|)»"),
    ],
)
def test_unrelated_slips_that_need_the_same_edit_are_two_habits(first, second):
    one, other = habit(first), habit(second)
    assert one.kind == other.kind
    assert one != other


def test_every_sample_answer_can_be_edited():
    sources = [answer["source"] for answer in json.loads((ROOT / "tests/answers/part1.json").read_bytes())]
    candidates = [text for source in sources if not syntax_error(source) for text in edited(source)]
    broken = [text for text in candidates[::20] if syntax_error(text)]
    assert len(candidates) > 100 * len(sources)
    assert len(broken) < len(candidates[::20]) / 50, broken[:5]


@pytest.mark.parametrize(
    ("wrong", "hopeless"),
    [
        ("a = X + 1\nb = a * 2\nreturn b", "a = b + 1\nb = a * 2\nreturn b"),
        ("X = abs(X)\nreturn X", "X = X\nreturn X"),
        ("X.sort(y)\nreturn X", "X.sort\nreturn X"),
        ("return slope(X, h=1e-6)", "return slope(X, h=2)"),
        ("return X - [0.83, 0.05]", "return X - X @ y"),
    ],
)
def test_no_edit_reads_a_later_variable_does_nothing_or_dresses_up_a_shortcut(wrong, hopeless):
    assert function(hopeless) not in edited(function(wrong))


def test_a_pasted_code_fence_is_one_edit():
    assert "x = 1\n" in edited("```python\nx = 1\n```")
