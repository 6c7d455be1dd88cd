"""`demo`: the lecturer's whole week on a sample class."""

import contextlib
from collections.abc import Iterator

from coursework.commands import Next, as_one_step
from coursework.commands.collect import collect
from coursework.commands.export import export
from coursework.commands.feedback import feedback
from coursework.commands.grade import grade
from coursework.commands.marks import marks
from coursework.commands.report import report
from coursework.commands.summary import listed
from coursework.course import bundle
from coursework.course.folder import Assignment, Course
from coursework.course.release import load_master
from coursework.errors import CourseworkError
from coursework.files import write_whole
from coursework.gradebook.grades import student_grades
from coursework.gradebook.rows import open_rows
from coursework.pm25 import dataset
from coursework.pm25.demo_record import begin_demo, clear_samples, everyone, sample_students
from coursework.pm25.samples import download, sample_class
from coursework.team import marksheet

EXPORTS = ("download.zip", "collected.csv", "marking.csv", "given.csv", "marks.csv", "report.html")


def demo(course: Course, clean: bool = False) -> Iterator[str]:
    with course.locked():
        yield from _clean(course) if clean else _run(course)


def _run(course: Course) -> Iterator[str]:
    if real := sorted(everyone(course) - sample_students(course)):
        raise CourseworkError(
            f"This course has real students ({listed(real)}), and the demo would mix with them. "
            "Try it in a new folder: `coursework init DIR`."
        )
    assignments = [assignment for assignment in course.assignments() if sample_class(assignment.name)]
    clear_samples(course)
    exports = [assignment.export(ending).name for assignment in assignments for ending in EXPORTS]
    begin_demo(course, exports)
    dataset.provide(course.root, [assignment.source for assignment in assignments], stand_in=True)
    for assignment in assignments:
        yield f"\n== {assignment.name}: {assignment.title}"
        yield from _cycle(assignment)
    yield ""
    yield Next("open those pages. `coursework demo --clean` removes the sample class.")


def _cycle(assignment: Assignment) -> Iterator[str]:
    master, students = load_master(assignment), sample_class(assignment.name)
    bundle.write_files(assignment, bundle.notebooks([master]))
    write_whole(assignment.export("download.zip"), download(master, students))
    yield as_one_step(collect(assignment, assignment.export("download.zip")))[0]
    yield from as_one_step(grade(assignment))
    rows = [
        (
            marksheet.Entry(name, q.id, student["mark"] * points, student.get("comment", "")),
            points,
            dict[str, str](),
        )
        for name, student in students.items()
        for q in master.questions
        if "mark" in student and not q.tests and (points := q.cell.points)
    ]
    write_whole(assignment.export("given.csv"), marksheet.write(rows))
    as_one_step(marks(assignment, [assignment.export("given.csv")]))
    for command in (feedback, export, report):
        as_one_step(command(assignment))
    yield from _table(assignment)
    shown = assignment.course.shown
    yield f"Feedback: {shown(assignment.feedback('<student>'))}"
    yield f"Marks:    {shown(assignment.export('marks.csv'))}"
    yield f"Report:   {shown(assignment.export('report.html'))}"


def _table(assignment: Assignment) -> Iterator[str]:
    with open_rows(assignment) as ledger:
        cohort = student_grades(ledger, assignment.students())
    yield f"\n  {'student':<22}{'automatic':>10}{'total':>7}  {'status':<16}marks lost in"
    for s in cohort:
        automatic = "-" if s.result.unreadable else f"{s.result.score:g}"
        total = "-" if s.total is None else f"{s.total:g}"
        lost = " ".join(question.found.id for question in s.questions if question.lost)
        yield f"  {s.student:<22}{automatic:>10}{total:>7}  {s.status:<16}{lost}".rstrip()
    yield ""


def _clean(course: Course) -> Iterator[str]:
    count = clear_samples(course)
    dataset.remove_stand_in([assignment.source for assignment in course.assignments()])
    for folder in (course.directory.submitted_directory, course.directory.feedback_directory, course.exports):
        with contextlib.suppress(OSError):
            (course.root / folder).rmdir()
    yield f"Removed {count} sample students, with their marks and pages."
    yield Next("coursework data")
