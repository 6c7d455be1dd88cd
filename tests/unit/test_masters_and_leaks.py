"""Making a release from a master in memory, remembering it, and finding what it would give away."""

import json
import shutil

import pytest
from helpers import ROOT, code, text
from masters import SUMS, answer, by_hand, graded, locked, task, write_master

from coursework.commands import init, prepare
from coursework.course import bundle, generate
from coursework.course.folder import Course
from coursework.course.leaks import leaks, slips
from coursework.course.release import load_masters
from coursework.errors import CourseworkError

OLD_CONFIG = """c.GenerateAssignment.preprocessors = [
    "nbgrader.preprocessors.IncludeHeaderFooter", "nbgrader.preprocessors.InstantiateTests",
    "coursework.course.release.PublishRules", "nbgrader.preprocessors.LockCells",
    "nbgrader.preprocessors.ClearSolutions", "nbgrader.preprocessors.ClearOutput",
    "nbgrader.preprocessors.ClearHiddenTests", "nbgrader.preprocessors.ClearMarkScheme",
    "nbgrader.preprocessors.ComputeChecksums", "nbgrader.preprocessors.CheckCellMetadata",
    "coursework.hooks.SaveCells"]
"""
CONFIGS = {"ours": (ROOT / "nbgrader_config.py").read_text(), "the first version's": OLD_CONFIG, "stock": ""}
SOLVED = """def area(width, height):
    ### BEGIN SOLUTION
    product = width * height
    return product
    ### END SOLUTION"""
HIDDEN = (
    "### BEGIN HIDDEN TESTS\nassert area(12345, 2) == 24690, 'Multiply the two sides.'\n### END HIDDEN TESTS"
)


def assignment_of(root, cells=None, config=None, **files):
    if cells is not None:
        write_master(root / "source/a/a.ipynb", cells)
    if config is not None or not (root / "nbgrader_config.py").exists():
        (root / "nbgrader_config.py").write_text(config or "")
    for name, content in files.items():
        (root / "source/a" / name).write_text(content)
    return Course.at(root).assignment("a")


def released(assignment):
    return b"".join(bundle.notebooks(load_masters(assignment)).values()).decode()


def leaked(root, cells, config=None, **files):
    assignment = assignment_of(root, cells, config, **files)
    return "\n".join(leaks(assignment, *load_masters(assignment)))


def with_pictures(cell, *names):
    return cell | {"attachments": {name: {"image/png": f"PIXELS/{name}"} for name in names}}


PICTURED = [
    with_pictures(by_hand("whole", 1, "It peaks. ![](attachment:secret1.png)", kind=text), "secret1.png"),
    with_pictures(
        by_hand(
            "part",
            1,
            "Label ![](attachment:a%20map.png) and ![](attachment:x.png.png)\n"
            '=== BEGIN SOLUTION ===\n<img src="attachment:x.png"> ![](key.png)\n=== END SOLUTION ===',
            kind=text,
        ),
        *("a map.png", "x.png.png", "x.png"),
    ),
    with_pictures(
        task(
            "draw",
            1,
            "Draw ![](attachment:both.png) ![](photo.png)\n=== BEGIN MARK SCHEME ===\n"
            "![](attachment:secret2.png) ![](attachment:both.png) ![](photo.png)\n=== END MARK SCHEME ===",
        ),
        *("both.png", "secret2.png"),
    ),
]


@pytest.mark.parametrize("config", CONFIGS)
def test_pictures_of_model_answers_and_mark_schemes_are_not_released(tmp_path, config):
    files = {"key.png": "", "photo.png": "", "unnamed.png": ""}
    assignment = assignment_of(tmp_path, PICTURED, CONFIGS[config], **files)
    [master] = load_masters(assignment)
    attached = [sorted(cell.get("attachments", [])) for cell in master.release["cells"]]
    assert attached == [[], ["a map.png", "x.png.png"], ["both.png"]]
    assert list(bundle.other_files(assignment, [master])) == ["photo.png", "unnamed.png"]
    assert "attachment:secret2.png" in master.cells[2].source


@pytest.mark.parametrize("version", [None, 1, 2])
def test_old_metadata_gives_the_same_questions_and_leaves_the_master_alone(tmp_path, version):
    cells = json.loads(json.dumps(SUMS[:-1]))
    for marks in filter(None, (cell["metadata"].get("nbgrader") for cell in cells)):
        del marks["task"], marks["schema_version"]
        marks |= {"schema_version": version} if version else {"points": str(marks.get("points", ""))}
    assignment = assignment_of(tmp_path, cells)
    before = assignment.masters[0].read_bytes()
    [master] = load_masters(assignment)
    assert {q.id: [test.points for test in q.tests] for q in master.questions} == {"q1": [2, 2], "q2": [1]}
    assert "-35" not in released(assignment)
    assert assignment.masters[0].read_bytes() == before


