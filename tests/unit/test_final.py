"""When a total is final, and what the log keeps."""

import json
import shutil
from dataclasses import replace

import pytest
from books import edit_master, in_formgrader, sums
from helpers import Notebook, text
from masters import SUMS, by_hand, graded, write_master

from coursework.commands.summary import referred
from coursework.course import fingerprint
from coursework.errors import CourseworkError
from coursework.gradebook import log
from coursework.gradebook.by_hand import Recorder
from coursework.gradebook.judgements import Entry, Fate
from coursework.result import QuestionResult, Result, Verdict


@pytest.fixture
def done(book):
    """Ada has 1 from the tests, 3 for an overruled q1 and 4 for style."""
    book.mark("ada", sums(q1="wrong"))
    book.give("ada", "q1", 3, "Nearly.")
    book.give("ada", "style", 4)
    assert book.stands("ada") == 8
    return book


@pytest.mark.parametrize("answer", ["right", ""])
def test_a_mark_and_comment_for_an_earlier_answer_are_held_until_a_marker_looks(done, answer):
    done.mark("ada", sums(q1=answer))
    grade = done.grade("ada")
    first = grade.questions[0]
    assert (grade.total, first.score, first.comment) == (None, None, "")
    assert (first.earlier_mark, first.earlier_comment) == (3, "Nearly.")
    assert "The mark for q1 was given to an earlier answer" in grade.attention[0]
    done.give("ada", "style", 4)
    done.give("ada", "q1", 2)
    assert (done.stands("ada"), done.grade("ada").questions[0].comment) == (7, "")
    assert [(e.before, e.after) for e in done.log("ada", log.COMMENT)] == [
        (None, "Nearly."),
        ("Nearly.", None),
    ]


def test_a_mark_stands_while_its_own_answer_is_unchanged(done):
    done.mark("ada", sums(q1="wrong", q2="wrong"))
    q1, _, style = done.grade("ada").questions
    assert (q1.score, q1.comment, style.score) == (3, "Nearly.", None)
    done.mark("ada", sums(q1="wrong"), files={"sums.ipynb": b"The first answers, run again"})
    assert done.stands("ada") == 8


def test_a_task_is_also_about_the_files_beside_the_notebook(done):
    done.mark("ada", sums(q1="wrong"), files={"helper.py": b"x = 1"})
    assert [bool(question.waiting) for question in done.grade("ada").questions] == [False, False, True]


def test_a_mark_stands_when_a_new_engine_reads_the_same_files_differently(done):
    same = {"sums.ipynb": (done.course.root / "submitted/ada/sums/sums.ipynb").read_bytes()}
    done.mark("ada", sums(q1="wrong, and more"), files=same)
    assert done.stands("ada") == 8
    done.mark("ada", sums(q1="wrong, and more"), files={"sums.ipynb": b"Saved again"})
    assert done.stands("ada") == 8


def test_a_mark_for_one_unreadable_file_is_not_for_the_next(book):
    unreadable = Result([replace(q, answer="", verdicts=[]) for q in sums().questions], unreadable="a PDF")
    book.mark("ada", unreadable, files={"work.pdf": b"one"})
    assert book.stands("ada") == "unreadable"
    for question in ("q1", "q2", "style"):
        book.give("ada", question, 1)
    assert book.stands("ada") == 3
    book.mark("ada", unreadable, files={"work.pdf": b"two"})
    assert book.stands("ada") == "unreadable"


def test_the_formgraders_marks_are_logged_for_the_answer_that_it_showed(book):
    book.mark("ada", sums(q1="wrong"))
    in_formgrader(book.course, "ada", "q1_small", manual_score=1)
    in_formgrader(book.course, "ada", "q1", manual_comment="Close.")
    in_formgrader(book.course, "ada", "style", manual_score=5)
    assert book.stands("ada") == 7
    book.mark("ada", sums(q1="still wrong"))
    assert book.stands("ada") == "awaiting marker"
    assert {(e.question, e.after, e.who) for e in book.log("ada", log.MARK, log.COMMENT)} == {
        ("q1_small", 1, "formgrader"),
        ("q1", "Close.", "formgrader"),
        ("style", 5, "formgrader"),
    }
    assert book.course.sql("select count(*) from grade where needs_manual_grade") == [(2,)]
    in_formgrader(book.course, "ada", "q1_small", manual_score=1)
    in_formgrader(book.course, "ada", "style", manual_score=5)
    assert (book.stands("ada"), book.grade("ada").questions[0].comment) == (7, "Close.")


def test_a_comment_alone_holds_nothing_but_is_not_shown_beside_another_answer(book):
    book.mark("ada", sums(q1="wrong"))
    book.give("ada", "q1", comment="Try again.")
    book.mark("ada")
    book.give("ada", "style", 5)
    grade = book.grade("ada")
    assert (grade.total, grade.questions[0].comment) == (10, "")
    assert "comment on q1 was for an earlier answer" in grade.attention[0]


