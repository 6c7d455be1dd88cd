"""`adjust`: each form needs a reason, says who moved, survives a regrade, is logged and reaches the student."""

import pytest
from books import Book, edit_master, in_formgrader, sums

from coursework.gradebook import log
from coursework.gradebook.catching_up import stored_totals


def filled(course):
    """Ada is right and on time. Bo lost q1, and is two days late. Cy lost q2, and is one day late."""
    course.configure(
        timezone="Europe/London", deadlines={"sums": "2027-06-01 12:00"}, late_percent_per_day=10
    )
    book = Book(course)
    for student, result, day in (("ada", sums(), 1), ("bo", sums(q1="no"), 3), ("cy", sums(q2="no"), 2)):
        book.mark(student, result, timestamp=f"2027-06-0{day} 10:00:00 UTC")
        book.give(student, "style", 4)
    return book


@pytest.fixture
def book(small):
    return filled(small)


def adjust(book, *options, reason="On appeal.", ok=True):
    return book.course("adjust", "sums", *options, *["--reason", reason] * bool(reason), ok=ok)


def told(book, student):
    return [f"{each.text} {each.reason}" for each in book.grade(student).adjustments]


def test_an_appeal(book):
    said = adjust(book, "--student", "bo", "--question", "q1", "--mark", "2,5", "--by", "Dr Wu")
    assert "bo: 4 → 6" in said
    edit_master(book.course, "q2_sum", source="assert total([]) == 0")
    assert "master changed" in adjust(book, "--student", "bo", "--question", "q1", "--mark", 1, ok=False)
    book.mark("bo", sums(q1="no"))
    assert book.stands("bo") == 6
    assert told(book, "bo") == ["The mark for q1 was set to 2.5 out of 4. On appeal."]
    assert str(book.log("bo", log.MARK)[-1]).endswith("Dr Wu: q1 mark 0 → 2.5. On appeal.")
    book.course("feedback", "sums")
    assert "On appeal." in book.course.page_text("bo", "sums")
    assert "bo: 6 → 4" in adjust(book, "--student", "bo", "--question", "q1", "--undo")
    assert told(book, "bo") == []


def test_a_test_awarded_to_all_reaches_later_work_too(book):
    said = adjust(book, "--test", "q1_large", "--award-all", reason="Unfair.")
    assert "Totals that moved: 1.\n  bo: 4 → 5.6" in said
    book.mark("bo", sums(q1="no"))
    book.mark("di", sums(q1=""))
    assert (book.stands("bo"), book.grade("di").so_far) == (5.6, 3)
    assert [verdict.test for verdict in book.grade("bo").questions[0].lost] == ["q1_small"]
    assert told(book, "di") == ["Everyone was given the marks for the test q1_large. Unfair."]
    assert ("bo", "q1_large", 2, None) in book.course.gradebook()
    assert "bo: 5.6 → 4" in adjust(book, "--test", "q1_large", "--award-all", "--undo")


def test_an_award_leaves_nobody_worse_off_for_an_appeal(book):
    book.mark("di", sums(q1="no"))
    book.mark("ed", sums(q1="no"))
    for student, mark in {"ada": 0, "bo": 1, "di": 3}.items():
        book.give(student, "q1", mark)
    in_formgrader(book.course, "ed", "q1_large", manual_score=1)
    assert "stands for: ada, di" in adjust(book, "--test", "q1_large", "--award-all")
    assert [book.grade(student).questions[0].score for student in ("ada", "bo", "di", "ed")] == [0, 2, 3, 2]
    assert told(book, "ada") == []


def test_an_extension_and_a_waiver(book):
    book.course.configure(extensions={"sums": {"bo": "2027-06-01 13:00"}})
    assert "bo: 4 → 4.5" in adjust(book, "--student", "bo", "--extension", "2027-06-02 12:00", reason="Ill.")
    assert "cy: 7.2 → 8" in adjust(book, "--student", "cy", "--waive-penalty", reason="The LMS was down.")
    book.mark("bo", sums(q1="no"))
    assert told(book, "bo") == ["Your deadline was moved to 02 June 2027, 12:00 BST. Ill."]
    assert told(book, "cy") == ["Any late penalty was waived. The LMS was down."]
    assert book.course.sql("select sum(late_submission_penalty) from submitted_notebook") == [(0.5,)]
    assert "cy: 8 → 7.2" in adjust(book, "--student", "cy", "--waive-penalty", "--undo")
    assert [entry.after for entry in book.log("cy", log.WAIVER)] == [True, None]


def test_extensions_from_a_sheet_are_taken_whole_and_once(book):
    sheet = book.course.root / "extensions.csv"
    rows = (
        "Student;Extension;Reason\r\nbo;2027-06-04 12:00;Grippe, fièvre\r\n;;\r\n cy ;14/06/2027 12:00;\r\n"
    )
    for bad, cause in {
        "zed;2027-06-04 12:00;": "no student 'zed'",
        "ada;7/8/2027 12:00;": "line 5",
        "bo;2027-06-05 12:00;": "a second, different extension",
    }.items():
        sheet.write_text(rows + bad, newline="")
        assert cause in adjust(book, "--from", sheet, ok=False)
    sheet.write_text(rows, "utf-8-sig", newline="")
    assert "has no reason" in adjust(book, "--from", sheet, reason="", ok=False)
    assert book.log(None, log.EXTENSION) == []
    assert "Totals that moved: 2." in adjust(book, "--from", sheet)
    assert "Totals that moved: none." in adjust(book, "--from", sheet)
    assert [entry.why for entry in book.log(None, log.EXTENSION)] == ["Grippe, fièvre", "On appeal."]


def test_an_extension_may_come_before_any_work(small):
    book = Book(small)
    options = ("--student", "bo", "--extension", "2027-06-04 12:00+00:00")
    assert "no deadline to extend" in adjust(book, *options, ok=False)
    small.configure(deadlines={"sums": "2027-06-01 12:00+00:00"})
    assert "check them: bo" in adjust(book, *options)
    assert filled(small).stands("bo") == 5


def test_what_makes_no_sense_is_refused_and_changes_nothing(book):
    before = book.log()
    assert "--reason" in adjust(book, "--student", "bo", "--waive-penalty", reason=" ", ok=False)
    for options, cause in {
        "--student bo --question q1": "takes one of these",
        "--student bo --question q1 --mark 1 --waive-penalty": "takes one of these",
        "--student bo --test q1_small --award-all": "takes one of these",
        "--student bo --question q1 --mark 5": "q1 is out of 4",
        "--student bo --question q1 --mark inf": "not a number",
        "--student bo --question q7 --mark 1": "It has: q1, q2, style",
        "--student zed --waive-penalty": "no student 'zed'",
        "--student bo --waive-penalty --undo": "to undo",
        "--student bo --extension 2026-06-04T12:00": "before the deadline",
        "--student bo --extension soon": "Write a date and a time",
        "--test q1 --award-all": "It has: q1_large, q1_small, q2_sum",
    }.items():
        assert cause in adjust(book, *options.split(), ok=False)
    assert book.log() == before


def test_a_mark_from_the_formgrader_is_not_taken_for_a_move(book):
    in_formgrader(book.course, "bo", "style", manual_score=1)
    with book.rows() as rows:
        before = stored_totals(rows)["bo"]
    assert before == book.stands("bo") == 1.6
