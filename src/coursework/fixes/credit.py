"""What a fix is worth, and how it is shown."""

import difflib
from collections.abc import Mapping

from coursework.errors import CourseworkError
from coursework.fixes.edits import Cost, Habit
from coursework.fixes.search import Found
from coursework.notebook.master import Cell, Master, Question
from coursework.result import Change, Fix


def slip_keeps(master: Master) -> float | None:
    """The share of a question that an answer with a slip keeps. With none, the tests alone decide."""
    share = master.metadata.get("coursework", {}).get("slip_keeps")
    if share is not None and not (type(share) in (int, float) and 0 <= share <= 1):
        raise CourseworkError(
            f"In the metadata of {master.name}.ipynb, slip_keeps is {share!r}. Give 0 to 1."
        )
    return share


class Habits:
    """The mistakes that one student has paid for, so that each is charged once."""

    def __init__(self, share: float | None) -> None:
        self.share = share
        self.charged: dict[Habit, str] = {}
        """The question that paid for each habit."""

    def credit(
        self, question: Question, found: Found, scores: Mapping[Cell, float], failed: list[Question]
    ) -> tuple[dict[Cell, float], Fix]:
        """The tests' scores, raised until they make up what the fix keeps, and the fix as it is shown."""
        subject = found.subject
        *helpers, answer = subject.parts(found.source)
        original = subject.parts(subject.source)[-1]
        edited = [
            (step, text)
            for step, text in zip(subject.helpers, helpers, strict=False)
            if text != step.statement.text
        ]
        if answer == original and all(step.block.question in failed for step, _ in edited):
            # The mistake is in a helper from an earlier answer, which has already lost its marks.
            paid_in, cost = [step.block.question.id for step, _ in edited if step.block.question], 0.0
        else:
            paid_in = [self.charged[edit.habit] for edit in found.edits if edit.habit in self.charged]
            cost = max((edit.cost.value for edit in found.edits if edit.habit not in self.charged), default=0)
        charged = [edit for edit in found.edits if edit.cost is not Cost.NONE]
        for edit in charged:
            self.charged.setdefault(edit.habit, question.id)
        if self.share is None:
            kept, charged_in = 0.0 if charged else 1.0, ""
        else:
            kept, charged_in = max(0, 1 - cost * (1 - self.share)), paid_in[0] if paid_in and not cost else ""

        before = "\n\n".join([*(step.statement.text for step, _ in edited), original])
        after = "\n\n".join([*(text for _, text in edited), answer])
        helper_lines = before.count("\n") - subject.answer.count("\n") if edited else 0
        why = list(dict.fromkeys(edit.why for edit in found.edits))
        fix = Fix(after, _changes(before, after, helper_lines), why, charged_in)
        return _raised(scores, question.points, kept), fix


def _raised(scores: Mapping[Cell, float], points: float, share: float) -> dict[Cell, float]:
    """Each test gets back the same part of what it lost, so that the total is at least this share of the points."""
    earned = sum(scores.values())
    part = max(0, points * share - earned) / (points - earned) if earned < points else 0
    return {test: round(score + part * ((test.points or 0) - score), 9) for test, score in scores.items()}


def _changes(before: str, after: str, helper_lines: int) -> list[Change]:
    """Lines are numbered within the answer. A change to a helper from another cell has line 0."""
    old, new = before.split("\n"), after.split("\n")
    differences = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [
        Change(max(0, start + 1 - helper_lines), "\n".join(old[start:end]), "\n".join(new[new_start:new_end]))
        for kind, start, end, new_start, new_end in differences
        if kind != "equal"
    ]
