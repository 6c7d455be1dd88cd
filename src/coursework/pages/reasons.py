"""What a student is told about a mark. The feedback page and its plain forms both take their words from here."""

from collections.abc import Iterator

from coursework.pages.render import mark
from coursework.result import Fix
from coursework.student_grade import Adjustment, QuestionMark, StudentGrade

NO_ANSWER = "No answer was found."
TIME = "%d %B %Y, %H:%M %Z"


def marks(count: float) -> str:
    return f"{mark(count)} mark{'' if count == 1 else 's'}"


def days(count: int) -> str:
    return "1 day" if count == 1 else f"{count} days"


def tone(question: QuestionMark) -> str:
    """The class in page.css that colours a question by its mark."""
    if question.score is None or not question.points:
        return "open"
    return "full" if question.score >= question.points else "part" if question.score else "none"


def losses(question: QuestionMark) -> dict[str, float]:
    """The marks lost for each reason. A blank or a fix is the whole cause, so the tests' hints are left out."""
    return {} if question.found.blank or question.found.fix else question.losses


def error(question: QuestionMark) -> str:
    """The answer's first error, if it matters to the mark and no reason repeats it."""
    found = question.found
    matters = not found.blank and (question.lost or found.fix or not found.tests)
    if not (found.error and matters) or any(found.error in reason for reason in losses(question)):
        return ""
    return found.error if found.tests else f"This cell failed when it was run. {found.error}"


def cost(grade: StudentGrade, question: QuestionMark, fix: Fix) -> str:
    """What the mistake that a fix mends has cost."""
    changes = "these changes" if len(fix.changes) > 1 else "this change"
    passes = f"With {changes}, your answer passes every test."
    if fix.charged_in and question.score == question.points:
        titles = (q.found.title for q in grade.questions if q.found.id == fix.charged_in)
        return (
            f"{passes} The same mistake was charged in “{next(titles, fix.charged_in)}”. "
            "It is charged only once, so it costs nothing here."
        )
    if question.adjusted or not question.score or question.score >= question.points:
        return passes
    return f"{passes} You keep {mark(question.score)} of the {marks(question.points)}."


def with_reason(adjustment: Adjustment) -> str:
    return f"{adjustment.text} Reason: {adjustment.reason}" if adjustment.reason else adjustment.text


def adjustments(grade: StudentGrade, question: QuestionMark | None = None) -> list[str]:
    """What staff decided about one question, or else about the whole submission."""
    about = question.found.id if question else ""
    told = [with_reason(each) for each in grade.adjustments if each.question == about]
    if question and question.adjusted and not told:
        return ["A marker changed the mark that the tests gave."]
    return told


def lateness(grade: StudentGrade) -> Iterator[str]:
    late = grade.lateness
    if late.days and late.received and late.due:
        received, due = late.received.strftime(TIME), late.due.strftime(TIME)
        yield f"Received {received}, which counts as {days(late.days)} after your deadline of {due}."
    elif late.days:
        yield f"Your work counts as {days(late.days)} late."
    if late.percent and grade.total is None:
        yield f"A late penalty of {mark(late.percent)}% will apply to the final mark."
    elif late.percent:
        yield f"The late penalty of {mark(late.percent)}% takes {mark(grade.penalty)} from your {marks(grade.so_far)}."
