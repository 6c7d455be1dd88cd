"""Marks and comments by people, each tied to the answer and the maximum that it was given to.

The values live in nbgrader's own columns, where the formgrader may change them at any time. Beside each we keep
a `Given`. A value that differs from its `Given` was changed there, for the answer that was last marked.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from coursework.course.fingerprint import LENGTH
from coursework.gradebook import log, takeover
from coursework.gradebook.submission import Submission
from coursework.gradebook.tables import GIVEN

Key = tuple[str, str]
"""A cell, and one of the log's MARK, EXTRA_CREDIT and COMMENT."""


@dataclass(frozen=True)
class Given:
    value: float | str
    work: str
    answer: str
    out_of: float | None
    question_out_of: float | None = None
    """The question's maximum, if this is a share of a mark for the whole question."""
    asked_again: bool = False
    """The formgrader shows it as needing a mark. If that flag is gone, a marker has confirmed it there."""
    reason: str = ""
    """What the student is told, if it was given with `adjust`."""
    time: str = ""


def for_today(submission: Submission, key: Key, value: float | str) -> Given:
    """`value`, as given to the answer that was last marked."""
    cell, field = key
    question, work = submission.question_of.get(cell), submission.record.work
    if work is None:
        work = takeover.work_marked(submission, cell)
    out_of = None if field == log.COMMENT else submission.rows.points[cell]
    return Given(value, work, question.digest if question else "", out_of)


def _values(submission: Submission) -> Iterator[tuple[Key, float | str]]:
    for name, grade in submission.grades.items():
        if grade.manual_score is not None:
            yield (name, log.MARK), grade.manual_score
        if grade.extra_credit:
            yield (name, log.EXTRA_CREDIT), grade.extra_credit
    for name, comment in submission.comments.items():
        if comment.manual_comment:
            yield (name, log.COMMENT), comment.manual_comment


def in_force(submission: Submission) -> dict[Key, Given]:
    """Every mark and comment by a person, whether or not the log has seen it yet."""
    found: dict[Key, Given] = {}
    looked_at, superseded = set(), set()
    is_first_version = len(submission.record.rules or "") == LENGTH
    for key, value in _values(submission):
        cell, field = key
        known = Given(**submission.given[key]) if key in submission.given else None
        question = submission.question_of[cell].found.id if cell in submission.question_of else cell
        if field == log.COMMENT:  # The formgrader shows the comment to whoever changes the mark beside it.
            is_confirmed, is_flagged = question in looked_at, question in superseded
        else:
            is_flagged = submission.grades[cell].needs_manual_grade
            is_confirmed = bool(known and known.asked_again and not is_flagged)
        if known and known.value == value and not is_confirmed:
            found[key] = known
        elif (
            is_first_version and is_flagged and not known
        ):  # Version 0.1 flagged a mark for an earlier attempt.
            found[key] = replace(for_today(submission, key, value), work="", answer="", asked_again=True)
            superseded.add(question)
        else:
            found[key] = for_today(submission, key, value)
            looked_at.add(question)
    return found


def why_stale(submission: Submission, key: Key, given: Given) -> str:
    """Completes "… was given", if it was not given to this very answer and maximum."""
    cell, field = key
    question = submission.question_of.get(cell)
    if given.work != submission.record.work and not (question and given.answer == question.digest):
        return "to an earlier answer"
    if field != log.COMMENT and given.out_of != submission.rows.points[cell]:
        return "out of another maximum"
    if question and given.question_out_of not in (None, submission.points(question)):
        return "out of another maximum"
    return ""


def store(submission: Submission, key: Key, given: Given | None) -> None:
    if submission.given.get(key) == (given and vars(given)):
        return
    rows, (cell, field) = submission.rows, key
    cells = rows.commented if field == log.COMMENT else rows.graded
    where = {"student": submission.student, "cell_id": cells[cell].id, "field": field}
    if submission.given.pop(key, None):
        rows.db.execute(GIVEN.delete().filter_by(**where))
    if given:
        submission.given[key] = vars(given)
        rows.db.execute(GIVEN.insert(), {**where, "given": vars(given)})


def unlogged(submission: Submission) -> Iterator[tuple[Key, Given | None, log.Entry]]:
    """What has been changed in the formgrader, or by any other program, since the log last looked."""
    now, who, why = in_force(submission), "formgrader", ""
    if len(submission.record.rules or "") <= LENGTH:
        who, why = "a marker", "Given before this log began."
    for key in dict.fromkeys([*submission.given, *now]):
        before, given = submission.given.get(key), now.get(key)
        if before != (given and vars(given)):
            values = before and before["value"], given and given.value
            remark = "Confirmed." if values[0] == values[1] else why
            yield key, given, log.Entry(submission.student, *key, *values, who, remark)


def notice(submission: Submission) -> None:
    """Log those changes. It must come before anything that moves the answer or the maximum."""
    for key, given, entry in list(unlogged(submission)):
        store(submission, key, given)
        log.add(submission.rows, entry)
