"""A cell that passes a limit or kills its process costs only its own marks, and is noted."""

import pytest
from helpers import code, text
from in_process import Engine, losses, question, solution, told
from masters import answer, graded

pytestmark = pytest.mark.xdist_group("limits")

CELLS = [
    text("# Three steps, each built on the last"),
    code("start = 3"),
    answer("q1", solution("return 2 * x", "def double(x):")),
    graded("q1_test", 1, "assert double(2) == 4"),
    graded("q1_more", 1, "assert double(3) == 6"),
    answer("q2", solution("six = double(start)")),
    graded("q2_test", 1, "assert six == 6"),
    answer("q3", solution("seven = six + 1")),
    graded("q3_test", 1, "assert seven == 7"),
]
LIMITS = {"cpu_seconds": 0.5, "wall_seconds": 0.5, "memory_mb": 100, "disk_mb": 5}
SLOW_MODEL = "class Model:\n    def fit(self):\n        while True: pass\n"
EXTRA = {
    "endless-loop": (
        "while True:\n    try:\n        pass\n    except BaseException:\n        pass",
        "0.5 CPU-seconds",
    ),
    "endless-printing": ("while True:\n    print('x' * 1000)", "0.5 CPU-seconds"),
    "endless-sleep": ("import time\ntime.sleep(1e6)", "time limit of 0.5 seconds"),
    "exit": ("exit()", "called exit()"),
    "sys-exit": ("import sys\nsys.exit(1)", "called exit()"),
    "os-exit": ("import os\nos._exit(0)", "ended or crashed"),
    "crash": ("import ctypes\nctypes.string_at(0)", "ended or crashed"),
    "one-allocation": ("big = bytearray(10**10)", "memory limit of 100 MB"),
    "hoarding": ("hoard = []\nwhile True:\n    hoard.append(bytearray(10**7))", "memory limit of 100 MB"),
    "disk": ("for n in range(30):\n    open(f'junk{n}', 'wb').write(bytes(10**6))", "disk limit of 5 MB"),
    "processes": (
        "import os, time\nfor n in range(40):\n    if not os.fork():\n        time.sleep(99)",
        "16 processes",
    ),
    "fork-bomb": ("import os\nfor n in range(7):\n    os.fork()\nwhile True:\n    pass", "16 processes"),
    "chatty": ("for n in range(5000):\n    print('x' * 50)", "output limit"),
    "input": ("name = input()", "failed; the other cells still ran"),
}
ANSWERS = {
    "looping-function": ({"q1": "def double(x):\n    while True: pass"}, {"q1": 2}),
    "looping-cell": ({"q2": "while True: pass"}, {"q2": 1}),
    "crashing-function": ({"q1": "import os\ndouble = lambda x: os._exit(1)"}, {"q1": 2}),
    "hungry-function": ({"q1": "double = lambda x: bytearray(10**11)"}, {"q1": 2}),
    "deletes-the-data": ({"q1": "del start"}, {"q1": 2}),
    "starts-a-slow-fit": (
        {"q2": SLOW_MODEL + "model = Model().fit()\nsix = 6 * isinstance(model, Model)"},
        {},
    ),
    "loops-beside-the-answer": ({"q2": "while True: pass\nsix = double(start)"}, {}),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    work = {name: {"extra": [{"after": "q1", "source": source}]} for name, (source, _) in EXTRA.items()}
    work |= {name: answers for name, (answers, _) in ANSWERS.items()}
    work["loops-everywhere"] = {
        "extra": [{"after": "q1", "source": f"while {n + 1}: pass"} for n in range(40)]
    }
    return Engine.of(tmp_path_factory.mktemp("limits"), CELLS, **LIMITS).mark(work)


@pytest.mark.parametrize("name", EXTRA)
def test_only_the_extra_cell_fails(results, name):
    assert losses(results[name]) == {}
    assert EXTRA[name][1] in told(results[name])


@pytest.mark.parametrize("name", ANSWERS)
def test_only_the_answer_at_fault_loses_marks(results, name):
    assert losses(results[name]) == ANSWERS[name][1], told(results[name])


def test_follow_through_is_said_where_it_was_applied(results):
    said = [found.follow_through for found in results["looping-function"].questions]
    assert said[0] == "" and "in place of yours to q1" in said[1]


def test_a_notebook_that_uses_up_its_whole_time_is_held_and_not_given_zero(results):
    assert "3 seconds in all" in question(results["loops-everywhere"], "q3").held


@pytest.mark.slow
def test_each_of_a_questions_tests_has_the_whole_time_limit(tmp_path):
    slow = "import time\ndef f():\n    end = time.process_time() + 0.3\n    while time.process_time() < end: pass"
    cells = [
        answer("q", solution("f = lambda: None")),
        *(graded(f"q_{n}", 1, "assert not f()") for n in range(4)),
    ]
    assert losses(Engine.of(tmp_path, cells, cpu_seconds=1).mark({"ada": {"q": slow}})["ada"]) == {}


def test_a_stop_replays_only_what_later_cells_need(tmp_path):
    """Unconfined, so that the notebook can count how often its slow cell ran."""
    from coursework.batch import pool

    engine, count = Engine.of(tmp_path / "course", CELLS, **LIMITS), tmp_path / "count"
    cells = [f"print(file=open({str(count)!r}, 'a'), flush=True)", *["bytearray(10**10)"] * 8]
    engine.mark({"ada": {"extra": [{"after": "q1", "source": source} for source in cells]}})
    count.unlink(missing_ok=True)
    jobs = {"ada": pool.Job(engine.assignment.submitted("ada"))}
    ((_, (done,)),) = pool.mark_class(engine.assignment, jobs, confined=False)
    assert (count.read_text(), losses(done.result)) == ("\n", {})


def test_a_loop_that_was_stopped_does_not_count_against_its_fix(tmp_path):
    body = "while n > 0:\n    n = n - 1\nreturn n"
    cells = [
        CELLS[0],
        answer("q", solution(body, "def down(n):")),
        graded("t", 2, "n = 5\nassert down(n) == 0"),
    ]
    slip = {"q": "def down(n):\n    while n > 0:\n        n = n + 1\n    return n"}
    assert losses(Engine.of(tmp_path, cells, slip_keeps=0.5, **LIMITS).mark({"ada": slip})["ada"]) == {"q": 1}
