"""What a student is told, on the page and in its plain forms."""

import html
import re
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from coursework.pages import Heading
from coursework.pages.feedback import feedback_page
from coursework.pages.plain import feedback_markdown, feedback_text
from coursework.result import Change, Fix, QuestionResult, Result, Verdict
from coursework.student_grade import QuestionMark, Status, StudentGrade

HEADING = Heading("Sums", synthetic=False)
FIX = Fix("return sum(r)", [Change(2, "return mean(r)", "return sum(r)")], ["The question asks for the sum."])
FAILED = Verdict("q1_values", 2, 4, "Look at the axis.", detail="SECRET")


def question_with(verdict=FAILED, **found):
    result = QuestionResult("q1", "Objective", ["q1_values"], "return mean(r)", verdicts=[verdict])
    lost = [verdict] * (verdict.score < verdict.points)
    return QuestionMark(replace(result, **found), verdict.score, verdict.points, lost=lost)


def grade_of(*questions, **more):
    out_of = sum(question.points for question in questions)
    return StudentGrade("ada", "Ada", Status.MARKED, out_of, list(questions), **more)


def page_text(grade):
    return html.unescape(re.sub(r"<[^>]+>", "", feedback_page(HEADING, grade).partition("<main>")[2]))


@pytest.fixture(params=[page_text, feedback_text, lambda grade: feedback_markdown(HEADING, grade)])
def told(request):
    return lambda *questions, **more: request.param(grade_of(*questions, **more))


def test_a_fix_is_the_one_cause(told):
    said = told(question_with(fix=FIX, error="NameError on line 2."))
    for part in ("Line 2", "return mean(r)", "return sum(r)", *FIX.why, "You keep 2 of the 4 marks"):
        assert part in said
    assert said.count("NameError") == 1 and "axis" not in said


def test_the_page_picks_out_what_changed():
    page = feedback_page(HEADING, grade_of(question_with(fix=FIX)))
    assert "return <del>mean</del>(r)" in page and "return <ins>sum</ins>(r)" in page


def test_a_habit_names_the_question_that_paid(told):
    again = question_with(
        Verdict("q2_values", 4, 4), id="q2", title="Lasso", fix=replace(FIX, charged_in="q1")
    )
    said = told(question_with(fix=FIX), again)
    assert "charged in “Objective”" in said and said.count("You keep") == 1


def test_a_fix_that_keeps_nothing_promises_nothing(told):
    assert "keep" not in told(question_with(replace(FAILED, score=0), fix=FIX))


def test_each_cause_is_said_once(told):
    question = question_with(replace(FAILED, reason="KeyError on line 1."), error="KeyError on line 1.")
    said = told(replace(question, lost=question.lost * 2))
    assert said.count("KeyError") == 1 and "−4" in said


def test_a_blank_gets_no_hints_and_a_harmless_error_no_mention(told):
    said = told(
        question_with(blank=True, error="NotImplementedError"),
        question_with(Verdict("t", 4, 4), error="OSError"),
    )
    assert "No answer was found." in said and not re.search("axis|Error", said)


def test_a_hand_marked_cell_that_failed_says_so(told):
    said = told(QuestionMark(QuestionResult("plot", "Plot", answer="1/0", error="ZeroDivisionError."), 1, 2))
    assert "This cell failed when it was run. ZeroDivisionError." in said
    assert "failed" not in told(QuestionMark(QuestionResult("style", "Style"), 1, 2))


def test_nothing_for_staff_is_shown(told):
    question = question_with(referred="SECRET", held="SECRET", basis="SECRET")
    result = Result([question.found], doubts=["SECRET"], lint=["SECRET"], slow=["SECRET"])
    said = told(question, result=result, attention=["SECRET"])
    assert "Look at the axis." in said and "SECRET" not in said


def test_the_page_shows_plots_pictures_maths_and_comments():
    picture = {"a.png": "data:image/png;base64,BBBB"}
    written = QuestionResult("why", "Why", answer="**So** $x^2$ \ud800", is_code=False, attachments=picture)
    page = feedback_page(
        HEADING, grade_of(question_with(plots=["AAAA"]), QuestionMark(written, 1, 2, "*Good*: $y$"))
    )
    for part in (
        "base64,AAAA",
        "base64,BBBB",
        "<strong>So</strong>",
        "<msup>",
        "<em>Good</em>",
        "<mi>y</mi>",
    ):
        assert part.encode() in page.encode()


def test_no_text_becomes_html_in_the_markdown():
    attack = "```\n<script>a()</script> ![x](https://example.org/x.png)\n````"
    question = replace(
        question_with(replace(FAILED, reason=attack[4:-5]), answer=attack), comment=attack[4:-5]
    )
    shown = MarkdownIt().render(feedback_markdown(HEADING, grade_of(question)))
    assert shown.count("a()") == 3 and "<script" not in shown and "<img" not in shown
