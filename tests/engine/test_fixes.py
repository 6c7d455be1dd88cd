"""The smallest fix: what it keeps, what it shows, and what is never fixed."""

from dataclasses import replace

import pytest
from helpers import code, text
from in_process import Engine, hidden, marks, question, solution, told
from masters import answer, graded

pytestmark = pytest.mark.xdist_group("fixes")

CELLS = [
    text("# Spread"),
    code("DATA = [2, 4, 9]"),
    answer("mean", solution("return sum(values) / len(values)", "def mean(values):")),
    graded("mean_values", 4, "assert mean([1, 3]) == 2\n" + hidden("assert mean([7001, -5, 4]) * 3 == 7000")),
    answer(
        "spread",
        solution("m = mean(values)\nreturn sum((v - m) ** 2 for v in values)", "def spread(values):"),
    ),
    graded(
        "spread_values", 4, "assert spread([1, 3]) == 2\n" + hidden("assert spread([6002, 6008, 6005]) == 18")
    ),
    answer("result", solution("result = spread(DATA) ** 0.5")),
    graded("result_value", 2, hidden("assert abs(result - 26**0.5) < 1e-9")),
]
SPREAD = "def spread(values):\n    m = mean(values)\n    total = sum((v - m) ** 2 for v in values)\n    "
SQUARES = "def squares(values, m):\n    return sum((v - m) ^ 2 for v in values)\n"
FULL = {"mean": 4, "spread": 4, "result": 2}
CASES = {
    "colon": ({"mean": "def mean(values)\n    return sum(values) / len(values)"}, {"mean": 2}),
    "prints": ({"spread": SPREAD + "print(total)"}, {"spread": 2}),
    "misnamed": ({"mean": "def average(values):\n    return sum(values) / len(values)"}, {"mean": 3}),
    "global": ({"mean": "def mean(values):\n    return sum(values) / len(DATA)"}, {"mean": 2}),
    "not-imported": ({"result": "result = sqrt(spread(DATA))"}, {"result": 1}),
    "two-places": ({"spread": SPREAD.replace("v - m", "v + m") + "print(total)"}, {"spread": 2}),
    "endless": (
        {"mean": "def mean(values):\n    total = i = 0\n    while i < len(values):\n        total += values[i]\n"
                 "    i += 1\n    return total / len(values)"},
        {"mean": 2},
    ),
    "habit": (
        {"mean": "def mean(values):\n    print(sum(values) / len(values))", "spread": SPREAD + "print(total)"},
        {"mean": 2},
    ),
    "two-slips": (
        {"mean": "def mean(values):\n    return sum(values) // len(values)", "spread": SPREAD + "print(total)"},
        {"mean": 2, "spread": 2},
    ),
    "shared-helper": (
        {"spread": SQUARES + "def spread(values):\n    return squares(values, mean(values))",
         "result": "result = squares(DATA, 5) ** 0.5"},
        {"spread": 2},
    ),
    "fails-only-here": ({"mean": "def mean(v):\n    open('/content/log', 'w')\n    return sum(v) / len(v)"}, {}),
    "alters-the-data": ({"result": "DATA.pop()\nresult = spread(DATA) ** 0.5"}, {"result": 1}),
    "blank": ({"mean": ""}, {"mean": 0}),
    "only-pass": ({"mean": "def mean(values):\n    pass"}, {"mean": 0}),
    "typed-in": ({"mean": "def mean(values):\n    return 2", "result": "result = 5.1"}, {"mean": 0, "result": 0}),
    "overwritten": ({"mean": "def mean(v):\n    m = sum(v) / len(v)\n    m = 2.0\n    return m"}, {"mean": 0}),
    "far-off": ({"spread": "def spread(values):\n    return max(values) - min(values)"}, {"spread": 0}),
}  # fmt: skip


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    return Engine.of(tmp_path_factory.mktemp("fixes"), CELLS, slip_keeps=0.5, cpu_seconds=0.5)


@pytest.fixture(scope="module")
def results(engine):
    return engine.mark({name: answers for name, (answers, _) in CASES.items()})


@pytest.mark.parametrize("name", CASES)
def test_a_slip_keeps_half_and_nothing_else_is_raised(results, name):
    assert marks(results[name]) == FULL | CASES[name][1], told(results[name])


def test_the_fix_is_a_change_to_the_students_own_line(results):
    fix = question(results["prints"], "spread").fix
    assert [(c.line, c.before.strip(), c.after.strip()) for c in fix.changes] == [
        (4, "print(total)", "return total")
    ]
    assert fix.source == SPREAD + "return total"
    assert fix.why == ["The result is printed, but the function has to return it."]


