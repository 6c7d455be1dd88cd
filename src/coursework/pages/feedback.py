"""One student's feedback page."""

from coursework.pages import Heading, page, reasons, render
from coursework.student_grade import Status, StudentGrade


def feedback_page(heading: Heading, grade: StudentGrade) -> str:
    return page("feedback.html", heading, grade=grade, Status=Status, reasons=reasons, changed=render.changed)
