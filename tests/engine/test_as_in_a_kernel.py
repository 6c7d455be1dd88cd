"""Tests that real courses write, where a copy of a value or another process could change the verdict."""

import re

import pytest
from helpers import code, needs_confinement, text
from in_process import Engine, filled_in, hidden, losses, marks, solution, told
from masters import answer, graded

from coursework.course.bundle import other_files
from coursework.course.leaks import leaks
from coursework.errors import MasterFails

BAG = "class f:\n    def __init__(s, xs): s.xs = {}\n    def put(s, x): s.xs.append(x)\n    def get(s): return {}"
ONCE, TWICE = "f = lambda g: 2 * g(1)", "f = lambda g: g(1) + g(1)"

# Each row has a test of `f`, the model answer, and an answer that fails the test in a kernel.
OUTSIDE = {
    "default": (
        "p = f(1); q = f(2); assert p == [1]",
        "f = lambda x: [x]",
        "def f(x, to=[]):\n    to.append(x)\n    return to",
    ),
    "provided": (
        "assert f(scores) == 1 and scores == [2, 1]",
        "f = lambda xs: min(xs)",
        "def f(xs):\n    xs.sort()\n    return xs[0]",
    ),
    "pytest_raises": (
        "import pytest\nwith pytest.raises(ValueError):\n    f()",
        "f = lambda: int('')",
        "f = lambda: 0",
    ),
    "unseeded": (
        "assert f() == 0.8444218515250481",
        "import random\ndef f():\n    random.seed(0)\n    return random.random()",
        "import random\nf = lambda: random.random()",
    ),
    "keeps": ("xs = [1]\nf(xs).put(2)\nassert xs == [1]", BAG.format("xs[:]", 0), BAG.format("xs", 0)),
    "lends": (
        "bag = f([])\nwas = bag.get()\nbag.put(2)\nassert was == []",
        BAG.format("xs", "s.xs[:]"),
        BAG.format("xs", "s.xs"),
    ),
}
INSIDE = {
    "callback": ("calls = []\nassert f(lambda x: calls.append(x) or x) == 2 and len(calls) < 2", ONCE, TWICE),
    "counter": (
        "def spy(x):\n    spy.n += 1\n    return x\nspy.n = 0\nassert f(spy) == 2 and spy.n < 2",
        ONCE,
        TWICE,
    ),
    "earlier_counter": ("spy.n = 0\nassert f(spy) == 2 and spy.n < 2", ONCE, TWICE),
    "iterator": ("it = iter('ab')\nassert f(it) and list(it)", "f = lambda i: next(i)", "f = list"),
    "extended": (
        "xs = [1]\nys = f(xs)[0]\nys += [2]\nassert xs == [1]",
        "f = lambda x: [x[:]]",
        "f = lambda x: [x]",
    ),
    "pytest_command": (
        "out = !pytest --version\nassert f() and out.grep('^pytest')",
        "f = lambda: 1",
        "f = int",
    ),
    "private": ("assert not hasattr(f, '_key')", "class f: key = 1", "class f: _key = 1"),
    "warning": (
        "import warnings\nwith warnings.catch_warnings():\n    warnings.simplefilter('error')\n    f()",
        "f = lambda: 1",
        "import warnings\nf = lambda: warnings.warn('Old.')",
    ),
    "stale_file": (
        "f()\nassert open('out.txt').read() == 'yes'",
        "def f():\n    with open('out.txt', 'w') as out: out.write('yes')",
        "def f():\n    with open('out.txt', 'w') as out: out.write('no')",
    ),
    "threads": (
        "from concurrent.futures import ThreadPoolExecutor\n"
        "assert list(ThreadPoolExecutor(4).map(f, range(40))) == list(range(40))",
        "f = lambda n: n",
        "f = lambda n: 0",
    ),
    "forbidden": ("divmod = None\nassert f(7) == 3", "f = lambda n: n // 2", "f = lambda n: divmod(n, 2)[0]"),
}
# In these rows the last answer passes in a kernel.
ALSO_RIGHT = {
    "missing_key": (
        "assert f()['z'] == 0",
        "import collections\nf = lambda: collections.Counter()",
        "import collections\nf = lambda: collections.defaultdict(int)",
    ),
    "not_none": ("assert f('1') != None", "f = lambda s: s", "import re\nf = re.compile('1').search"),
    "subclass": ("assert f(a=1) == {'a': 1}", "f = lambda a: {'a': a}", "class f(dict): pass"),
    "sparse": (
        "import numpy as np\nassert (f @ np.ones(2)).sum() == 2 and np.allclose(f, np.eye(2))",
        "import numpy as np\nf = np.eye(2)",
        "import scipy.sparse\nf = scipy.sparse.eye(2).tocsr()",
    ),
    "number": (
        "assert abs(0.5 - f) < 1e-9 and f == 0.5 and 0 < f < 1 and round(f, 1) == 0.5",
        "f = 0.5",
        "import numbers\nclass Half(numbers.Number):\n    __float__ = __round__ = lambda *_: 0.5\nf = Half()",
    ),
    "path": (
        "import os\nassert os.path.basename(f()) == 'b'",
        "f = lambda: 'a/b'",
        "import pathlib\nf = lambda: pathlib.Path('a/b')",
    ),
    "shown": ("assert abs(f() - 0.33) < 0.01\nf() == 0.33", "f = lambda: 0.33", "f = lambda: 1 / 3"),
}


def named(source, name):
    return re.sub(r"\bf\b", name, source)


