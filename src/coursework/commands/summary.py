"""Telling the lecturer how a class stands."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from coursework.course import fingerprint
from coursework.gradebook.lateness import Deadline
from coursework.gradebook.rows import Rows
from coursework.student_grade import StudentGrade

MOST_NAMED = 12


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


def state_of(ledger: Rows, cohort: Sequence[StudentGrade]) -> Iterator[str]:
    """The count of each status, who needs a person, and what may be out of date."""
    counts = Counter(standing.status for standing in cohort)
    yield "Status: " + ", ".join(f"{count} {status}" for status, count in counts.most_common()) + "."
    yield from grouped("Needs attention:", ((standing.student, standing.attention) for standing in cohort))
    if strangers := Deadline(ledger).strangers:
        yield f"nbgrader_config.py gives an extension or a time for ids that match no student: {listed(strangers)}"
    rules, shown = fingerprint.of_rules(ledger.assignment), {s.student for s in cohort if s.questions}
    if old := [
        student for student, record in ledger.records.items() if student in shown and record.rules != rules
    ]:
        yield f"The master, data, limits or engine have changed since these were marked: {listed(old)}"
        yield f"  Run `coursework grade {ledger.assignment.name}` before you send out their marks."
