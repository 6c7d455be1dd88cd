"""A marker's page: their share of the answers beside the rubric, with nothing that tells whose they are."""

import base64
import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from importlib.resources import files
from typing import Any

from markupsafe import Markup

from coursework.gradebook.rubric import starting_mark
from coursework.pages import Heading, page
from coursework.result import QuestionResult
from coursework.student_grade import QuestionMark
from coursework.team.blind import Blind
from coursework.team.queue import Case, is_about_all_answers
from coursework.team.scheme import Scheme

SCRIPTS = ("marking-work.js", "marking-view.js", "marking-keys.js")
# This finds TeX or a picture that is not inside one of Python's strings or comments.
WRITTEN = re.compile(
    r"""^(?:[^'"#\n]|(?<=[^\Wfrb])')*(?:\$[^$\n]*\$|\]\((?:attachment|data):)""", re.MULTILINE
)


def marking_page(
    heading: Heading,
    cases: Sequence[Case],
    schemes: Mapping[str, Scheme],
    blind: Blind,
    *,
    assignment: str,
    marker: str,
    second: bool,
) -> str:
    """Hand-marked questions come first, one at a time, and then the autograder's referrals."""
    order = list(schemes)
    cases = sorted(
        cases, key=lambda c: (bool(c.question.found.tests), order.index(c.question.found.id), c.id)
    )
    questions = {case.question.found.id: case.question for case in cases}
    data = {
        "assignment": assignment,
        "marker": marker,
        "second": second,
        "questions": {name: _question(question, schemes[name]) for name, question in questions.items()},
        "cases": [_case(case, blind.aliases) for case in cases],
    }
    script = "".join(files(__package__).joinpath("templates", name).read_text("utf-8") for name in SCRIPTS)
    return page(
        "marking.html",
        heading,
        data=data,
        questions=questions,
        schemes=schemes,
        cases=[_evidence(case, blind.hider(case.references)) for case in cases],
        script=Markup(script),
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _question(question: QuestionMark, scheme: Scheme) -> dict[str, Any]:
    return {
        "points": question.points,
        "start": starting_mark(scheme.items, question.points),
        "items": [{"text": item.text, "marks": item.marks, "group": item.group} for item in scheme.items],
    }


def _case(case: Case, aliases: Mapping[str, str]) -> dict[str, Any]:
    found = case.question.found
    return {
        "id": case.id,
        "question": found.id,
        "students": {aliases[student]: reference for student, reference in case.references.items()},
        "automatic": round(sum(verdict.score for verdict in found.verdicts), 6) if found.tests else None,
    }


def _extra(source: str) -> QuestionResult:
    """A cell that the student added, which is how a task is answered. Maths or a picture shows it to be markdown."""
    return QuestionResult("", "", answer=source, is_code=not WRITTEN.search(source))


def _evidence(case: Case, hide: Callable[[str], str]) -> dict[str, Any]:
    question, own, whole = case.question, case.question.found, is_about_all_answers(case.question)
    result, place = case.grade.results[question.notebook], f"{own.id.rpartition('/')[2]}:"
    answers: list[QuestionResult] = [own]
    if whole:
        answers = [found for found in result.questions if found.answer and not found.blank]
    findings = [line for line in [*result.lint, *result.slow] if whole or line.startswith(place)]
    reasons = [
        verdict.reason for verdict in own.verdicts if verdict.reason and verdict.score < verdict.points
    ]
    return {
        "id": case.id,
        "question": question,
        "whole": whole,
        "students": len(case.references),
        "answers": [replace(found, answer=hide(found.answer), error=hide(found.error)) for found in answers],
        "extra": [_extra(hide(source)) for source in result.extra if whole or own.blank],
        "findings": list(map(hide, findings)),
        "why": hide(own.held or own.referred),
        "reasons": list(dict.fromkeys(map(hide, reasons))),
        "earlier_comment": hide(question.earlier_comment),
        "comment": hide(question.comment),
    }
