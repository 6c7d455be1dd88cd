"""A right answer keeps its marks, whatever else is in or beside it."""

import json

import pytest
from helpers import code, text
from in_process import Engine, filled_in, hidden, losses, question, solution, told
from masters import answer, by_hand, graded

pytestmark = pytest.mark.xdist_group("right answers")

CELLS = [
    text("# Columns\n\nThis exercise has three questions, and each has its own heading."),
    code("import matplotlib.pyplot as plt\nimport numpy as np\ntable = {'a': [1, 2], 'b': [3, 5]}"),
    text("## Name the columns, as a list called `cols`"),
    answer("cols", solution("cols = list(table)")),
    graded("cols_names", 1, "assert cols == ['a', 'b'], 'List both of the columns.'"),
    text("## Add up one column, in a function called `f`"),
    answer("f", solution("return sum(table[name])", "def f(name):")),
    graded("f_sums", 2, "assert f('a') == 3, 'Add up the column.'\n" + hidden("assert f('b') == 8")),
    text("## Draw a column, in a function called `draw`"),
    by_hand("draw", 2, solution("plt.plot(table[name])", "def draw(name):")),
]
SIDE_LINES = {
    "missing-library": "import seaborn as sns; sns.set_theme()",
    "shell": "files = !ls",
    "colab": "from google.colab import drive\ndrive.mount('/content/drive')",
    "user": "import getpass\nprint(getpass.getuser())",
    "await": "import asyncio\nawait asyncio.sleep(0)",
    "thread-pool": "from multiprocessing.pool import ThreadPool\nThreadPool(2).map(abs, [1])",
    "saving": "open('/content/out.csv', 'w').write('a')",
    "new-f-string": 'print(f"{table["a"]}")',
    "fonts": "plt.style.use('seaborn-v0_8')\nplt.title('a')\nplt.tight_layout()",
    "syntax-error": "print 'hello'",
    "comprehension": "names = [f for f in table]",
}
DRAW = "def draw(name):\n    plt.plot(table[name])\n"
CASES = {name: {"cols": f"{line}\ncols = list(table)"} for name, line in SIDE_LINES.items()} | {
    "new-f-string-inside": {"f": 'def f(name):\n    print(f"{table["a"]}")\n    return sum(table[name])'},
    "drawn-again": {"draw": DRAW, "extra": [{"after": "cols_names", "source": DRAW}]},
    "draws": {"draw": DRAW + "draw('a')"},
    "fails-to-draw": {"draw": DRAW + "draw('c')"},
    "second-try": {
        "f": "def f(name):\n    return 0",
        "extra": [{"after": "f_sums", "source": "def f(name):\n    return sum(table[name])  # Better."}],
    },
    "module": {"f": "from mine import total\nf = lambda name: total(table[name])", "mine.py": "total = sum"},
    "module-that-hides-a-library": {
        "numpy.py": "1 / 0",
        "f": "import numpy\nf = lambda n: numpy.sum(table[n])",
    },
}


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    return Engine.of(tmp_path_factory.mktemp("right"), CELLS)


@pytest.fixture(scope="module")
def results(engine):
    saved = filled_in(
        engine.master, {"f": "def f(name):\n    return float(np.ones((1, 1)) * sum(table[name]))"}
    )
    for cell in saved["cells"]:
        cell |= {"execution_count": 1} if cell["cell_type"] == "code" else {}
    lost = filled_in(engine.master, {})
    lost["cells"][3:8] = [code("cols = list(table)"), code("def add_up(name)\n    return 3")]
    unseeded = {"f": "def f(name):\n    return sum(table[name]) + np.random.default_rng().integers(2)"}
    copies = {f"unseeded{number}": unseeded for number in range(6)}
    return engine.mark(CASES | copies | {"other-version": saved, "stray": lost})


@pytest.mark.parametrize("name", CASES)
def test_full_marks(results, name):
    assert losses(results[name]) == {}, told(results[name])
    assert not any(found.fix or found.held for found in results[name].questions)


def test_a_check_that_passed_for_the_student_and_fails_here_is_held(results):
    assert "passed in the student's saved notebook" in question(results["other-version"], "f").held


def test_code_under_no_question_is_kept_apart_and_shown_to_a_person(results):
    result = results["stray"]
    assert losses(result) == {"f": 2}
    assert (question(result, "cols").answer, question(result, "cols").error) == ("cols = list(table)", "")
    assert "add_up" in question(result, "f").answer or "add_up" in question(result, "f").referred


def test_autograded_shows_the_second_try_that_was_marked(engine, results):
    cells = json.loads(engine.assignment.autograded("second-try").read_bytes())["cells"]
    assert ["Better" in cell["source"] for cell in cells if cell["id"] == "cell-6"] == [True]
    assert "written again elsewhere" in told(results["second-try"])


def test_a_hand_marked_answer_has_its_plot_or_its_error(results):
    assert question(results["draws"], "draw").plots[0].startswith("iVBOR")
    assert "KeyError at `plt.plot(table[name])`: 'c'" in question(results["fails-to-draw"], "draw").error


def test_an_unseeded_generator_gives_every_copy_the_same_mark(results):
    assert len({told(result) for name, result in results.items() if name.startswith("unseeded")}) == 1
