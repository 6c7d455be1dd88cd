"""One student's feedback page."""

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from coursework.pages import Heading, pages
from coursework.student_grade import Status, StudentGrade

LEXER, FORMATTER = PythonLexer(), HtmlFormatter(nowrap=True)


def feedback_page(heading: Heading, standing: StudentGrade) -> str:
    return pages.get_template("feedback.html").render(
        heading=heading,
        standing=standing,
        Status=Status,
        coloured=lambda code: Markup(highlight(code, LEXER, FORMATTER)),
    )
