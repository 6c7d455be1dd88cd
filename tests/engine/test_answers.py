"""Right answers earn every mark, and a wrong one loses marks in its own question only.

The answers in answers/ are model-written and model-labelled. A wrong one has its mark recorded in
marks.toml, and may state words that its feedback `says`.
"""

import json
import tomllib
from collections import Counter, defaultdict
from functools import cache

import pytest
from helpers import ROOT


def load(assignment):
    answers = []
    for path in sorted(ROOT.glob(f"tests/answers/{assignment}*")):
        if path.suffix == ".json":
            answers += json.loads(path.read_bytes())
        else:
            table = tomllib.loads(path.read_text("utf-8"))
            answers += [
                {"question": q, "name": name, **a} for q, named in table.items() for name, a in named.items()
            ]
    return {f"{answer['question']}-{answer['name']}": answer for answer in answers}


ANSWERS = {assignment: load(assignment) for assignment in ("part1", "lab")}
RECORDED = tomllib.loads((ROOT / "tests/answers/marks.toml").read_text())
CASES = [
    pytest.param(assignment, name, marks=pytest.mark.xdist_group(assignment))
    for assignment, answers in ANSWERS.items()
    for name in answers
]


def notebooks(answers):
    """Each wrong answer has a notebook to itself. Right ones share, one to a question, which tries them together."""
    taken, students = Counter(), {}
    for name, answer in answers.items():
        taken[answer["question"]] += answer["verdict"] == "right"
        students[name] = f"right{taken[answer['question']]}" if answer["verdict"] == "right" else name
    return students


@pytest.fixture(scope="module")
def marked(new_course):
    """Marks an assignment's answers, the first time that it is asked for."""

    @cache
    def mark(assignment):
        course, students, work = new_course(), notebooks(ANSWERS[assignment]), defaultdict(dict)
        for name, answer in ANSWERS[assignment].items():
            work[students[name]][answer["question"]] = answer["source"]
        for student, answers in work.items():
            course.submit(student, course.solved(assignment, **answers), assignment)
        course.grade(assignment=assignment)
        course("feedback", assignment)
        return course, students, course.losses(assignment), course.points(assignment)

    return mark


def stored_reasons(course, student):
    query = """select result from coursework_result
        join submitted_notebook n on n.id = coursework_result.notebook_id
        join submitted_assignment a on a.id = n.assignment_id where student_id = ?"""
    ((result,),) = course.sql(query, student)
    verdicts = [verdict for question in json.loads(result)["questions"] for verdict in question["verdicts"]]
    return " ".join(verdict.get("reason", "") for verdict in verdicts).replace("`", "")


@pytest.mark.slow
@pytest.mark.parametrize(("assignment", "name"), CASES)
def test_answer(marked, assignment, name):
    course, students, losses, points = marked(assignment)
    answer, student = ANSWERS[assignment][name], students[name]
    question, lost, feedback = answer["question"], losses[student], course.page_text(student, assignment)
    assert set(lost) == (set() if answer["verdict"] == "right" else {question}), feedback
    if answer["verdict"] == "wrong":
        assert points[question] - lost[question] == RECORDED[assignment][name], feedback
    # A fix takes the place of the tests' reasons on the page, but they are stored all the same.
    if "says" in answer:
        assert answer["says"] in feedback + stored_reasons(course, student)
