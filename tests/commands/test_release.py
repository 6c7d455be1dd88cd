"""`release` and `validate`: students get a notebook that runs, and nothing secret."""

import shutil
import zipfile

import nbformat
import pytest
from helpers import NOTEBOOK, ROOT, Course, Notebook, needs_real_data, run, text
from nbclient import NotebookClient

ASSIGNMENTS = ["part1", "lab"]
NO_DATA = {"COURSEWORK_DATA": ""}


def test_the_committed_release_is_current_and_is_what_nbgrader_makes(pristine):
    run(ROOT, "coursework", "release", "--check")
    for path in ROOT.glob("release/*/*.ipynb"):
        assert path.read_bytes() == (pristine.root / path.relative_to(ROOT)).read_bytes()


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
def test_the_release_holds_no_secret_and_nothing_of_ours(pristine, assignment):
    release = pristine.blank(assignment)
    sources = "\n".join(cell["source"] for cell in release.cells)
    for secret in ("SOLUTION", "HIDDEN TESTS", "import coursework", "from coursework", "72.40", "87.60"):
        assert secret not in sources
    assert not any(cell.get("outputs") for cell in release.cells)
    assert "20 seconds of processor time" in sources


def test_part1_has_the_published_marks(pristine):
    assert list(pristine.points().values()) == [1, 1, 2, 2, 4, 4, 4, 3, 3, 2, 4, 3, 2, 8, 2]
    assert pristine.blank()["code_quality"]["metadata"]["nbgrader"]["points"] == 5


def test_the_masters_validate(course):
    said = course("validate")
    assert "part1: the master earns 45 of 45, and the blank release 0." in said
    assert "lab: the master earns" in said
    assert "Success" in course.nbgrader("validate", course.master())


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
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


def test_validate_fails_on_a_broken_solution(course):
    master = Notebook(course.master())
    master["q05"]["source"] = master["q05"]["source"].replace("np.sum", "np.mean")
    master.save(course.master())
    said = course("validate", "part1", ok=False)
    assert "earns 43 of 45" in said
    assert "fails its test q05_values" in said


def test_validate_names_every_secret_that_would_be_released(course):
    master = Notebook(course.master())
    master["q05_method"]["source"] = master["q05_method"]["source"].replace(
        "BEGIN HIDDEN TESTS", "BEGIN HIDEN TESTS"
    )
    master["q06_method"]["source"] = master["q06_method"]["source"].replace(" HIDDEN TESTS", "")
    master.add("q09", text("Hint: `return X.T @ (X @ w - y) / len(y) + alpha * np.sign(w)`") | {"id": "hint"})
    master.save(course.master())
    (course.master().parent / "notes.py").write_text(master["q04"]["source"])
    said = course("validate", "part1", ok=False)
    for cause in (
        "BEGIN HIDEN TESTS",
        "q06_method would be released using",
        "give away part of q09",
        "notes.py",
    ):
        assert cause in said


@needs_real_data
def test_release_bundles_the_data_and_publishes_the_rules(course):
    course.configure(
        cpu_seconds=7,
        timezone="Europe/London",
        deadlines={"part1": "2027-06-01 12:00"},
        late_percent_per_day=5,
    )
    assert "out of date" in course("release", "part1", "--check", ok=False)
    course("release")
    with zipfile.ZipFile(course.root / "release/part1.zip") as bundle:
        assert bundle.namelist() == [NOTEBOOK, "data.csv"]
        for rule in (b"7 seconds", b"01 June 2027, 12:00 BST", b"costs 5%"):
            assert rule in bundle.read(NOTEBOOK)
    (course.master().parent / "answers.txt").write_text(course.solutions()["q01"])
    assert "give away" in course("release", "part1", ok=False)


@needs_real_data
def test_the_real_data_gives_the_reference_values(course):
    """With a search cut down to the candidate that the full one chooses."""
    master = Notebook(course.master())
    best = "param_grid={'max_features': [8], 'max_samples': [0.1], 'n_estimators': [100]}, cv=2"
    master["full_search"]["source"] = master["full_search"]["source"].replace("n_jobs=-1", best)
    master.save(course.master())
    said = course("validate", "part1", "--full")
    for value in ("(34284, 8)", "29141 to train and 5143", "72.405", "87.605", "56.02 76.14"):
        assert value in said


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


def test_mistakes_in_the_set_up_are_named(course, tmp_path):
    assert "coursework init" in run(tmp_path, "coursework", "grade", "part1", ok=False)
    assert "There are: lab, part1" in course("grade", "part2", ok=False)
    assert "coursework collect part1" in course("grade", "part1", ok=False)
    assert "coursework grade part1" in course("export", "part1", ok=False)
    assert "exists already" in course("init", ".", ok=False)
    config = course.root / "nbgrader_config.py"
    sound = config.read_text()
    for slip, cause in [
        ("CourseWork.processes = 2", "c.CourseWork"),
        ("Coursework.deadlines = {'Part1': ''}", "Part1"),
    ]:
        config.write_text(f"{sound}c.{slip}\n")
        assert cause in course("release", ok=False)
    config.write_text(sound)
    course.configure(cpu_secs=1)
    assert "cpu_secs, which is not a setting" in course("release", ok=False)
