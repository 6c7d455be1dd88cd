"""nbgrader's own commands and the formgrader's API give the same marks, and its courses are taken over whole."""

import io
import json
import os
import shutil
import zipfile
from datetime import datetime, timedelta
from pathlib import Path

import nbgrader
import pytest
from books import Book, edit_master, sums
from helpers import BIN, Course, Notebook, needs_confinement, read_csv
from nbgrader.api import Gradebook
from nbgrader.apps import NbGraderAPI
from nbgrader.coursedir import CourseDirectory
from traitlets.config import PyFileConfigLoader

EXAMPLE = Path(nbgrader.__file__).parent / "docs/source/user_guide"
pytestmark = pytest.mark.filterwarnings("ignore::sqlalchemy.exc.SAWarning")  # From nbgrader's own API.
ACTIVATED = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}


def formgrader(course, monkeypatch):
    """The object behind the formgrader's pages and buttons, with the settings that it read when it started."""
    monkeypatch.chdir(course.root)
    config = PyFileConfigLoader("nbgrader_config.py", path=str(course.root)).load_config()
    return NbGraderAPI(CourseDirectory(config=config), config=config)


def zipped(notebook):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("work.ipynb", bytes(notebook))
    return packed.getvalue()


@needs_confinement
def test_autograde_marks_whatever_was_handed_in_as_one_batch(small):
    right = small.solved("sums")
    small.submit("ada", {"copy (1).ipynb": b"\xef\xbb\xbf" + bytes(right), "page.html": b"<b>"}, "sums")
    small.submit("bo", {"work.zip": zipped(right)}, "sums")
    small.submit("cy", {"work.pdf": b"%PDF"}, "sums")
    assert "Marked 1 submission of" in small.nbgrader("autograde", "sums", "--student", "bo")
    assert "Marked 2 submissions of sums; 1 unchanged" in small.nbgrader("autograde", "sums")
    assert [path.name for path in small.root.glob("autograded/ada/sums/*")] == ["sums.ipynb"]
    assert "No submission" in small.nbgrader("autograde", "sums", "--student", "zed", ok=False)
    Book(small).give("bo", "style", 3)
    small.nbgrader("export")
    assert [
        [row[name] for name in ("raw_score", "score", "status")]
        for row in read_csv(small.root / "grades.csv")
    ] == [
        ["5", "", "awaiting marker"],
        ["8", "8", "marked"],
        ["", "", "unreadable"],
    ]


def test_the_formgraders_lists_agree_with_the_commands(book, monkeypatch):
    book.course.configure(timezone="Europe/London", late_percent_per_day=10)
    for student in ("ada", "bo", "cy", "di"):
        book.mark(student, timestamp="2027-06-02 09:00:00 America/Los_Angeles")
    book.give("ada", "style", 5)
    book.course.submit("cy", b"Again", "sums")
    shutil.rmtree(book.course.root / "submitted/di")
    book.course.configure(deadlines={"sums": "2027-06-01 12:00"})
    api = formgrader(book.course, monkeypatch)
    assert api.exchange_is_functional and api.course_id  # The formgrader warns unless it has both.
    assert api.get_assignments()[0]["display_duedate"] == "2027-06-01 12:00:00 BST"
    shown = [
        (s["student"], s["score"], s["autograded"], s["needs_manual_grade"])
        for s in api.get_submissions("sums")
    ]
    assert shown == [("ada", 8, True, False), ("bo", 4, True, True), ("cy", 0, False, False)]
    assert api.get_student_submissions("ada")[0]["score"] == api.get_students()[0]["score"] == 8
    book.course.configure(deadlines={})
    assert api.get_assignments()[0]["duedate"] is None
    assert book.stands("ada") == 10


def test_generate_feedback_follows_the_config_and_keeps_a_good_page(book, monkeypatch):
    course, config = book.course, book.course.root / "nbgrader_config.py"
    course.configure(timezone="UTC", deadlines={"sums": "2027-06-01 12:00"}, late_percent_per_day=10)
    book.mark("ada", timestamp="2027-06-02 09:00:00 UTC")
    book.give("ada", "style", 5)
    without = config.read_text()
    course.configure(extensions={"sums": {"ada": "2027-06-09 12:00"}})
    api = formgrader(course, monkeypatch)
    assert api.generate_feedback("sums", "ada")["success"]
    assert "10 / 10" in course.page_text("ada", "sums")
    config.write_text(without)
    api.generate_feedback("sums", "ada")
    assert "9 / 10" in (page := course.page_text("ada", "sums"))
    edit_master(course, "q2_sum", source="assert total([]) == 0")
    outcome = api.generate_feedback("sums", "ada")
    assert "coursework grade sums" in outcome["error"] and "Traceback" not in outcome["error"]
    assert course.page_text("ada", "sums") == page


