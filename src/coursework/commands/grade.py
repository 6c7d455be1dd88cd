"""`grade`: mark what is new or changed."""

from collections.abc import Iterator

from coursework.batch.run import run_batch
from coursework.commands import Next
from coursework.commands.prepare import SYNTHETIC
from coursework.commands.summary import counted, grouped, state_of
from coursework.course.folder import Assignment
from coursework.errors import CourseworkError
from coursework.gradebook.grades import student_grades
from coursework.gradebook.lateness import Deadline
from coursework.gradebook.rows import open_rows
from coursework.lms.names import student_id
from coursework.pm25 import dataset
from coursework.pm25.demo_record import Samples
from coursework.sandbox.confine import why_unavailable
from coursework.student_grade import Status


def grade(
    assignment: Assignment,
    student: str | None = None,
    jobs: int | None = None,
    force: bool = False,
    no_sandbox: bool = False,
) -> Iterator[str]:
    course, name = assignment.course, assignment.name
    with open_rows(assignment) as ledger:
        students = _chosen(assignment, student)
        Deadline(ledger)  # A bad time in the settings stops the run before it starts.
        only_samples = set(students) <= set(Samples.of(course).students)
        if dataset.provide(course.root, [assignment.source]):
            if not (only_samples or course.settings.allow_synthetic_data):
                raise CourseworkError(f"{SYNTHETIC} Run `coursework data` before marking real work.")
            yield SYNTHETIC
        confined = not (no_sandbox or (only_samples and why_unavailable()))
        batch = run_batch(ledger, students, jobs=jobs, force=force, confined=confined)
        cohort = student_grades(ledger, students)
        yield f"Marked {counted(len(batch.marked), 'submission')} of {name}; {batch.unchanged} unchanged."
        marked = set(batch.marked)
        recovered = [
            (s.student, [n for n in s.result.notes if n not in s.attention])
            for s in cohort
            if s.student in marked
        ]
        yield from grouped("Noted, with nothing for you to do:", recovered)
        yield from state_of(ledger, cohort)
    if batch.failed:
        who, error = min(batch.failed.items())
        raise CourseworkError(f"The marker itself failed on {', '.join(batch.failed)}. For {who}:\n{error}")
    if batch.master_fails:
        yield f"The master fails its own {', '.join(batch.master_fails)}, so right answers may have lost marks."
        yield Next(f"coursework validate {name}")
        return
    waiting = any(standing.status is Status.AWAITING_MARKER for standing in cohort)
    yield Next(f"coursework marks {name} (or the formgrader)" if waiting else f"coursework feedback {name}")


def _chosen(assignment: Assignment, student: str | None) -> list[str]:
    students = assignment.students()
    if student is not None:
        students = [student] if student in students else list({student_id(student)}.intersection(students))
    if not students:
        folder = assignment.course.shown(assignment.submitted(student or "<student>"))
        raise CourseworkError(
            f"There is nothing in {folder}. Run `coursework collect {assignment.name} PATH`."
        )
    return students
