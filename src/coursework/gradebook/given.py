"""Marks and comments by people, each tied to the answer and the maximum that it was given to.

The values live in nbgrader's own columns, where the formgrader may change them at any time. Beside each we keep
a `Given`. A value that differs from its `Given` was changed there, for the answer that was last marked.
"""

from collections.abc import Iterator
from dataclasses import replace

from coursework.gradebook import log, takeover
from coursework.gradebook.submission import Given, Submission
from coursework.gradebook.tables import GIVEN

Key = tuple[str, str]
"""A cell, and one of the log's MARK, EXTRA_CREDIT and COMMENT."""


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
    for key, value in _values(submission):
        cell, field = key
        known = submission.given.get(key)
        question = submission.question_of[cell].found.id if cell in submission.question_of else cell
        if field == log.COMMENT:
            # Marks come first. The formgrader shows a comment beside its mark, so it shares that mark's fate.
            is_confirmed, is_flagged = question in looked_at, question in superseded
        else:
            is_flagged = submission.grades[cell].needs_manual_grade
            is_confirmed = bool(known and known.asked_again and not is_flagged)
        if known and known.value == value and not is_confirmed:
            found[key] = known
        elif is_flagged and not known and submission.record.is_from_first_version:
            # That version flagged a mark that had been given to an earlier attempt.
            found[key] = replace(for_today(submission, key, value), work="", answer="", asked_again=True)
            superseded.add(question)
        else:
            found[key] = for_today(submission, key, value)
            looked_at.add(question)
    return found


def is_for_this_answer(submission: Submission, key: Key, given: Given) -> bool:
    """It is if the files are the same, or if the answer in them is."""
    question = submission.question_of.get(key[0])
    return given.work == submission.record.work or bool(question and given.answer == question.digest)


def why_stale(submission: Submission, key: Key, given: Given) -> str:
    """Why it no longer stands, in words that follow "The mark was given". It is empty if it does stand."""
    cell, field = key
    question = submission.question_of.get(cell)
    if not is_for_this_answer(submission, key, given):
        return "to an earlier answer"
    if field != log.COMMENT and given.out_of != submission.rows.points[cell]:
        return "out of another maximum"
    if question and given.question_out_of not in (None, submission.points(question)):
        return "out of another maximum"
    return ""


def store(submission: Submission, key: Key, given: Given | None) -> None:
    if submission.given.get(key) == given:
        return
    rows, (cell, field) = submission.rows, key
    cells = rows.commented if field == log.COMMENT else rows.graded
    where = {"student": submission.student, "cell_id": cells[cell].id, "field": field}
    if submission.given.pop(key, None):
        rows.db.execute(GIVEN.delete().filter_by(**where))
    if given:
        submission.given[key] = given
        rows.db.execute(GIVEN.insert(), {**where, "given": vars(given)})


def unlogged(submission: Submission) -> Iterator[tuple[Key, Given | None, log.Entry]]:
    """What has been changed in the formgrader, or by any other program, since the log last looked."""
    now, who, why = in_force(submission), "formgrader", ""
    if not submission.record.rules or submission.record.is_from_first_version:
        who, why = "a marker", "Given before this log began."
    for key in dict.fromkeys([*submission.given, *now]):
        before, given = submission.given.get(key), now.get(key)
        if before != given:
            old, new = (each.value if each else None for each in (before, given))
            yield (
                key,
                given,
                log.Entry(submission.student, *key, old, new, who, "Confirmed." if old == new else why),
            )


def notice(submission: Submission) -> None:
    """Log what `unlogged` finds. This must come before anything that moves the answer or the maximum."""
    for key, given, entry in list(unlogged(submission)):
        store(submission, key, given)
        log.add(submission.rows, entry)
