"""The two spreadsheets that `marks` writes: the answers to mark, and the disagreements to settle."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from coursework.errors import CourseworkError
from coursework.files import write_whole
from coursework.gradebook import judgements
from coursework.gradebook.by_hand import SETTLES, differs
from coursework.gradebook.judgements import Entry, Fate, Key, persons_mark, reference
from coursework.gradebook.rows import Rows
from coursework.student_grade import QuestionMark, Status, StudentGrade
from coursework.team import marksheet
from coursework.team.marksheet import Line
from coursework.team.queue import is_about_all_answers


@dataclass(frozen=True)
class Disagreement:
    grade: StudentGrade
    question: QuestionMark
    marker: str
    """Who gave the mark that stands, if that is known."""
    others: list[Entry]

    def __str__(self) -> str:
        score, by = self.question.score, f" from {self.marker}" if self.marker else ""
        stands = "no mark stands" if score is None else f"{score:g}{by} stands"
        return f"{self.grade.label}, {self.question.found.id}: {stands}. {' '.join(map(_said, self.others))}"


def _said(entry: Entry) -> str:
    if entry.fate is Fate.SECOND:
        return f"The second marker, {entry.marker}, gave {entry.mark:g}."
    what = "comment" if entry.mark in (None, entry.mark_then) else f"{entry.mark:g}"
    return f"The {what} in {entry.source} {entry.why}."


def questions_of(cohort: Sequence[StudentGrade]) -> dict[Key, QuestionMark]:
    return {(grade.student, question.found.id): question for grade in cohort for question in grade.questions}


def maxima(rows: Rows, current: Mapping[Key, QuestionMark]) -> dict[Key, float]:
    """What each answer is out of, counting those of students whose new files are not yet graded."""
    by_hand = {(student, name): rows.points[name] for student in rows.records for name in rows.by_hand}
    return by_hand | {key: question.points for key, question in current.items()}


def disagreements(rows: Rows, cohort: Sequence[StudentGrade]) -> Iterator[Disagreement]:
    judged = judgements.read(rows)
    for grade in cohort:
        for question in grade.questions:
            history = judged.get((grade.student, question.found.id), [])
            if others := judgements.unsettled(history, question):
                first = judgements.in_force(history, question)
                yield Disagreement(grade, question, first.marker if first else "", others)


def to_mark(rows: Rows, cohort: Sequence[StudentGrade]) -> list[Line]:
    """Every hand-marked answer, and any other that waits for a person."""
    lines: list[Line] = []
    for grade in (grade for grade in cohort if grade.status is not Status.UNREADABLE):
        for question in (q for q in grade.questions if q.found.id in rows.by_hand or q.waiting):
            mark, comment = persons_mark(question), question.comment
            entry = Entry(grade.student, question.found.id, mark, comment, reference(question))
            lines.append((entry, question.points, _evidence(grade, question)))
    return lines


def to_settle(disputes: Sequence[Disagreement]) -> list[Line]:
    lines: list[Line] = []
    for dispute in disputes:
        grade, question = dispute.grade, dispute.question
        sides = {
            "disagreement": str(dispute),
            "standing_comment": question.comment,
            "other_comments": "\n".join(f"{e.marker}: {e.comment}" for e in dispute.others if e.comment),
        }
        entry = Entry(grade.student, question.found.id, None, "", reference(question) + SETTLES)
        lines.append((entry, question.points, sides | _evidence(grade, question)))
    return lines


def _evidence(grade: StudentGrade, question: QuestionMark) -> dict[str, str]:
    result, own = grade.results[question.notebook], question.found
    cells = [(q.id, q.answer) for q in result.questions] + [("an extra cell", text) for text in result.extra]
    everything = "\n\n".join(f"# {name}\n{text}" for name, text in cells if text)
    earlier = [f"Before, it had {question.earlier_mark:g}."] if question.earlier_mark is not None else []
    remarks = [*grade.attention, own.error, *earlier, question.earlier_comment]
    return {
        "name": grade.name,
        "answer": everything if is_about_all_answers(question) else own.answer,
        "ruff": "\n".join(result.lint),
        "slow_cells": "\n".join(result.slow),
        "attention": "\n".join(filter(None, remarks)),
    }


def replace_sheet(
    rows: Rows, cohort: Sequence[StudentGrade], name: str, lines: Sequence[Line]
) -> Path | None:
    """Write a sheet, or remove it if it has no lines. One that holds unread marks is moved to the path returned."""
    path, aside = rows.assignment.export(f"{name}.csv"), None
    if path.exists() and not _is_all_read(rows, questions_of(cohort), path):
        names = (rows.assignment.export(f"{name}-old-{number}.csv") for number in count(1))
        aside = path.rename(next(free for free in names if not free.exists()))
    if lines:
        write_whole(path, marksheet.write(lines))
    else:
        path.unlink(missing_ok=True)
    return aside


def _is_all_read(rows: Rows, current: Mapping[Key, QuestionMark], sheet: Path) -> bool:
    with contextlib.suppress(CourseworkError):
        found, _ = marksheet.read(sheet, maxima(rows, current))
        entries = [e for e in found if e.mark is not None or e.comment]
        return all(entry.key in current and not differs(entry, current[entry.key]) for entry in entries)
    return False
