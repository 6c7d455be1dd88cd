"""One assignment's rows in the gradebook: its cells, its submissions and its students."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, func, select

from coursework.course.fingerprint import LENGTH, Rules, Work
from coursework.course.folder import Assignment
from coursework.errors import CourseworkError
from coursework.gradebook import log
from coursework.gradebook.tables import (
    ASSIGNMENTS,
    CELL_KINDS,
    CELLS,
    NOTEBOOKS,
    RESULTS,
    STATE,
    STUDENTS,
    SUBMISSIONS,
    SUBMITTED,
    connected,
)


@dataclass(frozen=True)
class Cell:
    id: str
    notebook: str
    name: str


@dataclass
class Record:
    """A student's submission as the gradebook has it. One that stock nbgrader marked has no digests."""

    id: str
    timestamp: datetime | None = None
    extension: timedelta | None = None
    work: str | None = None
    rules: str | None = None
    notebooks: dict[str, str] = field(default_factory=dict)
    """The id of each submitted notebook, by its name."""
    penalty: float = 0.0

    @property
    def is_from_first_version(self) -> bool:
        """Version 0.1 stored the digest of the rules without that of the engine after it."""
        return len(self.rules or "") == LENGTH


class Rows:
    """An open gradebook, with one assignment's cells and submissions loaded.

    A cell goes by its grade id, or by `notebook/id` if two of the notebooks have that id. `graded` has the cells
    that carry marks, `commented` those that take a comment, and `by_hand` names those that do both.
    """

    def __init__(self, db: Connection, assignment: Assignment) -> None:
        self.db, self.assignment = db, assignment
        self._work: dict[str, Work] = {}
        self.load()

    def load(self) -> None:
        name = self.assignment.name
        own = self.db.execute(select(ASSIGNMENTS).filter_by(name=name)).first()
        state = self.db.execute(select(STATE).filter_by(name=name)).mappings().first()
        self.state = dict(state or dict.fromkeys(STATE.c.keys()))
        self.assignment_id = own.id if own else None
        self.duedate = own.duedate if own and own.duedate != self.state["duedate"] else None
        """The due date that was set in nbgrader, in UTC."""
        query = select(NOTEBOOKS.c.name, NOTEBOOKS.c.id).filter_by(assignment_id=self.assignment_id or "")
        self.notebooks = {row.name: row.id for row in self.db.execute(query.order_by("name"))}
        self._load_cells()
        self._load_records()

    def _load_cells(self) -> None:
        test, task = CELL_KINDS["GradeCell"], CELL_KINDS["TaskCell"]
        points = func.coalesce(test.c.max_score, task.c.max_score)
        found = self.db.execute(
            select(CELLS.c.id, NOTEBOOKS.c.name, CELLS.c.name, CELLS.c.type, points)
            .join_from(CELLS, NOTEBOOKS, NOTEBOOKS.c.id == CELLS.c.notebook_id)
            .outerjoin(test, test.c.id == CELLS.c.id)
            .outerjoin(task, task.c.id == CELLS.c.id)
            .where(NOTEBOOKS.c.id.in_(self.notebooks.values()))
            .order_by(NOTEBOOKS.c.name, CELLS.c.name)
        ).all()
        uses = Counter(name for _, name in {(notebook, name) for _, notebook, name, *_ in found})
        self._shared = {name for name, count in uses.items() if count > 1}
        self.graded: dict[str, Cell] = {}
        self.commented: dict[str, Cell] = {}
        self.points: dict[str, float] = {}
        for key, notebook, name, kind, maximum in found:
            cell, known_as = Cell(key, notebook, name), self.id_of(notebook, name)
            if kind != "SolutionCell":
                self.graded[known_as], self.points[known_as] = cell, maximum
            if kind != "GradeCell":
                self.commented[known_as] = cell
        self.by_hand = [name for name in self.graded if name in self.commented]

    def _load_records(self) -> None:
        names = {key: name for name, key in self.notebooks.items()}
        query = select(SUBMISSIONS).filter_by(assignment_id=self.assignment_id or "")
        self.records = {r.student_id: Record(r.id, r.timestamp, r.extension) for r in self.db.execute(query)}
        by_id = {record.id: record for record in self.records.values()}
        for row in self.db.execute(
            select(SUBMITTED, RESULTS.c.work, RESULTS.c.rules)
            .outerjoin(RESULTS, RESULTS.c.notebook_id == SUBMITTED.c.id)
            .where(SUBMITTED.c.notebook_id.in_(names))
        ):
            if record := by_id.get(row.assignment_id):
                record.notebooks[names[row.notebook_id]] = row.id
                record.penalty += row.late_submission_penalty or 0
                record.work, record.rules = row.work or record.work, row.rules or record.rules

    def id_of(self, notebook: str, name: str) -> str:
        return f"{notebook}/{name}" if name in self._shared else name

    @cached_property
    def rules(self) -> Rules:
        return Rules(self.assignment)

    def work(self, student: str) -> Work:
        """Today's files. Each student's are read once."""
        if student not in self._work:
            self._work[student] = Work(self.assignment.submitted(student))
        return self._work[student]

    @property
    def fault(self) -> str:
        """What `grade` found to be wrong with today's master."""
        return str(self.state["fault"]) if self.state["broken"] == self.rules.digest else ""

    @property
    def has_todays_cells(self) -> bool:
        """Whether nbgrader's list of cells was made from today's masters."""
        return self.state["rules"] == self.rules.digest

    def set_state(self, **values: Any) -> None:
        """Change the assignment's row in `STATE`. The caller commits."""
        state = self.state | values | {"name": self.assignment.name}
        if state != self.state:
            self.db.execute(STATE.delete().filter_by(name=self.assignment.name))
            self.db.execute(STATE.insert(), state)
            self.state = state

    @cached_property
    def decisions(self) -> dict[str, dict[str, log.Entry]]:
        """The extensions, waivers and penalties in force, by student, and the awarded tests, by their full id."""
        found: dict[str, dict[str, log.Entry]] = defaultdict(dict)
        for entry in log.entries(self, kinds=(log.EXTENSION, log.WAIVER, log.PENALTY, log.AWARD)):
            _put_in_force(found, entry)
        return found

    def note_decision(self, entry: log.Entry) -> None:
        """Keep `decisions` in step with an entry that has just been logged."""
        _put_in_force(self.decisions, entry)

    @property
    def extensions(self) -> dict[str, datetime]:
        return {who: datetime.fromisoformat(e.after) for who, e in self.decisions[log.EXTENSION].items()}

    @property
    def awarded(self) -> dict[str, log.Entry]:
        """The tests whose marks everyone gets. The log names each with its notebook, in case ids come to clash."""
        names = {f"{cell.notebook}/{cell.name}": name for name, cell in self.graded.items()}
        return {names[test]: entry for test, entry in self.decisions[log.AWARD].items() if test in names}

    def names(self) -> dict[str, str]:
        found = self.db.execute(select(STUDENTS.c.id, STUDENTS.c.first_name, STUDENTS.c.last_name))
        return {student: " ".join(filter(None, names)) for student, *names in found}

    def enrol(self, names: dict[str, str]) -> None:
        """Add students, and names that are missing. The formgrader would take `<` in a name for markup."""
        known = self.names()
        for student, name in names.items():
            first, _, last = name.translate(str.maketrans('<>"', "‹›”")).rpartition(" ")
            values = {"first_name": first, "last_name": last} if name else {}
            if student not in known:
                self.db.execute(STUDENTS.insert(), {"id": student, **values})
            elif name and not known[student]:
                self.db.execute(STUDENTS.update().filter_by(id=student), values)
        self.db.commit()

    def require_marks(self) -> None:
        if not self.records:
            name = self.assignment.name
            raise CourseworkError(
                self.fault
                or f"The gradebook has no marks for {name} yet. Run `{self.assignment.command('grade')}`."
            )


def _put_in_force(decisions: dict[str, dict[str, log.Entry]], entry: log.Entry) -> None:
    """An entry with no value takes a decision back. The newest decision is put last."""
    key = entry.student or entry.question
    decisions[entry.what].pop(key, None)
    if entry.after:
        decisions[entry.what][key] = entry


@contextlib.contextmanager
def open_rows(assignment: Assignment) -> Iterator[Rows]:
    with assignment.course.locked(), connected(assignment.course) as db:
        yield Rows(db, assignment)
