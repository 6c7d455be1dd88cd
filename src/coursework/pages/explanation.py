"""How a mark was reached, as text for staff and as data. The text shows hidden tests, so it is not for students."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from coursework.pages import reasons
from coursework.pages.render import mark, signed
from coursework.result import Fix, Verdict
from coursework.student_grade import QuestionMark, StudentGrade


def as_data(grade: StudentGrade) -> dict[str, dict[str, Any]]:
    """The reasons are those that the student's feedback gives."""
    return {
        question.found.id: {
            "mark": question.score,
            "out_of": question.points,
            "reasons": [reason for reason in dict.fromkeys(_reasons(grade, question)) if reason],
            "fixed_source": question.found.fix.source if question.found.fix else None,
        }
        for question in grade.questions
    }


def _reasons(grade: StudentGrade, question: QuestionMark) -> Iterator[str]:
    found = question.found
    if grade.result.unreadable:
        yield f"The submission could not be read: {grade.result.unreadable}."
    elif found.blank:
        yield reasons.NO_ANSWER
    if found.fix:
        yield from (*found.fix.why, reasons.cost(grade, question, found.fix))
    yield from (reasons.error(question), *reasons.losses(question), found.follow_through)
    yield from (f"{text} ({signed(value)})" for text, value in question.items)
    yield question.comment
    yield from (f"{each.text} {each.reason}" for each in grade.adjustments if each.question == found.id)


def of_trial(grade: StudentGrade) -> Iterator[str]:
    waiting = sum(question.points for question in grade.questions if question.score is None)
    rest = f", with {mark(waiting)} left for a person to mark" if waiting else ""
    yield f"{grade.student}: {mark(grade.so_far)} of {mark(grade.out_of)}{rest}. Nothing was recorded."
    path = Path(grade.student)  # A trial is named after the file or folder that was tried.
    yield from _marking(grade, path if path.is_dir() else path.parent)


def of_student(grade: StudentGrade, folder: Path, changes: Sequence[str]) -> Iterator[str]:
    if grade.total is not None:
        yield f"{grade.label}: {mark(grade.total)} of {mark(grade.out_of)}, final."
    else:
        so_far = f" {mark(grade.so_far)} of {mark(grade.out_of)} so far." if grade.questions else ""
        yield f"{grade.label}: no total ({grade.status}).{so_far}"
    yield from _labelled("Needs attention", *grade.attention)
    yield from _marking(grade, folder)
    yield from _section("Lateness", _lateness(grade))
    yield from _section("Adjustments", [reasons.with_reason(each) for each in grade.adjustments])
    yield from _section("Changes", changes)


def _marking(grade: StudentGrade, folder: Path) -> Iterator[str]:
    result = grade.result
    if result.file:
        yield f"File marked: {', '.join(str(folder / name) for name in result.file.split(', '))}"
    elif grade.questions:
        yield f"Files: {folder}"
    yield from _labelled("Note", *[note for note in result.notes if note not in grade.attention])
    for question in grade.questions if not result.unreadable else []:
        found = question.found
        title = "" if found.title == found.id else f" {found.title}"
        score = "awaiting a marker," if question.score is None else mark(question.score)
        yield f"\n{found.id}{title}: {score} of {mark(question.points)}"
        yield from _indented(_question(grade, question))
    yield from _section("Cells that belong to no question", result.extra)


def _question(grade: StudentGrade, question: QuestionMark) -> Iterator[str]:
    found = question.found
    is_of_interest = found.fix or found.error or question.score != question.points or question.adjusted
    if found.blank:
        yield reasons.NO_ANSWER
    elif is_of_interest:
        lines = found.answer.split("\n") if found.answer else []
        yield from (f"{number:>3} | {line}" for number, line in enumerate(lines, 1))
        yield from _labelled("Error", found.error)
    for verdict in found.verdicts:
        yield from _test(verdict, is_blank=found.blank)
    if found.fix:
        yield from fix_lines(found.fix)
        yield reasons.cost(grade, question, found.fix)
    yield from _labelled("Follow-through", found.follow_through)
    yield from _labelled("Worth a glance", found.referred)
    if found.held or question.earlier_mark is not None:
        yield from _labelled("Waiting", question.waiting)
    if question.adjusted:
        yield f"The tests gave {mark(sum(verdict.score for verdict in found.verdicts))}, and a person changed that."
    yield from _labelled("Rubric", *[f"{signed(value)} {text}" for text, value in question.items])
    yield from _labelled("Comment", question.comment)
    yield from _labelled("Comment on an earlier answer", question.earlier_comment)


def _test(verdict: Verdict, *, is_blank: bool) -> Iterator[str]:
    outcome = "failed" if verdict.reason or verdict.detail else "passed"
    where = " It ran inside the student's process." if verdict.inside else ""
    yield f"Test {verdict.test}: {outcome}, {mark(verdict.score)} of {mark(verdict.points)}.{where}"
    if not is_blank:
        yield from _indented(dict.fromkeys(filter(None, (verdict.reason, verdict.detail))))


def fix_lines(fix: Fix) -> Iterator[str]:
    yield f"Fix: {' '.join(dict.fromkeys(fix.why))}"
    for change in fix.changes:
        for sign, text in (("-", change.before), ("+", change.after)):
            yield from (f"{change.line:>3} {sign} {line}" for line in text.split("\n") if text)


def _lateness(grade: StudentGrade) -> list[str]:
    late = grade.lateness
    times = (("Due", late.due), ("Received", late.received))
    lines = [f"{label} {time:{reasons.TIME}}".strip() + "." for label, time in times if time]
    if late.days:
        cost = f"{mark(late.percent)}%, which takes {mark(grade.penalty)} from {mark(grade.so_far)}"
        lines.append(f"{reasons.days(late.days)} late. Penalty: {cost if late.percent else 'none'}.")
    elif late.unknown and not late.held:
        lines.append("The time that it came in is not known, so no penalty was taken.")
    return lines if late.due or late.days else []


def _labelled(label: str, *texts: str) -> Iterator[str]:
    return (f"{label}: {text}" for text in texts if text)


def _indented(texts: Iterable[str]) -> Iterator[str]:
    """Every line is indented, so that nothing a student wrote can pass for one of the headings."""
    return (f"  {line}".rstrip() for text in texts for line in text.split("\n"))


def _section(heading: str, texts: Sequence[str]) -> Iterator[str]:
    if texts:
        yield f"\n{heading}"
        yield from _indented(texts)
