"""The notebook as it would be, had the earlier mistakes not been made."""

import builtins
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from coursework.marking.borrowing import carried_over, names_used
from coursework.marking.sitting import Step
from coursework.notebook.master import Cell, Kind, Master, Question
from coursework.notebook.statements import ANY_NAME, Statement, bound, free, support, touched
from coursework.recovery.align import Script
from coursework.recovery.drafts import Draft


class Planner:
    """Accepted answers run, but cannot harm names that are not theirs. A failed answer gives way to the
    master's. Of failed answers and extra cells, only the helpers and imports that answers use are kept.
    """

    def __init__(self, master: Master, script: Script, ran: Mapping[object, tuple[Statement, ...]]) -> None:
        self.master, self.script, self.ran = master, script, ran
        answers = [entry for entry in script if isinstance(entry, Draft) and entry.question]
        used = {name for draft in answers for name in free(draft.statements)}
        spare = [s for entry in script for s in self._spare(entry)]
        imports = [s for s in spare if s.is_import]
        given = master.asked | master.provided | bound(imports) | vars(builtins).keys()
        self.helpers = {*support(spare, used, given), *imports}

    def plan(self, question: Question, replaced: Collection[Question]) -> list[Step | Cell]:
        """The steps that the question's tests depend on, with those tests in their places."""
        whole = list(self._whole(question, replaced))
        steps = [item for item in whole if isinstance(item, Step)]
        kept = _needed(steps, names_used(self.master, question), question)
        return [item for item in whole if isinstance(item, Cell) or item in kept]

    def _survivors(self, entry: Cell | Draft) -> tuple[Statement, ...]:
        """The statements of a student's cell, or that it borrows, that did not have to be stopped."""
        if isinstance(entry, Draft):
            return self.ran.get(entry, entry.statements)
        return self.ran.get(entry, ()) if entry.kind in (Kind.TEST, Kind.SKIPPED) else ()

    def _spare(self, entry: Cell | Draft) -> list[Statement]:
        """Those, and the definitions that a cell never got to because it broke."""
        unreached = [*entry.statements, *entry.salvaged] if isinstance(entry, Draft) else []
        return list(dict.fromkeys([*self._survivors(entry), *(s for s in unreached if s.is_definition)]))

    def _whole(self, question: Question, replaced: Collection[Question]) -> Iterator[Step | Cell]:
        owned: set[str] = set()
        for entry in self.script[: self.script.index(question.tests[-1]) + 1]:
            if isinstance(entry, Draft) and entry.question and entry.question not in replaced:
                yield _guarded(entry, self._answer(entry, question), owned - entry.question.may_touch)
            elif isinstance(entry, Draft):
                yield self._helpers(entry, owned)
            elif entry.kind in (Kind.TEST, Kind.SKIPPED):
                if entry.kind is Kind.TEST and (entry in question.tests or carried_over(self.master, entry)):
                    yield entry
                yield self._helpers(entry, owned)
            elif entry.kind is Kind.PROVIDED:
                owned |= bound(entry.statements)
                yield Step(entry, entry.statements)
            elif entry.kind is Kind.ANSWER:
                other = self.master.question_of[entry]
                owned |= other.asked
                yield Step(entry, other.solution if other in replaced else ())

    def _answer(self, draft: Draft, question: Question) -> tuple[Statement, ...]:
        """An answer that was stopped before it had defined its names runs whole: the fault may not be its own."""
        survivors = self._survivors(draft)
        stopped_early = draft.question is question and not draft.binds & question.asked <= bound(survivors)
        return draft.statements if stopped_early else survivors

    def _helpers(self, entry: Cell | Draft, owned: set[str]) -> Step:
        kept = [s for s in self._spare(entry) if s in self.helpers and (s.is_import or s.touches - owned)]
        return replace(_guarded(entry, tuple(kept), owned), resilient=True)


def _guarded(cell: object, statements: tuple[Statement, ...], owned: Iterable[str]) -> Step:
    mentioned = {name for s in statements for name in (s.binds if s.is_function else s.binds | s.reads)}
    return Step(cell, statements, frozenset(mentioned.intersection(owned)))


def _needed(steps: list[Step], names: Iterable[str], question: Question) -> set[Step]:
    """Work back from the tests. Leaving out the rest is what makes a replay cheap."""
    at_the_end, kept, size = {*names, ANY_NAME}, set[Step](), -1
    while len(kept) != size:
        size, wanted = len(kept), set(at_the_end)
        for step in reversed(steps):
            is_own = isinstance(step.cell, Draft) and step.cell.question is question
            is_provided = isinstance(step.cell, Cell) and step.cell.kind is Kind.PROVIDED
            binds = bound(step.statements)
            if is_own or (is_provided and not binds) or (touched(step.statements) - step.protect) & wanted:
                kept.add(step)
                wanted = (wanted - (binds - {ANY_NAME}) if is_provided else wanted) | free(step.statements)
                called_later = {name for s in step.statements if s.is_function for name in s.reads}
                at_the_end |= called_later
    return kept
