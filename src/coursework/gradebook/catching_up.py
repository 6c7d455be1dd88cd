"""Keeping nbgrader's own tables and the log in agreement with what the commands show."""

from collections.abc import Iterable

from sqlalchemy import func, select

from coursework.config import CONFIG
from coursework.files import timestamp_in
from coursework.gradebook import given, log
from coursework.gradebook.grades import with_submissions
from coursework.gradebook.rows import Rows
from coursework.gradebook.submission import Submission, read
from coursework.gradebook.tables import ASSIGNMENTS, GRADES, SUBMISSIONS, SUBMITTED
from coursework.student_grade import StudentGrade


def catch_up(rows: Rows, only: Iterable[str] | None = None, *, pictures: bool = False) -> list[StudentGrade]:
    """Log the formgrader's changes, give it the deadline and the penalties, and commit. Returns the grades.

    It writes only what differs.
    """
    cohort = []
    for grade, submission in with_submissions(rows, only, pictures=pictures):
        cohort.append(grade)
        if submission and submission.results:
            given.notice(submission)
        if submission and grade.is_current:
            _write_lateness(grade, submission)
    copy_deadline(rows)
    rows.db.commit()
    return cohort


def copy_deadline(rows: Rows) -> None:
    """The config's deadline replaces the formgrader's, and goes again when it leaves the config."""
    due = rows.assignment.course.settings.deadline(rows.assignment.name)
    wanted = due.replace(tzinfo=None) if due else None
    shown = rows.duedate or rows.state["duedate"]
    if not rows.assignment_id or wanted == shown:
        return
    # That due date was set in nbgrader, and the config has none to replace it.
    if rows.duedate and not wanted:
        return
    rows.db.execute(ASSIGNMENTS.update().filter_by(id=rows.assignment_id), {"duedate": wanted})
    rows.set_state(duedate=wanted)
    before, after = (f"{time} UTC" if time else None for time in (shown, wanted))
    log.add(rows, log.Entry("", "", log.DEADLINE, before, after, CONFIG, ""))
    rows.duedate = None


def _write_lateness(grade: StudentGrade, submission: Submission) -> None:
    rows, record = submission.rows, submission.record
    # The formgrader takes work for not autograded unless this is exactly the time in its folder.
    if (timestamp := timestamp_in(rows.assignment.submitted(grade.student))) != record.timestamp:
        rows.db.execute(SUBMISSIONS.update().filter_by(id=record.id), {"timestamp": timestamp})
        record.timestamp = timestamp
    if abs(grade.penalty - record.penalty) > 1e-6:
        for notebook, key in record.notebooks.items():
            share = grade.penalty * grade.score_in(notebook) / grade.so_far if grade.penalty else 0
            rows.db.execute(SUBMITTED.update().filter_by(id=key), {"late_submission_penalty": share or None})
        record.penalty = grade.penalty
    last, percent = rows.decisions[log.PENALTY].get(grade.student), grade.lateness.percent
    before = last.after if last else 0
    if percent != before:
        why = f"Days late: {grade.lateness.days}."
        entry = log.Entry(grade.student, "", log.PENALTY, before, percent, "late policy", why)
        log.add(rows, entry)
        rows.note_decision(entry)


def stored_scores(rows: Rows) -> dict[str, float]:
    """Each submission's marks as nbgrader adds them up, whether or not they still stand."""
    marks = GRADES.c
    score = func.coalesce(marks.manual_score, marks.auto_score, 0) + func.coalesce(marks.extra_credit, 0)
    cells = marks.cell_id.in_([cell.id for cell in rows.graded.values()])
    query = select(marks.notebook_id, func.sum(score)).where(cells).group_by(marks.notebook_id)
    scores = {row[0]: row[1] for row in rows.db.execute(query)}
    return {
        student: sum(scores.get(key, 0) for key in record.notebooks.values())
        for student, record in rows.records.items()
    }


def stored_totals(rows: Rows) -> dict[str, float]:
    """Each total as it was when it was last marked or changed by hand, for saying whose totals have moved."""
    scores, totals = stored_scores(rows), {}
    # Work marked under an earlier master may have had marks for tests that are gone.
    if rows.has_todays_cells:
        behind = [student for student, record in rows.records.items() if not rows.rules.matches(record.rules)]
        for each in read(rows, behind):
            scores[each.student] += sum(each.dropped.values())
    for student, score in scores.items():
        logged = rows.decisions[log.PENALTY].get(student)
        penalty = round(round(score, 6) * logged.after / 100, 2) if logged else rows.records[student].penalty
        totals[student] = round(score - penalty, 2)
    return totals
