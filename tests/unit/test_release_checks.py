"""What a student is told as they work through a release and make the usual slips."""

import contextlib
import shutil
import tomllib
import tracemalloc

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from student_notebook import ROOT, Student, code_cells, is_skipped, is_test

SLIPS = tomllib.loads((ROOT / "tests/answers/slips.toml").read_text("utf-8"))
pytestmark = [
    pytest.mark.xdist_group("release checks"),
    pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:.*non-interactive"),
]


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    """Work through each release once. Keep what each cell printed, and the variables before it ran."""
    from coursework.pm25 import dataset

    root = tmp_path_factory.mktemp("student")
    runs = {}
    for assignment in SLIPS:
        shutil.copytree(
            ROOT / "source" / assignment, root / assignment, ignore=shutil.ignore_patterns("*.csv", "*.txt")
        )
    dataset.provide(root, [root / assignment for assignment in SLIPS], stand_in=True)
    for assignment in SLIPS:
        student, before, printed = Student(assignment), {}, {}
        with contextlib.chdir(root / assignment):
            for name, cell in student.cells.items():
                before[name] = student.copy()
                printed[name] = "" if is_skipped(cell) else student.run(name)
        runs[assignment] = before, printed
    plt.close("all")
    return runs


@pytest.fixture
def at(solved):
    """Give a student who has answered everything rightly up to a cell."""
    yield lambda assignment, name: solved[assignment][0][name].copy()
    plt.close("all")


@pytest.mark.parametrize("assignment", SLIPS)
def test_every_check_prints_a_tick(solved, assignment):
    for name, cell in code_cells("release", assignment).items():
        if is_test(cell) and any(line and line[0] != "#" for line in cell["source"].splitlines()):
            assert solved[assignment][1][name].startswith("✓"), name


@pytest.mark.parametrize(
    ("assignment", "question", "name"),
    [(a, question, name) for a in SLIPS for question in SLIPS[a] for name in SLIPS[a][question]],
)
def test_a_slip_is_named(at, assignment, question, name):
    slip, student = SLIPS[assignment][question][name], at(assignment, question)
    student.type(slip["source"])
    with pytest.raises(AssertionError) as failure:
        student.run(*student.after(question))
    assert slip["says"] in str(failure.value)
    assert "()" not in str(failure.value).replace(".ravel()", "").replace("legend()", "")


def test_a_wrong_result_with_no_known_cause_gets_no_guess(at):
    student = at("part1", "q05")
    student.type("objective = lambda X, y, w: 5")
    with pytest.raises(AssertionError, match=r"gave 5.0 on the toy problem, not 74.44.$"):
        student.run("q05_values")


def test_a_wrong_axis_in_standardise_is_caught_on_a_few_rows(at):
    student = at("part1", "q12")
    student.type(SLIPS["part1"]["q12"]["mean-along-the-rows"]["source"])
    tracemalloc.start()
    try:
        with pytest.raises(AssertionError, match="axis=0"):
            student.run("preprocess")
        assert tracemalloc.get_traced_memory()[1] < 10e6
    finally:
        tracemalloc.stop()


def test_a_student_who_is_stuck_on_standardise_can_go_on(at):
    student = at("part1", "q12")
    with pytest.raises(NameError):
        student.run("fit_lasso")
    assert "MADE-UP DATA" in student.run("stand_in")
    for question in ["q13", "q14", "q14b"]:
        assert "✓" in student.run(question, *student.after(question))
    assert list(student.names["forest_search"].param_grid["max_features"]) == [1, 8, 15, 22]


def test_made_up_data_never_replaces_the_real(at):
    student = at("part1", "stand_in")
    real = student.names["X"]
    assert "nothing was changed" in student.run("stand_in")
    assert student.names["X"] is real


@pytest.fixture
def searching(at):
    """A student at the full search, with the search and the data cut down."""
    student = at("part1", "full_search")
    student.run("plot_lasso", "q14")
    student.type(
        "X, y, Xtest, ytest = X[:40], y[:40], Xtest[:9], ytest[:9]\n"
        "grid = {'max_features': [1, 8], 'n_estimators': [1], 'max_samples': [0.5]}\n"
        "forest_search.set_params(param_grid=grid, cv=2)"
    )
    return student


def test_the_full_search_shows_its_progress(searching):
    from joblib import parallel_config

    with parallel_config(backend="threading"):
        printed = searching.run("full_search", "plot_search")
    assert printed.index("Done") < printed.index("Best:")
    assert "Nothing to plot" not in printed


def test_the_full_search_can_be_stopped_and_is_not_started_again(searching):
    searching.type("def tune_and_evaluate(*arguments):\n    raise KeyboardInterrupt")
    assert "you can still save and hand in" in searching.run("full_search")
    assert "Nothing to plot" in searching.run("plot_search")


@pytest.mark.parametrize(
    ("assignment", "cell", "file"),
    [("part1", "load_data", "data.csv"), ("lab", "find_data", "pm25_train_data.csv")],
)
def test_a_missing_data_file_is_one_line(at, assignment, cell, file, tmp_path):
    with contextlib.chdir(tmp_path), pytest.raises(FileNotFoundError) as failure:
        at(assignment, cell).run(cell)
    [line] = failure.value._render_traceback_()
    assert line.startswith(f"Put {file} in {tmp_path}")


@pytest.mark.parametrize(
    "body",
    [
        "plt.plot(costs, label=label); plt.legend()",
        "_, ax = plt.subplots(); ax.plot(costs); ax.set_title(label)",
        "plt.plot(costs); plt.title(label); plt.show(); plt.close()",
    ],
)
def test_the_experiments_share_a_log_axis_however_the_cost_is_plotted(at, body):
    student = at("lab", "experiments")
    student.type(
        f"def plot_cost(costs, label): {body}\n"
        "training_sets = {'simple': (np.ones((3, 1)), np.ones(3))}\n"
        "exact = {'simple': np.ones(1)}\n"
        "grad_descent = lambda x, y, start, *rest: ([start] * 3, [9.0, 5.0, 4.0])"
    )
    student.run("experiments")
    [[ax]] = [plt.figure(number).axes for number in plt.get_fignums()]
    assert ax.get_xscale() == "log"
    assert [line.get_xydata().tolist() for line in ax.lines] == [[[1, 9], [2, 5], [3, 4]]] * 4


@pytest.mark.parametrize("assignment", SLIPS)
def test_the_first_cell_says_when_versions_differ(assignment, monkeypatch):
    student = Student(assignment)
    student.run("imports")
    for library, module in student.names["installed"].items():
        monkeypatch.setattr(module, "__version__", student.names["marked_with"][library])
    assert student.run("imports").startswith("✓")
    wanted = pd.__version__
    monkeypatch.setattr(pd, "__version__", "2.2.2")
    printed = student.run("imports")
    assert printed.startswith(f"Marking uses pandas {wanted} (you have 2.2.2).")
    assert f"numpy=={np.__version__}" in printed