@pytest.mark.parametrize(
    "cell, cause",
    [
        (answer("q1", "x = 1"), "Duplicate grade id: q1"),
        (answer("q9", "### BEGIN SOLUTION\nx = 1"), "no end solution.*cell q9"),
        (code("### BEGIN SOLUTION\nx = 1\n### END SOLUTION"), "non-solution cell.*BEGIN SOLUTION"),
        (
            code("", nbgrader={"grade": True, "solution": False, "locked": False, "schema_version": 3}),
            "grade_id",
        ),
        (graded("t", 1, "### AUTOTEST double(1)"), "no autotests.yml"),
    ],
)
def test_a_fault_in_a_master_is_named(tmp_path, cell, cause):
    with pytest.raises(CourseworkError, match=f"source/a/a.ipynb.*{cause}"):
        load_masters(assignment_of(tmp_path, [*SUMS, cell]))


def test_a_header_with_clashing_ids_gives_the_same_release_every_time(tmp_path):
    write_master(tmp_path / "head.ipynb", [text("Put your name here.")])
    assignment = assignment_of(tmp_path, SUMS, 'c.IncludeHeaderFooter.header = "head.ipynb"')
    first = released(assignment)
    shutil.rmtree(tmp_path / ".coursework-cache")
    assert "Put your name here." in first
    assert released(assignment) == first


def test_a_master_is_made_again_when_and_only_when_something_changes(tmp_path, monkeypatch):
    runs, run = [], generate.Generation.run
    monkeypatch.setattr(generate.Generation, "run", lambda self: runs.append(1) or run(self))
    config = 'c.IncludeHeaderFooter.header = "head.ipynb"\n'
    write_master(tmp_path / "one/head.ipynb", [text("<!-- rules -->\n.\n<!-- end rules -->")])
    first = released(assignment_of(tmp_path / "one", SUMS, config))
    root = shutil.copytree(tmp_path / "one", tmp_path / "copy")
    assert (released(assignment_of(root)), len(runs)) == (first, 1)
    assert "7 seconds" in released(
        assignment_of(root, config=(config := config + "c.Coursework.cpu_seconds = 7\n"))
    )
    assert "TODO" in released(
        assignment_of(root, config=config + "c.ClearSolutions.code_stub = {'python': '# TODO'}")
    )
    write_master(root / "head.ipynb", [text("New header")])
    assert "New header" in released(assignment_of(root))
    assert "New cell" in released(assignment_of(root, [*SUMS, text("New cell")]))
    (root / ".coursework-cache/a/a.ipynb.json").write_text('{"cut short')
    assert "New cell" in released(assignment_of(root))


def test_a_lecturers_own_steps_and_delimiters_are_used(tmp_path):
    (tmp_path / "house_style.py").write_text(
        "import nbformat\nfrom nbgrader.preprocessors import NbGraderPreprocessor\n"
        "class Step(NbGraderPreprocessor):\n"
        "    def preprocess(self, nb, resources):\n"
        "        nb.cells = [cell for cell in nb.cells if 'staff only' not in cell.source]\n"
        "        nb.cells.insert(0, nbformat.v4.new_markdown_cell(open('motto.txt').read()))\n"
        "        return nb, resources\n"
    )
    config = (
        "c.GenerateAssignment.preprocessors.append('house_style.Step')\n"
        "c.ClearSolutions.begin_solution_delimeter = 'DEBUT REPONSE'\n"
        "c.ClearSolutions.end_solution_delimeter = 'FIN REPONSE'\n"
    )
    cells = [
        text("staff only"),
        answer("q", "def f():\n    # DEBUT REPONSE\n    return 1\n    # FIN REPONSE"),
    ]
    assignment = assignment_of(tmp_path, cells, config)
    for motto in ("Work hard", "Rest too"):
        (tmp_path / "motto.txt").write_text(motto)
        [master] = load_masters(assignment)
        assert [cell.source for cell in master.cells] == [motto, cells[1]["source"]]
        assert master.cells[1].released == "def f():\n    # YOUR CODE HERE\n    raise NotImplementedError()"
    assert released(assignment) == released(assignment)


