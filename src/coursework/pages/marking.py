"""A marker's page: their share of the answers beside the rubric, with nothing that tells whose they are."""

import base64
import builtins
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
from coursework.team.queue import Case, is_about_all_answers
from coursework.team.scheme import Scheme

WORD = re.compile(r"[^\W_]+")


def marking_page(
    heading: Heading,
    cases: Sequence[Case],
    schemes: Mapping[str, Scheme],
    *,
    assignment: str,
    marker: str,
    second: bool,
    aliases: Mapping[str, str],
    names: Mapping[str, str],
) -> str:
    """`aliases` and `names` are by student. The page holds the first, and is cleared of the second."""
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
        "cases": [_case(case, aliases) for case in cases],
    }
    public = {*WORD.findall(" ".join(scheme.question for scheme in schemes.values())), *dir(builtins)}
    script = files(__package__).joinpath("templates/marking.js").read_text("utf-8")
    return page(
        "marking.html",
        heading,
        data=data,
        questions=questions,
        schemes=schemes,
        cases=[
            _evidence(case, _hider({s: names.get(s, "") for s in case.references}, public)) for case in cases
        ],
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


def _hider(names: Mapping[str, str], public: set[str]) -> Callable[[str], str]:
    """Students sign their work. A short id or a word of the assignment is left, as it is likely to be code."""
    ids = [student for student in names if len(student) >= (5 if student.isdecimal() else 3)]
    whole = [re.escape(text) for text in [*filter(None, names.values()), *ids] if text not in public]
    parts = [word for name in names.values() for word in WORD.findall(name) if word[0].isupper()]
    forms = [
        *(f"(?i:{text})" for text in whole),
        *(part for part in parts if len(part) > 2 and part not in public),
    ]
    pattern = re.compile(rf"(?<![^\W_])(?:{'|'.join(forms) or '(?!)'})(?![^\W_])")
    pictures = re.compile(r"((?:attachment:|data:image/)[^)\"'\n]*)")
    return lambda text: "".join(
        piece if n % 2 else pattern.sub("STUDENT", piece) for n, piece in enumerate(pictures.split(text))
    )


def _evidence(case: Case, hide: Callable[[str], str]) -> dict[str, Any]:
    question, result, whole = case.question, case.grade.result, is_about_all_answers(case.question)
    own = question.found
    answers: list[QuestionResult] = [own]
    if whole:
        answers = [q.found for q in case.grade.questions if q.found.answer and not q.found.blank]
    findings = [line for line in [*result.lint, *result.slow] if whole or line.startswith(f"{own.id}:")]
    return {
        "id": case.id,
        "question": question,
        "whole": whole,
        "students": len(case.references),
        "answers": [replace(found, answer=hide(found.answer), error=hide(found.error)) for found in answers],
        "extra": list(map(hide, result.extra)) if whole or own.blank else [],
        "findings": list(map(hide, findings)),
        "why": hide(own.held or own.referred),
        "reasons": list(
            dict.fromkeys(hide(v.reason) for v in own.verdicts if v.reason and v.score < v.points)
        ),
        "earlier_comment": hide(question.earlier_comment),
        "comment": hide(question.comment),
    }
