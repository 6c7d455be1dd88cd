"""A student's marks and reasons where a page cannot go: an LMS's comment column, or a notebook's text cell."""

import re
from collections.abc import Iterator

from coursework.pages import Heading, reasons
from coursework.pages.render import mark, signed
from coursework.student_grade import QuestionMark, StudentGrade


def feedback_text(grade: StudentGrade) -> str:
    """Plain lines. A question with nothing to explain takes one."""
    lines = [_total(grade), *reasons.lateness(grade), *reasons.adjustments(grade)]
    for question in grade.questions:
        if question.points or question.comment:
            lines += [_title(question), *(f"  {remark}" for remark in _remarks(grade, question))]
            lines += [f"  {line}" for line in _changes(question)]
            lines += [f"  Marker's comment: {question.comment}"] if question.comment else []
    return "\n".join(lines)


def feedback_markdown(heading: Heading, grade: StudentGrade) -> str:
    """The same with the student's answers, as markdown in which nobody's text can become HTML."""
    blocks = [f"# Feedback: {_inert(heading.title)}", f"**{_total(grade)}**", *reasons.lateness(grade)]
    blocks += map(_inert, [*reasons.adjustments(grade), *grade.result.notes])
    for question in grade.questions:
        found = question.found
        blocks.append(f"## {_inert(_title(question))}")
        if found.answer and not found.blank:
            blocks.append(_fenced(found.answer, "python" if found.is_code else ""))
        if found.fix:
            blocks.append(_fenced("\n".join(_changes(question)), "diff"))
        blocks += map(_inert, _remarks(grade, question))
        blocks += ["**Marker's comment**", _inert(question.comment)] if question.comment else []
    return "\n\n".join(blocks) + "\n"


def _total(grade: StudentGrade) -> str:
    if grade.total is None:
        return f"No final mark yet: {grade.status}"
    return f"Total: {mark(grade.total)} / {mark(grade.out_of)}"


def _title(question: QuestionMark) -> str:
    score = f": {mark(question.score)} / {mark(question.points)}" if question.points else ""
    return question.found.title + score


def _remarks(grade: StudentGrade, question: QuestionMark) -> Iterator[str]:
    found = question.found
    remarks = [reasons.NO_ANSWER if found.blank else "", reasons.error(question)]
    remarks += [*dict.fromkeys(found.fix.why), reasons.cost(grade, question, found.fix)] if found.fix else []
    remarks += [f"({signed(-lost)}) {reason}" for reason, lost in reasons.losses(question).items()]
    remarks += [f"({signed(marks)}) {text.replace('**', '')}" for text, marks in question.items]
    remarks += [found.follow_through, *reasons.adjustments(grade, question)]
    return filter(None, remarks)


def _changes(question: QuestionMark) -> Iterator[str]:
    for change in question.found.fix.changes if question.found.fix else []:
        yield f"Line {change.line}:"
        yield from (f"- {line}" for line in change.before.splitlines())
        yield from (f"+ {line}" for line in change.after.splitlines())


def _fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _inert(text: str) -> str:
    """Stop a tag or a picture from opening. An invisible joiner does so inside code too, where `&lt;` would show."""
    return re.sub(r"<(?=[A-Za-z/!?])|!(?=\[)", "\\g<0>\u2060", text)
