"""The search for the fewest small edits that pass a question's tests.

It is a best-first search: likely edits are screened first, and an edit that passes more of the tests is built
on before one that does not. A text that passes the screen is then proved like any other attempt. The search
is bounded by a count of work, so its result depends neither on the machine's load nor on who was marked before.
"""

import heapq
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import count, islice

from coursework.fixes.edits import Cost, Edit
from coursework.fixes.screen import Trial
from coursework.fixes.screening import Screening
from coursework.fixes.size import is_small, is_within_a_quarter, nodes_of
from coursework.fixes.subject import Subject
from coursework.fixes.syntax import repairs, syntax_error
from coursework.fixes.vocabulary import MOST_PLACES, edits_for
from coursework.marking.attempts import Attempts
from coursework.marking.follow_through import Best
from coursework.notebook.master import Question
from coursework.recovery.blocks import Block
from coursework.sandbox.limits import Stopped

WORK, PLAIN_WORK = 6000, 18_000
"""The budget, in candidates of the cheapest kind. They are quicker where the master imports no library."""
CALLS_IN_A_UNIT, DEAREST = 200, 55
"""A candidate that makes many calls counts as several, but the budget always covers some dozens."""
MOST_PROOFS, LONGEST_SOURCE = 4, 6000
NAMES_ITS_CAUSE = ("NameError", "UnboundLocalError", "AttributeError", "ModuleNotFoundError", "SyntaxError")


@dataclass(frozen=True)
class Found:
    subject: Subject
    source: str
    edits: tuple[Edit, ...]
    blocks: list[Block]
    """The notebook with the fix in it."""


def smallest_fix(
    attempts: Attempts, question: Question, best: Best, habits: Collection[str], *, may_gain: bool
) -> Found | None:
    """A fix that can gain no marks only improves the feedback, so where tests are dear it gets less work."""
    subject = Subject(question, best, inside=attempts.runs_inside(question))
    if not (subject.own and len(subject.source) <= LONGEST_SOURCE and subject.has_work):
        return None
    with closing(Screening(attempts, subject)) as screening, suppress(Stopped):
        for passing in islice(Search(screening, habits, may_gain).passing(), MOST_PROOFS):
            screening.close()
            blocks = subject.notebook(passing.source, [edit.alias for edit in passing.edits])
            if attempts.attempt(question, blocks, best.replaced, with_later=best.is_own).passed:
                return Found(subject, passing.source, passing.edits, blocks)
    return None


