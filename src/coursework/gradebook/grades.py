"""Reading every student's standing from the gradebook."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from coursework.course import fingerprint
from coursework.gradebook.lateness import Deadline
from coursework.gradebook.rows import COMMENTS, GRADES, Rows
from coursework.lms.store import Attempt, read_attempt
from coursework.result import RENAMED, QuestionResult, Result
from coursework.student_grade import QuestionMark, Status, StudentGrade


def student_grades(ledger: Rows, only: Iterable[str] | None = None) -> list[StudentGrade]:
    """Also writes times and penalties back, so that nbgrader's own views agree."""
    assignment, deadline, names = ledger.assignment, Deadline(ledger), ledger.names()
    grades, comments = ledger.rows(GRADES), ledger.rows(COMMENTS)
    submitted, out_of = set(assignment.students()), sum(ledger.points.values())
    found = []
    for student in sorted({*names, *submitted} if only is None else only):
        record = ledger.records.get(student)
        result = ledger.result(record) if record else None
        standing = StudentGrade(student, names.get(student, ""), Status.ABSENT, out_of)
        if (
            record
            and result
            and (student not in submitted or record.work == fingerprint.of_work(assignment, student))
        ):
            attempt = read_attempt(assignment.submitted(student))
            flag = attempt.late if attempt else None
            result = _with_collection(result, attempt, assignment.master.stem) if attempt else result
            questions = [
                _question(ledger, q, grades[record.id], comments[record.id]) for q in result.questions
            ]
            questions = [question for question in questions if question.points or question.found.answer]
            standing = replace(
                standing, questions=questions, result=result, lateness=deadline.lateness(student, flag)
            )
            standing = _judged(standing, ledger, grades[record.id], flag)
        elif record or student in submitted:
            reason = f"Run `coursework grade {assignment.name}`: these files have not been marked."
            standing = replace(standing, status=Status.NOT_MARKED, attention=[reason])
        found.append(standing)
    ledger.record_lateness(found)
    return found


def _with_collection(result: Result, attempt: Attempt, name: str) -> Result:
    """Add what `collect` did before marking saw the files."""
    skipped = [f"Not collected: {why}." for why in attempt.skipped]
    if result.unreadable:
        return replace(result, unreadable="; ".join(attempt.skipped) or result.unreadable)
    original = attempt.original or ""
    renamed = [] if original.startswith(name) and original.endswith(".ipynb") else [RENAMED]
    return replace(result, notes=list(dict.fromkeys([*result.notes, *renamed, *skipped])))


def _score(grade: Any) -> float | None:
    score = grade.auto_score if grade.manual_score is None else grade.manual_score
    return None if score is None else float(score + (grade.extra_credit or 0))


def _question(
    ledger: Rows, found: QuestionResult, grades: Mapping[str, Any], comments: Mapping[str, Any]
) -> QuestionMark:
    cells = [name for name in (found.id, *found.tests) if name in grades]
    scores = {name: _score(grades[name]) for name in dict.fromkeys(cells) if ledger.points[name]}
    verdicts = [v for v in found.verdicts if v.test in scores]
    return QuestionMark(
        found,
        score=None if None in scores.values() else sum(filter(None, scores.values())),
        points=sum(ledger.points[name] for name in scores),
        comment=(comments[found.id].manual_comment or "") if found.id in comments else "",
        adjusted=any(scores[verdict.test] != verdict.score for verdict in verdicts),
        lost=[
            replace(v, score=scores[v.test] or 0)
            for v in verdicts
            if (scores[v.test] or 0) < v.points and v.reason
        ],
    )


def _judged(
    standing: StudentGrade, ledger: Rows, grades: Mapping[str, Any], flagged_late: bool | None
) -> StudentGrade:
    by_hand = {name: grade for name, grade in grades.items() if grade.manual_score is not None}
    wrong = [name for name, grade in by_hand.items() if not 0 <= grade.manual_score <= ledger.points[name]]
    counted = {name for question in standing.questions for name in (question.found.id, *question.found.tests)}
    attention = list(_attention(standing.result, by_hand))
    if wrong:
        status = Status.OUT_OF_RANGE
        attention += [
            f"{name} has {by_hand[name].manual_score:g} marks out of {ledger.points[name]:g}."
            for name in wrong
        ]
    elif any(points and name not in counted for name, points in ledger.points.items()):
        status = Status.NOT_MARKED
        attention += [f"Run `coursework grade {ledger.assignment.name}`: the master has new graded cells."]
    elif any(question.score is None for question in standing.questions):
        status = Status.UNREADABLE if standing.result.unreadable else Status.AWAITING_MARKER
    elif standing.lateness.unknown and flagged_late:
        status = Status.TIME_UNKNOWN
    else:
        status = Status.MARKED
    if status is Status.UNREADABLE:
        attention += [f"Unreadable: {standing.result.unreadable}."]
    if standing.lateness.unknown:
        cause = (
            "The LMS calls this late" if flagged_late else "No penalty was taken, as the download has no time"
        )
        attention += [f"{cause}. If it was late, give the time it came in c.Coursework.received."]
    return replace(standing, status=status, attention=attention)


def _attention(result: Result, by_hand: Mapping[str, Any]) -> Iterator[str]:
    yield from result.doubts
    if earlier := [name for name, grade in by_hand.items() if grade.needs_manual_grade]:
        yield f"The marks given by hand for {', '.join(earlier)} were for an earlier attempt."
