"""`marks --markers` and `marks --moderate`: a page for each marker."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from coursework.commands import Next
from coursework.commands.cohort import heading_of
from coursework.commands.summary import counted, listed
from coursework.errors import CourseworkError
from coursework.files import write_whole
from coursework.gradebook import judgements
from coursework.gradebook.grades import student_grades
from coursework.gradebook.rows import Rows
from coursework.pages.marking import marking_page
from coursework.student_grade import Status, StudentGrade
from coursework.team import queue, shares
from coursework.team.blind import Blind
from coursework.team.scheme import schemes


def first_marking(rows: Rows, typed: str) -> Iterator[str]:
    markers, cohort = shares.marker_names(typed), _graded(rows)
    if behind := [grade.label for grade in cohort if not grade.is_current]:
        yield f"Left out until you run `{rows.assignment.command('grade')}`: {listed(behind)}"
    if not (cases := queue.unmarked(cohort, judgements.read(rows))):
        yield f"Nothing in {rows.assignment.name} awaits a marker."
        yield Next(rows.assignment.command("grade" if behind else "feedback"))
        return
    for former in set(shares.dealt(rows).values()) - set(markers):
        _path(rows, former).unlink(missing_ok=True)
    if repeats := sum(len(case.references) - 1 for case in cases):
        yield f"Identical answers are marked once, which saves {repeats}."
    yield from _write(rows, cohort, shares.deal(rows, cases, markers), second=False)


def second_marking(rows: Rows, typed: str | None, size: int) -> Iterator[str]:
    markers, cohort = shares.marker_names("moderator" if typed is None else typed), _graded(rows)
    # A lone second marker is given the whole sample, so it is drawn from other people's marks.
    lone = markers[0] if len(markers) == 1 else None
    cases = queue.sample(cohort, judgements.read(rows), size, not_by=lone)
    if not cases:
        raise CourseworkError(
            f"Nobody else has marked {rows.assignment.name} by hand yet, so there is nothing to moderate. "
            "Read the first markers' files in with --from, and then run this."
        )
    yield from _write(rows, cohort, shares.deal_second(cases, markers), second=True)


def _graded(rows: Rows) -> list[StudentGrade]:
    cohort = [grade for grade in student_grades(rows) if grade.status is not Status.ABSENT]
    if not any(grade.is_current for grade in cohort):
        raise CourseworkError(
            f"No work has been graded under today's master. Run `{rows.assignment.command('grade')}` first."
        )
    return cohort


def _path(rows: Rows, marker: str) -> Path:
    return rows.assignment.export("marking") / f"{marker}.html"


def _write(
    rows: Rows, cohort: Sequence[StudentGrade], dealt: Mapping[str, Sequence[queue.Case]], *, second: bool
) -> Iterator[str]:
    assignment, first_markers = rows.assignment, set(shares.dealt(rows).values())
    heading, rubrics = heading_of(assignment), schemes(assignment)
    blind = Blind(rows, cohort, (scheme.question for scheme in rubrics.values()))
    for marker, cases in dealt.items():
        path = _path(rows, f"{marker}-second" if second and marker in first_markers else marker)
        html = marking_page(
            heading, cases, rubrics, blind, assignment=assignment.name, marker=marker, second=second
        )
        write_whole(path, html.encode())
        yield f"  {marker}: {counted(len(cases), 'answer')} in {assignment.course.shown(path)}"
    yield "Send each marker their page. They open it in a browser, and send back the file that it saves."
    yield Next(f"{assignment.command('marks')} --from FILE...")
