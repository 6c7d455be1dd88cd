"""Taking students out of the gradebook, down to the bytes of its file."""

from sqlalchemy import Connection, select, text

from coursework.course.folder import Course
from coursework.erasing.subject import Subject
from coursework.gradebook.tables import GIVEN, LOG, STUDENTS, connected, remove_students

AT_A_TIME = 500


def enrolled(course: Course) -> set[str]:
    """An extension can be logged for an id before anyone is enrolled under it."""
    with connected(course) as db:
        return {*db.scalars(select(STUDENTS.c.id)), *db.scalars(select(LOG.c.student).distinct())} - {""}


def erase_rows(course: Course, subject: Subject, *, everyone: bool) -> None:
    with connected(course) as db:
        ids = sorted(subject.ids)
        for start in range(0, len(ids), AT_A_TIME):
            remove_students(db, ids[start : start + AT_A_TIME])
        if everyone:  # A test that was awarded to this class is not awarded to the next.
            db.execute(LOG.delete())
        _blank_reasons(db, subject)
        db.commit()
        if db.dialect.name == "sqlite":
            # SQLite leaves deleted rows in the file's free pages and in its write-ahead log.
            outside_transactions = db.execution_options(isolation_level="AUTOCOMMIT")
            outside_transactions.execute(text("VACUUM"))
            outside_transactions.execute(text("PRAGMA wal_checkpoint(TRUNCATE)"))


def _blank_reasons(db: Connection, subject: Subject) -> None:
    """The reason for a classmate's adjustment may name them, and the lecturer has no way to edit it."""
    for why in db.scalars(select(LOG.c.why).distinct()).all():
        if subject.is_named_in(why):
            db.execute(LOG.update().filter_by(why=why), {"why": subject.blanked(why)})
    for row in db.execute(select(GIVEN)).all():
        if subject.is_named_in(reason := row.given.get("reason", "")):
            where = {"student": row.student, "cell_id": row.cell_id, "field": row.field}
            db.execute(
                GIVEN.update().filter_by(**where), {"given": row.given | {"reason": subject.blanked(reason)}}
            )