def test_a_habit_names_the_question_that_paid_for_it(results):
    assert [question(results["habit"], name).fix.charged_in for name in ("mean", "spread")] == ["", "mean"]


def test_every_fix_passes_when_it_is_handed_in(engine, results):
    fixed = {
        name: CASES[name][0] | {found.id: found.fix.source for found in result.questions if found.fix}
        for name, result in results.items()
        if any(found.fix for found in result.questions) and name != "misnamed"
    }
    again = engine.mark(fixed)
    assert len(again) > 8
    assert all(
        marks(result) == FULL and not any(q.fix for q in result.questions) for result in again.values()
    )


def test_nothing_shown_has_a_hidden_input(results):
    for result in results.values():
        assert not any(secret in told(result) for secret in ("700", "600"))


def test_work_that_earns_nothing_is_referred_but_a_blank_is_not(results):
    assert question(results["far-off"], "spread").referred
    assert not question(results["blank"], "mean").referred
    assert not question(results["colon"], "mean").referred


def test_results_depend_on_neither_order_nor_jobs(engine, results):
    backwards = engine.mark({name: CASES[name][0] for name in reversed(CASES)}, processes=3)
    assert {n: replace(r, slow=[]) for n, r in backwards.items()} == {
        n: replace(r, slow=[]) for n, r in results.items()
    }


def test_without_the_setting_the_fix_is_shown_and_the_tests_decide(tmp_path):
    result = Engine.of(tmp_path, CELLS).mark({"ada": CASES["habit"][0]})["ada"]
    assert marks(result) == {"mean": 0, "spread": 0, "result": 2}
    assert question(result, "spread").fix.charged_in == ""


def test_small_questions_get_the_marks_of_a_careful_marker(tmp_path):
    choice = ("", 'NAME = ["b", "d"]', 'sorted(NAME) == ["b", "d"]')
    cases = {
        "power": ("def NAME(p, q):", "return pow(p, q)", "NAME(2, 3) == 8", "def NAME(p, q):\n    return pow(q, p)", 1),
        "other_swap": ("def NAME(v):", "return min(v), max(v)", "NAME([3, 1]) == (1, 3)",
                       "def NAME(v):\n    return max(v), min(v)", 1),
        "same_swap": ("def NAME(n):", "return pow(n, 3)", "NAME(5) == 125", "def NAME(n):\n    return pow(3, n)", 2),
        "wrong_choice": (*choice, 'NAME = ["b", "c"]\nprint(NAME)', 0),
        "wrong_and_broken": (*choice, 'NAME = ["a", "b", "d"', 0),
        "right_but_broken": (*choice, 'NAME = ["d", "b"', 1),
        "right_but_misnamed": (*choice, 'mine = ["d", "b"]\nprint(f"{mine}")', 1.5),
        "area": ("def NAME(r):", 'return "area(" + str(r * r)', 'NAME(3) == "area(9"',
                 'def NAME(r):\n    return "area(" + str(r / r)', 1),
    }  # fmt: skip
    cells, answers = [], {}
    for name, (*texts, _) in cases.items():
        header, model, check, answers[name] = (part.replace("NAME", name) for part in texts)
        cells += [answer(name, solution(model, header)), graded(f"{name}_test", 2, hidden(f"assert {check}"))]
    result = Engine.of(tmp_path, cells, slip_keeps=0.5).mark({"ada": answers})["ada"]
    assert marks(result) == {name: case[-1] for name, case in cases.items()}, told(result)
    assert not question(result, "wrong_choice").fix
    assert "mine" not in question(result, "right_but_misnamed").fix.source


def test_a_false_last_line_beside_an_assert_does_not_stand_in_a_fixs_way(tmp_path):
    test = "assert mean([1, 3]) == 2\nisinstance(mean([1, 3]), float)"
    engine = Engine.of(tmp_path, [*CELLS[:3], graded("mean_values", 4, test)], slip_keeps=0.5)
    assert marks(engine.mark({"ada": {"mean": "def mean(v):\n    print(sum(v) // len(v))"}})["ada"]) == {
        "mean": 2
    }


def test_a_mistake_inside_a_print_is_not_taken_for_a_value_that_cannot_be_copied(engine):
    result = engine.mark({"ada": {"result": "print(DATA.pop())\nresult = spread(DATA) ** 0.5"}})["ada"]
    assert not question(result, "result").held
