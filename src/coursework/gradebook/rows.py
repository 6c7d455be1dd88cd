"""One assignment's rows in the gradebook, read and written in bulk."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC
from typing import Any

from nbgrader import api
from sqlalchemy import bindparam, case, delete, insert, select, update

from coursework.course.folder import Assignment
from coursework.errors import CourseworkError
from coursework.gradebook import tables as book
from coursework.gradebook.tables import RESULTS
from coursework.result import Result
from coursework.student_grade import StudentGrade

GRADES, COMMENTS = api.Grade.__table__, api.Comment.__table__


@dataclass(frozen=True)
class Record:
    """A student's submission as the gradebook has it."""

    id: str
    submission_id: str
    extension: Any
    work: str | None
    rules: str | None


class Rows:
    def __init__(self, gradebook: api.Gradebook, assignment: Assignment) -> None:
        self.gradebook, self.db, self.assignment = gradebook, gradebook.db, assignment
        query = (
            self.db.query(api.Notebook).join(api.Assignment).filter(api.Assignment.name == assignment.name)
        )
        self._load(query.first())

    def _load(self, notebook: Any) -> None:
        """Copy what is needed out of the ORM, which would read it again after every commit."""
        self.notebook_id = notebook.id if notebook else None
        self.assignment_id = notebook.assignment_id if notebook else None
        self.duedate = notebook.assignment.duedate if notebook else None
        cells = notebook._base_cells if notebook else []
        self.graded = {cell.name: cell.id for cell in cells if api.Grade in book.rows_for(cell)}
        self.commented = {cell.name: cell.id for cell in cells if api.Comment in book.rows_for(cell)}
        self.points = {cell.name: cell.max_score for cell in cells if api.Grade in book.rows_for(cell)}
        self.by_hand = [name for name in self.graded if name in self.commented]
        submitted, whole = api.SubmittedNotebook, api.SubmittedAssignment
        rows = self.db.execute(
            select(whole.student_id, submitted.id, whole.id, whole.extension, RESULTS.c.work, RESULTS.c.rules)
            .join(whole, submitted.assignment_id == whole.id)
            .outerjoin(RESULTS, RESULTS.c.notebook_id == submitted.id)
            .where(submitted.notebook_id == self.notebook_id)
        )
        self.records = {student: Record(*rest) for student, *rest in rows}

    def sync(self, release: Any) -> None:
        self._load(
            book.sync_cells(self.gradebook, self.assignment.name, self.assignment.master.stem, release)
        )

    def names(self) -> dict[str, str]:
        rows = self.db.execute(select(api.Student.id, api.Student.first_name, api.Student.last_name))
        return {student: " ".join(filter(None, names)) for student, *names in rows}

    def enrol(self, names: dict[str, str]) -> None:
        """Add students, and names that are missing. The formgrader would take `<` in a name for markup."""
        known = {student.id: student for student in self.db.query(api.Student)}
        for student_id, name in names.items():
            student = known.get(student_id) or api.Student(id=student_id)
            if name and not (student.first_name or student.last_name):
                first, _, last = name.translate(str.maketrans('<>"', "‹›”")).rpartition(" ")
                student.first_name, student.last_name = first, last
            self.db.add(student)
        self.db.commit()

    def result(self, record: Record) -> Result | None:
        text = self.db.scalar(select(RESULTS.c.result).where(RESULTS.c.notebook_id == record.id))
        return Result.from_json(text) if text else None

    def rows(self, table: Any) -> dict[str, dict[str, Any]]:
        """Every grade or comment, by submitted notebook and then by cell name."""
        names = {cell: name for name, cell in (self.graded if table is GRADES else self.commented).items()}
        found: dict[str, dict[str, Any]] = defaultdict(dict)
        for row in self.db.execute(select(table).where(table.c.cell_id.in_(names))):
            found[row.notebook_id][names[row.cell_id]] = row
        return found

    def save(self, student: str, result: Result, work: str, rules: str) -> None:
        """One transaction: all of a submission's marks, or none. A person's marks and comments stay."""
        record = self.records.get(student) or self._new_record(student)
        blank = {question.id for question in result.questions if question.blank}
        scores = {verdict.test: verdict.score for verdict in result.verdicts} | dict.fromkeys(blank, 0.0)
        for_other_work = GRADES.c.needs_manual_grade | (record.work != work)
        needed = case((GRADES.c.manual_score.is_(None), bindparam("open")), else_=for_other_work)
        self.change(
            GRADES,
            [
                (record, name, {"auto_score": scores.get(name), "open": name not in scores})
                for name in self.graded
            ],
            needs_manual_grade=needed,
        )
        comments = {name: "No response." if name in blank else None for name in self.commented}
        self.change(COMMENTS, [(record, name, {"auto_comment": text}) for name, text in comments.items()])
        self.db.execute(delete(RESULTS).where(RESULTS.c.notebook_id == record.id))
        self.db.execute(
            insert(RESULTS),
            {"notebook_id": record.id, "work": work, "rules": rules, "result": result.to_json()},
        )
        self.db.commit()
        self.records[student] = Record(record.id, record.submission_id, record.extension, work, rules)

    def change(self, table: Any, changes: list[tuple[Record, str, dict[str, Any]]], **computed: Any) -> None:
        """Update grades or comments. The caller commits."""
        cells = self.graded if table is GRADES else self.commented
        where = (table.c.cell_id == bindparam("cell"), table.c.notebook_id == bindparam("submitted"))
        if rows := [
            {"cell": cells[name], "submitted": record.id, **values} for record, name, values in changes
        ]:
            self.db.execute(update(table).where(*where).values(**computed), rows)

    def record_lateness(self, cohort: Sequence[StudentGrade]) -> None:
        times, penalties = [], []
        for standing in cohort:
            if standing.questions:
                record, received = self.records[standing.student], standing.lateness.received
                timestamp = received and received.astimezone(UTC).replace(tzinfo=None)
                times.append({"id": record.submission_id, "timestamp": timestamp})
                penalties.append({"id": record.id, "late_submission_penalty": standing.penalty or None})
        if times:
            self.db.execute(update(api.SubmittedAssignment), times)
            self.db.execute(update(api.SubmittedNotebook), penalties)
            self.db.commit()

    def _new_record(self, student: str) -> Record:
        record = Record(api.new_uuid(), api.new_uuid(), None, None, None)
        if not self.db.scalar(select(api.Student.id).filter_by(id=student)):
            self.db.execute(insert(api.Student.__table__), {"id": student})
        submission = {"id": record.submission_id, "assignment_id": self.assignment_id, "student_id": student}
        self.db.execute(insert(api.SubmittedAssignment.__table__), submission)
        notebook = {"id": record.id, "assignment_id": record.submission_id, "notebook_id": self.notebook_id}
        self.db.execute(insert(api.SubmittedNotebook.__table__), notebook)
        for table, cells in ((GRADES, self.graded), (COMMENTS, self.commented)):
            if cells:
                self.db.execute(
                    insert(table), [{"cell_id": cell, "notebook_id": record.id} for cell in cells.values()]
                )
        return record

    def require_marks(self) -> None:
        if not self.records:
            name = self.assignment.name
            raise CourseworkError(f"Nothing has been marked for {name} yet. Run `coursework grade {name}`.")


@contextlib.contextmanager
def open_rows(assignment: Assignment) -> Iterator[Rows]:
    course = assignment.course
    with course.locked(), book.opened(course.directory) as gradebook:
        yield Rows(gradebook, assignment)
