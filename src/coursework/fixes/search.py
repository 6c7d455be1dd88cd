"""The search for the fewest small edits that pass a question's tests.

It is a best-first search: likely edits are screened first, and an edit that passes more of the tests is built
on before one that does not. A text that passes the screen is then proved like any other attempt. The search
is bounded by a count of work, so its result depends neither on the machine's load nor on who was marked before.
"""

import heapq
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import count, islice

from coursework.fixes.candidates import DEAREST, Candidate
from coursework.fixes.edits import Cost, Edit, Habit
from coursework.fixes.screening import Screening
from coursework.fixes.size import is_small, is_within_a_quarter, nodes_of
from coursework.fixes.subject import Subject
from coursework.fixes.syntax import repairs, syntax_error
from coursework.fixes.trial import NOT_MEASURED, OUT_OF_TIME, Trial
from coursework.fixes.vocabulary import MOST_PLACES, edits_for
from coursework.marking.attempts import Attempts
from coursework.marking.follow_through import Best
from coursework.notebook.master import Question
from coursework.recovery.blocks import Block
from coursework.sandbox.bridge import ForbiddenRoute
from coursework.sandbox.limits import Stopped

WORK, PLAIN_WORK = 6000, 18_000
"""The budget, in candidates of the cheapest kind. They are quicker where the master imports no library."""
MOST_PROOFS, LONGEST_SOURCE = 4, 6000
KEEP_THE_VALUE = {"misnamed", "not kept", "print for return", "no return"}
"""The only edits for an answer that states its result, such as a choice. Any other would give the result away."""


class NeedsNoFix(Exception):
    """The answer passes the screen as it stands, although it failed when its tests ran outside."""


@dataclass(frozen=True)
class Found:
    subject: Subject
    source: str
    edits: tuple[Edit, ...]
    blocks: list[Block]
    """The notebook with the fix in it."""


def smallest_fix(
    attempts: Attempts, question: Question, best: Best, habits: Collection[Habit], *, may_gain: bool
) -> Found | None:
    """A fix that can gain no marks only improves the feedback, so it gets a third of the work."""
    failures = [outcome.failure for outcome in best.attempt.tests.values() if outcome.failure]
    if any(ForbiddenRoute.__name__ in failure.kinds for failure in failures):
        return None
    subject = Subject(question, best, inside=attempts.runs_inside(question))
    if not (subject.own and len(subject.source) <= LONGEST_SOURCE and subject.may_have_a_fix):
        return None
    with closing(Screening(attempts, subject)) as screening, suppress(Stopped):
        for passing in islice(Search(screening, habits, may_gain).passing(), MOST_PROOFS):
            screening.close()
            blocks = subject.notebook(passing.source, [edit.alias for edit in passing.edits])
            if attempts.attempt(question, blocks, best.replaced, best.later).passed:
                return Found(subject, passing.source, passing.edits, blocks)
    return None


