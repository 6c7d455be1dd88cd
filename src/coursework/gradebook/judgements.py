"""Every mark that has come in a marker's file, whether or not it became the student's mark.

nbgrader's tables hold the one mark that stands. This table says who gave it and from which rubric items, and keeps
second marks and conflicting marks beside it until a person settles them.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from sqlalchemy import insert, select, update

from coursework.gradebook.rows import Rows
from coursework.gradebook.rubric import Item
from coursework.gradebook.tables import JUDGEMENTS
from coursework.student_grade import QuestionMark, StudentGrade

Key = tuple[str, str]
"""A student and a question."""


class Fate(StrEnum):
    TAKEN = "taken"
    CONFLICT = "conflict"
    SECOND = "second mark"


@dataclass(frozen=True)
class Entry:
    """What one marker gave one answer. A missing mark or an empty comment changes nothing."""

    student: str
    question: str
    mark: float | None
    comment: str
    reference: str = ""
    """The `reference` of the answer when the marker's sheet or page was written."""
    marker: str = ""
    source: str = ""
    """The sheet or page that it came from."""
    items: Sequence[Item] = ()
    """The whole rubric, if the mark was made from its items."""
    time: float = 0.0
    """When it was given. Only a page knows that."""
    fate: Fate = Fate.TAKEN
    why: str = ""
    """For a conflict, why it was not taken."""
    against: str = ""
    """The `reference` of the answer when the entry was read."""
    mark_then: float | None = None
    """The mark that stood when the entry was read."""
    settled: bool = False
    id: int | None = None

    @property
    def key(self) -> Key:
        return self.student, self.question


def digest(value: object) -> str:
    """The letter in front stops a spreadsheet from taking it for a number."""
    return "r" + hashlib.sha256(repr(value).encode()).hexdigest()[:5]


def persons_mark(question: QuestionMark) -> float | None:
    return float(question.score) if question.by_person and question.score is not None else None


def reference(question: QuestionMark) -> str:
    """Digests of the answer, mark and comment, which later show whether a marker had seen today's."""
    return ".".join(
        map(digest, [(question.digest, question.points), persons_mark(question), question.comment])
    )


def is_same_answer(entry: Entry, question: QuestionMark) -> bool:
    return entry.against.partition(".")[0] == reference(question).partition(".")[0]


def read(rows: Rows, students: Sequence[str] | None = None) -> dict[Key, list[Entry]]:
    """The entries for each answer, oldest first."""
    found = defaultdict(list)
    query = select(JUDGEMENTS).filter_by(assignment=rows.assignment.name).order_by(JUDGEMENTS.c.id)
    if students is not None:
        query = query.where(JUDGEMENTS.c.student.in_(students))
    for row in rows.db.execute(query).mappings():
        fields = {name: value for name, value in row.items() if name != "assignment"}
        fields |= {"items": [Item(**item) for item in json.loads(row["items"])], "fate": Fate(row["fate"])}
        found[row["student"], row["question"]].append(Entry(**fields))
    return found


def store(rows: Rows, entries: Iterable[Entry]) -> None:
    """Add new entries, and update those that `read` gave. The caller commits."""
    for entry in entries:
        values: dict[str, Any] = {**vars(entry), "items": json.dumps([vars(item) for item in entry.items])}
        if entry.id is None:
            rows.db.execute(insert(JUDGEMENTS), {**values, "assignment": rows.assignment.name})
        else:
            rows.db.execute(update(JUDGEMENTS).filter_by(id=entry.id), values)


def taken(history: Sequence[Entry], question: QuestionMark) -> list[Entry]:
    return [entry for entry in history if entry.fate is Fate.TAKEN and is_same_answer(entry, question)]


def in_force(history: Sequence[Entry], question: QuestionMark) -> Entry | None:
    """The entry that gave today's mark, unless the mark has since been changed in some other way."""
    marked = [entry for entry in taken(history, question) if entry.mark is not None]
    return marked[-1] if marked and marked[-1].mark == question.score else None


def unsettled(history: Sequence[Entry], question: QuestionMark) -> list[Entry]:
    """Conflicts, and second marks that differ. A later change to what is disputed settles them too."""

    def is_open(entry: Entry) -> bool:
        # A regrade is nobody's decision, so only a person's new mark settles a disagreement.
        is_decided = question.by_person and entry.mark_then != question.score
        if entry.settled or is_decided or not is_same_answer(entry, question):
            return False
        if entry.mark not in (None, question.score):
            return True
        # The marks agree, so only a conflict over the comment is left. It is open while that comment stands.
        return entry.fate is Fate.CONFLICT and entry.against.endswith(digest(question.comment))

    return [entry for entry in history if entry.fate is not Fate.TAKEN and is_open(entry)]


def is_disputed(history: Sequence[Entry], question: QuestionMark) -> bool:
    """Whether markers still give this answer different marks. A difference in their comments does not count."""
    return any(entry.mark not in (None, question.score) for entry in unsettled(history, question))


def settle(rows: Rows, entries: Iterable[Entry]) -> None:
    """The caller commits."""
    store(rows, [replace(entry, settled=True) for entry in entries])


def with_judgements(grade: StudentGrade, judged: Mapping[Key, Sequence[Entry]]) -> StudentGrade:
    """Add the rubric items behind each mark, and call for attention where markers disagree."""
    questions, attention = list(grade.questions), list(grade.attention)
    for n, question in enumerate(questions):
        history = judged.get((grade.student, question.found.id), ())
        if history and (entry := in_force(history, question)):
            questions[n] = replace(question, items=[(i.text, i.marks) for i in entry.items if i.applied])
        if history and unsettled(history, question):
            attention.append(
                f"Markers disagree on {question.found.id}. `coursework marks` lists what to settle."
            )
    return replace(grade, questions=questions, attention=attention)
