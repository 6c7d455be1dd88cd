"""A rubric, and the mark that follows from the items that a marker applied."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

SAME_ITEM = 0.6
"""How alike two wordings must be for one to count as an edit of the other."""


@dataclass(frozen=True)
class Item:
    text: str
    marks: float
    group: str = ""
    """Items of one group are alternatives, such as the levels of one criterion."""
    applied: bool = False


def starting_mark(items: Sequence[Item], points: float) -> float:
    """A rubric of deductions starts from full marks, and one of credits from nothing."""
    credits = sum(item.marks for item in items if item.marks > 0)
    deducts = not credits or any(item.marks < 0 for item in items)
    return points if deducts and credits < points else 0.0


def mark_from(items: Sequence[Item], points: float) -> float:
    total = starting_mark(items, points) + sum(item.marks for item in items if item.applied)
    return round(min(max(total, 0.0), points), 6)


def carried_over(old: Sequence[Item], new: Sequence[Item]) -> list[Item] | None:
    """Today's items, applied as the old ones were. None if one that was applied is no longer there.

    An item is known by its text. One that is reworded a little and stays in its place is the same item.
    """
    old_texts, new_texts = [item.text for item in old], [item.text for item in new]
    reworded = {
        before: after
        for before, after in zip(old_texts, new_texts, strict=False)
        if before not in new_texts
        and after not in old_texts
        and SequenceMatcher(None, before, after).ratio() >= SAME_ITEM
    }
    applied = {reworded.get(item.text, item.text) for item in old if item.applied}
    if not new or not applied <= set(new_texts):
        return None
    return [replace(item, applied=item.text in applied) for item in new]
