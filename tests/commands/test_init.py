"""`init`: a new course, an empty one, and one that nbgrader already runs."""

import re
import shutil
import subprocess
from pathlib import Path

import nbgrader
import pytest
from helpers import Course, run
from masters import SUMS, write_master
from nbgrader.api import Gradebook

from coursework.config import load_config
from coursework.course.folder import Course as Folder

GUIDE = Path(nbgrader.__file__).parent / "docs/source/user_guide"


def init(folder, *options, ok=True):
    return run(folder.parent, "coursework", "init", folder, *options, ok=ok)


def ignored(folder, *names):
    subprocess.run(["git", "init", "-q", folder], check=True)
    asked = subprocess.run(["git", "check-ignore", *names], cwd=folder, capture_output=True, text=True)
    return asked.stdout.split()


def test_git_ignores_our_data_and_students_work_but_not_a_lecturers_data(tmp_path):
    ours = ["source/part1/data.csv", "release/part1/data.csv", "source/lab/pm25_train_data.csv"]
    private = ["submitted/ada/a.ipynb", "gradebook.db", "exports/a-marks.csv", "exchange/c/inbound/ada"]
    own = ["source/mine/data.csv", "release/mine/data.csv", "data/data.csv", "data.csv"]
    init(tmp_path / "full"), init(tmp_path / "empty", "--empty")
    assert ignored(tmp_path / "full", *ours, *private, *own) == ours + private
    assert ignored(tmp_path / "empty", *ours, *private, *own) == private


@pytest.mark.parametrize("options", [[], ["--empty"]])
def test_a_course_gets_the_lecturers_pages_and_their_links_work(tmp_path, options):
    init(tmp_path, *options)
    pages = sorted(tmp_path.glob("docs/*"))
    assert {"lecturers.md", "lms.md", "writing-questions.md"} <= {page.name for page in pages}
    assert not {"performance.md", "feedback.png"} & {page.name for page in pages}
    for page in pages:
        for link in re.findall(r"\]\((?!http|#|attachment)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name} links to {link}"


def test_an_empty_course_has_one_example_that_can_be_released_and_marked(tmp_path):
    assert "coursework release example" in init(tmp_path / "my course", "--empty")
    course = Course(tmp_path / "my course")
    assert [path.name for path in course.root.glob("source/*")] == ["example"]
    assert not (course.root / "data").exists()
    course("release", "example")
    course.submit("ada", course.solved("example"), "example")
    course.grade(assignment="example")
    assert course.marks("example")["ada"]["words"] == "2"
    assert "PM2.5" in course("demo", ok=False)


def test_a_file_in_the_way_is_never_overwritten(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/lms.md").write_text("mine")
    assert "exists already" in init(tmp_path, ok=False)
    assert [path.name for path in tmp_path.rglob("*.*")] == ["lms.md"]


THEIRS = """c = get_config()  # Salle de cours: \u00e9t\u00e9\r
c.ExecutePreprocessor.timeout = 240\r
c.LateSubmissionPlugin.penalty_method = "zero"\r
c.ExportApp.plugin_class = "mine.Export"\r
c.Autograde.autograde_preprocessors = []\r
c.GenerateAssignment.preprocessors = ["nbgrader.preprocessors.ClearSolutions"]""".encode()


def test_an_existing_course_keeps_its_files_and_settings(tmp_path):
    write_master(tmp_path / "source/sums/sums.ipynb", SUMS)
    (tmp_path / "nbgrader_config.py").write_bytes(THEIRS)
    (tmp_path / ".gitignore").write_text("*.tmp")
    assert "c.Autograde.autograde_preprocessors is kept, but marking does not use it" in init(tmp_path)
    written = (tmp_path / "nbgrader_config.py").read_bytes()
    assert written.startswith(THEIRS)
    assert ignored(tmp_path, "a.tmp", "exports/a.csv", "source/sums/data.csv") == ["a.tmp", "exports/a.csv"]
    assert [path.name for path in tmp_path.glob("source/*")] == ["sums"]
    config, settings = load_config(tmp_path), Folder.at(tmp_path).settings
    assert (settings.cpu_seconds, config.LateSubmissionPlugin.penalty_method) == (240, "zero")
    assert config.ExportApp.plugin_class == "mine.Export"
    assert config.GenerateAssignment.preprocessors[1:] == ["nbgrader.preprocessors.ClearSolutions"]
    assert "nothing was changed" in init(tmp_path)
    assert (tmp_path / "nbgrader_config.py").read_bytes() == written


def scores_of(course, student):
    return [(cell, auto or 0, manual) for who, cell, auto, manual in course.gradebook() if who == student]


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["--autotest"]])
def test_a_course_marked_by_nbgrader_is_marked_here_in_two_commands(tmp_path, options):
    run(tmp_path, "nbgrader", "quickstart", "c101", *options)
    course = Course(tmp_path / "c101")
    shutil.copytree(GUIDE / "submitted", course.root / "submitted")
    course.nbgrader("generate_assignment", "ps1")
    course.nbgrader("autograde", "ps1")
    with Gradebook(f"sqlite:///{course.root}/gradebook.db", "c101") as gradebook:
        submission = gradebook.find_submission("ps1", "hacker")
        for grade in (
            g for notebook in submission.notebooks for g in notebook.grades if g.auto_score is None
        ):
            grade.manual_score, grade.needs_manual_grade = grade.max_score / 2, False
        gradebook.find_comment(
            "sum_of_squares_equation", "problem1", "ps1", "hacker"
        ).manual_comment = "Nearly."
        gradebook.db.commit()
        total = submission.score
    before = scores_of(course, "hacker")

    assert "Next: coursework grade ps1" in course("init", ".")
    course.grade(assignment="ps1")
    assert scores_of(course, "hacker") == before
    assert float(course.marks("ps1")["hacker"]["total"]) == total
    course("feedback", "ps1")
    assert "Nearly." in course.page_text("hacker", "ps1")
    course("release")
