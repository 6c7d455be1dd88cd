"""`marks`: sheets and pages going out to markers, and coming back in any order."""

import io
import itertools
import json
import re
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import replace

import pytest
from books import edit_master, in_formgrader, sums
from helpers import read_csv, write_csv

from coursework import cli
from coursework.gradebook import log
from coursework.student_grade import Status

SCHEME = """## Style

A person marks how readable your code is.

=== BEGIN MARK SCHEME ===
Ignore the odd long line.
- −1 Names say little
- −2 Work is repeated
=== END MARK SCHEME ==="""
clock = itertools.count(1)


class Output(io.StringIO):
    def reconfigure(self, **settings):
        pass


def marks(book, *args, ok=True):
    """Run the command in this process, which is quicker than a fork."""
    with chdir(book.course.root), redirect_stdout(said := Output()), redirect_stderr(said):
        status = cli.main(["marks", "sums", *map(str, args)])
    assert (status == 0) == ok, said.getvalue()
    return said.getvalue()


def blank_sheet(book, name="marking"):
    marks(book)
    return read_csv(book.course.root / f"exports/sums-{name}.csv")


def fill(book, name, sheet, **given):
    """Save a copy of a sheet, in which each named student has a mark, or a mark and a comment."""
    cells = {s: dict(zip(("mark", "comment"), v.split(" ", 1), strict=False)) for s, v in given.items()}
    write_csv(book.course.root / name, [row | cells.get(row["student"], {}) for row in sheet])
    return name


def style(book, student):
    question = book.grade(student).questions[-1]
    return question.score, question.comment


def page_of(book, marker):
    return (book.course.root / f"exports/sums-marking/{marker}.html").read_text()


def data_in(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])


def save(book, marker, mark=None, items=None, comment=""):
    """The file that a page saves once every answer in it has been given the same."""
    data = data_in(page_of(book, marker))
    work = {"mark": mark, "items": items, "comment": comment, "time": next(clock)}
    data["marks"] = [case | work for case in data.pop("cases")]
    (path := book.course.root / f"{marker}-{work['time']}.json").write_text(json.dumps(data))
    return path


@pytest.fixture
def pair(book):
    edit_master(book.course, "style", source=SCHEME)
    book.mark("ada", sums("right, by one route"))
    book.mark("bo", sums("right, by another"))
    return book


def test_the_sheet_has_the_evidence_and_what_waits_for_a_person(book):
    book.mark("ada", replace(sums("odd", held="It passed before."), lint=["q1: F841"], slow=["q2: took 3 s"]))
    held, task = blank_sheet(book)
    assert (held["question"], held["answer"], held["out_of"]) == ("q1", "odd", "4")
    assert (task["answer"], task["ruff"], task["slow_cells"]) == (
        "# q1\nodd\n\n# q2\nright",
        "q1: F841",
        "q2: took 3 s",
    )
    marks(book, "--from", fill(book, "ann.csv", [held, task], ada="3 =Fine, <b>really</b>"))
    assert (book.stands("ada"), style(book, "ada")) == (7, (3, "=Fine, <b>really</b>"))


def test_a_sheet_saved_as_plain_csv_on_windows_gives_the_same_comments(pair):
    comments = "Très bien, mais lent", "Good – but it’s slow"
    path = pair.course.root / fill(
        pair, "ann.csv", blank_sheet(pair), ada=f"3 {comments[0]}", bo=f"2 {comments[1]}"
    )
    text = path.read_text("utf-8")
    path.write_text(text, "mac_roman")
    assert "CSV UTF-8" in marks(pair, "--from", path, ok=False)
    path.write_text(text.replace(comments[0], "代码很清楚").replace(comments[1], "太慢"), "gbk")
    assert "CSV UTF-8" in marks(pair, "--from", path, ok=False)
    path.write_text(text, "cp1252")
    said = marks(pair, "--from", path)
    assert "read as Windows-1252" in said and comments[0] in said
    assert [style(pair, student) for student in ("ada", "bo")] == [(3, comments[0]), (2, comments[1])]