PUBLIC = {
    "a worked example": text("For instance:\n\n    product = width * height\n    return product"),
    "a docstring": locked(
        "doc", 'def hint():\n    """\n    product = width * height\n    return product\n    """'
    ),
    "a visible copy of a hidden test": graded("again", 1, HIDDEN.split("\n")[1]),
    "pass": answer(
        "nothing", "def nothing():\n    ### BEGIN SOLUTION\n    pass\n    ### END SOLUTION\nif 1:\n    pass"
    ),
    "a place for scratch work": code("# begin solution\n\npass\n# end solution\nprint('done')"),
    "headings": text(
        "## Solution\nBelow.\n## One solution\nMore.\n# Start solving\nGo.\n## Hidden tests\nExist."
    ),
    "a heading like a marker": text("**Begin solution**\n\nUse the cell below."),
    "a comment like a marker": code("# start main\nx = 1\n# start work\ny = 2"),
    "a comment above a marker": answer("r", f"# Start solution\n{SOLVED.partition(':')[2]}\nprint(1)"),
    "markers for public tests": graded("open", 1, "### BEGIN TESTS\nassert area(1, 1)\n### END TESTS"),
    "an import from a hidden region": graded("root", 1, "assert math.sqrt(area(2, 2)) == 2"),
}


@pytest.mark.parametrize("kind", PUBLIC)
def test_what_the_author_made_public_is_no_leak(tmp_path, kind):
    cells = [
        answer("q", SOLVED),
        graded("t", 1, HIDDEN.replace("assert", "import math\nassert")),
        PUBLIC[kind],
    ]
    assert leaked(tmp_path, cells) == ""


MISTYPED = [
    "BEGIN HIDEN TESTS",
    "begin hidden tests",
    "BEGIN HIDDEN TEST",
    "START HIDDEN TESTS",
    "BEGIN HIDDEN",
]
MISTYPED += ["BEGIN  HIDDEN TESTS", "BEGIN_HIDDEN_TESTS", "HIDDEN TESTS BEGIN", "BEIGN HIDDEN TESTS"]


@pytest.mark.parametrize("marker", MISTYPED)
def test_a_mistyped_marker_is_a_leak(tmp_path, marker):
    test = graded("t", 1, HIDDEN.replace("BEGIN HIDDEN TESTS", marker).replace("END HIDDEN TESTS", "end"))
    assert f"Cell t would be released with '### {marker}'" in leaked(tmp_path, [answer("q", SOLVED), test])


LEAKS = {
    "r has '### BEGIN SOLUTOIN'": [answer("r", SOLVED.replace("SOLUTION", "SOLUTOIN"))],
    "r has 'END SOLUTION'": [answer("r", "### HERE GOES\nx = 3\n### END SOLUTION")],
    "has END HIDDEN TESTS with no marker": [graded("t", 1, HIDDEN.partition("\n")[2])],
    "'### BEGIN SOLUTON'": [answer("r", SOLVED + "\n### BEGIN SOLUTON\nx = 3\n### END SOLUTON")],
    "'=== BEGIN MARKSCHEME ==='": [
        task("k", 1, "Why?\n=== BEGIN MARKSCHEME ===\nBecause.\n=== END MARKSCHEME ===")
    ],
    "u would be released using `secret`": [
        graded("t", 1, HIDDEN.replace("assert", "import coursework.testing\nsecret = 4\nassert")),
        graded("u", 1, "assert area(2, 2) == secret"),
    ],
    "using `coursework.testing`": [graded("t", 1, "from coursework.testing import unchanged")],
}


@pytest.mark.parametrize("cause", LEAKS)
def test_other_leaks_are_named(tmp_path, cause):
    assert cause in leaked(tmp_path, [answer("q", SOLVED), *LEAKS[cause]])


SLIPS = {
    "u would be released using `kept`": [
        graded("t", 1, HIDDEN.replace("assert", "kept = 4\nassert")),
        graded("u", 1, "assert area(2, 2) == kept"),
    ],
}


@pytest.mark.parametrize("cause", SLIPS)
def test_a_slip_that_gives_nothing_away_is_only_noted(tmp_path, cause):
    assignment = assignment_of(tmp_path, [answer("q", SOLVED), *SLIPS[cause]])
    masters = load_masters(assignment)
    assert not list(leaks(assignment, *masters))
    assert cause in "\n".join(slips(assignment, *masters))


