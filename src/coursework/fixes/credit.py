"""What a fix is worth, and how it is shown."""

import difflib
from collections.abc import Mapping

from coursework.errors import CourseworkError
from coursework.fixes.edits import Cost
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
        self.charged: dict[str, str] = {}
        """The question that paid for each habit."""

    def credit(
        self, question: Question, found: Found, scores: Mapping[Cell, float], failed: list[Question]
    ) -> tuple[dict[Cell, float], Fix]:
        """The tests' scores, raised in proportion until they make up what the fix keeps."""
        subject = found.subject
        *helpers, answer = subject.parts(found.source)
        edited = [
            (step, text)
            for step, text in zip(subject.helpers, helpers, strict=False)
            if text != step.statement.text
        ]
        paid = [self.charged[edit.habit] for edit in found.edits if edit.habit in self.charged]
        cost = max((edit.cost.value for edit in found.edits if edit.habit not in self.charged), default=0)
        if answer == subject.parts(subject.source)[-1] and all(
            step.block.question in failed for step, _ in edited
        ):
            paid, cost = [step.block.question.id for step, _ in edited if step.block.question], 0
        for edit in found.edits:
            if edit.cost is not Cost.NONE:
                self.charged.setdefault(edit.habit, question.id)
        earned = sum(scores.values())
        share = self.share if self.share is not None else 1.0 * all(e.cost is Cost.NONE for e in found.edits)
        kept = question.points * (max(0, 1 - cost * (1 - share)) if self.share is not None else share)
        part = max(0, kept - earned) / (question.points - earned) if earned < question.points else 0
        raised = {
            test: round(score + part * ((test.points or 0) - score), 9) for test, score in scores.items()
        }
        before = "\n\n".join(
            [*(step.statement.text for step, _ in edited), subject.parts(subject.source)[-1]]
        )
        after = "\n\n".join([*(text for _, text in edited), answer])
        why = list(dict.fromkeys(edit.why for edit in found.edits))
        charged_in = paid[0] if paid and not cost and self.share is not None else ""
        helper_lines = before.count("\n") - subject.answer.count("\n") if edited else 0
        return raised, Fix(after, _changes(before, after, helper_lines), why, charged_in)


def _changes(before: str, after: str, helper_lines: int) -> list[Change]:
    """Lines are numbered within the answer. A change to a helper from another cell has line 0."""
    old, new = before.split("\n"), after.split("\n")
    return [
        Change(max(0, start + 1 - helper_lines), "\n".join(old[start:end]), "\n".join(new[new_start:new_end]))
        for kind, start, end, new_start, new_end in difflib.SequenceMatcher(
            None, old, new, False
        ).get_opcodes()
        if kind != "equal"
    ]
