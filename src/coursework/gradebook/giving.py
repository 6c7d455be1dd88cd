"""The one way in which a person's mark or comment enters the gradebook."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from coursework.errors import CourseworkError
from coursework.gradebook import log
from coursework.gradebook.given import Key, for_today, notice, store, why_stale
from coursework.gradebook.rows import Rows
from coursework.gradebook.submission import Question, Submission, read, score_of
from coursework.gradebook.tables import COMMENTS, GRADES


def give(
    rows: Rows,
    student: str,
    question: str,
    *,
    mark: float | None = None,
    comment: str | None = None,
    who: str,
    why: str = "",
    is_adjustment: bool = False,
) -> None:
    """Give a mark, a comment or both to the answer that was last marked, and log it. The caller commits.

    None leaves that part alone, and an empty comment clears it. The student is told `why` only for an adjustment.
    `question` may also be one test.
    """
    submission, asked = _find(rows, student, question)
    notice(submission)
    if mark is not None:
        if comment is None and _is_stale(submission, (asked.found.id, log.COMMENT)):
            comment = ""  # It was about the earlier answer. The log keeps it.
        cells = asked.cells if question == asked.found.id else [question]
        shares = _shares(submission, question, cells, mark)
        change = log.Entry(student, question, log.MARK, None, None, who, why)
        _mark(submission, change, shares, reason=why if is_adjustment else "")
    if comment is not None:
        _comment(submission, asked.found.id, comment, who, why)


def take_back(rows: Rows, student: str, question: str, *, who: str, why: str) -> None:
    """Remove a person's mark from a question, so that its tests decide again. The caller commits."""
    submission, asked = _find(rows, student, question)
    notice(submission)
    cells = asked.cells if question == asked.found.id else [question]
    if not any((cell, field) in submission.given for cell in cells for field in (log.MARK, log.EXTRA_CREDIT)):
        raise CourseworkError(f"No person has given {student} a mark for {question}.")
    change = log.Entry(student, question, log.MARK, None, None, who, why)
    _mark(submission, change, dict.fromkeys(cells), reason="")


def _is_stale(submission: Submission, key: Key) -> bool:
    return key in submission.given and bool(why_stale(submission, key, submission.given[key]))


def _find(rows: Rows, student: str, question: str) -> tuple[Submission, Question]:
    name = rows.assignment.name
    submission = next(read(rows, [student]), None)
    if not (submission and submission.results):
        raise CourseworkError(
            f"{student} has no marked work for {name}. Run `{rows.assignment.command('grade')}`."
        )
    if question not in submission.question_of:
        ids = ", ".join(q.found.id for q in submission.questions if submission.points(q))
        raise CourseworkError(f"{name} has no question {question!r}. It has: {ids}.")
    return submission, submission.question_of[question]


def _shares(submission: Submission, question: str, cells: list[str], mark: float) -> dict[str, float]:
    """Spread a question's mark over its cells, because nbgrader keeps a mark for each.

    Every cell moves from its automatic mark towards full marks, or towards none, by the same share of the way.
    """
    points = {cell: submission.rows.points[cell] for cell in cells}
    if not cells or not 0 <= mark <= round(sum(points.values()), 6):
        raise CourseworkError(
            f"The mark {mark:g} for {submission.student} is out of range: "
            f"{question} is out of {sum(points.values()):g}."
        )
    start = {cell: min(submission.grades[cell].auto_score or 0.0, points[cell]) for cell in cells}
    end = points if mark > sum(start.values()) else dict.fromkeys(cells, 0.0)
    room = sum(end.values()) - sum(start.values())
    share = (mark - sum(start.values())) / room if room else 0.0
    return {cell: round(start[cell] + share * (end[cell] - start[cell]), 9) for cell in cells}


def _sum(scores: Iterable[float | None]) -> float | None:
    known = list(scores)
    return None if None in known else round(sum(filter(None, known)), 6)


def _mark(submission: Submission, change: log.Entry, shares: Mapping[str, float | None], reason: str) -> None:
    """Set each cell's mark by hand, or clear it. `change` is logged with the marks before and after."""
    rows, grades, asked = submission.rows, submission.grades, submission.question_of[change.question]
    before = _sum(score_of(grades[cell]) for cell in shares)
    after = _sum(grades[cell].auto_score if share is None else share for cell, share in shares.items())
    log.add(rows, replace(change, before=before, after=after))
    whole = submission.points(asked) if change.question == asked.found.id else None
    for cell, share in shares.items():
        key, extra, bonus = (cell, log.MARK), (cell, log.EXTRA_CREDIT), grades[cell].extra_credit
        given = None
        if share is not None:
            given = for_today(submission, key, share)
            given = replace(given, question_out_of=whole, reason=reason, time=str(change.time))
        store(submission, key, given)
        # The new mark replaces the one that the person saw, which included any extra credit.
        if bonus and (before is not None or _is_stale(submission, extra)):
            store(submission, extra, None)
            log.add(rows, replace(change, question=cell, what=log.EXTRA_CREDIT, before=bonus))
            bonus = None
        is_open = share is None and grades[cell].auto_score is None
        values = {"manual_score": share, "extra_credit": bonus, "needs_manual_grade": is_open}
        rows.db.execute(GRADES.update().filter_by(id=grades[cell].id), values)


def _comment(submission: Submission, name: str, text: str, who: str, why: str) -> None:
    if name not in submission.comments:
        if text:
            raise CourseworkError(
                f"{name} has no answer cell, so nbgrader has nowhere to keep a comment on it."
            )
        return
    key, row = (name, log.COMMENT), submission.comments[name]
    given = for_today(submission, key, text) if text else None
    if submission.given.get(key) != given:
        store(submission, key, given)
        submission.rows.db.execute(COMMENTS.update().filter_by(id=row.id), {"manual_comment": text or None})
        log.add(
            submission.rows, log.Entry(submission.student, *key, row.manual_comment, text or None, who, why)
        )