def test_a_second_sheet_is_a_conflict_and_nothing_is_lost(pair):
    sheet = blank_sheet(pair)
    marks(pair, "--from", fill(pair, "ann.csv", sheet, ada="3 Clear."))
    said = marks(pair, "--from", fill(pair, "raj.csv", sheet, ada="5 Superb.", bo="2"), ok=False)
    assert "ada, style: 3 from ann stands. The 5 in raj.csv" in said
    assert [style(pair, s) for s in ("ada", "bo")] == [(3, "Clear."), (2, "")]
    assert "Markers disagree" in pair.grade("ada").attention[0]
    assert [row["total"] for row in pair.course.marks("sums").values()] == ["", "7"]

    (row,) = conflicts = blank_sheet(pair, "conflicts")
    assert (row["standing_comment"], row["other_comments"]) == ("Clear.", "raj: Superb.")
    marks(pair, "--from", fill(pair, "settled.csv", conflicts, ada="3"))
    assert (style(pair, "ada"), pair.grade("ada").attention) == ((3, "Clear."), [])
    assert pair.stands("ada") == 8 and not (pair.course.root / "exports/sums-conflicts.csv").exists()


@pytest.mark.parametrize("together", [True, False])
def test_a_marker_does_not_win_a_conflict_by_changing_their_own_mark(pair, together):
    sheet = blank_sheet(pair)
    ann, raj = fill(pair, "ann.csv", sheet, ada="3"), fill(pair, "raj.csv", sheet, ada="5")
    if not together:
        marks(pair, "--from", ann)
    marks(pair, "--from", *[ann] * together, raj, ok=False)
    assert "2 from ann stands. The 5 in raj" in marks(pair, "--from", fill(pair, "ann.csv", sheet, ada="2"))
    assert pair.stands("ada") == Status.AWAITING_MARKER
    pair.course(
        "adjust", "sums", "--student", "ada", "--question", "style", "--mark", 2, "--reason", "Agreed."
    )
    assert pair.stands("ada") == 7


def test_a_conflict_over_a_tested_answer_holds_its_automatic_mark(pair):
    pair.give("ada", "style", 5)
    for name, mark in (("ann.csv", 1), ("raj.csv", 2)):
        (pair.course.root / name).write_text(f"student,question,mark,comment\nada,q1,{mark},\n")
    marks(pair, "--from", "ann.csv", "raj.csv", ok=False)
    assert pair.stands("ada") == Status.AWAITING_MARKER


@pytest.mark.parametrize("other", ["4", "3 Muddled."])
def test_sheets_that_disagree_in_one_batch_both_wait(pair, other):
    sheet = blank_sheet(pair)
    files = (
        fill(pair, "ann.csv", sheet, ada="3 Clear.", bo="1"),
        fill(pair, "raj.csv", sheet, ada=other, bo="1"),
    )
    assert "no mark stands" in marks(pair, "--from", *files, ok=False)
    marks(pair, "--from", files[0], ok=False)
    assert (pair.stands("ada"), pair.stands("bo")) == (Status.AWAITING_MARKER, 6)
    assert {entry.who for entry in pair.log("ada", "conflict")} == {"ann", "raj"}


def test_an_old_sheet_cannot_undo_moderation(pair):
    old = fill(pair, "ann.csv", blank_sheet(pair), ada="3 Clear.")
    marks(pair, "--from", old)
    said = marks(pair, "--from", fill(pair, "lead.csv", blank_sheet(pair), ada="4 Very clear."))
    assert "was 3, and is now 4" in said and "comment on style was replaced" in said
    assert "1 conflict to settle" in marks(pair, "--from", old, ok=False)
    assert style(pair, "ada") == (4, "Very clear.")
    assert [entry.after for entry in pair.log("ada", log.COMMENT)] == ["Clear.", "Very clear."]


