"""Taking students out of the gradebook, down to the bytes of its file."""

import re

from sqlalchemy import Connection, select, text

from coursework.course.folder import Course
from coursework.erasing.subject import Subject
from coursework.gradebook import log
from coursework.gradebook.rows import Rows
from coursework.gradebook.tables import COMMENTS, GIVEN, JUDGEMENTS, LOG, STUDENTS, connected, remove_students
from coursework.team.blind import alias

AT_A_TIME = 500
IS_A_TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d[-+:.\d]*( UTC)?$")
"""An extension is stored as text, and its year may be a student's number."""


def enrolled(course: Course) -> set[str]:
    """An extension can be logged for an id before anyone is enrolled under it."""
    with connected(course) as db:
        return {*db.scalars(select(STUDENTS.c.id)), *db.scalars(select(LOG.c.student).distinct())} - {""}


def aliases(course: Course, subject: Subject) -> set[str]:
    """What markers' pages, and the files saved from them, call the student."""
    with connected(course) as db:
        each = (Rows(db, assignment) for assignment in course.assignments())
        return {alias(rows, student) for rows in each for student in subject.ids & rows.records.keys()}


def erase_rows(course: Course, subject: Subject, *, everyone: bool) -> None:
    with connected(course) as db:
        ids = sorted(subject.ids)
        for start in range(0, len(ids), AT_A_TIME):
            remove_students(db, ids[start : start + AT_A_TIME])
        if everyone:  # A test that was awarded to this class is not awarded to the next.
            db.execute(LOG.delete())
        _blank_mentions(db, subject)
        db.commit()
        if db.dialect.name == "sqlite":
            # SQLite leaves deleted rows in the file's free pages and in its write-ahead log.
            outside_transactions = db.execution_options(isolation_level="AUTOCOMMIT")
            outside_transactions.execute(text("VACUUM"))
            outside_transactions.execute(text("PRAGMA wal_checkpoint(TRUNCATE)"))


def _blank_mentions(db: Connection, subject: Subject) -> None:
    """A classmate's comment or reason may name them. Every copy of it changes alike, so no mark is taken for new."""
    for table, columns in (
        (COMMENTS, ["manual_comment", "auto_comment"]),
        (GIVEN, ["given"]),
        (LOG, ["before", "after", "why"]),
        (JUDGEMENTS, ["comment", "source", "marker"]),
    ):
        for row in db.execute(select(table)).mappings().all():
            new = {name: _blanked(row[name], subject) for name in columns}
            if changed := {name: value for name, value in new.items() if value != row[name]}:
                key = {column.name: row[column.name] for column in table.primary_key}
                db.execute(table.update().filter_by(**key), changed)
    # The reason for their team's extension or waiver may be about them without naming them.
    of_team = LOG.c.student.in_(subject.teams), LOG.c.what.in_([log.EXTENSION, log.WAIVER])
    db.execute(LOG.update().where(*of_team), {"why": ""})


def _blanked(value: object, subject: Subject) -> object:
    if isinstance(value, dict):
        return value | {name: _blanked(value[name], subject) for name in ("value", "reason") if name in value}
    return subject.blanked(value) if isinstance(value, str) and not IS_A_TIME.match(value) else value
