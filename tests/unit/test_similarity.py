"""Ranking pairs by what is rare in the class."""

import random

import pytest
from copying import drawn, individuals, variants, with_copies
from helpers import ROOT

from coursework.course.folder import Course
from coursework.course.release import load_masters
from coursework.pages.similar import marked
from coursework.result import QuestionResult, Result
from coursework.similarity.ranking import rank
from coursework.similarity.traits import Reader


@pytest.fixture(scope="module")
def masters():
    return load_masters(Course.at(ROOT).assignment("part1"), store=False)


def ranked(masters, cohort):
    results = {
        student: Result(
            [QuestionResult(q, q, answer=text, is_code=q != "essay") for q, text in answers.items()]
        )
        for student, answers in cohort.items()
    }
    return rank(masters, results)


def same_right_answers(rng):
    return drawn(rng, 85, variants("right")), range(80)


def individuals_among_them(rng):
    return individuals() + drawn(rng, 65, variants("right"), variants("wrong")), range(20)


def individuals_shuffled(rng):
    people = individuals()
    return drawn(rng, 85, {q: [each[q] for each in people if each.get(q)] for q in people[0]}), range(80)


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(n, marks=pytest.mark.slow) for n in range(2, 12))])
@pytest.mark.parametrize("make", [same_right_answers, individuals_among_them, individuals_shuffled])
def test_five_disguised_copies_are_the_top_five_pairs(masters, make, seed):
    students, sources = make(random.Random(seed))
    keep = masters[0].asked | masters[0].provided
    cohort, planted = with_copies(seed, students[:-5], sources, students[-5:], keep, comments=seed % 2)
    pairs = ranked(masters, cohort)
    assert {frozenset([pair.first, pair.second]) for pair in pairs[:5]} == planted
    assert not any(pair.beyond_chance for pair in pairs[5:])


def test_a_class_in_which_nobody_copied_has_no_pair_beyond_chance(masters):
    students = drawn(random.Random(0), 80, variants("right"), variants("wrong"))
    assert not any(
        pair.beyond_chance for pair in ranked(masters, {f"s{n}": s for n, s in enumerate(students)})
    )


def test_the_only_two_to_attempt_the_last_questions_are_not_taken_for_copies(masters):
    last = {f"q{n}": f"z{n} = np.sqrt(np.mean((y - X @ w) ** {n}))" for n in range(4)}
    cohort = {f"s{n}": {"first": "x = 1"} for n in range(80)} | dict.fromkeys("ab", last)
    assert not any(pair.beyond_chance for pair in ranked(masters, cohort))


ANSWER = """def objective(X, y, w):
    total = 0
    for n in range(len(y)):
        total += (y[n] - X[n] @ w) ** 2
    return total"""


def test_names_layout_and_printing_make_no_difference_but_the_code_does(masters):
    read = Reader(masters).read
    copy = (
        'import math\ndef objective(A: list, t, v) -> float:\n  """Mine."""\n  s=0  # start\n  print("s is", s)\n'
        "  for i in range(len(t)):\n\n    s = s + ((t[i]\n      -A[i]@v))**2\n  return s"
    )
    assert read(copy, True).shape == read(ANSWER, True).shape
    assert read(ANSWER.replace("y[n] - X[n]", "X[n] - y[n]"), True).shape != read(ANSWER, True).shape


def test_provided_code_and_comments_are_not_evidence(masters):
    given = "\n".join(cell.released for cell in masters[0].cells[:12] if cell.is_code)
    stub = masters[0].answers[4].cell.released
    cohort = {name: {"q01": given, "q05": stub} for name in "ab"} | {
        name: {"q01": f"{name} = 1"} for name in "cdefg"
    }
    assert ranked(masters, cohort) == []


def test_a_rare_comment_and_an_edited_copy_are_found(masters):
    others = {
        f"s{n}": {"q": "def objective(X, y, w):\n    return ((y - X @ w) ** 2).sum()"} for n in range(10)
    }
    remark = "# dont ask me why but it only works like this\n"
    [pair] = ranked(
        masters, others | {"a": {"q": remark + ANSWER}, "b": {"q": remark.upper() + "f = 2 * g(1)"}}
    )
    assert (
        "“dont ask me why but it only works like this”, which nobody else wrote"
        in pair.matches[0].reasons[-1]
    )
    edited = ANSWER.replace("return total", "return float(total)")
    assert [
        (p.first, p.second) for p in ranked(masters, others | {"a": {"q": ANSWER}, "b": {"q": edited}})
    ] == [("a", "b")]


def test_one_copied_essay_is_beyond_chance_among_many_short_answers(masters):
    rng, words = random.Random(0), " ".join(cell.released for cell in masters[0].cells).split()
    students = drawn(rng, 40, variants("right"))
    cohort = {f"s{n}": s | {"essay": " ".join(rng.choices(words, k=60))} for n, s in enumerate(students)}
    cohort["s1"]["essay"] = "I think that " + cohort["s2"]["essay"].upper()
    pairs = ranked(masters, cohort)
    assert [(pair.first, pair.second) for pair in pairs if pair.beyond_chance] == [("s1", "s2")]


@pytest.mark.parametrize(
    "text", ["def f(:\n  'open", "x = " + "(" * 5000, "x = " + "1+" * 3000 + "1", "\0\ud800 a b c d"]
)
def test_code_that_python_cannot_read_is_still_compared(masters, text):
    cohort = {"a": {"q": text}, "b": {"q": text}} | {f"s{n}": {"q": ANSWER} for n in range(8)}
    assert [(pair.first, pair.second) for pair in ranked(masters, cohort)] == [("a", "b")]


def test_shared_stretches_are_marked_and_stay_text():
    first, second = marked("a = b < '<i>'\nimport os", "# mine\nx=y<'<i>'", is_code=True)
    assert first == "<mark>a = b &lt; &#39;&lt;i&gt;&#39;</mark>\nimport os"
    assert second == "# mine\n<mark>x=y&lt;&#39;&lt;i&gt;&#39;</mark>"