@dataclass(eq=False)
class Candidate:
    source: str
    edits: tuple[Edit, ...] = ()
    trial: Trial = Trial()
    distance: float = 0.0
    """How unlikely it is that a fix starts with these edits."""
    untried: list[Edit] | None = field(default=None, repr=False)

    @property
    def places(self) -> int:
        return sum(1 if edit.is_one_place else len(edit.splices) for edit in self.edits)

    @property
    def price(self) -> int:
        return min(1 + self.trial.calls // CALLS_IN_A_UNIT, DEAREST + self.trial.calls // 12_000)


class Search:
    def __init__(self, screening: Screening, habits: Collection[str], may_gain: bool) -> None:
        self.may_gain = may_gain
        self.screening, self.subject, self.habits = screening, screening.subject, habits
        self.is_plain = self.subject.packages <= sys.stdlib_module_names
        self.work_left, self.seen = float(PLAIN_WORK if self.is_plain else WORK), {self.subject.source}

    def passing(self) -> Iterator[Candidate]:
        """The small fixes that pass the screen, likeliest first. Where work is cheap, smaller ones go before."""
        larger = []
        for fixed in self._all_passing():
            before, after = self._trees(fixed)
            # One that costs less than a slip is never put off, since a smaller fix could keep fewer marks.
            may_wait = self.is_plain and any(
                edit.cost.value >= Cost.SLIP.value and edit.habit not in self.habits for edit in fixed.edits
            )
            if may_wait and is_small(before, after) and not is_within_a_quarter(before, after):
                larger.append(fixed)
            elif is_small(before, after):
                yield fixed
        yield from larger

    def _all_passing(self) -> Iterator[Candidate]:
        queue, arrivals = [(0.0, 0, Candidate(self.subject.source))], count(1)
        while queue and self.work_left > 0:
            _, order, parent = heapq.heappop(queue)
            if parent.untried is None:
                self._prepare(parent)
            else:
                for child in self._children(parent):
                    if child.trial.failed < 0:
                        yield self._pruned(child)
                    elif child.places < MOST_PLACES and (gain := self._gain(parent, child)) is not None:
                        child.distance = parent.distance + max(child.edits[-1].rank, 0) / 2 + 1 - gain
                        heapq.heappush(queue, (child.distance + 1, next(arrivals), child))
            if parent.untried:
                heapq.heappush(queue, (parent.distance + parent.untried[0].rank, order, parent))

    def _prepare(self, parent: Candidate) -> None:
        if error := syntax_error(parent.source):
            parent.trial = Trial(-100, 0, "SyntaxError", error.msg or "", error.lineno or 0)
            parent.untried = sorted(repairs(parent.source, error), key=lambda edit: edit.rank)
        else:
            parent.trial = self.screening.measure(parent.source)
            has_failed = parent.trial.failed >= 0
            parent.untried = (
                edits_for(self.subject, parent.source, parent.trial, self.habits) if has_failed else []
            )
        if not (parent.edits or self.may_gain) and parent.price > 2:
            self.work_left /= 3
        self.work_left -= 15 + 2 * parent.price

    def _children(self, parent: Candidate) -> Iterator[Candidate]:
        """Try the parent's next few edits."""
        assert parent.untried
        batch = 3 + 27 // parent.price
        # An edited candidate drops back after each batch, so that one dead end cannot use the whole budget.
        parent.distance += bool(parent.edits) * batch * parent.price / 400
        edits, parent.untried = parent.untried[:batch], parent.untried[batch:]
        children = [Candidate(edit.applied_to(parent.source), (*parent.edits, edit)) for edit in edits]
        new = {
            c.source: c for c in reversed(children) if c.places <= MOST_PLACES and c.source not in self.seen
        }
        children = [child for child in children if new.get(child.source) is child]
        self.seen.update(new)
        for child in list(children) if parent.trial.error == "SyntaxError" else ():
            if error := syntax_error(child.source):
                children.remove(child)
                child.trial, self.work_left = (
                    Trial(-100, 0, "SyntaxError", error.msg or "", error.lineno or 0),
                    self.work_left - 1,
                )
                yield child
        # Where tests are dear, the check that the parent failed is tried first, and most candidates end there.
        first: Sequence[int] = (
            sorted(self.subject.graph.needed_by([parent.trial.failed])) if parent.price > 5 else ()
        )
        while children:
            trials = self.screening.trials([child.source for child in children], first)
            for child, trial in zip(children, trials, strict=False):
                self.work_left -= max(
                    parent.price, min(trial.turns / 300, DEAREST), 200 * (trial.turns >= 10**6)
                )
                is_level = trial.progress < 0 and trial.failed == parent.trial.failed
                child.trial = trial._replace(progress=parent.trial.progress) if is_level else trial
                yield child
            children = children[len(trials) :]

    def _gain(self, parent: Candidate, child: Candidate) -> float | None:
        """How much closer an edit has come to a fix. It is None for one that is not worth building on."""
        old, new = parent.trial, child.trial
        if new.error == "SyntaxError":
            is_further = old.error == "SyntaxError" and (
                new.line > old.line or (new.message != old.message and child.edits[-1].rank < 1)
            )
            return 2 if is_further else None
        if new.progress > old.progress:
            return 2 + 4 * min(
                1, (new.progress - old.progress) / max(100, 100 * len(self.subject.after) - old.progress)
            )
        is_new_error = (new.error, new.message) != (old.error, old.message)
        if old.error in NAMES_ITS_CAUSE:
            is_likely_mended = new.message != old.message and child.edits[-1].rank < 1
            return 2 if (is_new_error and new.line != old.line) or is_likely_mended else None
        if new.progress < old.progress:
            return -1 if new.error == "UnboundLocalError" else None
        if old.error != "AssertionError" and (new.error == "AssertionError" or new.line > old.line > 0):
            return 1
        return -2.5 if new.error in (old.error, *NAMES_ITS_CAUSE) else None

    def _pruned(self, fixed: Candidate) -> Candidate:
        """An edit that was made on the way may not be needed. It is undone if no later edit has touched its lines."""
        source = self.subject.source
        for edit in fixed.edits[:-1]:
            edited = edit.applied_to(source)
            start = source.rfind("\n", 0, min(edit.splices)[0]) + 1
            tail = len(source[max(edit.splices)[1] :].partition("\n")[2])
            old, new = source[start : len(source) - tail], edited[start : len(edited) - tail]
            without = fixed.source.replace(new, old)
            if (
                new.strip()
                and fixed.source.count(new) == 1
                and self.screening.trials([without])[0].failed < 0
            ):
                return Candidate(without, tuple(other for other in fixed.edits if other is not edit))
            source = edited
        return fixed

    def _trees(self, fixed: Candidate) -> tuple[list[str], list[str]]:
        """The nodes before and after. Where the answer did not parse, the count starts once it does."""
        source = self.subject.source
        for edit in fixed.edits:
            source = edit.applied_to(source) if syntax_error(source) else source
        return nodes_of(source), nodes_of(fixed.source)
