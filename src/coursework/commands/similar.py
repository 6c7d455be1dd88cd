"""`similar`: the pairs of submissions that share what is rare in the class."""

from collections.abc import Iterator

from coursework.commands import Next
from coursework.commands.cohort import heading_of
from coursework.commands.summary import counted, listed
from coursework.course.folder import Assignment
from coursework.course.release import load_masters
from coursework.errors import CourseworkError
from coursework.files import write_whole
from coursework.gradebook.grades import each_grade
from coursework.gradebook.rows import open_rows
from coursework.lms.table import to_csv
from coursework.pages.similar import similar_page
from coursework.similarity.ranking import Pair, rank
from coursework.student_grade import Status

MOST_STUDENTS = 5000
"""Every pair has a few numbers in memory, so memory grows with the square of the class."""
MOST_PRINTED = 10
COLUMNS = ("student_a", "student_b", "score", "beyond_chance", "questions")


def similar(assignment: Assignment) -> Iterator[str]:
    with open_rows(assignment) as rows:
        rows.require_marks()
        if len(students := assignment.students()) > MOST_STUDENTS:
            raise CourseworkError(
                f"There are {len(students)} submissions, and at most {MOST_STUDENTS} can be compared."
            )
        cohort = list(each_grade(rows, students, pictures=False))
    if unmarked := [grade.student for grade in cohort if grade.status is Status.NOT_MARKED]:
        yield f"Left out until you run `{assignment.command('grade')}`: {listed(unmarked)}"
    compared = {g.student: g for g in cohort if any(question.answer for question in g.result.questions)}
    pairs = rank(load_masters(assignment), {student: grade.result for student, grade in compared.items()})
    write_whole(assignment.export("similar.csv"), to_csv([COLUMNS, *map(_row, pairs)]))
    names = {student: grade.name for student, grade in compared.items()}
    page = assignment.export("similar.html")
    write_whole(page, similar_page(heading_of(assignment), pairs, names).encode())
    strong = [pair for pair in pairs if pair.beyond_chance]
    yield f"Compared {counted(len(compared), 'submission')}. Pairs alike beyond chance: {len(strong) or 'none'}."
    for pair in strong[:MOST_PRINTED]:
        alike = counted(len(pair.matches), "answer")
        yield f"  {compared[pair.first].label} and {compared[pair.second].label}: {alike} alike"
    yield Next(f"read them side by side in {assignment.course.shown(page)}. No mark has changed.")


def _row(pair: Pair) -> tuple[str | float, ...]:
    questions = " ".join(match.first.id for match in pair.matches)
    return pair.first, pair.second, round(pair.score, 1), "yes" if pair.beyond_chance else "no", questions
