"""Follow-through: each failed question has another go, from clean state and with earlier mistakes mended."""

import builtins
from dataclasses import replace

from coursework.marking.borrowing import names_used
from coursework.marking.examination import Attempt, Examination
from coursework.marking.plan import Planner
from coursework.marking.sitting import Outcome, Step
from coursework.notebook.master import Cell, Question
from coursework.notebook.statements import free, touched
from coursework.recovery.align import Script, run_by_student
from coursework.recovery.drafts import Draft
from coursework.sandbox.limits import timed_out


class FollowThrough:
    """Improves an examination's attempts in place, and never lowers one."""

    def __init__(self, exam: Examination) -> None:
        self.exam, self.master = exam, exam.master
        self.ran = {step.cell: step.statements for step in exam.sitting.steps}
        self.failed: list[Question] = []
        self.distrusted: list[Question] = []

    def run(self) -> None:
        for question in self.master.answers:
            if not (self.exam.attempts[question].passed or self.exam.alignment.is_blank(question)):
                self._mend(question)
            if corrected := _with_second_try(self.exam.script, question):
                self._retry(question, corrected, self.failed)
            if not self.exam.attempts[question].passed:
                self.failed.append(question)

    def _mend(self, question: Question) -> None:
        """Try it with the student's accepted answers, and with none of them: one may pass its tests and
        still not suit, as when it returns a list. The second does for both unless it is the one to raise.
        """
        script, first = self.exam.script, self.exam.attempts[question]
        earlier = [
            q for q in self.master.answers if q.cell.index < question.cell.index and q not in self.failed
        ]
        accepted = [] if first.ran_out else self._built_on(question, script, earlier)
        follows = first.deferred or bool(self._built_on(question, script, self.failed))
        if follows:
            self._retry(question, script, self.failed)
        alone = accepted and not self.exam.attempts[question].ran_out
        attempt = self._retry(question, script, [*self.failed, *accepted]) if alone else None
        if (
            not (follows or first.ran_out)
            and (attempt is None or attempt.raised)
            and self._may_be_spoilt(question)
        ):
            self._retry(question, script, self.failed)

    def _may_be_spoilt(self, question: Question) -> bool:
        earlier = self.exam.script[: self.exam.script.index(question.tests[-1])]
        return bool(self.failed) or any(map(self._may_interfere, earlier))

    def _may_interfere(self, entry: Cell | Draft) -> bool:
        if isinstance(entry, Cell):
            outcome = self.exam.outcomes.get(entry, Outcome())
            return bool(outcome.failure or outcome.stop)
        if entry.question is None:
            return bool(entry.statements)
        shared = self.master.asked | self.master.provided | vars(builtins).keys()
        return bool(touched(entry.statements) & shared - entry.question.may_touch)

    def _built_on(self, question: Question, script: Script, others: list[Question]) -> list[Question]:
        """Those of the others whose names this one uses, however indirectly."""
        before = script[: script.index(question.tests[-1])]
        statements = [s for entry in run_by_student(before) for s in entry.statements]

        def reach(other: Question) -> set[str]:
            names = set(other.asked)
            for statement in statements:
                names |= statement.binds if statement.reads & names else set()
            return names

        return [other for other in others if reach(other) & names_used(self.master, question)]

    def _retry(self, question: Question, script: Script, replaced: list[Question]) -> Attempt | None:
        best = self.exam.attempts[question]
        if best.passed:
            return None
        attempt = self._sit(question, script, replaced)
        is_fairer = attempt.score == best.score and attempt.replaced and replaced == self.failed
        if attempt.score > best.score or is_fairer:  # For equal marks, its reasons are this answer's own.
            self.exam.attempts[question] = attempt
            for draft, outcome in attempt.outcomes.items():
                known = self.exam.outcomes.setdefault(draft, Outcome())
                known.failure, known.stop = outcome.failure, outcome.stop or known.stop
        if attempt.score > best.score:
            self.exam.script = script
        return attempt

    def _sit(self, question: Question, script: Script, replaced: list[Question]) -> Attempt:
        exam, steps = self.exam, list[Step]()
        attempt = Attempt([], replaced=self._built_on(question, script, replaced))
        exam.examiner.return_to(question)
        known = exam.attempts[question].verdicts
        for item in Planner(self.master, script, self.ran).plan(question, [*replaced, *self.distrusted]):
            if isinstance(item, Step):
                steps.append(item)
                continue
            if not any(verdict.reason for verdict in known[len(attempt.verdicts) :]):
                attempt.verdicts += known[len(attempt.verdicts) :]  # The rest have been passed already.
                break
            for step in exam.sitting.rewind_for(steps):
                outcome = exam.sitting.play(step)
                if isinstance(step.cell, Draft) and step.cell.question is question:
                    attempt.outcomes[step.cell] = outcome
                    attempt.ran_out |= timed_out(outcome.stop)
                    attempt.raised |= outcome.failure is not None
                elif (outcome.failure or outcome.stop) and self._distrust(step, question):
                    return self._sit(question, script, replaced)
            if item in question.tests:
                exam.test(item, attempt)
            else:
                exam.examiner.refresh(item, exam.sitting.session())
        return attempt

    def _distrust(self, step: Step, question: Question) -> bool:
        """An answer can pass its tests and still break one of the master's cells. Then it gives way too."""
        used = free(step.statements)
        if not isinstance(step.cell, Cell) or step.resilient or used & question.asked:
            return False
        earlier = [q for q in self.master.answers if q.cell.index < min(step.cell.index, question.cell.index)]
        suspects = [q for q in earlier if q.asked & used and q not in (*self.failed, *self.distrusted)]
        self.distrusted += suspects
        return bool(suspects)


def _with_second_try(script: Script, question: Question) -> Script | None:
    """The script with the question's cells from below its tests moved above them, if there are any."""
    late = [entry for entry in script if isinstance(entry, Draft) and entry.second_try is question]
    if not late:
        return None
    rest = [entry for entry in script if entry not in late]
    at = rest.index(question.tests[0])
    return [*rest[:at], *(replace(draft, question=question, second_try=None) for draft in late), *rest[at:]]
