"""A question's mark is its best attempt, so that a mistake costs marks only where it was made."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from coursework.marking import plan
from coursework.marking.attempts import Attempts
from coursework.marking.outcomes import Attempt
from coursework.notebook.master import Question
from coursework.recovery.blocks import Block, Role


@dataclass(frozen=True)
class Best:
    attempt: Attempt
    blocks: list[Block]
    """The notebook that it was made on."""
    replaced: list[Question]


def best_attempt(
    attempts: Attempts, question: Question, own: Attempt, blocks: list[Block], failed: list[Question]
) -> Best:
    """`own` is the notebook's own run, and `failed` has the earlier questions that lost marks and have no fix."""
    best, tried = Best(own, blocks, failed), list[list[plan.Step]]()
    for notebook, replaced in _retries(attempts, question, blocks, failed):
        steps = plan.for_questions(notebook, [question], replaced, inside=attempts.runs_inside(question))
        would_loop_again = best.attempt.ran_out_of_time and tried and notebook is blocks
        if steps in tried or would_loop_again:
            continue
        (attempt,) = attempts.attempt([question], notebook, replaced)
        if attempt.passed:
            return Best(attempt, notebook, replaced)
        # On a tie the student's own run supplies the feedback, unless it failed because of something else.
        is_fairer = not tried and attempt.score == own.score and _failures(attempt) != _failures(own)
        if attempt.score > best.attempt.score or is_fairer:
            best = Best(attempt, notebook, replaced)
        tried.append(steps)
    return best


def mended_by(
    attempts: Attempts, cause: Question, later: list[Question], blocks: list[Block], failed: list[Question]
) -> dict[Question, Attempt]:
    """The later questions that pass once this mistake is put right. One run serves them all, which saves time."""
    affected = [
        q for q in later if not attempts.runs_inside(q) and cause in attempts.built_on(q, blocks, failed)
    ]
    found = attempts.attempt(affected, blocks, failed) if len(affected) > 1 else []
    return {question: attempt for question, attempt in zip(affected, found, strict=False) if attempt.passed}


def _retries(
    attempts: Attempts, question: Question, blocks: list[Block], failed: list[Question]
) -> Iterator[tuple[list[Block], list[Question]]]:
    yield blocks, failed
    # An answer can pass its tests and still not suit a later one, as when it returns a list for an array.
    # So all are replaced, but for one that these tests use directly or that carries no marks.
    tested = {name for test in question.tests for s in test.statements for name in s.mentions}
    earlier = [q for q in attempts.runner.master.answers if q.cell.index < question.cell.index]
    yield (
        blocks,
        [q for q in earlier if q in failed or ((q.points or q.cell.points) and not q.asked & tested)],
    )
    if again := with_second_try(blocks, question):
        yield again, failed


def with_second_try(blocks: list[Block], question: Question) -> list[Block] | None:
    """The notebook with a question's second try in place as the end of its answer, if it has one."""
    again = [block for block in blocks if block.role is Role.SECOND_TRY and block.question is question]
    rest = [block for block in blocks if block not in again]
    at = next(n for n, block in enumerate(rest) if block.cell is question.tests[0])
    return [*rest[:at], *(replace(b, role=Role.ANSWER) for b in again), *rest[at:]] if again else None


def _failures(attempt: Attempt) -> list[object]:
    return [
        (o.failed, o.failure and (o.failure.kinds, o.failure.line), bool(o.stop))
        for o in attempt.tests.values()
    ]
