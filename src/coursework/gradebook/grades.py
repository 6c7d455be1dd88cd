"""Reading each student's grade from the gradebook. Nothing here writes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from coursework.gradebook import class_list, final, judgements, log, submission
from coursework.gradebook.given import Key, in_force, why_stale
from coursework.gradebook.lateness import Deadline
from coursework.gradebook.penalty import penalised
from coursework.gradebook.rows import Rows
from coursework.gradebook.submission import Given, Question, Submission, score_of
from coursework.lms.store import Origin, read_origin
from coursework.result import RENAMED, Result
from coursework.student_grade import Adjustment, QuestionMark, Status, StudentGrade


def student_grades(
    rows: Rows, only: Iterable[str] | None = None, *, pictures: bool = True
) -> list[StudentGrade]:
    return list(each_grade(rows, only, pictures=pictures))


def each_grade(
    rows: Rows, only: Iterable[str] | None = None, *, pictures: bool = True
) -> Iterator[StudentGrade]:
    """Everyone enrolled or with work, in order of id. Without `pictures`, a large class takes far less memory."""
    return (grade for grade, _ in with_submissions(rows, only, pictures=pictures))


def with_submissions(
    rows: Rows, only: Iterable[str] | None, *, pictures: bool
) -> Iterator[tuple[StudentGrade, Submission | None]]:
    deadline, names = Deadline(rows), class_list.cohort(rows)
    submitted, out_of = set(rows.assignment.students()), round(sum(rows.points.values()), 6)
    students = sorted(names if only is None else set(only))
    stored, judged = submission.read(rows, students), judgements.read(rows, students)
    decided = _decided(rows, submitted)
    for student in students:
        found = next(stored) if student in rows.records else None
        grade = StudentGrade(student, names.get(student, ""), Status.ABSENT, out_of)
        if student not in submitted:
            yield grade, found
        elif found and found.results and rows.work(student).matches(found.record.work):
            grade = _marked(grade, found, deadline, decided.get(student, {}), judged, pictures)
            yield judgements.with_judgements(grade, judged), found
        else:
            reason = f"Run `{rows.assignment.command('grade')}`: these files have not been marked."
            yield replace(grade, status=Status.NOT_MARKED, attention=[reason]), found


def _decided(rows: Rows, submitted: set[str]) -> dict[str, dict[str, log.Entry]]:
    """Each submission's extension and waiver. One may have been given before the person's work had its id."""
    found: dict[str, dict[str, log.Entry]] = {}
    for kind in (log.EXTENSION, log.WAIVER):
        for who, entry in rows.decisions[kind].items():
            found.setdefault(class_list.student_called(rows.assignment, who, submitted), {})[kind] = entry
    return found


def _marked(
    grade: StudentGrade,
    found: Submission,
    deadline: Deadline,
    decided: Mapping[str, log.Entry],
    judged: Mapping[judgements.Key, Sequence[judgements.Entry]],
    pictures: bool,
) -> StudentGrade:
    rows, given = found.rows, in_force(found)
    origin = read_origin(rows.assignment.submitted(found.student))
    marks = [_question(found, question, given, pictures) for question in found.questions]
    results = {
        name: replace(result, questions=[mark.found for mark in marks if mark.notebook == name])
        for name, result in sorted(found.results.items())
    }
    grade = replace(
        grade,
        questions=[mark for mark in marks if mark.points or mark.score or mark.comment or mark.found.answer],
        results=results,
        result=_with_collection(merged(results), origin, rows.assignment.notebooks),
        lateness=deadline.lateness(found.student, origin),
    )
    grade = penalised(grade, rows.assignment.course, is_waived=log.WAIVER in decided)
    holds = list(final.holds(grade, found, judged))
    withheld = [
        f"The comment on {mark.found.id} was for an earlier answer, and is not shown."
        for mark in marks
        if mark.earlier_comment and mark.earlier_mark is None
    ]
    written = [f"Wrote to you: {origin.comment}"] if origin and origin.comment else []
    return replace(
        grade,
        status=holds[0][0] if holds else Status.MARKED,
        attention=[*(advice for _, advice in holds if advice), *grade.result.doubts, *withheld, *written],
        adjustments=list(_adjustments(grade, found, given, decided)),
    )


def merged(results: Mapping[str, Result]) -> Result:
    """The notebooks' results as one. If there are several, each remark says which notebook it is about."""
    if len(results) == 1:
        return next(iter(results.values()))
    remarks = {
        field: [f"{name}: {text}" for name, result in results.items() for text in getattr(result, field)]
        for field in ("notes", "doubts", "lint", "slow")
    }
    return Result(
        [question for result in results.values() for question in result.questions],
        unreadable="; ".join(dict.fromkeys(r.unreadable for r in results.values() if r.unreadable)),
        file=", ".join(result.file for result in results.values() if result.file),
        extra=[cell for result in results.values() for cell in result.extra],
        **remarks,
    )


