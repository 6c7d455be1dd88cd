"""`demo`: the lecturer's whole week on a sample class."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from coursework.commands import Next, as_one_step
from coursework.commands.adjust import adjust
from coursework.commands.collect import collect
from coursework.commands.export import export
from coursework.commands.feedback import feedback
from coursework.commands.grade import grade
from coursework.commands.marks import marks
from coursework.commands.report import report
from coursework.commands.similar import similar
from coursework.commands.summary import counted, listed, state_of
from coursework.course import bundle
from coursework.course.folder import Assignment, Course
from coursework.course.release import load_masters
from coursework.errors import CourseworkError
from coursework.files import write_whole
from coursework.gradebook.grades import student_grades
from coursework.gradebook.judgements import Entry
from coursework.gradebook.rows import open_rows
from coursework.notebook.master import Master
from coursework.pages.explanation import fix_lines
from coursework.pm25 import dataset
from coursework.pm25.demo_record import begin_demo, clear_samples, everyone, sample_students
from coursework.pm25.samples import download, sample_class
from coursework.student_grade import StudentGrade
from coursework.team import marksheet

MARKERS = ("first", "second")
EXPORTS = (
    *("download.zip", "collected.csv", "marking", "marking.csv", "given.csv", "conflicts.csv", "marks.csv"),
    *("feedback.zip", "report.html", "similar.csv", "similar.html"),
)
Students = Mapping[str, Mapping[str, Any]]


def demo(course: Course, clean: bool = False) -> Iterator[str]:
    with course.locked():
        yield from _clean(course) if clean else _run(course)


def _run(course: Course) -> Iterator[str]:
    elsewhere = "Try it in a new folder: `coursework init DIR`."
    assignments = [a for a in course.assignments() if sample_class(a.name) and dataset.is_read_in(a.source)]
    if not assignments:
        raise CourseworkError(
            f"The demo's class answers the PM2.5 coursework, which is not here. {elsewhere}"
        )
    if real := sorted(everyone(course) - sample_students(course)):
        raise CourseworkError(
            f"This course has real students ({listed(real)}), and the demo would mix with them. {elsewhere}"
        )
    clear_samples(course)
    begin_demo(course, [assignment.export(ending).name for assignment in assignments for ending in EXPORTS])
    dataset.provide(course.root, [assignment.source for assignment in assignments], stand_in=True)
    for assignment in assignments:
        yield f"\n== {assignment.name}: {assignment.title}"
        yield from _week(assignment, sample_class(assignment.name))
    yield ""
    yield Next("open those pages. `coursework demo --clean` removes the sample class.")


def _week(assignment: Assignment, students: Students) -> Iterator[str]:
    """How the class stands is said once, at the end, since each step changes it."""
    master = load_masters(assignment)[0]
    bundle.write_files(assignment, bundle.notebooks([master]))
    write_whole(assignment.export("download.zip"), download(master, students))
    yield as_one_step(collect(assignment, assignment.export("download.zip")))[0]
    for line in as_one_step(grade(assignment)):
        yield line
        if line.startswith("Marked "):  # The rest is about how the class stands.
            break
    yield from _mark_by_hand(assignment, master, students)
    for command in (feedback, export, report):
        as_one_step(command(assignment))
    with open_rows(assignment) as rows:
        cohort = student_grades(rows, assignment.students(), pictures=False)
        yield from ("", *_table(cohort), "", *state_of(rows, cohort))
    yield from _one_fix(cohort)
    yield from ("", *as_one_step(similar(assignment)), "")
    for label, path in {
        "Feedback": assignment.feedback("<student>"),
        "A marker's page": assignment.export("marking") / f"{MARKERS[0]}.html",
        "Similar work": assignment.export("similar.html"),
        "Report": assignment.export("report.html"),
        "Marks": assignment.export("marks.csv"),
    }.items():
        yield f"{label + ':':<17}{assignment.course.shown(path)}"


def _mark_by_hand(assignment: Assignment, master: Master, students: Students) -> Iterator[str]:
    as_one_step(marks(assignment, markers=",".join(MARKERS)))
    by_hand = {q.id: q.cell.points for q in master.questions if q.cell.points and not q.tests}
    given: list[marksheet.Line] = [
        (Entry(name, question, student["mark"] * points, student.get("comment", "")), points, {})
        for name, student in students.items()
        for question, points in by_hand.items()
        if "mark" in student
    ]
    write_whole(assignment.export("given.csv"), marksheet.write(given))
    as_one_step(marks(assignment, [assignment.export("given.csv")]))
    yield f"Wrote a page for each of two markers, and read in {counted(len(given), 'sample mark')} by hand."
    for name, student in students.items():
        if appeal := student.get("appeal"):
            as_one_step(
                adjust(assignment, name, appeal["question"], str(appeal["mark"]), reason=appeal["reason"])
            )
            yield f"Adjusted {appeal['question']} to {appeal['mark']} for {name}: “{appeal['reason']}”"


def _table(cohort: Sequence[StudentGrade]) -> Iterator[str]:
    yield f"  {'student':<22}{'automatic':>10}{'total':>7}  {'status':<17}marks lost in"
    for each in cohort:
        automatic = "-" if each.result.unreadable else f"{each.result.score:g}"
        total = "-" if each.total is None else f"{each.total:g}"
        lost = " ".join(question.found.id for question in each.questions if question.lost)
        yield f"  {each.student:<22}{automatic:>10}{total:>7}  {each.status:<17}{lost}".rstrip()


def _one_fix(cohort: Sequence[StudentGrade]) -> Iterator[str]:
    for each in sorted(cohort, key=lambda each: each.student != "sample-one-token"):
        for question in each.questions:
            if question.found.fix and not question.adjusted:
                yield f"\n{each.student} keeps {question.score:g} of {question.points:g} in {question.found.id}."
                yield from fix_lines(question.found.fix)
                return


def _clean(course: Course) -> Iterator[str]:
    count = clear_samples(course)
    dataset.remove_stand_in([assignment.source for assignment in course.assignments()])
    for folder in (course.folder("submitted"), course.folder("feedback"), course.exports):
        with contextlib.suppress(OSError):
            folder.rmdir()
    yield f"Removed {counted(count, 'sample student')}, with their marks and pages."
    yield Next("coursework data")
