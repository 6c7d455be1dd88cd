"""What `export` and `feedback` share: the filled sheet, and taking back what is out of date."""

import contextlib
import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from coursework.commands.summary import counted
from coursework.course.folder import Assignment
from coursework.files import write_whole
from coursework.gradebook.class_list import ClassList
from coursework.lms import sheets
from coursework.lms.people import DRAFT
from coursework.lms.sheets import Sheet
from coursework.lms.table import Column
from coursework.pages.plain import feedback_text
from coursework.student_grade import StudentGrade

FEEDBACK_ZIP = "feedback.zip"


@dataclass(frozen=True)
class Filled:
    column: Column
    lines: list[str]
    barred: set[str]
    """The keys of the rows that are excused or otherwise closed, whose people get no feedback either."""


def remove_uploads(assignment: Assignment, keep: Path | None = None) -> None:
    start = assignment.export("upload").name
    for path in assignment.course.exports.glob("*"):
        if start in (path.name, path.stem) and not (keep and path.resolve() == keep.resolve()):
            path.unlink()


@contextlib.contextmanager
def nothing_stale_on_failure(assignment: Assignment, keep: Path | None = None) -> Iterator[None]:
    """A file left from an earlier run would be uploaded in the belief that it came from this one."""
    with assignment.course.locked():
        try:
            yield
        except BaseException:
            remove_uploads(assignment, keep)
            assignment.export(FEEDBACK_ZIP).unlink(missing_ok=True)
            raise


def feedback_digest(cohort: Sequence[StudentGrade], people: ClassList | None, barred: set[str]) -> bytes:
    """Changes whenever the zip of feedback would hold other marks, or go to other people."""
    final = [grade for grade in cohort if grade.total is not None]
    marks = [(g.student, g.total, [(q.digest, q.score, q.comment) for q in g.questions]) for g in final]
    owners = [(e.person.key, e.work) for e in people.entries if e.person.key not in barred] if people else []
    return hashlib.sha256(repr((marks, owners)).encode()).hexdigest().encode()


def column_for(
    assignment: Assignment, sheet: Sheet, people: ClassList, out_of: float, wanted: str | None
) -> Column:
    """The column that was named last time is used again, if the sheet still has it."""
    remembered = people.column if people.column in map(sheet.heading, sheet.columns) else None
    titles = [assignment.name, *assignment.notebooks, assignment.title]
    return sheets.choose_column(sheet, wanted or remembered, titles, out_of)


def fill_sheet(
    assignment: Assignment,
    cohort: Sequence[StudentGrade],
    people: ClassList,
    sheet: Sheet,
    *,
    is_fresh: bool = False,
) -> Filled:
    column = column_for(assignment, sheet, people, cohort[0].out_of, None)
    marks: dict[str, tuple[float, str]] = {}
    waiting = []
    for grade in cohort:
        owners = people.owners.get(grade.student, [])
        if grade.total is None:
            waiting += [owner.label for owner in owners]
        elif owners:
            comment = "" if column.comment is None else feedback_text(grade)
            marks |= {owner.person.key: (grade.total, comment) for owner in owners}
    left = sheets.fill(sheet, column, marks, datetime.now(UTC))
    remove_uploads(assignment)
    write_whole(path := assignment.export(f"upload{people.suffix}"), sheet.table.to_bytes())
    what = counted(len(marks) - len(left), "mark") + ("" if column.comment is None else " with reasons")
    lines = [
        f"Filled {what} into the {people.lms} column {sheet.heading(column)!r}: {assignment.course.shown(path)}",
        f"  Upload it in {people.lms}: {sheet.system.sheet_help}.",
    ]
    if not is_fresh and (len(sheet.columns) > 1 or column.comment is not None):
        lines += [
            f"  The rest of the sheet is as you gave it on {people.given}. If marks or comments have been entered "
            "in the LMS since, uploading would undo them: give `export` a new sheet with --sheet."
        ]
    remarks = defaultdict(list, {"Left as they were, having no final mark yet": waiting})
    for key, why in left.items():
        remarks[f"Left alone ({why})"].append(people.by_key[key].label)
    if sheet.system.skips_zero:
        zeros = [people.by_key[key].label for key in marks if marks[key][0] == 0 and key not in left]
        remarks["Some versions of Moodle skip a mark of 0, so check these afterwards"] = zeros
    lines += _naming(remarks)
    return Filled(column, lines, {key for key, why in left.items() if why != sheets.ABOVE_MAXIMUM})


def _naming(remarks: Mapping[str, Sequence[str]]) -> list[str]:
    return [f"  {remark}: {', '.join(names)}" for remark, names in remarks.items() if names]


def about_people(
    assignment: Assignment, people: ClassList, sheet: Sheet, labels: Mapping[str, str]
) -> Iterator[str]:
    """Who is in the sheet without work, and whose work is not in the sheet."""
    unmatched = [
        who for who in assignment.students() if who not in people.owners and who not in people.remarks
    ]
    sent = [entry for entry in people.entries if entry.work]
    remarks = {
        "Did not match any row of the sheet": [labels.get(who, who) for who in unmatched],
        "In the sheet, but absent": [e.label for e in people.entries if not (e.work or e.may_have_work)],
        "Only a draft, which gets no mark in the LMS": [e.label for e in sent if e.person.closed == DRAFT],
    }
    if not assignment.course.settings.has_late_policy:
        remarks["Late by the sheet, but the course has no late policy"] = [
            e.label for e in sent if e.person.late
        ]
    yield from _naming(remarks)
    for work, remark in people.remarks.items():
        advice = (
            "" if work in people.owners else " No row is filled for it: enter its mark in the LMS yourself."
        )
        yield f"  The work of {labels.get(work, work)} {remark}.{advice}"
    if not (sheet.table.is_unicode or all(entry.person.name.isascii() for entry in people.entries)):
        yield (
            "  The sheet's encoding is not UTF-8, so its accented names are not shown, and may not match. "
            'Save it as "CSV UTF-8" and give it again.'
        )
