"""`marks`: the spreadsheet in which a person gives marks, and taking in what markers send back."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from coursework.commands import Next
from coursework.commands.markers import first_marking, second_marking
from coursework.commands.summary import MOST_NAMED, counted, listed
from coursework.course.folder import Assignment
from coursework.errors import CourseworkError
from coursework.gradebook import log
from coursework.gradebook.by_hand import Intake, Recorder, has_new_comment
from coursework.gradebook.catching_up import catch_up
from coursework.gradebook.grades import student_grades
from coursework.gradebook.judgements import Entry, Key, persons_mark
from coursework.gradebook.rows import Rows, open_rows
from coursework.student_grade import Status, StudentGrade
from coursework.team import marksheet, saved
from coursework.team.blind import alias
from coursework.team.revalue import at_todays_values
from coursework.team.scheme import schemes
from coursework.team.sheets import disagreements, maxima, questions_of, replace_sheet, to_mark, to_settle


def marks(
    assignment: Assignment,
    sheets: Sequence[Path] = (),
    markers: str | None = None,
    moderate: int | None = None,
) -> Iterator[str]:
    if sheets and (markers is not None or moderate):
        raise CourseworkError("--from reads marks in. Run it by itself, and then --markers or --moderate.")
    with open_rows(assignment) as rows:
        rows.require_marks()
        if sheets:
            yield from _take(rows, sheets)
        elif moderate:
            yield from second_marking(rows, markers, moderate)
        elif markers is not None:
            yield from first_marking(rows, markers)
        else:
            yield from _write(rows)


def _write(rows: Rows) -> Iterator[str]:
    cohort, name = student_grades(rows, pictures=False), rows.assignment.name
    if not (lines := to_mark(rows, cohort)):
        raise CourseworkError(
            f"There is no graded work to mark. Run `{rows.assignment.command('grade')}`."
            if rows.by_hand
            else f"{name} has no question that a person marks. `--markers NAME` shows any answers to glance at."
        )
    yield from _replace(rows, cohort, "marking", lines)
    path = rows.assignment.course.shown(rows.assignment.export("marking.csv"))
    yield f"Wrote {counted(len(lines), 'row')} to {path}. Fill in `mark` and `comment`, and save it as CSV UTF-8."
    yield from _disagreements(rows, cohort)
    yield Next(
        f"{rows.assignment.command('marks')} --from {shlex.quote(str(path))} (or share the work with --markers ann,bo)"
    )


def _replace(
    rows: Rows, cohort: Sequence[StudentGrade], name: str, lines: Sequence[marksheet.Line]
) -> Iterator[str]:
    if aside := replace_sheet(rows, cohort, name, lines):
        yield f"The last sheet differs from the gradebook, and is kept as {rows.assignment.course.shown(aside)}"


def _disagreements(rows: Rows, cohort: Sequence[StudentGrade]) -> Iterator[str]:
    disputes = list(disagreements(rows, cohort))
    yield from _replace(rows, cohort, "conflicts", to_settle(disputes))
    if disputes:
        path = rows.assignment.course.shown(rows.assignment.export("conflicts.csv"))
        yield f"{counted(len(disputes), 'conflict')} to settle, with both sides in {path}:"
        yield from (f"  {dispute}" for dispute in disputes[:MOST_NAMED])
        yield f"Fill in `mark` there, and run `{rows.assignment.command('marks')} --from {shlex.quote(str(path))}`."


def _take(rows: Rows, files: Sequence[Path]) -> Iterator[str]:
    """A file that cannot be read stops them all. A conflict holds back only its own answer."""
    current = questions_of(student_grades(rows, pictures=False))
    given, gone, remarks = _read(rows, files, maxima(rows, current))
    if any(entry.items for entry in given):
        rubrics, points = schemes(rows.assignment), rows.points
        given = [at_todays_values(entry, rubrics, points.get(entry.question, 0)) or entry for entry in given]
    intake = Recorder(rows, current, [entry for entry in given if entry.key in current]).record()
    cohort = catch_up(rows)
    waiting = sum(grade.status is Status.AWAITING_MARKER for grade in cohort)
    changed = len({entry.key for entry, _ in intake.changed})
    yield f"Rows read: {len(given)}. Changed: {changed}. Students still awaiting a marker: {waiting}."
    yield from remarks
    if gone:
        yield f"Passed over {counted(gone, 'mark')} for students or questions that the course no longer has."
    yield from _changes(intake, {grade.student: grade.label for grade in cohort})
    yield from _disagreements(rows, cohort)
    if behind := {e.student for e in given if e.key not in current and (e.mark is not None or e.comment)}:
        raise CourseworkError(
            f"The marks of {listed(sorted(behind))} were not taken, as their files have changed or gone. "
            f"Run `{rows.assignment.command('grade')}`, and then this again."
        )
    if intake.conflicts:
        raise CourseworkError(
            "What is in conflict was kept aside, and replaced nothing. The rest was recorded."
        )
    yield Next(
        f"{rows.assignment.command('marks')} --from FILE, for the rest"
        if waiting
        else rows.assignment.command("feedback")
    )


def _read(
    rows: Rows, files: Sequence[Path], out_of: Mapping[Key, float]
) -> tuple[list[Entry], int, list[str]]:
    """The entries, how many more were for answers that have gone, and what to say of the files."""
    assignment, given, gone, remarks = rows.assignment, list[Entry](), 0, list[str]()
    students = {alias(rows, student): student for student in rows.records}
    for path in files:
        if saved.is_from_page(path):
            entries, unknown = saved.read(path, assignment.name, students, out_of)
            given, gone = given + entries, gone + unknown
        else:
            source = str(assignment.course.shown(path.resolve()))
            # A sheet is taken to be named after its marker, unless it still has the name that we gave it.
            marker = path.stem.removeprefix(f"{assignment.name}-").removeprefix("marking-")
            marker = log.user() if marker.partition("-")[0] in ("marking", "conflicts", "old") else marker
            entries, said = marksheet.read(path, out_of)
            given += [replace(e, marker=e.marker or marker, source=source) for e in entries]
            remarks += said
    return given, gone, remarks


def _changes(intake: Intake, labels: Mapping[str, str]) -> Iterator[str]:
    for new, old in intake.changed:
        before = old.score if old.found.tests else persons_mark(old)
        if before is not None and new.mark not in (None, before):
            yield f"  {labels[new.student]}: {new.question} was {before:g}, and is now {new.mark:g}."
        if old.comment and has_new_comment(new, old):
            yield f"  {labels[new.student]}: the comment on {new.question} was replaced. The log keeps the old one."
    for entry, why in intake.unused:
        yield f"  {labels[entry.student]}: {entry.marker}'s {entry.mark:g} for {entry.question} is not used. {why}"
    if intake.second:
        agreed = sum(entry.mark == entry.mark_then for entry in intake.second)
        yield f"Second marks: {len(intake.second)}, of which {agreed} agree with the first. They replace nothing."
