"""All that the gradebook holds on one student's submission, read for many students at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any

from sqlalchemy import Table

from coursework.course.fingerprint import LENGTH, digest
from coursework.gradebook.rows import Record, Rows
from coursework.gradebook.tables import COMMENTS, GIVEN, GRADES, RESULTS
from coursework.result import QuestionResult, Result

AT_A_TIME = 100


@dataclass(frozen=True)
class Question:
    found: QuestionResult
    """The engine's result, with the ids by which the gradebook knows the question and its tests."""
    notebook: str
    cells: list[str]
    """Those of its cells that carry marks."""
    digest: str


@dataclass(frozen=True)
class Given:
    """A mark or comment by a person, with what it was given to."""

    value: float | str
    work: str
    """The digest of the student's files."""
    answer: str
    """The digest of the answer."""
    out_of: float | None
    question_out_of: float | None = None
    """The question's maximum, if this is a share of a mark for the whole question."""
    asked_again: bool = False
    """The formgrader shows it as needing a mark. If that flag is gone, a marker has confirmed it there."""
    reason: str = ""
    """What the student is told, if it was given with `adjust`."""
    time: str = ""


@dataclass
class Submission:
    rows: Rows
    student: str
    record: Record
    results: dict[str, Result] = field(default_factory=dict)
    """What the engine found in each notebook."""
    grades: dict[str, Any] = field(default_factory=dict)
    comments: dict[str, Any] = field(default_factory=dict)
    given: dict[tuple[str, str], Given] = field(default_factory=dict)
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


def read(rows: Rows, students: Iterable[str]) -> Iterator[Submission]:
    """Those of `students` who have a submission in the gradebook, in the same order."""
    known = (student for student in students if student in rows.records)
    while some := [Submission(rows, name, rows.records[name]) for name in islice(known, AT_A_TIME)]:
        _fill(rows, some)
        yield from some


def _fill(rows: Rows, submissions: list[Submission]) -> None:
    owners = {key: each for each in submissions for key in each.record.notebooks.values()}
    notebooks = {key: name for each in submissions for name, key in each.record.notebooks.items()}
    names = {cell.id: name for name, cell in (*rows.graded.items(), *rows.commented.items())}

    def rows_in(table: Table) -> Sequence[Any]:
        # nbgrader's only index starts with the cell, so the cells are named although all are wanted.
        query = table.select().where(table.c.cell_id.in_(names), table.c.notebook_id.in_(owners))
        return rows.db.execute(query).all()

    for row in rows.db.execute(RESULTS.select().where(RESULTS.c.notebook_id.in_(owners))):
        owners[row.notebook_id].results[notebooks[row.notebook_id]] = Result.from_json(row.result)
    for row in rows_in(GRADES):
        owners[row.notebook_id].grades[names[row.cell_id]] = row
    for row in rows_in(COMMENTS):
        owners[row.notebook_id].comments[names[row.cell_id]] = row
    by_student = {each.student: each for each in submissions}
    for row in rows.db.execute(GIVEN.select().where(GIVEN.c.student.in_(by_student))):
        if row.cell_id in names:
            by_student[row.student].given[names[row.cell_id], row.field] = Given(**row.given)


def score_of(grade: Any) -> float | None:
    """A row of nbgrader's grades as one number, or None if it has no mark yet."""
    score = grade.auto_score if grade.manual_score is None else grade.manual_score
    return None if score is None else float(score + (grade.extra_credit or 0))
