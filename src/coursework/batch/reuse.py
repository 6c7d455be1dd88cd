"""After a test is edited, keeping the result of each student for whom its question goes as it did before."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from coursework.mark import mark
from coursework.marking import plan
from coursework.marking.bench import Bench
from coursework.notebook.master import Kind, Question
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
    code = []
    for question in master.questions:
        is_inside = not inside.isdisjoint(question.tests)
        steps = plan.for_questions(blocks, [question], master.answers, inside=is_inside)
        code.append(_digest([(step.statement.text, step.is_hidden) for step in steps]))
    settings = bench.limits, master.metadata.get("coursework"), bench.editable
    return _digest([cells, links, files, settings]), code


def bases(bench: Bench, choice: Choice) -> list[str]:
    shared, tests = _masters_part(bench)
    work = [
        (b.role, b.question and b.question.id, [s.text for s in b.statements])
        for b in choice.notebook.blocks
        if not b.cell
    ]
    return [f"{_digest([shared, work])}-{code}" for code in tests]


def if_unaffected(
    bench: Bench,
    choice: Choice,
    files: Mapping[str, bytes],
    earlier: Result,
    now: list[str],
    autograded: Path,
) -> Done | None:
    """Any other student is marked afresh, since a question that goes differently can change the ones after it."""
    master = bench.master
    if [q.basis.partition("-")[0] for q in earlier.questions] != [basis.partition("-")[0] for basis in now]:
        return None
    stored = dict(zip(master.questions, earlier.questions, strict=True))
    edited = [q for q, basis in zip(master.questions, now, strict=True) if stored[q].basis != basis]
    if not (autograded.is_file() and _go_as_before(bench, choice, files, stored, edited)):
        return None
    notebook = json.loads(autograded.read_bytes())
    released = {test.grade_id: test.released for test in master.of_kind(Kind.TEST)}
    for cell in notebook["cells"]:
        cell["source"] = released.get(cell["metadata"].get("nbgrader", {}).get("grade_id"), cell["source"])
    questions = [replace(found, basis=basis) for found, basis in zip(earlier.questions, now, strict=True)]
    return Done(replace(earlier, questions=questions), json.dumps(notebook).encode())


def _go_as_before(
    bench: Bench,
    choice: Choice,
    files: Mapping[str, bytes],
    stored: dict[Question, QuestionResult],
    edited: list[Question],
) -> bool:
    failed = [q for q, found in stored.items() if found.blank or any(v.reason for v in found.verdicts)]
    if not set(edited) & set(failed):
        attempts = bench.attempts_for(blocks := choice.notebook.blocks, files)
        return all(
            attempts.attempt(q, blocks, failed if stored[q].follow_through else ()).passed for q in edited
        )
    # The mark of a wrong answer also depends on the fixes, habits and second tries before it.
    above = bench.master.questions[: bench.master.questions.index(edited[-1]) + 1]
    only = [q for q in above if q in edited or q in failed or stored[q].follow_through]
    found = mark(bench, choice, files, only).result.questions
    return [replace(new, basis=stored[q].basis) for q, new in zip(only, found, strict=True)] == [
        stored[q] for q in only
    ]