def test_other_answers_get_the_verdict_that_a_kernel_gives(tmp_path):
    cells, others = [text("# Habits"), code("scores = [2, 1]")], {}
    for name, (test, model, other) in (OUTSIDE | ALSO_RIGHT | INSIDE).items():
        cells += [answer(name, solution(named(model, name))), graded(f"{name}_t", 1, named(test, name))]
        others[name] = named(other, name)
    results = Engine.of(tmp_path, cells, {"out.txt": "yes"}).mark({"model": {}, "other": others})
    assert losses(results["model"]) == {}
    assert "DID NOT RAISE" in told(results["other"]) and "could not use" not in told(results["other"])
    assert losses(results["other"]) == dict.fromkeys(OUTSIDE | INSIDE, 1)
    assert [v.test for v in results["model"].verdicts if v.inside] == [f"{name}_t" for name in INSIDE]


def test_a_list_that_a_later_cell_changes_is_seen_as_it_then_is(tmp_path):
    cells = [text("# A log"), answer("q", solution("log = []\nread = lambda: log"))]
    cells += [graded("q_a", 1, "assert read() == []"), code("log.append(1)")]
    result = Engine.of(tmp_path, [*cells, graded("q_b", 1, "assert read() == [1]")]).mark({"ada": {}})["ada"]
    assert [(verdict.score, verdict.inside) for verdict in result.verdicts] == [(1, False)] * 2


def test_each_test_starts_with_no_figure_open(tmp_path):
    draw = solution("plt.plot([1, 2])\nreturn len(plt.gca().lines) // divisor", "def draw(divisor):")
    cells = [
        code("import matplotlib.pyplot as plt"),
        answer("q", draw),
        graded("a", 1, "assert draw(1) == 1"),
    ]
    cells += [graded("b", 1, "try:\n    draw(0)\nexcept ZeroDivisionError:\n    pass")]
    cells += [graded("c", 1, "assert [draw(1), draw(1)] == [1, 2]"), graded("d", 1, "assert draw(1) == 1")]
    result = Engine.of(tmp_path, cells).mark({"ada": {}})["ada"]
    assert [(verdict.score, verdict.inside) for verdict in result.verdicts] == [(1, False)] * 4


def test_help_lines_shell_lines_dot_files_and_unlabelled_answers(tmp_path):
    cells = [
        text("# Habits"),
        code("import math\nmath.sqrt?\n?len\na, b = !echo 1; \\\n  echo 3"),
        code(solution("total = int(a) + int(b)")),
        graded("t", 1, "assert total == int(open('.key/total').read())"),
    ]
    files, config = {".key/total": "4", ".env": "secret"}, "c.ClearSolutions.enforce_metadata = False"
    engine = Engine.of(tmp_path, cells, files, config=config)
    assert list(engine.assignment.files) == [".key/total"]
    work = {
        "right": {},
        "wrong": {"cell-3": "total = 5"},
        "blank": filled_in(engine.master, {}, solved=False),
    }
    assert [marks(result)["cell-3"] for result in engine.mark(work).values()] == [1, 0, 0]


def test_a_dot_file_that_only_a_hidden_test_names_is_not_released(tmp_path):
    test = hidden("assert total == int(open('.key').read())")
    cells = [
        code("start = int(open('.start').read())"),
        answer("q", solution("total = start + 1")),
        graded("t", 1, test),
    ]
    engine = Engine.of(tmp_path, cells, {".start": "3", ".key": "4"})
    assert list(engine.assignment.files) == [".key", ".start"]
    assert list(other_files(engine.assignment, [engine.master])) == [".start"]


def test_a_public_test_may_look_at_a_result_that_a_hidden_one_kept(tmp_path):
    cells = [answer("q", solution("f = abs")), graded("a", 1, hidden("got = f(-1)"))]
    engine = Engine.of(tmp_path, [*cells, graded("b", 1, "assert got > 0")])
    assert not list(leaks(engine.assignment, engine.master))


def test_answers_and_tests_may_use_pools_of_processes(tmp_path):
    work = "pool = Pool(2)\nsquares = pool.map(square, [2, 3])\npool.close()\npool.join()"
    cells = [code("from multiprocessing import Pool, Value\ndef square(x):\n    return x * x")]
    cells += [answer("q", solution(work)), graded("q_t", 1, "assert squares == [4, 9]")]
    cells += [graded("q_u", 1, "assert Pool(1).apply(sum, [squares]) == 13")]
    results = Engine.of(tmp_path, cells).mark(
        {"pool": {}, "value": {"q": "squares = [Value('i', 4).value, 9]"}}
    )
    assert [losses(result) for result in results.values()] == [{}, {}]


def test_a_test_that_opens_the_notebook_finds_the_students(tmp_path):
    test = (
        "import json\nassert 'def' in ''.join(json.load(open('work.ipynb'))['cells'][1]['source']) and f(1)"
    )
    cells = [text("# Style"), answer("q", solution("def f(x):\n    return x")), graded("t", 1, test)]
    results = Engine.of(tmp_path, cells).mark({"right": {}, "wrong": {"q": "f = abs"}})
    assert [marks(result)["q"] for result in results.values()] == [1, 0]


@needs_confinement
def test_data_outside_the_course_can_be_read_once_it_is_listed(tmp_path):
    (data := tmp_path / "shared.txt").write_text("7")
    cells = [
        text("# Data"),
        answer("q", solution(f"n = open({str(data)!r}).read()")),
        graded("t", 1, "assert n == '7'"),
    ]
    with pytest.raises(MasterFails, match="shared_data"):
        Engine.of(tmp_path / "course", cells).mark({})
    assert (
        losses(Engine.of(tmp_path / "course", cells, shared_data=[str(data)]).mark({"ada": {}})["ada"]) == {}
    )