def test_new_points_hold_the_others_and_ask_for_the_mark_again(done):
    done.mark("bo")
    done.give("bo", "style", 4)
    edit_master(done.course, "style", points=8)
    done.mark("bo")
    assert (done.stands("ada"), done.stands("bo")) == ("master changed", "awaiting marker")
    assert "out of another maximum" in done.grade("bo").attention[0]
    edit_master(done.course, "style", points=5)
    assert done.stands("ada") == "master changed"  # The gradebook still has it out of 8.
    done.mark("bo")
    assert (done.stands("ada"), done.stands("bo")) == (8, 9)


def test_a_mark_for_a_whole_question_is_asked_again_when_it_gains_a_test(done):
    write_master(
        done.course.master("sums"), [*SUMS[:5], graded("q1_more", 1, "assert double(0) == 0"), *SUMS[5:]]
    )
    q1, *rest = sums(q1="wrong").questions
    q1 = replace(q1, tests=[*q1.tests, "q1_more"], verdicts=[*q1.verdicts, Verdict("q1_more", 0, 1, "No.")])
    done.mark("ada", Result([q1, *rest]))
    assert "q1 was given out of another maximum" in done.grade("ada").attention[0]


def test_a_total_above_the_maximum_is_held_unless_the_course_allows_it(done):
    in_formgrader(done.course, "ada", "style", extra_credit=2)
    assert done.stands("ada") == 10
    in_formgrader(done.course, "ada", "style", extra_credit=35)
    assert done.stands("ada") == "mark out of range"
    assert "43 out of 10" in done.grade("ada").attention[0]
    done.course.configure(allow_above_maximum=True)
    assert done.stands("ada") == 43
    for wrong in ({"extra_credit": -9}, {"manual_score": 6, "extra_credit": None}, {"manual_score": -1}):
        in_formgrader(done.course, "ada", "style", **wrong)
        assert done.stands("ada") == "mark out of range"


def test_extra_credit_on_a_cell_with_no_points_counts(book):
    write_master(book.course.master("sums"), [*SUMS, by_hand("bonus", 0, "A model answer.", text)])
    book.mark("ada", sums(more=[QuestionResult("bonus", "Bonus", answer="An idea")]))
    book.give("ada", "style", 3)
    assert book.stands("ada") == 8
    in_formgrader(book.course, "ada", "bonus", extra_credit=1.5)
    assert book.stands("ada") == 9.5


@pytest.mark.parametrize(
    ("in_master", "expected"),
    [
        ("", "awaiting marker"),
        ("### BEGIN SOLUTION\n### END SOLUTION", "awaiting marker"),
        ("For the marker.\n=== BEGIN SOLUTION ===\n\n=== END SOLUTION ===", "awaiting marker"),
        ("Why?\n=== BEGIN SOLUTION ===\nBecause.\n=== END SOLUTION ===", 8),
        ("Because.", 8),
    ],
)
def test_an_empty_cell_is_a_zero_only_if_the_master_has_an_answer_there(book, in_master, expected):
    write_master(book.course.master("sums"), [*SUMS, by_hand("viva", 2, in_master, text)])
    book.mark("ada", sums(more=[QuestionResult("viva", "Viva", blank=True)]))
    book.give("ada", "style", 3)
    assert book.stands("ada") == expected


def test_an_answer_that_the_engine_holds_waits_for_a_persons_mark(book):
    book.mark("ada", sums(q1="wrong", held="It passed on the student's machine."))
    book.give("ada", "style", 5)
    assert book.stands("ada") == "awaiting marker"
    assert "It passed on the student's machine." in book.grade("ada").attention[0]
    book.give("ada", "q1", 4)
    assert book.stands("ada") == 10


def test_a_second_mark_that_differs_holds_the_total_until_a_person_settles_it(book):
    def read_in(marker, mark, time, fate=Fate.TAKEN):
        entry = Entry("ada", "style", mark, "", marker=marker, source=marker, time=time, fate=fate)
        current = {entry.key: book.grade("ada").questions[-1]}
        with book.rows() as rows:
            Recorder(rows, current, [entry]).record()
            rows.db.commit()
        return book.stands("ada")

    book.mark("ada")
    assert [read_in("ann", 4, 1), read_in("raj", 4, 2, Fate.SECOND)] == [9, 9]
    assert [read_in("raj", 2, 3, Fate.SECOND), read_in("ann", 5, 4)] == ["awaiting marker"] * 2
    book.course(
        "adjust", "sums", "--student", "ada", "--question", "style", "--mark", 5, "--reason", "Agreed."
    )
    assert book.stands("ada") == 10


def test_referred_answers_hold_nothing_and_are_listed_with_identical_ones(book):
    for student, answer in {"ada": "odd", "bo": "other", "cy": "odd", "di": "odd"}.items():
        book.mark(student, sums(q1=answer, referred="No fix was found."))
    book.give("ada", "style", 5)
    book.give("di", "q1", 1)
    assert book.stands("ada") == 6
    assert list(referred(map(book.grade, ["ada", "bo", "cy", "di"])))[1:] == [
        "  q1, the same answer from ada, cy: No fix was found.",
        "  q1, bo: No fix was found.",
    ]