class Search:
    def __init__(self, screening: Screening, habits: Collection[Habit], may_gain: bool) -> None:
        self.screening, self.subject, self.habits = screening, screening.subject, habits
        self.is_plain = self.subject.is_plain
        self.work_left, self.seen = float(PLAIN_WORK if self.is_plain else WORK), {self.subject.source}
        if not may_gain:
            self.work_left /= 3

    def passing(self) -> Iterator[Candidate]:
        """The small fixes that pass the screen, likeliest first. Where work is cheap, smaller ones go before."""
        larger = []
        for fixed in self._all_passing():
            before, after = self._trees(fixed)
            if not is_small(before, after):
                continue
            # One that costs less than a slip is never put off, since a smaller fix could keep fewer marks.
            may_wait = self.is_plain and any(
                edit.cost.value >= Cost.SLIP.value and edit.habit not in self.habits for edit in fixed.edits
            )
            if may_wait and not is_within_a_quarter(before, after):
                larger.append(fixed)
            else:
                yield fixed
        yield from larger

    def _all_passing(self) -> Iterator[Candidate]:
        queue, arrivals = [(0.0, 0, Candidate(self.subject.source))], count(1)
        while queue and self.work_left > 0:
            _, order, parent = heapq.heappop(queue)
            if parent.untried is None:
                self._prepare(parent)
            else:
                for child in self._tried(parent, self._next_children(parent)):
                    if child.trial.passed:
                        yield self._pruned(child)
                        continue
                    gain = child.gain_over(parent.trial, len(self.subject.after))
                    if gain is not None and child.places < MOST_PLACES:
                        child.distance = parent.distance + max(child.edits[-1].rank, 0) / 2 + 1 - gain
                        heapq.heappush(queue, (child.distance + 1, next(arrivals), child))
            if parent.untried:
                heapq.heappush(queue, (parent.distance + parent.untried[0].rank, order, parent))

    def _price(self, parent: Candidate) -> int:
        """A library does much of its work without making calls that can be counted."""
        return parent.price(least=1 if self.is_plain else 4)

    def _prepare(self, parent: Candidate) -> None:
        """Find out how a candidate fails, and list the edits to try on it."""
        if error := syntax_error(parent.source):
            parent.trial = Trial.of_syntax_error(error)
            parent.untried = sorted(repairs(parent.source, error), key=lambda edit: edit.rank)
        else:
            parent.trial, parent.untried = self.screening.measure(parent.source), []
            if parent.trial.passed:
                with_display_lines = "\n".join(self.subject.parts(parent.source))
                if not parent.edits and self.screening.trials([with_display_lines])[0].passed:
                    raise NeedsNoFix
            else:
                parent.untried = edits_for(self.subject, parent.source, parent.trial, self.habits)
                if not (self.subject.has_work or self.subject.has_work_in(parent.source)):
                    parent.untried = [edit for edit in parent.untried if edit.kind in KEEP_THE_VALUE]
        self.work_left -= 15 + 2 * self._price(parent)

    def _next_children(self, parent: Candidate) -> list[Candidate]:
        """Take the parent's next few edits, and give the texts that they make and that have not been seen."""
        assert parent.untried
        batch = 3 + 27 // self._price(parent)
        if parent.edits:  # It drops back after each batch, so that one dead end cannot use the whole budget.
            parent.distance += batch * self._price(parent) / 250
        edits, parent.untried = parent.untried[:batch], parent.untried[batch:]
        children = []
        for edit in edits:
            child = Candidate(edit.applied_to(parent.source), (*parent.edits, edit))
            if child.places <= MOST_PLACES and child.source not in self.seen:
                self.seen.add(child.source)
                children.append(child)
        return children

    def _tried(self, parent: Candidate, children: list[Candidate]) -> Iterator[Candidate]:
        """Give each child with its trial. Repairs that still do not parse are not sent to the screen."""
        waiting = []
        for child in children:
            if parent.trial.error == "SyntaxError" and (error := syntax_error(child.source)):
                child.trial = Trial.of_syntax_error(error)
                self.work_left -= 1
                yield child
            else:
                waiting.append(child)
        # Where tests are dear, the check that the parent failed is tried first, and most candidates end there.
        is_dear = self._price(parent) > 5 or not self.is_plain
        first = sorted(self.subject.graph.needed_by([parent.trial.failed])) if is_dear else []
        while waiting:
            trials = self.screening.trials([child.source for child in waiting], first)
            for child, trial in zip(waiting, trials, strict=False):
                price_of_turns = 200 if trial.turns >= OUT_OF_TIME else min(trial.turns / 300, DEAREST)
                self.work_left -= max(self._price(parent), price_of_turns)
                fails_alike = trial.progress == NOT_MEASURED and trial.failed == parent.trial.failed
                child.trial = trial._replace(progress=parent.trial.progress) if fails_alike else trial
                yield child
            waiting = waiting[len(trials) :]

    def _pruned(self, fixed: Candidate) -> Candidate:
        """An edit that was made on the way may not be needed. It is undone if no later edit has touched its lines."""
        source = self.subject.source
        for edit in fixed.edits[:-1]:
            edited = edit.applied_to(source)
            start = source.rfind("\n", 0, min(edit.splices)[0]) + 1
            tail = len(source[max(edit.splices)[1] :].partition("\n")[2])
            old, new = source[start : len(source) - tail], edited[start : len(edited) - tail]
            if len(edit.splices) == 1 and edit.splices[0][2].endswith("\n") and new.endswith(old):
                old, new = "", edit.splices[0][2]  # It added a line, and the next one may since have changed.
            without = fixed.source.replace(new, old)
            if new.strip() and fixed.source.count(new) == 1 and self.screening.trials([without])[0].passed:
                return Candidate(without, tuple(other for other in fixed.edits if other is not edit))
            source = edited
        return fixed

    def _trees(self, fixed: Candidate) -> tuple[list[str], list[str]]:
        """The nodes before and after. Where the answer did not parse, the count starts once it does."""
        source = self.subject.source
        for edit in fixed.edits:
            if syntax_error(source):
                source = edit.applied_to(source)
        return nodes_of(source), nodes_of(fixed.source)
