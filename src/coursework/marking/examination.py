"""Examining one notebook as it was submitted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from coursework.marking.examiner import Examiner
from coursework.marking.sitting import Outcome, Sitting, Step
from coursework.marking.wording import Censor
from coursework.notebook.master import Cell, Kind, Master, Question
from coursework.notebook.statements import Statement, bound, free, support
from coursework.recovery.align import Alignment, Script, run_by_student
from coursework.recovery.drafts import Draft
from coursework.result import Verdict
from coursework.sandbox.limits import Limits, Stopped, timed_out
from coursework.sandbox.session import Session

SHARE_AFTER_A_STOP = 1 / 4
LIMITS_BETWEEN_THEM = 3
SHARE_AFTER_THAT = 1 / 40


@dataclass
class Attempt:
    """One go at one question."""

    verdicts: list[Verdict]
    spent: float = 0.0
    stop: Stopped | None = None
    """What ended its tests early."""
    ran_out: bool = False
    """Whether its cells or its tests have used up a time limit."""
    raised: bool = False
    outcomes: dict[Draft, Outcome] = field(default_factory=dict)
    """For follow-through: what its own cells did this time."""
    deferred: bool = False
    replaced: list[Question] | None = None
    """For follow-through: the earlier questions that it builds on, and whose answers were the master's."""

    @property
    def score(self) -> float:
        return sum(verdict.score for verdict in self.verdicts)

    @property
    def passed(self) -> bool:
        return all(verdict.score == verdict.points and not verdict.reason for verdict in self.verdicts)


class Examination:
    """One submission. After `run`, `attempts` holds each question's best and `outcomes` what each cell did."""

    def __init__(
        self, master: Master, alignment: Alignment, start: Callable[[], Session], limits: Limits
    ) -> None:
        self.master, self.alignment, self.limits = master, alignment, limits
        self.script: Script = alignment.script
        self.drafts = [entry for entry in self.script if isinstance(entry, Draft)]
        written = [text for d in self.drafts for text in (d.source, *(s.text for s in d.statements))]
        self.censor = Censor([*(cell.released for cell in master.cells), *written])
        self.examiner = Examiner(master, limits, self.censor)
        self.sitting = Sitting(start, limits)
        self.attempts = {question: Attempt([]) for question in master.questions}
        self.outcomes: dict[object, Outcome] = {}
        self.looping: set[str] = set()

    def run(self) -> None:
        """Whatever builds on a function that loops is left to follow-through, so that it costs one limit."""
        for position, entry in enumerate(self.script):
            if isinstance(entry, Draft):
                self._play(entry, entry.statements)
                continue
            if entry.kind is Kind.TEST:
                self._first_test(entry)
            elif entry.kind in (Kind.PROVIDED, Kind.ANSWER):
                self.examiner.go_past(entry)
            if entry.kind is Kind.PROVIDED:
                self._play(entry, entry.statements)
            elif entry.kind in (Kind.TEST, Kind.SKIPPED):
                self._play(entry, self._borrowed(entry, self.script[position:]))

    def _borrowed(self, cell: Cell, later: Script) -> list[Statement]:
        """What a visible check or a skipped cell defines, that later cells take from it in a real kernel."""
        users = [
            e
            for e in run_by_student(later)
            if cell.kind is Kind.TEST or (isinstance(e, Draft) and e.question)
        ]
        used = free(s for entry in users for s in entry.statements)
        defining = [s for s in cell.released_statements if s.binds]
        return support(defining, used, self.master.asked | self.master.provided)

    def _first_test(self, test: Cell) -> None:
        question = self.master.question_of[test]
        attempt = self.attempts[question]
        attempt.deferred |= not attempt.stop and bool(free(test.statements) & self.looping)
        self.test(test, attempt)
        self.looping |= question.asked if timed_out(attempt.stop) else set()

    def _play(self, entry: Cell | Draft, statements: Sequence[Statement]) -> None:
        question = entry.question if isinstance(entry, Draft) else None
        if free(statements) & self.looping:
            self.looping |= bound(s for s in statements if not s.is_import)
            if question:
                self.attempts[question].deferred = True
        elif statements:
            seconds = self._time_for(question) if isinstance(entry, Draft) else None
            step = Step(entry, tuple(statements), seconds=seconds, shown=isinstance(entry, Draft))
            outcome = self.outcomes[entry] = self.sitting.play(step)
            if question and timed_out(outcome.stop):
                self.attempts[question].ran_out = True

    def _time_for(self, question: Question | None) -> float:
        """An answer's cells, and the extra cells, have a few limits between them and then little more."""
        limit = self.limits.cpu_seconds
        spent = sum(
            self.outcomes[d].seconds for d in self.drafts if d.question is question and d in self.outcomes
        )
        return limit if spent < LIMITS_BETWEEN_THEM * limit else limit * SHARE_AFTER_THAT

    def test(self, test: Cell, attempt: Attempt) -> None:
        """A question's tests share one time limit."""
        if attempt.deferred:
            attempt.verdicts.append(
                self.examiner.skip(test, "The answer builds on one that does not finish.")
            )
        elif attempt.stop and attempt.stop.out_of_time:
            attempt.verdicts.append(
                self.examiner.skip(test, f"When tested, the answer {attempt.stop.reason}.")
            )
        else:
            session = self.sitting.session()
            allowance = self.limits.cpu_seconds * (SHARE_AFTER_A_STOP if attempt.ran_out else 1)
            session.meter.allow(allowance - attempt.spent)
            attempt.verdicts.append(self.examiner.judge(test, session))
            attempt.raised |= session.raised
            attempt.spent += session.meter.used
            attempt.stop = session.stopped or attempt.stop
            attempt.ran_out |= timed_out(attempt.stop)
            if not session.stopped:
                self.sitting.tidy()
