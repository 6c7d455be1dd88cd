"""The cohort report's figures, and the sample that a second marker is given."""

import html
import re
from collections import Counter
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from coursework.pages import Heading
from coursework.pages.cohort import cohort_page
from coursework.result import Fix, QuestionResult, Verdict
from coursework.student_grade import QuestionMark, Status, StudentGrade
from coursework.team.moderation import Moderation
from coursework.team.queue import sample


def automatic(name, score, reason="Wrong.", **found):
    lost = [Verdict(name, score, 10, reason)] * (score < 10)
    return QuestionMark(QuestionResult(name, name, [name], "code", **found), score, 10, lost=lost)


def student(name, *questions, style=5):
    by_hand = QuestionMark(
        QuestionResult("style", "Style"), style, 5, digest=name, by_person=style is not None
    )
    status = Status.AWAITING_MARKER if style is None else Status.MARKED
    return StudentGrade(name, "", status, 10 * len(questions) + 5, [*questions, by_hand])


def report(*cohort):
    page = cohort_page(Heading("Sums", synthetic=False), cohort, Moderation()).partition("<main>")[2]
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", page)).split())


def test_a_missing_mark_is_not_counted_as_nothing():
    waiting = [student(name, automatic("q1", 8), style=None) for name in "ab"]
    said = report(student("c", automatic("q1", 10)), *waiting)
    assert "Final marks 15 / 15 median For 1 of the 3" in said and "Automatic marks 8 / 10 median" in said
    assert "Style 100% 1 marked" in said


def test_each_question_has_its_mistakes_and_the_hardest_is_first():
    slips = [automatic("easy", 9, f"`w1` is {n}.5 times too big.") for n in range(3)]
    hard = [automatic("hard", 0, blank=True), *[automatic("hard", 5, fix=Fix("", [], ["Use the sum."]))] * 2]
    said = report(*(student(name, *both) for name, *both in zip("abc", slips, hard, strict=True)))
    assert re.search(r"hard 33% .* 2 × Use the sum\. 1 × No answer was found\. easy 90% .* 3 × w1 is", said)


def test_discrimination_needs_a_class_large_enough():
    cohort = [student(f"s{n}", automatic("q1", n % 10), automatic("q2", n % 10)) for n in range(30)]
    assert "Discrimination 1." in report(*cohort) and "Discrimination" not in report(*cohort[:11])


def test_students_who_may_need_help_are_named_and_stale_marks_are_left_out():
    weak, fair = (
        student("weak", automatic("q1", 1), style=None),
        student("fair", automatic("q1", 5), style=None),
    )
    stale = replace(student("stale", automatic("q1", 0), style=0), status=Status.OUT_OF_DATE)
    said = report(weak, fair, stale, StudentGrade("gone", "", Status.ABSENT, 15))
    assert "weak 1 / 10" in said and "Handed in nothing: gone." in said and not re.search("fair|stale", said)


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(st.lists(st.integers(0, 5), min_size=1, max_size=30), st.integers(2, 12))
def test_a_sample_is_repeatable_and_spans_the_marks(marks, size):
    cohort = [student(f"s{n}", style=mark) for n, mark in enumerate(marks)]
    chosen = sample(cohort, {}, size)
    assert [case.references for case in sample(cohort[::-1], {}, size)] == [
        case.references for case in chosen
    ]
    sampled = Counter(case.question.score for case in chosen)
    assert sampled.total() == len({case.id for case in chosen}) == min(size, len(marks))
    assert {min(marks), max(marks)} <= set(sampled) and len(sampled) == min(size, len(set(marks)))