@pytest.mark.filterwarnings("ignore:Passing unrecognized arguments")  # From a typo in nbgrader's API.
def test_release_feedback_sends_only_what_stands_today(book, monkeypatch):
    course = book.course
    for student in ("ada", "bo", "cy"):
        book.mark(student)
        book.give(student, "style", 5)
    course("feedback", "sums")
    book.give("ada", "style", 2)
    course.submit("bo", b"Again", "sums")
    shutil.rmtree(course.root / "submitted/cy")
    said = course.nbgrader("release_feedback", "sums", ok=False)
    assert "bo: Run `coursework grade sums`" in said and "cy: Their work" in said and "Traceback" not in said
    (page,) = course.root.glob("exchange/*/feedback/*.html")
    assert page.read_text() == course.page("ada", "sums") and "7 / 10" in course.page_text("ada", "sums")
    api = formgrader(course, monkeypatch)
    assert api.release_feedback("sums", "bo")["error"].startswith("These pages are out of date")
    assert api.release_feedback("sums", "ada")["success"]


@needs_confinement
def test_the_autograde_button_never_zeroes_marks(small, monkeypatch):
    small.submit("ada", {"mine.ipynb": small.solved("sums")}, "sums")
    small.submit("bo", {"work.pdf": b"%PDF"}, "sums")
    small.nbgrader("autograde", "sums")
    before, master = small.gradebook(), Notebook(small.master("sums"))
    for student in ("ada", "bo"):
        assert formgrader(small, monkeypatch).autograde("sums", student)["success"]
    assert small.gradebook() == before
    small.master("sums").write_text("{")
    outcome = formgrader(small, monkeypatch).autograde("sums", "ada")
    assert not outcome["success"] and "Traceback" not in outcome["error"]
    assert small.gradebook() == before and (small.root / "autograded/ada/sums/sums.ipynb").exists()
    master.save(small.master("sums"))
    assert Book(small).grade("ada").so_far == 5


def test_any_path_works(small, tmp_path):
    folder = "Teaching [2027] ML%202027?"
    (tmp_path / folder).mkdir()
    course = Course(shutil.move(small.root, tmp_path / folder))
    shutil.copytree(course.root / "source/sums", tmp_path / "saved")
    shutil.move(tmp_path / "saved", course.root / "source/sums/.ipynb_checkpoints")
    course.nbgrader("generate_assignment", "sums", "--force")
    assert [path.name for path in (course.root / "release/sums").iterdir()] == ["sums.ipynb"]
    book = Book(course)
    book.mark("ada", sums())
    book.give("ada", "style", 5)
    course.nbgrader("generate_feedback", "sums")
    book.mark("abe")
    course.nbgrader("export", "--student=ada")
    assert [row["score"] for row in read_csv(course.root / "grades.csv")] == ["10"]
    with book.rows() as rows:
        assert rows.assignment.files == {}
    assert [path.name for path in tmp_path.iterdir()] == [folder]
    assert len(course.gradebook()) == 8
    spy = "import os\ndouble = lambda x: 2 * x * any(name.endswith('.ipynb') for name in os.listdir())"
    course.submit("spy", course.solved("sums", q1=spy), "sums")
    course.grade("--student", "spy", assignment="sums")
    assert book.grade("spy").questions[0].score == 0, "The master must not be in the scratch folder."


def as_stock_nbgrader_left_it(course):
    """Both students have hand marks, comments and extra credit. Ada is late, and Bo has an extension."""
    with Gradebook(f"sqlite:///{course.root}/gradebook.db") as gradebook:
        gradebook.update_or_create_assignment("sums", duedate=datetime(2027, 6, 1, 12))
        for student in ("ada", "bo"):
            work = course.solved("sums", q2="def total(items):\n    return None")
            course.submit(student, {"sums.ipynb": work, "timestamp.txt": b"2027-06-02 09:00:00 UTC"}, "sums")
            shutil.copytree(course.root / "submitted" / student, course.root / "autograded" / student)
            gradebook.add_student(student)
            submission = gradebook.add_submission("sums", student, timestamp=datetime(2027, 6, 2, 9))
            submission.extension = timedelta(days=2) if student == "bo" else None
            for cell, values in {
                "q1_small": {"auto_score": 2, "extra_credit": 0.5},
                "q1_large": {"auto_score": 2},
                "q2_sum": {"auto_score": 0, "manual_score": 0.5},
                "style": {"manual_score": 3},
            }.items():
                grade = gradebook.find_grade(cell, "sums", "sums", student)
                for name, value in values.items():
                    setattr(grade, name, value)
            gradebook.find_comment("q2", "sums", "sums", student).manual_comment = "Close."
            gradebook.db.commit()
    for table in ("result", "given", "log", "assignment"):
        course.sql(f"drop table coursework_{table}")


