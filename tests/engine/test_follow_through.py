"""A mistake costs marks in its own question only, however it fails."""

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("follow-through")]

COUNTED_LOOP = "def objective_derivative(X, y, w):\n    while True:\n        pass"
USES_TOTAL = "objective = lambda X, y, w: total(y - X @ w)"
CASES = {
    "blank": ({"q01": "", "q06": "", "q11": ""}, {"q01": 1, "q06": 4, "q11": 4}),
    "looping-function": ({"q06": COUNTED_LOOP}, {"q06": 4}),
    "looping-cell": ({"q02": "while True:\n    pass"}, {"q02": 1}),
    "looping-in-a-provided-cell": (
        {"q12": "def standardise(df):\n    while True:\n        pass"},
        {"q12": 3},
    ),
    "looping-objective": ({"q05": "def objective(X, y, w):\n    while True:\n        pass"}, {"q05": 4}),
    "crashing-function": ({"q11": "import os\ndef add_wd_onehot(df):\n    os._exit(1)"}, {"q11": 4}),
    "crashing-cell": ({"q03": "import ctypes\nctypes.string_at(0)"}, {"q03": 2}),
    "hungry-function": (
        {"q09": "def objective_lasso_derivative(*args):\n    return np.ones(10**11)"},
        {"q09": 3},
    ),
    "deletes-the-data": ({"q01": "import os\nos.remove('data.csv')\ndel raw_df, np, pd"}, {"q01": 1}),
    "function-corrupts-a-library": ({"q04": "def prediction(X, w):\n    np.sign = None"}, {"q04": 2}),
    "function-corrupts-the-data": (
        {"q05": "def objective(X, y, w):\n    train_df.drop(columns='wd', inplace=True)"},
        {"q05": 4},
    ),
    "function-corrupts-by-a-side-door": (
        {"q05": "def objective(X, y, w):\n    return train_df.pop('wd')"},
        {"q05": 4},
    ),
    "helper-in-a-wrong-answer": (
        {
            "q06": "from numpy import array\nRATE = 0.01\nobjective_derivative = lambda X, y, w: 0 * w",
            "q07": "def optimise_parameters(X, y, w):\n    for _ in range(1000):\n"
            "        w = array(w) - RATE * objective_derivative(X, y, w)\n    return w",
        },
        {"q06": 4},
    ),
    "helper-beside-a-syntax-error": (
        {"q04": "def total(r):\n    return r @ r\ndef prediction(X, w)\n    return X @ w", "q05": USES_TOTAL},
        {"q04": 1},
    ),
    "helper-below-a-crash": (
        {"q04": "import os\nos._exit(1)\ntotal = lambda r: r @ r", "q05": USES_TOTAL},
        {"q04": 2},
    ),
    "syntax-error-in-a-shared-cell": (
        {"q04": "def prediction(X, w):\n    return X @ w\n\ndef objective(X, y, w)\n    return 0", "q05": ""},
        {"q05": 4},
    ),
    "own-conventions-are-kept": (
        {
            "q03": "train_df = test_df = clean_df",
            "q11": "add_wd_onehot = lambda df, kind=bool: pd.get_dummies(df, prefix='from', dtype=kind)",
            "q12": "train = add_wd_onehot(train_df, kind=float).drop(columns='PM2.5')\n"
            "standardise = lambda df: df[['PM2.5']].join((df[train.columns] - train.mean()) / train.std())",
        },
        {"q03": 2},
    ),
    "never-lower-than-as-submitted": (
        {
            "q06": "objective_derivative = lambda X, y, w: X.T @ (y - X @ w)",
            "q07": "def optimise_parameters(X, y, w):\n    for _ in range(1000):\n"
            "        w = w + 0.02 * objective_derivative(X, y, w)\n    return w",
        },
        {"q06": 2},
    ),
    "waits-for-a-wrong-gradient": (
        {
            "q06": "objective_derivative = lambda X, y, w: np.ones(len(w))",
            "q07": "def optimise_parameters(X, y, w):\n"
            "    while np.abs(g := objective_derivative(X, y, w)).max() > 1e-8:\n"
            "        w = w - 0.01 * g\n    return w",
        },
        {"q06": 4},
    ),
    "two-mistakes-both-count": (
        {
            "q01": "nonull_df = raw_df",
            "q13": "rmse_lasso_train = rmse_lasso_test = np.std(clf.predict(X) - y)",
        },
        {"q01": 1, "q13": 1},
    ),
    "cannot-borrow-the-masters-answer": (
        {
            "q06": "",
            "q04": "pass",
            "q05": "objective = lambda *a: globals()['objective_lasso'](*a, 0) * 2 * len(a[1])",
        },
        {"q04": 2, "q05": 4, "q06": 4},
    ),
}


@pytest.fixture(scope="module")
def marked(new_course):
    course = new_course(cpu_seconds=2)
    for name, (answers, _) in CASES.items():
        stubs = {
            question: course.blank()[question]["source"] for question, source in answers.items() if not source
        }
        course.submit(name, course.solved(**answers | stubs))
    course.grade()
    course("feedback", "part1")
    return course, course.losses()


@pytest.mark.parametrize("name", CASES)
def test_only_the_mistaken_questions_lose_marks(marked, name):
    course, losses = marked
    assert losses[name] == CASES[name][1], course.page_text(name)


def test_the_feedback_says_where_it_was_applied(marked):
    page = marked[0].page_text("looping-function")
    assert "Follow-through" not in page.partition("Question 8")[2].partition("Question 9")[0]
    assert "Follow-through" not in page.partition("Question 11")[2]
    assert "in place of yours to q06" in page.partition("Question 7")[2].partition("Question 8")[0]
    assert "time limit of 2 CPU-seconds" in page
