"""`feedback`: a page for each student, and the same in the form that their LMS takes back."""

import secrets
import zipfile
from collections.abc import Iterator, Sequence

from coursework.commands import Next, upload
from coursework.commands.cohort import heading_of, open_cohort
from coursework.commands.summary import counted, listed
from coursework.course.folder import Assignment
from coursework.errors import CourseworkError
from coursework.files import SECRET, TIMESTAMP, write_whole
from coursework.gradebook import class_list
from coursework.gradebook.class_list import ClassList
from coursework.gradebook.grades import each_grade
from coursework.gradebook.rows import open_rows
from coursework.lms import sheets
from coursework.lms.store import origins
from coursework.lms.system import Feedback
from coursework.lms.systems import SYSTEMS
from coursework.pages.feedback import feedback_page
from coursework.pages.plain import feedback_markdown
from coursework.student_grade import Status, StudentGrade


def feedback(assignment: Assignment) -> Iterator[str]:
    with (
        upload.nothing_stale_on_failure(assignment),
        open_cohort(assignment, publishing=True, pictures=False) as (cohort, state),
    ):
        lines = [*_write_pages(assignment, cohort), *state]
        people, barred = class_list.read(assignment), set[str]()
        if people:
            barred = {entry.person.key for entry in people.entries if entry.person.closed}
            try:
                sheet = sheets.read(class_list.sheet_of(assignment))
                filled = upload.fill_sheet(assignment, cohort, people, sheet)
                barred = filled.barred
                lines += filled.lines if filled.column.comment is not None else _no_comments(people.lms)
            except CourseworkError as error:
                upload.remove_uploads(assignment)
                lines += [f"The LMS's sheet was not filled. {error}"]
        lines += _write_zip(assignment, cohort, people, barred)
    yield from lines
    yield Next(assignment.command("export"))


def _no_comments(lms: str) -> list[str]:
    how = SYSTEMS[lms].comment_help
    advice = f"{lms} takes feedback only in its sheet. Get one with {how}, and give it to `export --sheet`."
    return [advice] if how else []


def _write_pages(assignment: Assignment, cohort: Sequence[StudentGrade]) -> Iterator[str]:
    """Work that has to be marked again keeps its last page. Plots are read for one student at a time."""
    heading, current = heading_of(assignment), [grade.student for grade in cohort if grade.is_current]
    with open_rows(assignment) as rows:
        for grade in each_grade(rows, current):
            write_page(assignment, grade.student, feedback_page(heading, grade))
    for grade in cohort:
        if grade.status is Status.ABSENT:
            for notebook in assignment.notebooks:
                assignment.feedback(grade.student, notebook).unlink(missing_ok=True)
    yield f"Wrote {counted(len(current), 'page')}: {assignment.course.shown(assignment.feedback('<student>'))}"
    if kept := [g.label for g in cohort if not g.is_current and assignment.feedback(g.student).exists()]:
        yield f"  Left as they were, and out of date until the work is marked again: {listed(kept)}"


def write_page(assignment: Assignment, student: str, page: str) -> None:
    """nbgrader's exchange looks for a page for each notebook, with the submission's time and secret beside it."""
    folder = assignment.feedback(student).parent
    for notebook in assignment.notebooks:
        write_whole(assignment.feedback(student, notebook), page.encode())
    # Work from an LMS has no secret. A random one keeps `release_feedback` going, and nobody can fetch by it.
    for name, default in ((TIMESTAMP, b""), (SECRET, secrets.token_hex(64).encode())):
        if (source := assignment.submitted(student) / name).is_file() and not source.is_symlink():
            write_whole(folder / name, source.read_bytes())
        elif name == TIMESTAMP or not (folder / name).exists():
            (folder / name).write_bytes(default)


def _write_zip(
    assignment: Assignment, cohort: Sequence[StudentGrade], people: ClassList | None, barred: set[str]
) -> Iterator[str]:
    path, heading = assignment.export(upload.FEEDBACK_ZIP), heading_of(assignment)
    path.unlink(missing_ok=True)
    work = origins([grade.student for grade in cohort if grade.is_current], assignment.submitted)
    sources = [origin.lms for origin in work.values() if origin and origin.lms != "plain"]
    system = SYSTEMS[people.lms if people else max(set(sources), key=sources.count, default="plain")]
    if not system.feedback_help:
        yield from [] if people else _no_comments(system.name)
        return
    if not (system.ids_last or people):
        yield (
            f"No zip was made for {system.name}, since only its grading worksheet tells students from teams. "
            f"Run `{assignment.command('export')} --sheet FILE`, then this again."
        )
        return
    sent, unsent, held = list[str](), list[str](), list[str]()
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(draft := path.with_name(f".{path.name}.part"), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = upload.feedback_digest(cohort, people, barred)
        for grade in (grade for grade in cohort if grade.status is not Status.ABSENT):
            entries = people.owners.get(grade.student, []) if people else []
            owners = [entry.person for entry in entries if entry.person.key not in barred]
            if grade.total is None or (entries and not owners):
                held.append(grade.label)
                continue
            page = assignment.feedback(grade.student).read_text("utf-8")
            content = Feedback(page, feedback_markdown(heading, grade))
            files = system.feedback_files(work[grade.student], owners, content)
            for name, data in files.items():
                archive.writestr(name, data)
            (sent if files else unsent).append(grade.label)
    if sent:
        draft.replace(path)
        what = counted(len(sent), "submission")
        yield f"Zipped the feedback on {what} for {system.name}: {assignment.course.shown(path)}"
        yield f"  Upload it in {system.name}: {system.feedback_help}."
    else:
        draft.unlink()
        yield f"No zip was made for {system.name}, since there is nothing to put in it."
    if held:
        yield f"  Left out, as the mark is not final or the row is not to be filled: {listed(held)}"
    if unsent:
        yield f"  Left out, as {system.name} could not tell whose it is. Send these pages yourself: {', '.join(unsent)}"
