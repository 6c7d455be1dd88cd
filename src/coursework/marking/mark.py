"""`mark(master, files)`: the whole engine in one call."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

from coursework.marking import evidence
from coursework.marking.examination import Attempt, Examination
from coursework.marking.follow import FollowThrough
from coursework.marking.sitting import Outcome
from coursework.notebook.master import Kind, Master, Question
from coursework.recovery.align import Script, answer_in
from coursework.recovery.choosing import Choice, choose
from coursework.recovery.drafts import Draft
from coursework.recovery.reading import Content, Unreadable, is_by_product
from coursework.result import RENAMED, QuestionResult, Result, Verdict
from coursework.sandbox.fork_server import ForkServer
from coursework.sandbox.limits import Limits
from coursework.sandbox.session import Session

LONGEST_ANSWER = 20_000
MOST_NOTES = 40


@dataclass(frozen=True)
class Marked:
    result: Result
    script: Script
    outcomes: dict[object, Outcome] = field(default_factory=dict)
    """What each cell printed and drew. For the marker alone: it could repeat a hidden input."""


def mark(
    master: Master,
    files: Iterable[tuple[str, Content]],
    fork_server: ForkServer,
    limits: Limits,
    *,
    collected: bool = False,
) -> Marked:
    """Call it on a process's main thread, in a folder that holds the master's files."""
    try:
        choice = choose(master, files, collected=collected)
    except Unreadable as cause:
        questions = [
            QuestionResult(q.id, q.title, [test.grade_id for test in q.tests]) for q in master.questions
        ]
        return Marked(Result(questions, unreadable=str(cause)), list(master.cells))
    exam = Examination(master, choice.alignment, partial(Session, fork_server, limits, master.files), limits)
    with closing(exam.sitting):
        exam.run()
        FollowThrough(exam).run()
    doubts = list(dict.fromkeys(_doubts(exam, choice)))[:MOST_NOTES]
    renamed = [] if re.fullmatch(rf"{re.escape(master.name)}(_[^/ ]+)?\.ipynb", choice.name) else [RENAMED]
    notes = list(dict.fromkeys([*renamed, *choice.alignment.notes, *_cell_notes(exam)]))
    slow = [
        f"{q.id}: took {a.spent:.0f} s to test"
        for q, a in exam.attempts.items()
        if a.spent >= evidence.SLOW_SECONDS
    ]
    result = Result(
        [_question(exam, question) for question in master.questions],
        notes=[*doubts, *notes[:MOST_NOTES]],
        doubts=doubts,
        lint=evidence.lint(exam.drafts),
        slow=[*evidence.slow_cells(exam.drafts, exam.outcomes), *slow][:MOST_NOTES],
    )
    return Marked(result, choice.alignment.script, exam.outcomes)


def _question(exam: Examination, question: Question) -> QuestionResult:
    attempt = exam.attempts[question]
    drafts = answer_in(exam.script, question)
    blank = question.cell.kind is Kind.ANSWER and exam.alignment.is_blank(question)
    verdicts = attempt.verdicts
    if blank:
        verdicts = [Verdict(v.test, v.score, v.points, v.reason and "No answer was found.") for v in verdicts]
    return QuestionResult(
        question.id,
        question.title,
        [test.grade_id for test in question.tests],
        answer="" if blank else "\n\n".join(draft.source.strip("\n") for draft in drafts)[:LONGEST_ANSWER],
        is_code=question.cell.is_code,
        blank=blank,
        error=next(filter(None, (_error(exam, draft) for draft in drafts)), ""),
        verdicts=verdicts,
        follow_through=_follow_through(attempt),
    )


def _error(exam: Examination, draft: Draft) -> str:
    failure = exam.outcomes.get(draft, Outcome()).failure
    if draft.error:
        return f"The cell could not run. {draft.error}"
    return f"The cell raised {exam.censor.failure(failure)}." if failure else ""


def _follow_through(attempt: Attempt) -> str:
    if attempt.replaced is None:
        return ""
    if not attempt.replaced:
        return "Marked again from a clean start, so that other cells could not spoil it."
    earlier = ", ".join(question.id for question in attempt.replaced)
    return (
        f"Marked with the model answer in place of yours to {earlier}, so that only this answer counts here."
    )


def _doubts(exam: Examination, choice: Choice) -> Iterator[str]:
    if choice.rivals:
        yield f"Several copies hold answers. {choice.name} was marked, and not {', '.join(choice.rivals[:3])}."
    if is_by_product(choice.name):
        yield f"Only an editor's own copy was found, and it was marked: {choice.name}."
    if not choice.answers:
        yield "The notebook holds no answers."
    for question, attempt in exam.attempts.items():
        if attempt.stop:
            yield f"{question.id}: when tested, the answer {attempt.stop.reason}."
    for cell in exam.master.of_kind(Kind.PROVIDED):
        if stop := exam.outcomes.get(cell, Outcome()).stop:
            yield f"A provided cell {stop.reason}, and was stopped."


def _cell_notes(exam: Examination) -> Iterator[str]:
    for draft in exam.drafts:
        outcome = exam.outcomes.get(draft, Outcome())
        section = exam.master.cells[max(draft.gap[0], 0)].section
        extra = f"An extra cell in {section.id}" if section else "An extra cell"
        subject = f"{draft.question.id}: a cell of the answer" if draft.question else extra
        if outcome.stop:
            yield f"{subject} {outcome.stop.reason}, and was stopped. What came before was kept."
        elif outcome.failure and "SystemExit" in outcome.failure.kinds:
            yield f"{subject} called exit(), and was stopped. What came before was kept."
        elif (outcome.failure or draft.error) and not draft.question:
            yield f"{subject} failed; the other cells still ran."
        if len(outcome.printed) > exam.limits.output_kb * 1024:
            yield f"{subject} printed past the output limit of {exam.limits.output_kb} kB; the rest was dropped."
        if draft.second_try and draft not in exam.script:
            yield f"{draft.second_try.id}: the answer was written again elsewhere; that one did better, and was marked."