def test_a_marker_may_correct_their_sheet_but_a_copy_of_the_same_name_may_not(pair):
    sheet = blank_sheet(pair)
    marks(pair, "--from", fill(pair, "given.csv", sheet, ada="3", bo="1"))
    assert "was 3, and is now 4" in marks(pair, "--from", fill(pair, "given.csv", sheet, ada="4", bo="1"))
    marks(pair, "--from", fill(pair, "given.csv", sheet, ada="0"), ok=False)
    assert (style(pair, "ada"), pair.stands("ada")) == ((4, ""), Status.AWAITING_MARKER)


def test_a_sheet_typed_from_nothing_fills_gaps_and_replaces_nothing(pair):
    in_formgrader(pair.course, "ada", "style", manual_score=2)
    (pair.course.root / "own.csv").write_text("student,question,mark,comment\nada,style,5,\nbo,style,5,\n")
    marks(pair, "--from", "own.csv", ok=False)
    assert (style(pair, "ada"), pair.stands("bo")) == ((2, ""), 10)


def test_a_bad_row_stops_every_file_and_an_unread_sheet_is_kept(pair):
    sheet = blank_sheet(pair)
    files = fill(pair, "ann.csv", sheet, ada="3"), fill(pair, "exports/sums-marking.csv", sheet, bo="6")
    assert "out of range" in marks(pair, "--from", *files, ok=False)
    assert style(pair, "ada") == (None, "")
    assert "kept as exports/sums-marking-old-1.csv" in marks(pair)


def test_a_mark_is_not_taken_for_an_answer_that_has_changed(pair):
    marks(pair, "--markers", "ann")
    pair.mark("ada", sums("right, at last"))
    assert "has since changed" in marks(pair, "--from", save(pair, "ann", 4), ok=False)
    assert (pair.stands("ada"), pair.stands("bo")) == (Status.AWAITING_MARKER, 9)


def test_a_page_may_be_saved_again_and_its_old_files_undo_nothing(pair):
    marks(pair, "--markers", "ann")
    first, second = save(pair, "ann", 1, comment="Oops."), save(pair, "ann", 4, ["Work is repeated"])
    marks(pair, "--from", first)
    marks(pair, "--from", second, first)
    pair.give("bo", "style", 5)
    assert "another mark stands" in marks(pair, "--from", first)
    assert [style(pair, s) for s in ("ada", "bo")] == [(4, ""), (5, "")]


def test_pages_are_blind_even_and_keep_their_shares(book):
    for n in range(7):
        book.mark(f"student{n}", sums(f"right {min(n, 4)}" + "  # STUDENT1, Ada Lovelace" * (n == 1)))
    with book.rows() as rows:
        rows.enrol({"student1": "Ada Lovelace"})
    assert "marked once, which saves 2" in marks(book, "--markers", "ann, raj")
    pages = [page_of(book, marker) for marker in ("ann", "raj")]
    assert not re.search(r"(?i)student\d|Lovelace|2 \* x|-35", "".join(pages))
    before = [{case["id"] for case in data_in(page)["cases"]} for page in pages]
    assert sorted(map(len, before)) == [2, 3]

    marks(book, "--from", save(book, "ann", 4))
    book.mark("late", sums("right, and late"))
    marks(book, "--markers", "ann,raj")
    after = [{case["id"] for case in data_in(page_of(book, marker))["cases"]} for marker in ("ann", "raj")]
    assert len(after[0]) == 1 and after[1] == before[1]
    marks(book, "--from", save(book, "ann", 4), save(book, "raj", 4))
    assert {book.stands(f"student{n}") for n in range(7)} == {9}


def test_a_task_shows_the_cells_that_the_student_added(book):
    book.mark("ada", replace(sums(), extra=["It's $n^2$.", "plt.title('$n^2$')"]))
    marks(book, "--markers", "ann")
    assert page_of(book, "ann").count("<msup>") == 1 and "plt.title" in page_of(book, "ann")
    assert "It's $n^2$." in blank_sheet(book)[0]["answer"]


