"""Decisions that outlast a regrade: a test awarded to all, an extension and a waived penalty.

The log is their only record. The last entry for a test or a student is the one in force.
"""

from datetime import datetime

from coursework.errors import CourseworkError
from coursework.gradebook import given, log, submission
from coursework.gradebook.giving import take_back
from coursework.gradebook.rows import Rows
from coursework.gradebook.submission import Submission, score_of
from coursework.gradebook.tables import GRADES


def _decide(
    rows: Rows, what: str, value: object, who: str, why: str, *, student: str = "", test: str = ""
) -> None:
    """A value of None takes the decision back. The caller commits."""
    in_force, key = rows.decisions[what], student or test
    last = in_force.get(key)
    if value is None and last is None:
        raise CourseworkError(f'There is no "{what}" for {student or test.partition("/")[2]} to undo.')
    if last and (last.after, last.why) == (value, why):
        return
    entry = log.Entry(student, test, what, last.after if last else None, value, who, why)
    log.add(rows, entry)
    rows.note_decision(entry)


def extend(rows: Rows, student: str, until: datetime | None, who: str, why: str) -> None:
    _decide(rows, log.EXTENSION, until and until.isoformat(" "), who, why, student=student)


def waive(rows: Rows, student: str, who: str, why: str, *, undo: bool = False) -> None:
    _decide(rows, log.WAIVER, None if undo else True, who, why, student=student)


def award(rows: Rows, test: str, who: str, why: str, *, undo: bool = False) -> list[str]:
    """Give everyone a test's marks, now and in later marking. Returns those for whom a person's mark stands."""
    tests = [name for name, points in rows.points.items() if points and name not in rows.by_hand]
    if test not in tests:
        known = ", ".join(tests) or f"none yet, so run `{rows.assignment.command('grade')}`"
        raise CourseworkError(f"{rows.assignment.name} has no test {test!r}. It has: {known}.")
    cell, overruled = rows.graded[test], []
    _decide(rows, log.AWARD, None if undo else True, who, why, test=f"{cell.notebook}/{cell.name}")
    for each in submission.read(rows, sorted(rows.records)):
        if test not in each.question_of or test not in each.grades:
            continue
        given.notice(each)
        verdicts = each.question_of[test].found.verdicts
        earned = next((verdict.score for verdict in verdicts if verdict.test == test), None)
        _set_automatic(each, test, earned if undo or earned is None else rows.points[test], who, why)
        if not undo and (test, log.MARK) in each.given and not _drop_beaten_mark(each, test, who, why):
            overruled.append(each.student)
    return overruled


def _set_automatic(each: Submission, test: str, score: float | None, who: str, why: str) -> None:
    grade = each.grades[test]
    if grade.auto_score != score:
        each.rows.db.execute(GRADES.update().filter_by(id=grade.id), {"auto_score": score})
        log.add(each.rows, log.Entry(each.student, test, log.AUTOMATIC, grade.auto_score, score, who, why))


def _drop_beaten_mark(each: Submission, test: str, who: str, why: str) -> bool:
    """Take back a person's mark that the award now beats, so that an appeal leaves nobody worse off.

    A question whose mark was lowered on purpose keeps it. Returns whether the mark was taken back.
    """
    rows, question = each.rows, each.question_of[test]
    is_for_question = each.given[test, log.MARK].question_out_of is not None
    cells = [cell for cell in question.cells if cell in each.grades] if is_for_question else [test]
    by_person = round(sum(score_of(each.grades[cell]) or 0.0 for cell in cells), 6)
    automatic = {cell: each.grades[cell].auto_score or 0.0 for cell in cells}
    with_award = sum((automatic | {test: rows.points[test]}).values())
    was_lowered = is_for_question and by_person < sum(automatic.values())
    if was_lowered or by_person >= with_award:
        return False
    take_back(rows, each.student, question.found.id if is_for_question else test, who=who, why=why)
    return True
