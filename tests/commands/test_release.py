"""`release` and `validate`: students get what they need, and nothing secret or broken."""

import json
import shutil
import zipfile
from pathlib import Path

import nbgrader
import pytest
from helpers import Course, Notebook, run, text
from masters import answer, by_hand, graded, task, write_master

from coursework.course import generate

GUIDE = Path(nbgrader.__file__).parent / "docs/source/user_guide"


def zipped(course, assignment="sums"):
    with zipfile.ZipFile(course.root / f"release/{assignment}.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def edit(course, cell, old, new):
    master = Notebook(path := course.root / "source/sums/sums.ipynb")
    master[cell]["source"] = master[cell]["source"].replace(old, new)
    master.save(path)


def files_of(course):
    return {path: path.read_bytes() for path in course.root.rglob("*") if path.is_file()}


def test_the_zip_holds_every_notebook_and_file_with_the_rules_and_follows_the_source(small):
    source = small.root / "source/sums"
    more = [
        text("<!-- rules -->\n.\n<!-- end rules -->"),
        answer("q1", "three = 3"),
        graded("q1_small", 1, "### BEGIN HIDDEN TESTS\nassert three == 3\n### END HIDDEN TESTS"),
    ]
    write_master(source / "then more.ipynb", more)
    (source / "tables").mkdir()
    (source / "tables/data.csv").write_text("my,own\n")
    (source / "draft.txt").write_text("Not meant for students.")
    small.configure(cpu_seconds=7, timezone="Europe/London", deadlines={"sums": "2027-06-01 12:00"})
    small.configure(late_percent_per_day=5)
    small("release")
    first = zipped(small)
    assert list(first) == ["sums.ipynb", "then more.ipynb", "draft.txt", "tables/data.csv"]
    assert first == {name: (small.root / "release/sums" / name).read_bytes() for name in first}
    for rule in (b"7 seconds", b"01 June 2027, 12:00 BST", b"costs 5%"):
        assert rule in first["then more.ipynb"]
    assert b"three == 3" not in first["then more.ipynb"]

    (source / "draft.txt").unlink()
    assert "release/sums.zip is out of date" in small("release", "--check", ok=False)
    small("release")
    assert "draft.txt" not in zipped(small)
    assert not (small.root / "release/sums/draft.txt").exists()


def test_check_writes_nothing_and_reads_the_zip(small):
    old_zip = (archive := small.root / "release/sums.zip").read_bytes()
    edit(small, "cell-1", "Define", "Write")
    before = files_of(small)
    assert "sums.ipynb, release/sums.zip are out of date" in small("release", "--check", ok=False)
    assert files_of(small) == before
    small("release")
    assert "is current" in small("release", "--check")
    for stale in (old_zip, old_zip[:50]):
        archive.write_bytes(stale)
        assert "release/sums.zip is out of date" in small("release", "--check", ok=False)
    archive.unlink()
    assert "is current" in small("release", "--check")


@pytest.mark.parametrize(
    "cell, old, new, cause",
    [
        ("q1_large", "-70", "-71", "q1_large"),
        ("q1_large", "== -70", "== (", "q1_large"),
        ("q1_large", "BEGIN HIDDEN", "BEGIN HIDEN", "BEGIN HIDEN TESTS"),
    ],
    ids=["fails its test", "syntax error", "mistyped marker"],
)
def test_a_broken_master_is_not_released(small, cell, old, new, cause):
    before = zipped(small)
    edit(small, cell, old, new)
    edit(small, "cell-1", "Define", "Write")
    assert cause in small("release", ok=False)
    assert zipped(small) == before
    assert (small.root / "release/sums/sums.ipynb").read_bytes() == before["sums.ipynb"]


@pytest.mark.slow
def test_validate_names_a_failing_test_and_a_leak(small):
    assert "the master earns 5 of 5, and the blank release 0" in small("validate")
    edit(small, "q1_large", "-70", "-71")
    edit(small, "q2_sum", "BEGIN HIDDEN", "BEGIN HIDEN")
    said = small("validate", ok=False)
    assert "q1_large" in said
    assert "BEGIN HIDEN TESTS" in said


@pytest.mark.slow
def test_validate_only_notes_a_test_that_warns_or_passes_a_blank(small):
    edit(small, "q1_small", "assert", "import warnings\nwarnings.warn('old')\nassert")
    edit(small, "q2_sum", "assert", "assert True or")
    said = small("validate")
    assert "Note: Stock nbgrader would take marks off the master in q1_small" in said
    assert "Note: q2 earns all its marks with no answer" in said


def test_nbgrader_with_the_first_versions_config_also_keeps_pictures_back_and_reads_old_metadata(small):
    steps = [
        "IncludeHeaderFooter",
        "InstantiateTests",
        "PublishRules",
        "LockCells",
        "ClearSolutions",
        "ClearOutput",
    ]
    steps += ["ClearHiddenTests", "ClearMarkScheme", "ComputeChecksums", "CheckCellMetadata"]
    homes = {"PublishRules": "coursework.course.release"}
    steps = [f"{homes.get(step, 'nbgrader.preprocessors')}.{step}" for step in steps] + [
        "coursework.hooks.SaveCells"
    ]
    (small.root / "nbgrader_config.py").write_text(f"c.GenerateAssignment.preprocessors = {steps}")
    picture = {"attachments": {"a.png": {"image/png": "U0VDUkVU"}}}
    cells = [
        by_hand("why", 1, "See ![](attachment:a.png)", kind=text) | picture,
        task("draw", 1, "Draw.\n=== BEGIN MARK SCHEME ===\n![](attachment:a.png)\n=== END MARK SCHEME ===")
        | picture,
    ]
    cells[0]["metadata"]["nbgrader"]["schema_version"] = 1
    write_master(small.root / "source/art/art.ipynb", cells)
    small.nbgrader("generate_assignment", "art")
    released = (small.root / "release/art/art.ipynb").read_text()
    assert "Draw." in released
    assert "U0VDUkVU" not in released
    assert "is current" in small("release", "art", "--check")


@pytest.mark.slow
def test_autotest_masters_are_released_as_nbgrader_does_and_start_one_kernel(tmp_path, monkeypatch):
    shutil.copytree(GUIDE / "source/ps1_autotest", tmp_path / "source/ps1")
    shutil.copy(GUIDE / "autotests.yml", tmp_path)
    course = Course(tmp_path)
    course.nbgrader("generate_assignment", "ps1")
    stock = {path.name: json.loads(path.read_bytes()) for path in tmp_path.glob("release/ps1/*.ipynb")}
    run(tmp_path, "coursework", "init", ".")
    course("release")
    for name, notebook in stock.items():
        ours = json.loads(zipped(course, "ps1")[name])
        assert [cell["source"] for cell in ours["cells"]] == [cell["source"] for cell in notebook["cells"]]
    assert "sha1" in str(stock["problem1.ipynb"])

    monkeypatch.setattr(generate.InstantiateTests, "preprocess", lambda *_: 1 / 0)
    master = Notebook(path := tmp_path / "source/ps1/problem1.ipynb")
    master.cells[0]["source"] += "\nA new remark."
    master.save(path)
    course("release")
    assert b"A new remark." in zipped(course, "ps1")["problem1.ipynb"]
    with (tmp_path / "autotests.yml").open("a") as templates:
        templates.write("\n# Edited.\n")
    assert "division by zero" in course("release", ok=False)


def test_mistakes_in_the_set_up_are_named(small, tmp_path):
    assert "coursework init" in run(tmp_path, "coursework", "grade", "sums", ok=False)
    assert "There are: sums" in small("grade", "part2", ok=False)
    assert "coursework collect sums" in small("grade", "sums", ok=False)
    assert "coursework grade sums" in small("export", "sums", ok=False)
    config = small.root / "nbgrader_config.py"
    sound = config.read_text()
    for slip, cause in [
        ("CourseWork.processes = 2", "c.CourseWork"),
        ("Coursework.deadlines = {'Sums': ''}", "Sums"),
        ("Coursework.cpu_secs = 1", "cpu_secs, which is not a setting"),
    ]:
        config.write_text(f"{sound}c.{slip}\n")
        assert cause in small("release", ok=False)