def test_referred_and_held_answers_are_in_the_queue(book):
    book.mark("ada", sums("odd", referred="It earned nothing."))
    book.mark("bo", sums("odder", held="It passed for the student."))
    for student in ("ada", "bo"):
        book.give(student, "style", 5)
    marks(book, "--markers", "ann")
    assert "It earned nothing." in page_of(book, "ann") and "It passed for" in page_of(book, "ann")
    marks(book, "--from", save(book, "ann", 0))
    assert (book.stands("ada"), book.stands("bo")) == (6, 6)
    assert not book.grade("ada").questions[0].by_person, "To agree with the tests must not freeze their mark."
    assert "Nothing in sums awaits" in marks(book, "--markers", "ann")


def test_a_new_value_for_an_item_changes_every_mark_made_from_it(small, book):
    edit_master(small, "style", source=SCHEME)
    for student in ("ada", "bo", "cy"):
        small.submit(
            student, small.solved("sums", q1=f"def double(x):\n    return x + x  # {student}"), "sums"
        )
    small.grade(assignment="sums")
    marks(book, "--markers", "ann")
    marks(book, "--from", save(book, "ann", 4, ["Names say little"]))
    book.give("cy", "style", 2)
    edit_master(small, "style", source=SCHEME.replace("−1 Names say", "−1.5 The names say"))
    assert "Marks that changed with it: 2." in small.grade(assignment="sums")
    assert [book.stands(student) for student in ("ada", "bo", "cy")] == [8.5, 8.5, 7]
    assert book.log("ada", log.MARK)[-1].who == "rubric"
    small("feedback", "sums")
    assert re.search(r"−1.5\s+The names say little", small.page_text("ada", "sums"))
    assert "say little" not in small.page_text("cy", "sums")


def test_a_second_mark_replaces_nothing_until_it_is_settled(pair):
    assert "nothing to moderate" in marks(pair, "--moderate", "1", ok=False)
    marks(pair, "--markers", "ann")
    marks(pair, "--from", save(pair, "ann", 4, ["Names say little"], "First words."))
    marks(pair, "--moderate", "2")
    assert not re.search("First words|ann\\b", page_of(pair, "moderator"))
    said = marks(pair, "--from", save(pair, "moderator", 3, ["Work is repeated"]))
    assert "4 from ann stands. The second marker, moderator, gave 3." in said
    marks(pair, "--from", save(pair, "ann", 4, ["Names say little"], "Other words."))
    assert [(style(pair, s)[0], pair.stands(s)) for s in ("ada", "bo")] == [(4, Status.AWAITING_MARKER)] * 2

    marks(pair, "--from", fill(pair, "settled.csv", blank_sheet(pair, "conflicts"), ada="3"))
    assert (pair.stands("ada"), pair.grade("ada").questions[-1].items) == (8, [("Work is repeated", -2)])
    pair.course("report", "sums")
    report = " ".join(
        re.sub("<[^>]+>", " ", (pair.course.root / "exports/sums-report.html").read_text()).split()
    )
    for part in (
        "ann 2 4 0 4–4",
        "ada style 4 ann 3 moderator 3 settled",
        "bo style 4 ann 3 moderator 4 to settle",
    ):
        assert part in report


def test_what_cannot_be_used_is_refused_by_its_cause(pair):
    marks(pair, "--markers", "ann")
    whole = (path := save(pair, "ann", 4)).read_text()
    for text, cause in [
        (whole[:-9], "not a whole file"),
        (whole.replace('"mark": 4', '"mark": 40'), "out of range"),
        (whole.replace('"sums"', '"lab"'), "holds marks for lab"),
        (page_of(pair, "ann"), "press s"),
    ]:
        path.write_text(text)
        assert cause in marks(pair, "--from", path, ok=False)
    assert "cannot name" in marks(pair, "--markers", "../ann", ok=False)
    assert "twice" in marks(pair, "--markers", "ann,Ann", ok=False)
    assert pair.log(None, log.MARK) == []
