"""`grade`: mark what is new or changed."""

from collections.abc import Iterator, Mapping

from coursework import pm25
from coursework.batch.run import Batch, run_batch
from coursework.commands import Next
from coursework.commands.summary import counted, grouped, listed, moved, referred, state_of
from coursework.course.folder import Assignment
from coursework.errors import CourseworkError
from coursework.gradebook.catching_up import catch_up, stored_totals
from coursework.gradebook.class_list import student_called
from coursework.gradebook.lateness import Deadline
from coursework.gradebook.rows import Rows, open_rows
from coursework.sandbox.confine import why_unavailable
from coursework.student_grade import Status, StudentGrade
from coursework.team.revalue import revalue


def grade(
    assignment: Assignment,
    student: str | None = None,
    jobs: int | None = None,
    force: bool = False,
    no_sandbox: bool = False,
) -> Iterator[str]:
    with assignment.course.locked():
        yield from grade_these(assignment, _chosen(assignment, student), jobs, force, no_sandbox)


def grade_these(
    assignment: Assignment,
    students: list[str],
    jobs: int | None = None,
    force: bool = False,
    no_sandbox: bool = False,
) -> Iterator[str]:
    with open_rows(assignment) as rows:
        Deadline(rows)  # A bad time in the settings stops the run before it starts.
        yield from pm25.before_marking(assignment, students)
        yield from _warn_of_lost_marks(rows)
        before = stored_totals(rows)
        yield from revalue(rows)
        # The demo's class is our own code, so it may run on a machine that cannot confine it.
        confined = not (no_sandbox or (pm25.are_samples(assignment.course, students) and why_unavailable()))
        try:
            batch = run_batch(rows, students, jobs=jobs, force=force, confined=confined)
        except CourseworkError as error:
            if rows.fault:
                raise CourseworkError(f"{error}\nEvery total is held until it is mended.") from None
            raise
        cohort = catch_up(rows, students)
        yield from _summary(rows, batch, cohort, before)
    if batch.failed:
        who, trace = min(batch.failed.items())
        raise CourseworkError(
            f"The marker itself failed on {listed(sorted(batch.failed))}. For {who}:\n{trace}"
        )
    waiting = any(grade.status is Status.AWAITING_MARKER for grade in cohort)
    yield Next(
        f"{assignment.command('marks')} (or the formgrader)" if waiting else assignment.command("feedback")
    )


def _summary(
    rows: Rows, batch: Batch, cohort: list[StudentGrade], before: Mapping[str, float]
) -> Iterator[str]:
    name, marked = rows.assignment.name, set(batch.marked)
    yield f"Marked {counted(len(marked), 'submission')} of {name}; {batch.unchanged} unchanged."
    notes = (
        (grade.label, [note for note in grade.result.notes if note not in grade.attention])
        for grade in cohort
        if grade.student in marked
    )
    yield from grouped("Noted, with nothing for you to do:", notes)
    yield from referred(cohort)
    yield from state_of(rows, cohort)
    others = (rows.records.keys() & rows.assignment.students()) - {grade.student for grade in cohort}
    if behind := sum(not rows.rules.matches(rows.records[student].rules) for student in others):
        yield f"The totals of {counted(behind, 'other')} are held until you run `{rows.assignment.command('grade')}`."
    yield from moved(
        before, [grade for grade in cohort if grade.student in marked or grade.total is not None]
    )


def _warn_of_lost_marks(rows: Rows) -> Iterator[str]:
    """A notebook in autograded/ shows that the gradebook once had that student's marks."""
    assignment = rows.assignment
    unrecorded = (student for student in assignment.students() if student not in rows.records)
    if lost := [student for student in unrecorded if assignment.autograded(student).exists()]:
        yield (
            f"The gradebook has lost the marks of {listed(lost)}, who were marked before. Was gradebook.db deleted "
            "or replaced? Any marks given by hand, comments and adjustments are gone with it. Automatic marks "
            "are being made again. To have the rest back, restore the old gradebook.db and run this again."
        )


def _chosen(assignment: Assignment, student: str | None) -> list[str]:
    students = assignment.students()
    if student is not None:
        meant = student_called(assignment, student, students)
        students = [meant] if meant in students else []
    if not students:
        folder = assignment.course.shown(assignment.submitted(student or "<student>"))
        raise CourseworkError(f"There is nothing in {folder}. Run `{assignment.command('collect')} PATH`.")
    return students