def test_a_student_whose_folder_is_gone_is_absent_and_loses_nothing(done, tmp_path):
    shutil.move(done.course.root / "submitted/ada", tmp_path)
    assert (done.stands("ada"), done.grade("ada").questions) == ("absent", [])
    shutil.move(tmp_path / "ada", done.course.root / "submitted")
    assert done.stands("ada") == 8


def test_clutter_is_no_resubmission(done):
    clutter = (".DS_Store", "Thumbs.db", "._sums.ipynb", ".ipynb_checkpoints/a.ipynb", "__pycache__/a.pyc")
    clutter += ("Desktop.ini", "Icon\r", "sums.ipynb:Zone.Identifier", "~$notes.docx")
    done.course.submit("ada", dict.fromkeys(clutter, b"x"), "sums")
    assert done.stands("ada") == 8
    done.course.submit("ada", {"helper.py": b"x"}, "sums")
    assert done.stands("ada") == "not yet graded"


@pytest.mark.parametrize(
    "changed",
    [
        "source/header.ipynb",
        "autotests.yml",
        "source/sums/given.py",
        "c.Coursework.memory_mb = 900",
        "c.Autograde.exclude_overwriting = {'sums': ['given.py']}",
    ],
)
def test_whatever_the_marks_depend_on_holds_them(book, changed):
    root = book.course.root
    write_master(root / "source/header.ipynb", [text("Rules")])
    with (root / "nbgrader_config.py").open("a") as config:
        config.write('c.IncludeHeaderFooter.header = "source/header.ipynb"\n')
    book.mark("ada")
    if changed.startswith("c."):
        with (root / "nbgrader_config.py").open("a") as config:
            config.write(changed)
    else:
        write_master(root / changed, [text("Something else")])
    assert book.stands("ada") == "master changed"


def test_a_new_engine_a_deadline_or_running_the_master_holds_nothing(done, monkeypatch):
    monkeypatch.setattr(fingerprint, "of_engine", lambda: "upgraded")
    done.course.configure(deadlines={"sums": "2027-01-01 12:00+00:00"})
    master = Notebook(done.course.master("sums"))
    master["q1"].update(execution_count=3, outputs=[{"output_type": "stream", "name": "stdout", "text": "4"}])
    master.json["metadata"]["language_info"] = {"name": "python", "version": "3.13.1"}
    master.json["metadata"]["kernelspec"]["display_name"] = "Python 3 (ipykernel)"
    master["q1"]["metadata"].update(editable=True, slideshow={"slide_type": ""}, tags=[])
    master.save(done.course.master("sums"))
    assert done.stands("ada") == 8


def test_the_log_says_who_changed_what_and_why(done):
    edit_master(done.course, "q2_sum", source="assert total([]) == 0")
    done.mark("ada", sums(q1="wrong", points=(2, 2, 0)))
    assert [(e.question, e.what, e.before, e.after, e.who, e.why) for e in done.log("ada")] == [
        ("", log.AUTOMATIC, None, 1, "grade", "First marked."),
        ("q1", log.MARK, 0, 3, "ann", "Read it."),
        ("q1", log.COMMENT, None, "Nearly.", "ann", "Read it."),
        ("style", log.MARK, None, 4, "ann", "Read it."),
        ("q2_sum", log.AUTOMATIC, 1, 0, "grade", "The rules or the engine changed."),
    ]
    assert str(done.log("ada")[1]).endswith(" UTC, ann: q1 mark 0 → 3. Read it.")


@pytest.mark.parametrize(
    ("student", "question", "mark", "cause"),
    [
        ("ada", "style", 5.5, "style is out of 5"),
        ("ada", "q1", -1, "out of range"),
        ("ada", "q1", float("nan"), "out of range"),
        ("ada", "q9", 1, "It has: q1, q2, style"),
        ("zed", "q1", 1, "no marked work"),
    ],
)
def test_a_mark_that_cannot_be_is_refused(done, student, question, mark, cause):
    with pytest.raises(CourseworkError, match=cause):
        done.give(student, question, mark)
    assert done.stands("ada") == 8


def test_reading_never_writes(done):
    in_formgrader(done.course, "ada", "style", manual_score=1)
    done.course.configure(deadlines={"sums": "2027-01-01 12:00+00:00"})
    before = (done.course.root / "gradebook.db").read_bytes()
    assert done.stands("ada") == 5
    done.course("report", "sums")
    assert (done.course.root / "gradebook.db").read_bytes() == before


def test_a_cell_with_a_markers_work_cannot_be_dropped_and_others_can(done):
    write_master(done.course.master("sums"), SUMS[:-1])
    with pytest.raises(CourseworkError, match="no longer has the cell style, where a marker has given ada"):
        done.mark("bo")
    write_master(done.course.master("sums"), SUMS)
    assert done.stands("ada") == 8
    write_master(done.course.master("sums"), [*SUMS[:5], SUMS[-1]])
    q1, _, style = sums(q1="wrong").questions
    done.mark("bo", Result([q1, style]))
    assert "q2" not in json.dumps(done.course.gradebook())
