"""Deadlines, extensions and the late policy. Worked out afresh each time, so it follows any change."""

import math
from datetime import UTC, datetime, timedelta

from coursework.errors import CourseworkError
from coursework.files import TIMESTAMP
from coursework.gradebook.rows import Rows
from coursework.lms.names import student_id
from coursework.student_grade import Lateness


class Deadline:
    """nbgrader_config.py comes first; a due date or extension set in the formgrader counts otherwise."""

    def __init__(self, ledger: Rows) -> None:
        self.ledger, self.assignment = ledger, ledger.assignment
        self.settings = settings = self.assignment.course.settings
        self.due = settings.deadline(self.assignment.name) or (
            ledger.duedate and ledger.duedate.replace(tzinfo=UTC)
        )
        self.students = {*ledger.names(), *self.assignment.students()}
        self.extensions = self._times(settings.extensions, "The extension")
        self.stated = self._times(settings.received, "The time received")

    def _times(self, table: dict[str, dict[object, object]], what: str) -> dict[str, datetime]:
        written = table.get(self.assignment.name, {})
        times = {str(who): self.settings.moment(time, f"{what} for {who}") for who, time in written.items()}
        return {who if who in self.students else student_id(who): time for who, time in times.items()}

    @property
    def strangers(self) -> list[str]:
        """Ids in the settings that match no student, perhaps through a typing slip."""
        return sorted({*self.extensions, *self.stated} - self.students)

    def received(self, student: str) -> datetime | None:
        stamp = self.assignment.submitted(student) / TIMESTAMP
        if student in self.stated or not stamp.is_file():
            return self.stated.get(student)
        try:
            return self.settings.moment(stamp.read_text("utf-8-sig", "replace")[:100], str(stamp))
        except CourseworkError:
            if self.due:
                raise
            return None

    def lateness(self, student: str, flagged_late: bool | None) -> Lateness:
        record, received = self.ledger.records.get(student), self.received(student)
        extension = record.extension if record and record.extension else timedelta()
        due = self.extensions.get(student) or (self.due and self.due + extension)
        if not (due and received):
            return Lateness(
                due,
                received,
                unknown=bool(due) and self.settings.has_late_policy and flagged_late is not False,
            )
        days = max(0, math.ceil((received - due) / timedelta(days=1)))
        cutoff = self.settings.late_cutoff_days
        percent = 100 if cutoff is not None and days > cutoff else days * self.settings.late_percent_per_day
        zone = self.settings.zone or UTC
        return Lateness(due.astimezone(zone), received.astimezone(zone), days, min(percent, 100))
