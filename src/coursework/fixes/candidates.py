"""An answer with some edits made to it: what it costs to try, and how promising it is."""

from dataclasses import dataclass, field

from coursework.fixes.edits import Edit
from coursework.fixes.trial import PER_CHECK, Trial

CALLS_IN_A_UNIT, DEAREST = 200, 75
"""A candidate that makes many calls counts as several, but the budget always covers some dozens."""
NAMES_ITS_CAUSE = ("NameError", "UnboundLocalError", "AttributeError", "ModuleNotFoundError", "SyntaxError")


@dataclass(eq=False)
class Candidate:
    source: str
    edits: tuple[Edit, ...] = ()
    trial: Trial = Trial()
    distance: float = 0.0
    """How unlikely it is that a fix starts with these edits."""
    untried: list[Edit] | None = field(default=None, repr=False)
    """The edits that are still to be tried on it, likeliest first. It is None until they have been listed."""

    @property
    def places(self) -> int:
        return sum(1 if edit.is_one_place else len(edit.splices) for edit in self.edits)

    def price(self, least: int) -> int:
        """The work of trying one edit of it."""
        return min(least + self.trial.calls // CALLS_IN_A_UNIT, DEAREST + self.trial.calls // 12_000)

    def gain_over(self, old: Trial, checks: int) -> float | None:
        """How much closer its last edit has come to passing so many checks. It is None if not worth building on."""
        new = self.trial
        is_likely_mended = new.message != old.message and self.edits[-1].rank < 1
        if new.error == "SyntaxError":
            return 2 if old.error == "SyntaxError" and (new.line > old.line or is_likely_mended) else None
        if new.progress > old.progress:
            remaining = max(PER_CHECK, PER_CHECK * checks - old.progress)
            return 2 + 4 * min(1, (new.progress - old.progress) / remaining)
        if old.error in NAMES_ITS_CAUSE:
            is_new_error = (new.error, new.message) != (old.error, old.message)
            return 2 if (is_new_error and new.line != old.line) or is_likely_mended else None
        if new.progress < old.progress:
            return -1 if new.error == "UnboundLocalError" else None
        if old.error != "AssertionError" and (new.error == "AssertionError" or new.line > old.line > 0):
            return 1
        return -2.5 if new.error in (old.error, *NAMES_ITS_CAUSE) else None
