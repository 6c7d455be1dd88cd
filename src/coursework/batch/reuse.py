"""After a test is edited, keeping the result of a student who passed it before and passes it still."""

import hashlib
import json
from dataclasses import replace
from functools import cache
from pathlib import Path

from coursework.marking import plan
from coursework.marking.bench import Bench
from coursework.notebook.master import Kind
from coursework.recovery.choosing import Choice
from coursework.recovery.rebuild import masters_blocks
from coursework.result import Done, QuestionResult, Result


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]


@cache
def _masters_part(bench: Bench) -> tuple[str, list[str]]:
    """A digest of all but the tests' code, and one of the test code that each question depends on."""
    master, inside, blocks = bench.master, bench.calibration.inside, masters_blocks(bench.master)
    cells = [
        (c.kind, c.grade_id, c.points, c.kind is Kind.TEST or (c.source, c.released)) for c in master.cells
    ]
    links = [(sorted(q.asked), [(test.index, test in inside) for test in q.tests]) for q in master.questions]
    files = {name: hashlib.sha256(path.read_bytes()).digest() for name, path in master.files.items()}
    tests = [
        plan.for_questions(blocks, [q], master.answers, inside=not inside.isdisjoint(q.tests))
        if q.tests
        else []
        for q in master.questions
    ]
    code = [_digest([(step.statement.text, step.is_hidden) for step in steps]) for steps in tests]
    return _digest(
        [cells, links, files, bench.limits, master.metadata.get("coursework"), bench.editable]
    ), code


def bases(bench: Bench, choice: Choice) -> list[str]:
    shared, tests = _masters_part(bench)
    work = [
        (b.role, b.question and b.question.id, [s.text for s in b.statements])
        for b in choice.notebook.blocks
        if not b.cell
    ]
    return [f"{_digest([shared, work])}-{code}" for code in tests]


def if_unaffected(
    bench: Bench, choice: Choice, path: Path, earlier: Result, now: list[str], autograded: Path
) -> Done | None:
    """Any other student is marked afresh, since a question that fails can change the ones after it."""
    master, blocks = bench.master, choice.notebook.blocks
    if [q.basis.partition("-")[0] for q in earlier.questions] != [basis.partition("-")[0] for basis in now]:
        return None
    stored = dict(zip(master.questions, earlier.questions, strict=True))
    edited = [q for q, basis in zip(master.questions, now, strict=True) if stored[q].basis != basis]
    if not (autograded.is_file() and all(_passed(stored[q]) and not stored[q].blank for q in edited)):
        return None
    attempts, failed = bench.attempts_for(path), [q for q in master.answers if not _passed(stored[q])]
    for question in edited:
        if not attempts.attempt(question, blocks, failed if stored[question].follow_through else ()).passed:
            return None
    notebook, released = (
        json.loads(autograded.read_bytes()),
        {c.grade_id: c.released for c in master.of_kind(Kind.TEST)},
    )
    for cell in notebook["cells"]:
        cell["source"] = released.get(cell["metadata"].get("nbgrader", {}).get("grade_id"), cell["source"])
    questions = [replace(found, basis=basis) for found, basis in zip(earlier.questions, now, strict=True)]
    return Done(replace(earlier, questions=questions), json.dumps(notebook).encode())


def _passed(question: QuestionResult) -> bool:
    return not any(verdict.reason for verdict in question.verdicts)
