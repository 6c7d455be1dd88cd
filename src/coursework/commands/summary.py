"""Telling the lecturer how a class stands."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from coursework.gradebook.lateness import Deadline
from coursework.gradebook.rows import Rows
from coursework.student_grade import StudentGrade

MOST_NAMED = 12
MOST_REFERRED = 20


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    more = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def grouped(heading: str, remarks: Iterable[tuple[str, Sequence[str]]]) -> Iterator[str]:
    """Each remark once, with the students that it concerns."""
    students = defaultdict(list)
    for student, texts in remarks:
        for text in texts:
            students[text].append(student)
    if students:
        yield heading
    yield from (f"  {listed(names)}: {text}" for text, names in students.items())


def state_of(rows: Rows, cohort: Sequence[StudentGrade]) -> Iterator[str]:
    """The count of each status, and who needs a person."""
    counts = Counter(grade.status for grade in cohort)
    yield "Status: " + ", ".join(f"{count} {status}" for status, count in counts.most_common()) + "."
    yield from grouped("Needs attention:", ((grade.label, grade.attention) for grade in cohort))
    if untimed := sum(grade.lateness.unknown and not grade.lateness.held for grade in cohort):
        yield (
            f"No time is known for {counted(untimed, 'submission')}, so no late penalty was taken. "
            "Give the LMS's sheet with --sheet, or the late ones' times in c.Coursework.received."
        )
    if strangers := Deadline(rows).strangers:
        yield f"There is an extension or a time for ids that match no student: {listed(strangers)}"


def referred(cohort: Iterable[StudentGrade]) -> Iterator[str]:
    """The answers that deserve a glance, and that no person has marked. Identical ones share a line."""
    alike = defaultdict(list)
    for grade in cohort:
        for mark in grade.questions:
            if mark.found.referred and grade.is_current and not mark.by_person:
                alike[mark.found.id, mark.digest, mark.found.referred].append(grade.label)
    if alike:
        yield "Worth a glance, though the totals do not wait for it (see `coursework explain`):"
    commonest = sorted(alike.items(), key=lambda item: -len(item[1]))[:MOST_REFERRED]
    for (question, _, why), names in commonest:
        whose = f"the same answer from {listed(names)}" if len(names) > 1 else names[0]
        yield f"  {question}, {whose}: {why}"
    if len(alike) > MOST_REFERRED:
        yield f"  And {len(alike) - MOST_REFERRED} more. The pages from `coursework marks --markers` have them all."


def moved(before: Mapping[str, float], cohort: Iterable[StudentGrade]) -> Iterator[str]:
    """Whose totals differ from `before`. Nobody is left out, since each may have been told the old one."""
    changes = defaultdict(list)
    compared = [grade for grade in cohort if grade.student in before and grade.is_current]
    for grade in compared:
        was, now = before[grade.student], grade.after_penalty
        if any(mark.earlier_mark is not None for mark in grade.questions):
            changes[f"{was:g} → held for a marker"].append(grade.label)
        elif now != was:
            so_far = " so far" if grade.total is None else ""
            changes[f"{was:g} → {now:g}{so_far}"].append(grade.label)
    if compared:
        yield f"Totals that moved: {sum(map(len, changes.values())) or 'none'}."
    yield from (f"  {', '.join(names)}: {change}" for change, names in changes.items())
