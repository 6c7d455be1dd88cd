"""The PM2.5 course: its committed release, its reference values and its demo."""

import re
import shutil
import subprocess
from collections import Counter

import nbformat
import pytest
from helpers import BIN, ROOT, Course, Notebook, needs_real_data, run
from nbclient import NotebookClient
from nbgrader.api import Gradebook

from coursework.course.folder import Course as Folder
from coursework.pm25.demo_record import begin_demo

ASSIGNMENTS = ["part1", "lab"]
NO_DATA = {"COURSEWORK_DATA": ""}
COMMITTED = Course(ROOT)


def test_the_committed_release_is_current_and_gives_nothing_away():
    assert COMMITTED("release", "--check").count("is current") == 2


@pytest.mark.slow
def test_the_committed_release_is_what_nbgrader_makes(pristine):
    for path in ROOT.glob("release/*/*.ipynb"):
        assert path.read_bytes() == (pristine.root / path.relative_to(ROOT)).read_bytes()


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
def test_the_release_holds_no_secret_and_nothing_of_ours(assignment):
    release = COMMITTED.blank(assignment)
    sources = "\n".join(cell["source"] for cell in release.cells)
    for secret in ("SOLUTION", "HIDDEN TESTS", "import coursework", "from coursework", "72.40", "87.60"):
        assert secret not in sources
    assert not any(cell.get("outputs") for cell in release.cells)
    assert "20 seconds of processor time" in sources


def test_part1_has_the_published_marks():
    assert list(COMMITTED.points().values()) == [1, 1, 2, 2, 4, 4, 4, 3, 3, 2, 4, 3, 2, 8, 2]
    assert COMMITTED.blank()["code_quality"]["metadata"]["nbgrader"]["points"] == 5


@pytest.mark.slow
def test_the_masters_validate(course):
    said = course("validate")
    assert "part1: the master earns 45 of 45, and the blank release 0." in said
    assert "lab: the master earns" in said
    stock = subprocess.run(
        [BIN / "nbgrader", "validate", course.master()], cwd=course.root, capture_output=True
    )
    assert b"Success" in stock.stdout


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
@pytest.mark.slow
def test_a_solved_release_runs_in_a_plain_kernel_with_its_plots(pristine, tmp_path, assignment):
    """All but the full search, which `validate --full` runs."""
    shutil.copytree(pristine.master(assignment).parent, tmp_path / "home")
    solved = pristine.solved(assignment)
    solved.cells[:] = [
        cell
        for cell in solved.cells
        if "forest_search." not in cell["source"] or "ParameterGrid" in cell["source"]
    ]
    notebook = nbformat.reads(bytes(solved).decode(), 4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell("import sys\nsys.modules['coursework'] = None"))
    NotebookClient(notebook, skip_cells_with_tag="none").execute(cwd=tmp_path / "home")
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) >= 4
    assert not [output for output in outputs if output.get("name") == "stderr"]
    assert ("SYNTHETIC" in outputs[0]["text"].upper()) == (tmp_path / "home/SYNTHETIC.txt").exists()


@needs_real_data
@pytest.mark.slow
def test_the_real_data_gives_the_reference_values(course):
    """With a search cut down to the candidate that the full one chooses."""
    master = Notebook(course.master())
    best = "param_grid={'max_features': [8], 'max_samples': [0.1], 'n_estimators': [100]}, cv=2"
    master["full_search"]["source"] = master["full_search"]["source"].replace("n_jobs=-1", best)
    master.save(course.master())
    said = course("validate", "part1", "--full")
    for value in ("(34284, 8)", "29141 to train and 5143", "72.405", "87.605", "56.02 76.14"):
        assert value in said


@pytest.mark.slow
def test_the_stand_in_is_for_the_demo_only(tmp_path):
    run(tmp_path, "coursework", "init", "course")
    course = Course(tmp_path / "course")
    assert "COURSEWORK_OFFLINE" in course("release", ok=False, env=NO_DATA)
    assert "synthetic" in course("demo", env=NO_DATA | {"COURSEWORK_LANDLOCK_ABI": "0"})
    assert "synthetic" in course.page_text("sample-perfect")
    assert "synthetic" in course("release", ok=False, env=NO_DATA)
    course.submit("ada", course.solved())
    assert "before marking real work" in course.grade(ok=False, env=NO_DATA)
    assert "real students (ada)" in course("demo", ok=False, env=NO_DATA)
    course("demo", "--clean", env=NO_DATA)
    assert [path.name for path in course.root.glob("submitted/*")] == ["ada"]


@pytest.mark.slow
def test_the_demo_tells_one_story_and_cleans_up_after_itself(course):
    before = {path for path in course.root.rglob("*") if path.is_file()}
    said = course("demo").partition("== part1")[2]
    statuses = [line[43:60].strip() for line in said.split("\n") if line.startswith("  sample-")]
    [summary] = re.findall(r"^Status: (.*)\.$", said, re.MULTILINE)
    assert sorted(summary.split(", ")) == sorted(f"{n} {status}" for status, n in Counter(statuses).items())
    assert said.count("awaiting marker") == 2
    assert re.search(r"sample-perfect +45 +50", said)
    assert re.search(r"sample-one-token keeps 2 of 4 in q05.\nFix: .*\n.* - +print.*\n.* \+ +return", said)
    assert "lecture slides" in said and "lecture slides" in course.page_text("sample-mean-error")
    assert re.search(r"beyond chance: 1.\n.*\(sample-loops\) and .*\(sample-loops-renamed\)", said)
    for path in re.findall(r"  (exports/\S+)$", said, re.MULTILINE):
        assert (course.root / path).is_file()
    course("demo", "--clean")
    left = {path for path in course.root.rglob("*") if path.is_file()} - before
    assert [path for path in left if ".coursework" not in str(path)] == []


def test_cleaning_up_leaves_an_open_formgrader_able_to_read_real_work(small):
    (small.root / "gradebook.db").unlink()
    begin_demo(Folder.at(small.root), [])
    small.submit("sample-perfect", small.solved("sums"), "sums")
    small.grade(assignment="sums")
    with Gradebook(f"sqlite:///{small.root}/gradebook.db") as held_open:
        assert [student.id for student in held_open.students] == ["sample-perfect"]
        held_open.db.commit()
        assert "Removed 1 sample student," in small("demo", "--clean")
        small.submit("ada", small.solved("sums"), "sums")
        small.grade(assignment="sums")
        assert held_open.find_submission("sums", "ada").score == 5
        assert [student.id for student in held_open.students] == ["ada"]
