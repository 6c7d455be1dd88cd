"""All that the gradebook holds on one student's submission, read for many students at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any

from coursework.course.fingerprint import LENGTH, digest
from coursework.gradebook.rows import Record, Rows
from coursework.gradebook.tables import COMMENTS, GIVEN, GRADES, RESULTS
from coursework.result import QuestionResult, Result

AT_A_TIME = 100


@dataclass(frozen=True)
class Question:
    found: QuestionResult
    """With the ids by which the gradebook knows it and its tests."""
    notebook: str
    cells: list[str]
    """Those of its cells that carry marks."""
    digest: str


@dataclass
class Submission:
    rows: Rows
    student: str
    record: Record
    results: dict[str, Result] = field(default_factory=dict)
    """By notebook, as the engine gave them."""
    grades: dict[str, Any] = field(default_factory=dict)
    comments: dict[str, Any] = field(default_factory=dict)
    given: dict[tuple[str, str], dict[str, Any]] = field(default_factory=dict)
    """What was recorded of each mark or comment by a person, by cell and field."""

    @cached_property
    def questions(self) -> list[Question]:
        return [
            self._question(notebook, result, found)
            for notebook, result in sorted(self.results.items())
            for found in result.questions
        ]

    @cached_property
    def question_of(self) -> dict[str, Question]:
        return {name: q for q in self.questions for name in (q.found.id, *q.found.tests)}

    @property
    def dropped(self) -> dict[str, float]:
        """The marks for tests that have left the master, and with it nbgrader's tables, since this was marked."""
        verdicts = (verdict for question in self.questions for verdict in question.found.verdicts)
        return {verdict.test: verdict.score for verdict in verdicts if verdict.test not in self.rows.points}

    def points(self, question: Question) -> float:
        return sum(self.rows.points[name] for name in question.cells)

    def _question(self, notebook: str, result: Result, found: QuestionResult) -> Question:
        if len(self.rows.notebooks) > 1:
            found = _renamed(found, notebook, self.rows)
        work = self.record.work or ""
        if result.unreadable:
            answer: object = work
        elif found.answer or found.blank:
            answer = found.answer.strip(), found.attachments
        else:  # A task is about the whole notebook, and the files that came with it.
            answer = (
                [(q.answer.strip(), q.attachments) for q in result.questions],
                result.extra,
                work[LENGTH:],
            )
        cells = [name for name in dict.fromkeys((found.id, *found.tests)) if name in self.rows.points]
        return Question(found, notebook, cells, digest(answer))


def _renamed(found: QuestionResult, notebook: str, rows: Rows) -> QuestionResult:
    """Notebooks often share titles such as "Part A", and may share ids."""
    fix = found.fix
    return replace(
        found,
        id=rows.id_of(notebook, found.id),
        title=f"{notebook}: {found.title}",
        tests=[rows.id_of(notebook, test) for test in found.tests],
        verdicts=[replace(verdict, test=rows.id_of(notebook, verdict.test)) for verdict in found.verdicts],
        fix=fix and replace(fix, charged_in=rows.id_of(notebook, fix.charged_in)),
    )


def read(rows: Rows, students: Iterable[str], *, results: bool = True) -> Iterator[Submission]:
    """Those of `students` who have a submission in the gradebook, in the same order."""
    known = (student for student in students if student in rows.records)
    while some := [Submission(rows, name, rows.records[name]) for name in islice(known, AT_A_TIME)]:
        owners = {key: (each, name) for each in some for name, key in each.record.notebooks.items()}
        if results:
            for row in rows.db.execute(RESULTS.select().where(RESULTS.c.notebook_id.in_(owners))):
                each, notebook = owners[row.notebook_id]
                each.results[notebook] = Result.from_json(row.result)
        names = {cell.id: name for name, cell in (*rows.graded.items(), *rows.commented.items())}
        for table, cells in ((GRADES, rows.graded), (COMMENTS, rows.commented)):
            # nbgrader's only index starts with the cell, so the cells are named although all are wanted.
            wanted = table.c.cell_id.in_([cell.id for cell in cells.values()])
            found = rows.db.execute(table.select().where(wanted, table.c.notebook_id.in_(owners)))
            for row in found.all():
                each = owners[row[1]][0]
                (each.grades if table is GRADES else each.comments)[names[row[2]]] = row
        by_student = {each.student: each for each in some}
        for row in rows.db.execute(GIVEN.select().where(GIVEN.c.student.in_(by_student))):
            if row.cell_id in names:
                by_student[row.student].given[names[row.cell_id], row.field] = row.given
        yield from some


def read_one(rows: Rows, student: str) -> Submission:
    return next(read(rows, [student]))


def score_of(grade: Any) -> float | None:
    """A row of nbgrader's grades as one number, or None if it has no mark yet."""
    score = grade.auto_score if grade.manual_score is None else grade.manual_score
    return None if score is None else float(score + (grade.extra_credit or 0))
