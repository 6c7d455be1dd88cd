"""The batch marks only what changed, the same way every time, and survives being killed."""

import os
import shutil
import signal
import subprocess

import psutil
import pytest
from books import Book, edit_master
from helpers import BIN, UNCONFINED, Notebook, code, wait_until
from masters import SUMS, answer, by_hand, graded, write_master

from coursework.gradebook import log

HALF = "def double(x):\n    return 2 * abs(x)"
CLASS = {"ada": {}, "bo": {"q1": HALF}, "cy": {"q1": HALF, "q2": ""}, "di": {"q2": "pass"}}


def grade(course, *options, **keywords):
    return course.grade(*options, assignment="sums", **keywords)


def enrol(course):
    for student, answers in CLASS.items():
        course.submit(student, course.solved("sums", **answers), "sums")
    return course


@pytest.fixture
def course(small):
    return enrol(small)


@pytest.fixture(scope="module")
def marked(new_small_course):
    course = enrol(new_small_course())
    grade(course, "--jobs", 1)
    assert course.losses("sums") == {"ada": {}, "bo": {"q1": 2}, "cy": {"q1": 2, "q2": 1}, "di": {"q2": 1}}
    return course


@pytest.fixture(scope="module")
def expected(marked):
    return marked.gradebook()


@pytest.fixture
def done(marked, tmp_path):
    """The class once marked, with 4 for each student's style."""
    course = type(marked)(shutil.copytree(marked.root, tmp_path / "course"))
    for student in CLASS:
        Book(course).give(student, "style", 4, "Neat")
    return course


def totals(course):
    return [row["total"] or row["status"] for row in course.marks("sums").values()]


def test_jobs_and_reruns_agree_and_leave_submissions_alone(course, expected):
    def submitted():
        return {path: path.read_bytes() for path in course.root.glob("submitted/**/*.*")}

    before = submitted()
    assert "Marked 4 " in grade(course, "--jobs", 3)
    assert course.gradebook() == expected
    assert "Marked 0 submissions of sums; 4 unchanged" in grade(course)
    assert "Marked 4 " in grade(course, "--force")
    assert course.gradebook() == expected
    assert submitted() == before


def test_only_what_changed_is_marked_again(done):
    done.submit("bo", done.solved("sums"), "sums")
    assert totals(done) == ["9", "not yet graded", "6", "8"]
    assert "Marked 0 " in grade(done, "--student", "ada")
    said = grade(done)
    assert "Marked 1 " in said and "Totals that moved: 1.\n  bo: 7 → held for a marker" in said
    assert "nothing in submitted/zed/sums" in grade(done, "--student", "zed", ok=False)


def test_editing_adding_and_removing_tests_keeps_a_markers_work(done):
    write_master(done.master("sums"), [*SUMS[:4], graded("q1_zero", 3, "assert double(0) == 0"), *SUMS[5:]])
    assert "The totals of 3 others are held" in grade(done, "--student", "ada")
    assert totals(done) == ["10", *["master changed"] * 3]
    assert "Totals that moved: 3.\n  bo: 7 → 10\n  cy: 6 → 9\n  di: 8 → 9" in grade(done)
    assert done.marks("sums")["bo"]["out_of"] == "11"
    done("feedback", "sums")
    assert "Neat" in done.page_text("ada", "sums")


def test_loosening_a_test_lowers_no_mark(done):
    before = totals(done)
    edit_master(done, "q1_large", source="assert double(35) == 70")
    grade(done)
    assert (before, totals(done)) == (["9", "7", "6", "8"], ["9", "9", "8", "8"])


@pytest.mark.parametrize("broken", ["assert double(2) == 5", "assert double(2) == == 4"])
def test_a_broken_master_holds_every_total_on_every_run(done, broken):
    sound = Notebook(done.master("sums"))
    edit_master(done, "q1_large", source=f"### BEGIN HIDDEN TESTS\n{broken}\n### END HIDDEN TESTS")
    for _ in range(2):
        assert "q1_large" in grade(done, ok=False)
        assert "q1_large" in done("export", "sums", ok=False)
    assert {Book(done).stands(student) for student in CLASS} == {"master is broken"}
    assert "master is broken" in (done.root / "exports/sums-marks.csv").read_text()
    assert "master is broken" in done.nbgrader("export", ok=False)
    sound.save(done.master("sums"))
    assert totals(done) == ["9", "7", "6", "8"]


def test_an_edited_header_has_the_work_marked_again(small):
    with (small.root / "nbgrader_config.py").open("a") as config:
        config.write('c.IncludeHeaderFooter.header = "source/header.ipynb"\n')
    edit_master(small, "q1_large", source="assert double(tried) == 2 * tried")
    small.submit("bo", small.solved("sums", q1=HALF), "sums")
    for tried, lost in ((35, {}), (-35, {"q1": 2})):
        write_master(small.root / "source/header.ipynb", [code(f"tried = {tried}")])
        grade(small)
        assert small.losses("sums") == {"bo": lost}