def test_a_stock_gradebook_is_taken_over_with_its_late_plugin(small):
    as_stock_nbgrader_left_it(small)
    book = Book(small)
    assert book.stands("ada") == "not yet graded"
    assert "Totals that moved: none." in small.grade(assignment="sums")
    assert [book.stands("ada"), book.grade("ada").questions[1].comment] == [8, "Close."]
    with (small.root / "nbgrader_config.py").open("a") as config:
        config.write('c.AssignLatePenalties.plugin_class = "late.AnHourAMark"\n')
    (small.root / "late.py").write_text(
        "from nbgrader.plugins import BasePlugin\n"
        "class AnHourAMark(BasePlugin):\n"
        "    def late_submission_penalty(self, student, score, seconds):\n"
        "        return seconds / 36_000\n"
    )
    assert [row["total"] for row in small.marks("sums").values()] == ["5.9", "8"]


def test_a_stock_mark_is_held_if_the_answer_is_not_the_one_that_nbgrader_marked(small):
    as_stock_nbgrader_left_it(small)
    small.submit("bo", small.solved("sums"), "sums")
    small.grade(assignment="sums")
    book = Book(small)
    q2 = book.grade("bo").questions[1]
    assert (book.stands("ada"), book.stands("bo")) == (8, "awaiting marker")
    assert (q2.score, q2.earlier_mark, q2.earlier_comment) == (None, 0.5, "Close.")


@pytest.mark.slow
@needs_confinement
@pytest.mark.parametrize("name", ["ps1", "ps1_autotest"])
def test_nbgraders_example_course_is_taken_over_and_works_through_every_command(tmp_path, name):
    course = Course(tmp_path)
    for part in ("source", "submitted"):
        shutil.copytree(EXAMPLE / part, tmp_path / part)
    shutil.copy(EXAMPLE / "autotests.yml", tmp_path)
    for folder in tmp_path.glob("submitted/*/ps1"):
        folder.rename(folder.with_name(name))
    (tmp_path / "nbgrader_config.py").write_text('c.IncludeHeaderFooter.header = "source/header.ipynb"\n')
    course.nbgrader("generate_assignment", name, env=ACTIVATED, fresh=True)
    course.nbgrader("db", "assignment", "add", name, "--duedate", "2015-02-02 17:00:00 UTC")
    course.nbgrader("autograde", name, env=ACTIVATED, fresh=True)
    course.sql(
        "update grade set manual_score = 0.5, needs_manual_grade = 0 where auto_score is null"
        " and cell_id not in (select id from grade_cells where max_score = 0)"
    )
    course.sql("update comment set manual_comment = 'Seen.'")
    course.nbgrader("export")
    stock = {row["student_id"]: float(row["score"]) for row in read_csv(tmp_path / "grades.csv")}
    comments = course.sql("select id, manual_comment from comment")

    course("init", tmp_path)
    assert "Totals that moved: 1.\n  bitdiddle: " in course.grade(assignment=name)
    stock["bitdiddle"] += 0.5  # A right sum_of_squares is no longer charged for the slip in squares.
    assert {student: float(row["total"]) for student, row in course.marks(name).items()} == stock
    assert course.sql("select id, manual_comment from comment") == comments
    for command in ("validate", "release", "marks", "feedback", "report", "similar"):
        course(command, name)
    assert set(json.loads(course("explain", name, "--json"))) == set(stock)
    course(
        "adjust", name, "--student", "hacker", "--question", "squares", "--mark", 0.5, "--reason", "Appeal."
    )
    assert "Marked 0 " in course.nbgrader("autograde", name, fresh=True)
    course.nbgrader("generate_feedback", name, fresh=True)
    assert "Appeal." in course.page_text("hacker", name)
    course("erase", "hacker", "--yes")
    assert {student: float(row["total"]) for student, row in course.marks(name).items()} == {
        "bitdiddle": stock["bitdiddle"]
    }


@pytest.mark.slow
@pytest.mark.parametrize("assignment", ["part1", "lab"])
def test_the_stock_executor_agrees_on_a_right_notebook(course, assignment):
    course.submit("ada", course.solved(assignment), assignment)
    course.grade(assignment=assignment)
    ours = course.gradebook()
    (course.root / "gradebook.db").unlink()
    (course.root / "nbgrader_config.py").write_text("")
    course.nbgrader("generate_assignment", assignment, "--force", env=ACTIVATED, fresh=True)
    course.nbgrader("autograde", assignment, "--force", env=ACTIVATED, fresh=True)
    assert course.gradebook() == ours
    assert sum(score or 0 for _, _, score, _ in ours) == sum(course.points(assignment).values())
