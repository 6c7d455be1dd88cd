"""The marks as rows. A mark that does not exist yet is blank, never 0."""

from collections.abc import Iterator, Mapping, Sequence

from coursework.student_grade import StudentGrade

TOTAL_COLUMNS = ("subtotal", "days_late", "penalty", "total", "out_of", "notes")
NBGRADER_COLUMNS = """assignment duedate timestamp student_id last_name first_name email
    raw_score late_submission_penalty score max_score"""


def marks_table(cohort: Sequence[StudentGrade]) -> Iterator[list[str | float | None]]:
    questions = list(dict.fromkeys(q.found.id for grade in cohort for q in grade.questions if q.points))
    yield ["student", "name", "status", *questions, *TOTAL_COLUMNS]
    for grade in cohort:
        scores = {question.found.id: question.score for question in grade.questions}
        is_final = grade.total is not None
        yield [
            grade.student,
            grade.name,
            grade.status,
            *map(scores.get, questions),
            grade.so_far if is_final else None,
            grade.lateness.days if grade.lateness.due and grade.lateness.received else None,
            grade.penalty if is_final else None,
            grade.total,
            grade.out_of,
            " ".join(dict.fromkeys([*grade.attention, *grade.result.notes])),
        ]


def nbgrader_table(
    cohorts: Mapping[str, Sequence[StudentGrade]], people: Mapping[str, Sequence[str | None]]
) -> Iterator[list[str | float | None]]:
    """The columns of nbgrader's own export, and a status. `people` has each student's names and e-mail."""
    yield [*NBGRADER_COLUMNS.split(), "status"]
    for assignment, cohort in cohorts.items():
        for grade in cohort:
            times = [str(time or "") for time in (grade.lateness.due, grade.lateness.received)]
            has_marks = grade.questions and (grade.total is not None or not grade.result.unreadable)
            so_far = (grade.so_far, grade.penalty) if has_marks else (None, None)
            person = people.get(grade.student, [None] * 3)
            yield [
                assignment,
                *times,
                grade.student,
                *person,
                *so_far,
                grade.total,
                grade.out_of,
                grade.status,
            ]
