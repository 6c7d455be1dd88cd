"""nbgrader's example assignment has two notebooks, and goes through marking by hand to its feedback."""

import json
import re
import shutil
from pathlib import Path

import nbgrader
import pytest
from helpers import Course, read_csv, write_csv

GUIDE = Path(nbgrader.__file__).parent / "docs/source/user_guide"


def example(root, shared):
    """With `shared`, a written question has the same id in both notebooks."""
    for folder in ("source/ps1", "submitted"):
        shutil.copytree(GUIDE / folder, root / folder)
    shutil.copy(GUIDE / "source/header.ipynb", root / "source")
    shutil.copytree(root / "submitted/hacker", root / "submitted/copycat")
    shutil.copytree(root / "submitted/bitdiddle", root / "submitted/half")
    (root / "submitted/half/ps1/problem2.ipynb").unlink()
    for path in root.rglob("problem1.ipynb") if shared else []:
        path.write_text(path.read_text().replace('"sum_of_squares_equation"', '"part-a"'))
    (root / "nbgrader_config.py").write_text('c.IncludeHeaderFooter.header = "source/header.ipynb"\n')
    (course := Course(root))("init", ".")
    course.grade(assignment="ps1")
    return course


def half_marks(course, marker):
    """What a marker's page saves once each answer has half marks, and its question's id for a comment."""
    page = (course.root / f"exports/ps1-marking/{marker}.html").read_text()
    assert not re.search(r"Bitdiddle|Alyssa|\bBen\b", page)
    data = json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])
    data["marks"] = [
        case
        | {"mark": data["questions"][name]["points"] / 2, "items": None, "comment": f"On {name}.", "time": 1}
        for case in data.pop("cases")
        for name in [case["question"]]
    ]
    (course.root / f"{marker}.json").write_text(json.dumps(data))
    return f"{marker}.json"


@pytest.mark.parametrize("shared", [pytest.param(False, marks=pytest.mark.slow), True])
def test_hand_marks_reach_every_page(tmp_path, shared):
    course, second = example(tmp_path, shared), "problem2/part-a" if shared else "part-a"
    course("marks", "ps1", "--markers", "ann,raj")
    course("marks", "ps1", "--from", half_marks(course, "ann"), half_marks(course, "raj"))
    course("marks", "ps1")
    rows = read_csv(sheet := tmp_path / "exports/ps1-marking.csv")
    raised = {("hacker", second): {"mark": 1}}
    write_csv(sheet, [row | raised.get((row["student"], row["question"]), {}) for row in rows])
    assert "Changed: 1" in course("marks", "ps1", "--from", sheet)
    totals = {student: row["total"] for student, row in course.marks("ps1").items()}
    assert totals == {"bitdiddle": "6", "copycat": "8", "hacker": "8.5", "half": "4.5"}

    for command in ("feedback", "report", "similar"):
        course(command, "ps1")
    page = course.page_text("hacker", "ps1")
    assert f"On {second}." in page and "8.5 / 13" in page
    for text in (
        page,
        (tmp_path / "exports/ps1-report.html").read_text(),
        course("explain", "ps1", "hacker"),
    ):
        assert "problem1: Part A" in text and "problem2: Part A" in text
    assert json.loads(course("explain", "ps1", "--json"))["hacker"][second]["mark"] == 1
    pair = read_csv(tmp_path / "exports/ps1-similar.csv")[0]
    assert (pair["student_a"], pair["student_b"]) == ("copycat", "hacker") and second in pair["questions"]