def _with_collection(result: Result, origin: Origin | None, notebooks: list[str]) -> Result:
    """Add what `collect` did before marking saw the files."""
    if origin is None:
        return result
    if result.unreadable:
        return replace(result, unreadable="; ".join(origin.skipped) or result.unreadable)
    skipped = [f"Not collected: {why}." for why in origin.skipped]
    original = origin.original or ""
    kept_its_name = original.startswith(tuple(notebooks)) and original.endswith(".ipynb")
    renamed = [] if kept_its_name else [RENAMED]
    return replace(result, notes=list(dict.fromkeys([*result.notes, *renamed, *skipped])))


def _question(
    stored: Submission, question: Question, given: Mapping[Key, Given], pictures: bool
) -> QuestionMark:
    found, rows = question.found, stored.rows
    scores = {cell: score_of(stored.grades[cell]) for cell in question.cells if cell in stored.grades}
    for cell in scores:
        if scores[cell] is None and not rows.points[cell]:  # A cell with no points waits for nobody.
            scores[cell] = stored.grades[cell].extra_credit or 0.0
    score = None if None in scores.values() else round(sum(filter(None, scores.values())), 6)
    marks = {key: each for key, each in given.items() if key[0] in scores and key[1] != log.COMMENT}
    stale = next(filter(None, (why_stale(stored, key, each) for key, each in marks.items())), "")
    comment = earlier_comment = ""
    if written := given.get((found.id, log.COMMENT)):
        if why_stale(stored, (found.id, log.COMMENT), written):
            earlier_comment = str(written.value)
        else:
            comment = str(written.value)
    if stale:
        waiting = (
            f"The mark for {found.id} was given {stale}. Give it again, or confirm it in the formgrader."
        )
    elif found.held and not any(field == log.MARK for _, field in marks):
        waiting = f"{found.id} needs a person's mark: {found.held}"
    else:
        waiting = f"{found.id} has no mark yet." if score is None else ""
    verdicts = [(v, scores[v.test] or 0.0) for v in found.verdicts if v.test in scores and not stale]
    if not pictures and (found.plots or found.attachments):
        found = replace(found, plots=[], attachments={})
    return QuestionMark(
        found,
        score=None if waiting else score,
        points=stored.points(question),
        comment=comment,
        adjusted=any(abs(now - verdict.score) > 1e-6 for verdict, now in verdicts),
        lost=[replace(v, score=now) for v, now in verdicts if now < v.points and v.reason],
        notebook=question.notebook,
        digest=question.digest,
        by_person=bool(marks) and not stale,
        waiting=waiting,
        earlier_mark=(score or 0.0) if stale else None,
        earlier_comment=earlier_comment,
    )


def _adjustments(
    grade: StudentGrade, found: Submission, given: Mapping[Key, Given], decided: Mapping[str, log.Entry]
) -> Iterator[Adjustment]:
    rows = found.rows
    for mark in (mark for mark in grade.questions if mark.by_person):
        keys = [(cell, log.MARK) for cell in found.question_of[mark.found.id].cells]
        if (told := [given[key] for key in keys if key in given and given[key].reason]) and not mark.waiting:
            last = max(told, key=lambda each: each.time)
            text = f"The mark for {mark.found.id} was set to {mark.score:g} out of {mark.points:g}."
            yield Adjustment(mark.found.id, text, last.reason, datetime.fromisoformat(last.time))
    for test, entry in rows.awarded.items():
        if (question := found.question_of.get(test)) and (test, log.MARK) not in given:
            text = f"Everyone was given the marks for the test {test}."
            yield Adjustment(question.found.id, text, entry.why, entry.time)
    # The reason for one member's extension or waiver may be medical, so a team is told only what was decided.
    is_shared = bool(decided) and class_list.may_be_teams(rows.assignment, grade.student)
    if (extension := decided.get(log.EXTENSION)) and (due := grade.lateness.due):
        text = f"Your deadline was moved to {due:%d %B %Y, %H:%M %Z}."
        yield Adjustment("", text, "" if is_shared else extension.why, extension.time)
    if waiver := decided.get(log.WAIVER):
        yield Adjustment("", "Any late penalty was waived.", "" if is_shared else waiver.why, waiver.time)
