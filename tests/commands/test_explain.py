"""`explain` and `similar`, through the public commands."""

import json
import subprocess

import pytest
from helpers import BIN, UNCONFINED, read_csv

from coursework.pages import explanation
from coursework.result import Change, Fix, QuestionResult, Verdict
from coursework.student_grade import QuestionMark, Status, StudentGrade

ODD = (
    "def total(items):\n    # walk backwards so that nothing is missed <script>alert(1)</script>\n    {0} = 0\n"
    "    while items:\n        {0}, items = {0} + double(items[-1]), items[:-1]\n    return {0}"
)
UNSAFE = ["--no-sandbox"] * bool(UNCONFINED)


@pytest.fixture(scope="module")
def marked(new_small_course):
    course = new_small_course(timezone="UTC", deadlines={"sums": "2027-03-01 12:00"}, late_percent_per_day=10)
    work = {
        "ada": {"q1": "def double(x):\n    return 4  # \x1b[2J"},
        "bob": {"q2": ""},
        "cat": {"q2": ODD.format("acc")},
        "dan": {"q2": ODD.format("tally")},
        "eve": {},
    }
    for student, answers in work.items():
        course.submit(student, course.solved("sums", **answers), "sums")
    (course.root / "submitted/ada/sums/timestamp.txt").write_text("2027-03-02 13:00:00 UTC")
    course.submit("pdf", {"work.pdf": b"%PDF-1.7"}, "sums")
    course.grade(assignment="sums")
    course(
        "adjust",
        "sums",
        "--student",
        "ada",
        "--question",
        "style",
        "--mark",
        "4",
        "--reason",
        "Tidy",
        "--by",
        "Kim",
    )
    return course


def test_the_text_gives_the_file_each_test_the_penalty_and_every_change(marked):
    said = marked("explain", "sums", "ada")
    for part in (
        "File marked: submitted/ada/sums/sums.ipynb",
        "  2 |     return 4  # ?[2J",
        "Test q1_large: failed, 0 of 2.",
        "-70",
        "2 days late. Penalty: 20%",
        "Kim: style mark none → 4. Tidy",
    ):
        assert part in said
    assert said.startswith(f"ada: {marked.marks('sums')['ada']['total']} of 10, final.")
    assert "bob" not in said


def test_the_json_is_alone_on_standard_output_and_agrees_with_the_export(marked):
    marked.submit("new", marked.solved("sums"), "sums")
    command = [BIN / "coursework", "explain", "sums", "--json"]
    done = subprocess.run(command, cwd=marked.root, capture_output=True, check=True)
    found, exported = json.loads(done.stdout), marked.marks("sums")
    assert b"not yet graded" in done.stderr
    assert list(found) == ["ada", "bob", "cat", "dan", "eve", "new", "pdf"]
    for student in ("ada", "bob", "eve"):
        assert {
            q: f"{each['mark']:g}" if each["mark"] is not None else "" for q, each in found[student].items()
        } == {q: exported[student][q] for q in ("q1", "q2", "style")}
    assert found["eve"]["q1"] == {"mark": 4, "out_of": 4, "reasons": [], "fixed_source": None}
    assert found["bob"]["q2"]["reasons"] == ["No answer was found."]
    assert "could not be read" in found["pdf"]["q1"]["reasons"][0]
    assert "-35" not in str(found)
    assert json.loads(marked("explain", "sums", "bob", "--json")) == {"bob": found["bob"]}


def test_a_notebook_is_marked_and_nothing_is_recorded(small, tmp_path):
    (small.root / "gradebook.db").unlink()
    small.solved("sums", q2="").save(path := tmp_path / "an appeal.ipynb")
    before = sorted(small.root.rglob("*"))
    assert "4 of 10, with 5 left for a person to mark. Nothing was recorded." in small(
        "explain", "sums", path, *UNSAFE
    )
    [found] = json.loads(small("explain", "sums", path, "--json", *UNSAFE)).values()
    assert {q: (each["mark"], each["out_of"]) for q, each in found.items()} == {
        "q1": (4, 4),
        "q2": (0, 1),
        "style": (None, 5),
    }
    assert sorted(small.root.rglob("*")) == before


def test_what_cannot_be_explained_is_named(marked):
    assert "no student 'zed'" in marked("explain", "sums", "zed", ok=False)
    assert "no file lost.ipynb" in marked("explain", "sums", "lost.ipynb", ok=False)
    assert "cannot be marked" in marked("explain", "sums", "submitted/pdf/sums/work.pdf", *UNSAFE, ok=False)


def test_a_fix_is_shown_as_a_change_and_given_whole():
    fix = Fix("def f():\n    return 1", [Change(2, "    print(1)", "    return 1")], ["Return it."])
    verdict = Verdict("t", 1, 2, "It gave None.", "assert f() == 1: got None, wanted 1", inside=True)
    found = QuestionResult(
        "q", "One", ["t"], "def f():\n    print(1)", verdicts=[verdict], fix=fix, follow_through="On q0."
    )
    grade = StudentGrade("ada", "", Status.MARKED, 2, [QuestionMark(found, 1, 2, lost=[verdict])])
    said = "\n".join(explanation.of_trial(grade))
    for part in (
        "2 -     print(1)",
        "2 +     return 1",
        "got None, wanted 1",
        "inside the student's",
        "On q0.",
    ):
        assert part in said
    data = explanation.as_data(grade)["q"]
    assert (data["fixed_source"], data["reasons"][0]) == (fix.source, "Return it.")
    assert "wanted" not in str(data)


def test_similar_lists_the_pair_as_text_and_changes_no_mark(marked):
    before = (marked.root / "gradebook.db").read_bytes()
    assert "Compared 5 submissions" in marked("similar", "sums")
    first = read_csv(marked.root / "exports/sums-similar.csv")[0]
    assert (first["student_a"], first["student_b"], first["questions"]) == ("cat", "dan", "q2")
    page = (marked.root / "exports/sums-similar.html").read_text()
    assert "The same code under other names, which nobody else wrote." in page
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert (marked.root / "gradebook.db").read_bytes() == before