def test_removing_a_folder_clears_a_clash_of_ids(done):
    done.submit("bo@uni.edu", done.solved("sums"), "sums")
    grade(done)
    Book(done).give("bo@uni.edu", "style", 5)
    heading = "Identifier,Full name,Email address,Status,Grade,Maximum Grade"
    (done.root / "sheet.csv").write_text(f"{heading}\nParticipant 1,Bo,bo@uni.edu,,,10.00\n")
    assert "both fit" in done("export", "sums", "--sheet", "sheet.csv", ok=False)
    shutil.rmtree(done.root / "submitted/bo")
    done("export", "sums", "--sheet", "sheet.csv")
    assert Book(done).stands("bo") == "absent"
    assert ",,10,10.00" in (done.root / "exports/sums-upload.csv").read_text()


def test_where_code_cannot_be_confined_the_advice_is_given(done, monkeypatch):
    landlockpy = pytest.importorskip("landlockpy")

    def refuse():
        raise PermissionError(1, "Operation not permitted")

    monkeypatch.setattr(landlockpy, "abi_version", refuse)
    assert "--no-sandbox" in done("grade", "sums", "--force", ok=False)


def test_a_monstrous_cell_does_not_stall_collect(small, tmp_path):
    """At these sizes, work that grows with the square of the cell would take a quarter of an hour."""
    for student, source in {"token": "a" * 1_000_000 + " (", "shell": "!echo hello\n" * 5000}.items():
        small.solved("sums", q1=source).strip().save(tmp_path / f"sums_{student}.ipynb")
    assert "Collected 2 students" in small("collect", "sums", tmp_path)


def test_a_lost_gradebook_is_said_to_be(done):
    (done.root / "gradebook.db").unlink()
    assert "no marks for sums" in done("export", "sums", ok=False)
    said = grade(done)
    assert "lost the marks of ada, bo, cy, di" in said and "marks given by hand" in said
    assert "lost" not in grade(done)


def test_several_notebooks_make_one_grade(small):
    square = "def square(x):\n    ### BEGIN SOLUTION\n    return x * x\n    ### END SOLUTION"
    more = [answer("q1", square), graded("q1_small", 3, "assert square(3) == 9"), by_hand("why", 1, "1 + 1")]
    write_master(small.root / "source/sums/then.ipynb", more)
    small("release")
    first, second = small.solved("sums"), Notebook(small.root / "source/sums/then.ipynb")
    small.submit("ada", {"sums.ipynb": first, "then.ipynb": second}, "sums")
    small.submit("bo", {"sums.ipynb": first}, "sums")
    grade(small)
    book = Book(small)
    for student, question in (("ada", "style"), ("ada", "why"), ("bo", "style")):
        book.give(student, question, 1)
    small("adjust", "sums", "--student", "ada", "--question", "then/q1", "--mark", 2, "--reason", "Slow.")
    columns = ("sums/q1", "q2", "style", "then/q1", "why", "total", "out_of")
    assert [[float(row[name]) for name in columns] for row in small.marks("sums").values()] == [
        [4, 1, 1, 2, 1, 9, 14],
        [4, 1, 1, 0, 0, 6, 14],
    ]
    assert {path.name for path in small.root.glob("autograded/bo/sums/*")} == {"sums.ipynb", "then.ipynb"}
    assert book.log("ada", log.MARK)[-1].question == "then/q1"


def start(course):
    command = [BIN / "coursework", "grade", "sums", *["--no-sandbox"] * bool(UNCONFINED)]
    return subprocess.Popen(
        command,
        cwd=course.root,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # A background job inherits it ignored.
    )


def family(run):
    try:
        return psutil.Process(run.pid).children(recursive=True)
    except psutil.NoSuchProcess:
        return []


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.slow
def test_a_killed_run_resumes_and_leaves_nothing_behind(course, expected):
    enrol(course)
    whole = len(expected) // len(CLASS)
    points = [
        (os.kill, signal.SIGKILL, lambda run: family(run)),
        (os.killpg, signal.SIGINT, lambda run: len(family(run)) >= 4),
        (os.kill, signal.SIGKILL, lambda run: len(family(run)) >= 4),
        (os.killpg, signal.SIGKILL, lambda run: list(course.root.glob("autograded/*/sums/*.ipynb"))),
    ]
    for kill, how, is_time in points:
        run = start(course)
        wait_until(lambda: is_time(run))  # noqa: B023
        started = family(run)
        kill(run.pid, how)
        said = run.communicate()[0].decode()
        assert "Traceback" not in said
        assert (how == signal.SIGINT) == ("run it again" in said)
        wait_until(lambda: all(map(is_gone, started)))  # noqa: B023
        assert set(course.gradebook()) <= set(expected)
        assert len(course.gradebook()) % whole == 0
    grade(course)
    assert course.gradebook() == expected


def test_two_runs_at_once_mark_each_submission_once(course, expected):
    runs = [start(enrol(course)), start(course)]
    said = sorted(run.communicate()[0].decode().partition("Marked ")[2][0] for run in runs)
    assert said == ["0", "4"]
    assert [run.returncode for run in runs] == [0, 0]
    assert course.gradebook() == expected