def test_a_masters_jupytext_copy_and_a_broken_link_are_left_out(tmp_path):
    files = {"a.py": f"# jupytext:\n#   text_representation:\n{SOLVED}", "a.csv": "1,2"}
    assignment = assignment_of(tmp_path, [answer("q", SOLVED)], **files)
    (assignment.source / "data").symlink_to("moved")
    assert list(assignment.files) == ["a.csv"]


def test_an_empty_folder_and_a_dot_file_that_a_module_reads_are_handed_out(tmp_path):
    (tmp_path / "source/a/out").mkdir(parents=True)
    files = {".gitkeep": "", ".notes": "", ".table": "1", "helper.py": "open('.table')", "out/.gitkeep": ""}
    assignment = assignment_of(tmp_path, SUMS, **files)
    handed_out = bundle.other_files(assignment, load_masters(assignment))
    assert list(handed_out) == [".table", "helper.py", "out/.gitkeep"]


def test_a_file_that_the_config_does_not_include_is_there_for_marking_alone(tmp_path):
    assignment = assignment_of(tmp_path, [answer("q", SOLVED)], **{"model.py": SOLVED, "a.csv": "1,2"})
    assignment.course.config.CourseDirectory.include = ["*.ipynb", "*.csv"]
    masters = load_masters(assignment)
    assert list(bundle.other_files(assignment, masters)) == ["a.csv"]
    assert list(assignment.files) == ["a.csv", "model.py"]
    assert not list(leaks(assignment, *masters))


def test_a_release_that_was_only_run_is_no_leak(tmp_path):
    ran = code("print(1)") | {"outputs": [{"output_type": "stream", "name": "stdout", "text": "1"}]}
    write_master(tmp_path / "release/a/a.ipynb", [ran])
    assert leaked(tmp_path, [code("print(1)")]) == ""
    assert "holds saved output" in leaked(tmp_path, [code("print(2)")])


def test_a_config_may_import_get_config_and_use_old_names(tmp_path):
    config = "from traitlets.config import get_config\nc = get_config()\nc.NbGrader.release_directory = 'out'"
    assert assignment_of(tmp_path, SUMS, config).released() == tmp_path / "out/a/a.ipynb"


def test_a_course_copied_from_its_server_is_not_taken_for_an_empty_one(tmp_path):
    write_master(tmp_path / "source/a/a.ipynb", SUMS)
    (tmp_path / "nbgrader_config.py").write_text("c.CourseDirectory.root = 'elsewhere'")
    with pytest.raises(CourseworkError, match="no master.*elsewhere"):
        list(prepare.validate(Course.at(tmp_path)))
    assert "which is not there" in next(init.init(tmp_path))
    assert Course.at(tmp_path).assignment("a")


def test_a_course_with_its_own_markers_is_checked_for_those_and_for_nbgraders(tmp_path):
    config = (
        "c.ClearHiddenTests.begin_test_delimeter = 'DEBUT DES TESTS CACHES'\n"
        "c.ClearHiddenTests.end_test_delimeter = 'FIN DES TESTS CACHES'\n"
        "c.ClearSolutions.code_stub = {'python': '### BEGIN SOLUTION\\n### END SOLUTION'}\n"
    )
    own = "# DEBUT DES TESTS CACHES\nassert area(1, 2) == 2\n# FIN DES TESTS CACHES"
    cells = [answer("q", SOLVED + "\nprint(1)"), graded("sound", 1, own), graded("stock", 1, HIDDEN)]
    said = leaked(tmp_path, [*cells, graded("slip", 1, own.replace("CACHES", "CACHE"))], config)
    assert [line.split()[1] for line in said.split("\n")] == ["stock", "slip"]


def test_a_file_that_holds_a_solution_is_a_leak_unless_the_notebook_hands_it_out(tmp_path):
    plain = (
        SOLVED.replace("### BEGIN SOLUTION", "")
        .replace("### END SOLUTION", "")
        .replace("product", "the_product")
    )
    files = {
        "notes.py": SOLVED,
        "answers.txt": plain,
        "shapes.py": plain,
        "other.py": "    return the_product",
    }
    said = leaked(
        tmp_path, [code("import shapes"), answer("q", SOLVED.replace("product", "the_product"))], **files
    )
    assert [line.split()[0] for line in said.split("\n")] == ["answers.txt", "notes.py"]


def test_a_master_copied_into_the_release_folder_is_a_leak(tmp_path):
    write_master(tmp_path / "release/a/a-Copy1.ipynb", [answer("q", SOLVED)])
    assert "release/a/a-Copy1.ipynb holds" in leaked(tmp_path, [answer("q", SOLVED)])
