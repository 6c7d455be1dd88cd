"""The batch marks only what changed, the same way every time, and survives being killed."""

import os
import signal
import subprocess
import time

import psutil
import pytest
from helpers import BIN, NOTEBOOK, UNCONFINED, Notebook, code, needs_confinement, read_csv

MEAN = "objective = lambda X, y, w: np.mean((y - X @ w) ** 2)"
CLASS = {
    "ada": {},
    "bo": {"q05": MEAN},
    "cy": {"q01": "nonull_df = raw_df", "q05": MEAN},
    "di": {"q12": "pass"},
}


def enrol(course):
    for student, answers in CLASS.items():
        course.submit(student, course.solved(**answers))
    return course


@pytest.fixture(scope="module")
def expected(new_course):
    course = enrol(new_course())
    course.grade("--jobs", 1)
    assert course.losses() == {"ada": {}, "bo": {"q05": 2}, "cy": {"q01": 1, "q05": 2}, "di": {"q12": 3}}
    return course.gradebook()


def submitted(course):
    return {path: path.read_bytes() for path in course.root.glob("submitted/**/*.*")}


def test_jobs_and_reruns_agree_and_leave_submissions_alone(course, expected):
    before = submitted(enrol(course))
    assert "Marked 4 " in course.grade("--jobs", 3)
    assert course.gradebook() == expected
    assert "Marked 0 submissions of part1; 4 unchanged" in course.grade()
    assert "Marked 4 " in course.grade("--force")
    assert course.gradebook() == expected
    assert submitted(course) == before


@needs_confinement
def test_nbgrader_autograde_and_export_give_the_same_marks(course, expected):
    enrol(course)
    folder = course.root / "submitted/bo/part1"
    (folder / "copy (1).ipynb").write_bytes(b"\xef\xbb\xbf" + (folder / NOTEBOOK).read_bytes())
    (folder / NOTEBOOK).rename(folder / "page.html")
    (course.root / "gradebook.db").unlink()
    course.nbgrader("autograde", "part1")
    assert course.gradebook() == expected
    assert [path.name for path in course.root.glob("autograded/bo/part1/*")] == [NOTEBOOK]
    assert "Marked 0 " in course.grade()
    course.nbgrader("export", "--assignment=part1")
    rows = {row["student_id"]: row for row in read_csv(course.root / "grades.csv")}
    assert [rows["cy"][name] for name in ("raw_score", "score", "status")] == ["42", "", "awaiting marker"]


@pytest.mark.parametrize("assignment", ["part1", "lab"])
def test_the_stock_executor_agrees_on_a_right_notebook(course, assignment):
    course.submit("ada", course.solved(assignment), assignment)
    course.grade(assignment=assignment)
    ours = course.gradebook()
    (course.root / "gradebook.db").unlink()
    (course.root / "nbgrader_config.py").write_text("")
    activated = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    course.nbgrader("generate_assignment", assignment, "--force", env=activated)
    course.nbgrader("autograde", assignment, "--force", env=activated)
    assert course.gradebook() == ours
    assert sum(score or 0 for _, _, score, _ in ours) == sum(course.points(assignment).values())


def test_only_what_changed_is_marked_again(course):
    course.submit("ada", course.solved())
    course.submit("bo", course.solved(q05=MEAN))
    course.grade()
    course.submit("bo", course.solved())
    assert course.marks()["bo"]["status"] == "not yet graded"
    assert "Marked 0 " in course.grade("--student", "ada")
    assert "Marked 1 " in course.grade()
    assert course.losses() == {"ada": {}, "bo": {}}
    course.configure(memory_mb=900)
    assert "Marked 2 " in course.grade()
    with (course.root / "source/part1/data.csv").open("a") as data:
        data.write("\n")
    assert "Marked 2 " in course.grade()
    assert "nothing in submitted/zed/part1" in course.grade("--student", "zed", ok=False)


def test_editing_and_adding_tests_keeps_a_markers_work(course):
    course.submit("ada", course.solved())
    course.grade()
    (course.root / "given.csv").write_text("student,question,mark,comment\nada,code_quality,4,Neat\n")
    course("marks", "part1", "--from", "given.csv")
    master = Notebook(course.master())
    master["q04_method"]["source"] = "assert prediction(np.eye(2), np.ones(2))[0] == 7, 'Stricter now.'"
    marks = {**master["q05_method"]["metadata"]["nbgrader"], "grade_id": "q05_extra", "points": 3}
    master.add("q05_method", code("assert objective(*toy_problem()) > 0", nbgrader=marks) | {"id": "extra"})
    master.remove("q06_method")
    master.save(course.master())
    assert "The master fails its own q04_method" in course.grade()
    row = course.marks()["ada"]
    assert [row[name] for name in ("q04", "q05", "q06", "code_quality", "total", "out_of")] == list(
        "1724"
    ) + ["49", "51"]
    course("feedback", "part1")
    assert "Neat" in course.page_text("ada")
    assert "Stricter now." in course.page_text("ada")
    course.nbgrader("generate_assignment", "part1", "--force")

    master.remove("code_quality")
    master.save(course.master())
    assert "no longer has the cell code_quality" in course.grade(ok=False)
    assert course.marks()["ada"]["code_quality"] == "4"


def test_loosening_a_test_lowers_no_mark(course):
    course.submit("ada", course.solved(q02=course.solutions()["q02"].replace("= nonull_df", "= raw_df")))
    course.submit("the-master", Notebook(course.master()))
    master = Notebook(course.master())
    master["q02_columns"]["source"] = "assert 'PM2.5' in clean_df"
    master.save(course.master())
    course.grade()
    assert course.losses() == {"ada": {}, "the-master": {}}


def start(course):
    command = [BIN / "coursework", "grade", "part1", *["--no-sandbox"] * bool(UNCONFINED)]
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


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it never happened")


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


def test_a_killed_run_resumes_and_leaves_nothing_behind(course, expected):
    enrol(course)
    whole = len(expected) // len(CLASS)
    points = [
        (os.kill, signal.SIGKILL, lambda run: family(run)),
        (os.killpg, signal.SIGINT, lambda run: len(family(run)) >= 4),
        (os.kill, signal.SIGKILL, lambda run: len(family(run)) >= 4),
        (os.killpg, signal.SIGKILL, lambda run: list(course.root.glob("autograded/*/part1/*.ipynb"))),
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
    course.grade()
    assert course.gradebook() == expected


def test_two_runs_at_once_mark_each_submission_once(course, expected):
    runs = [start(enrol(course)), start(course)]
    said = sorted(run.communicate()[0].decode().partition("Marked ")[2][0] for run in runs)
    assert said == ["0", "4"]
    assert [run.returncode for run in runs] == [0, 0]
    assert course.gradebook() == expected
