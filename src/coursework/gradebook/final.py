"""The one rule for when a total is final.

It is final only if it was marked from today's files under today's master, that master passes its own tests,
every mark by a person was given to this very answer and maximum, no two markers disagree on one, and it is in
range. Otherwise it is held.
"""

from collections.abc import Iterator, Mapping, Sequence

from coursework.gradebook.judgements import Entry, Key, is_disputed
from coursework.gradebook.submission import Submission
from coursework.student_grade import Status, StudentGrade


def holds(
    grade: StudentGrade, submission: Submission, judged: Mapping[Key, Sequence[Entry]]
) -> Iterator[tuple[Status, str]]:
    """Each reason to hold the total of work marked from today's files, with what to do. The first is its status."""
    rows = submission.rows
    if rows.fault:
        yield Status.MASTER_FAILS, f"Mend the master, then run `{rows.assignment.command('grade')}`."
        return
    if not _is_under_todays_rules(submission):
        changed = "the master, its files or the limits have changed since this was marked"
        yield Status.OUT_OF_DATE, f"Run `{rows.assignment.command('grade')}`: {changed}."
        return
    yield from ((Status.OUT_OF_RANGE, problem) for problem in _out_of_range(grade, submission))
    waiting = [question for question in grade.questions if question.score is None]
    if waiting and grade.result.unreadable:
        yield Status.UNREADABLE, f"Unreadable: {grade.result.unreadable}."
    for question in waiting:
        is_routine = question.earlier_mark is None and not question.found.held
        yield Status.AWAITING_MARKER, "" if is_routine else question.waiting
    if any(is_disputed(judged.get((grade.student, q.found.id), ()), q) for q in grade.questions):
        yield Status.AWAITING_MARKER, ""  # `with_judgements` names the question, and says what to do.
    if grade.lateness.held:
        yield Status.TIME_UNKNOWN, grade.lateness.held


def _is_under_todays_rules(submission: Submission) -> bool:
    """The master must be the one that it was marked under, and the gradebook must list that master's cells."""
    rows = submission.rows
    has_cells = rows.has_todays_cells or rows.state["rules"] is None  # Version 0.1 did not record that.
    is_whole = rows.points.keys() == submission.grades.keys() and all(
        name in submission.question_of for name, points in rows.points.items() if points
    )
    return rows.rules.matches(submission.record.rules) and has_cells and is_whole


def _out_of_range(grade: StudentGrade, submission: Submission) -> Iterator[str]:
    rows = submission.rows
    by_people = (
        submission.question_of[question.found.id] for question in grade.questions if question.by_person
    )
    for cell in (cell for question in by_people for cell in question.cells):
        mark, points = submission.grades[cell].manual_score, rows.points[cell]
        if mark is not None and not 0 <= mark <= points:
            yield f"{cell} has {mark:g} marks out of {points:g}."
    if grade.so_far < 0:
        yield f"Negative extra credit takes the total to {grade.so_far:g}."
    if grade.so_far > grade.out_of and not rows.assignment.course.settings.allow_above_maximum:
        yield (
            f"The total is {grade.so_far:g} out of {grade.out_of:g}. Correct the extra credit, "
            "or set c.Coursework.allow_above_maximum = True."
        )
