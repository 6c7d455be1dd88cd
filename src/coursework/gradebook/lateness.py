"""Deadlines, extensions and the late policy. They are worked out afresh each time, so they follow any change."""

import math
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from coursework.errors import CourseworkError
from coursework.files import TIMESTAMP, parse_time
from coursework.gradebook import class_list
from coursework.gradebook.class_list import Entry
from coursework.gradebook.rows import Rows
from coursework.lms.store import Origin
from coursework.student_grade import Lateness

_GIVE_TIME = "Give the time that it came in c.Coursework.received."


class Deadline:
    """An assignment's deadline, and how late each student is.

    Where times differ, `adjust` comes first, then nbgrader_config.py, then the LMS's sheet, then the formgrader.
    """

    def __init__(self, rows: Rows) -> None:
        self.rows, self.assignment = rows, rows.assignment
        self.settings = settings = self.assignment.course.settings
        self.due = settings.deadline(self.assignment.name) or (
            rows.duedate and rows.duedate.replace(tzinfo=UTC)
        )
        self.listed = class_list.read(self.assignment)
        people = (entry.person for entry in self.listed.entries) if self.listed else ()
        self.has_times = any(person.time or person.nothing_sent for person in people)
        configured = self._configured(settings.extensions, "The extension")
        self.extensions = self._by_work(configured) | self._by_work(rows.extensions)
        self.stated = self._by_work(self._configured(settings.received, "The time received"))

    def _configured(self, table: dict[str, dict[object, object]], what: str) -> dict[str, datetime]:
        written = table.get(self.assignment.name, {})
        return {str(who): self.settings.moment(time, f"{what} for {who}") for who, time in written.items()}

    def _by_work(self, times: Mapping[str, datetime]) -> dict[str, datetime]:
        """A team has the latest of its members' times."""
        known = {*self.assignment.students(), *self.rows.records} if times else set()
        in_order = sorted(times.items(), key=lambda pair: pair[1])
        return {class_list.student_called(self.assignment, who, known): time for who, time in in_order}

    @property
    def strangers(self) -> list[str]:
        """Ids in the settings that match no student, perhaps through a typing slip."""
        named = {*self.extensions, *self.stated}
        return sorted(named - {*class_list.cohort(self.rows), *self.rows.names()}) if named else []

    def lateness(self, student: str, origin: Origin | None) -> Lateness:
        owners = self.listed.owners.get(student, []) if self.listed else []
        entry = max(owners, key=lambda owner: (owner.person.late, owner.person.time), default=None)
        # The sheet's time belongs to the work that was here when the sheet was given.
        is_newer = bool(entry and origin and (origin.digest != entry.digest or entry.person.nothing_sent))
        received = self.stated.get(student) or self._stamped(student, origin)
        if entry and not (received or is_newer):
            received = self._from_sheet(entry.person.time, f"The sheet's time for {entry.label}")
        due, is_extended = self._due(student, owners)
        days = max(0, math.ceil((received - due) / timedelta(days=1))) if due and received else 0
        # The sheet gives no seconds, so work that it calls late can seem to have come exactly on time.
        is_called_late = entry and entry.person.late and student not in self.stated and not is_extended
        if is_called_late and due and received == due:
            days = 1
        held = ""
        if entry and entry.resubmitted and not is_newer:
            held = (
                "The sheet shows a later submission than the one here. Collect a new download, with --sheet."
            )
        elif self.settings.has_late_policy and student not in self.stated and not days:
            held = self._doubt(entry, origin, received, is_newer=is_newer, is_extended=is_extended)
        if not (due and received):
            on_time = origin is not None and origin.late is False
            is_unknown = bool(due) and self.settings.has_late_policy and not on_time
            return Lateness(due, received, unknown=is_unknown, held=held)
        cutoff, zone = self.settings.late_cutoff_days, self.settings.zone or UTC
        percent = 100 if cutoff is not None and days > cutoff else days * self.settings.late_percent_per_day
        return Lateness(due.astimezone(zone), received.astimezone(zone), days, min(percent, 100), held=held)

    def _due(self, student: str, owners: list[Entry]) -> tuple[datetime | None, bool]:
        """The student's own deadline, and whether it is an extension."""
        granted = (
            self._from_sheet(o.person.extension, f"The sheet's extension for {o.label}") for o in owners
        )
        if own := self.extensions.get(student) or max(filter(None, granted), default=None):
            return own, True
        record = self.rows.records.get(student)
        extra = record.extension if record and record.extension else timedelta()
        return self.due and self.due + extra, bool(extra)

    def _doubt(
        self,
        entry: Entry | None,
        origin: Origin | None,
        received: datetime | None,
        *,
        is_newer: bool,
        is_extended: bool,
    ) -> str:
        """Why work that has no penalty may deserve one."""
        person = entry.person if entry else None
        if person and person.late and not (self.due or is_extended):
            return (
                "The sheet calls this late, but the assignment has no deadline. Set c.Coursework.deadlines."
            )
        if received:
            if person and person.late and not is_extended:
                return (
                    "The sheet calls this late, but its time is before the deadline. Check c.Coursework.timezone "
                    "and deadlines, or waive the penalty with `coursework adjust`."
                )
        elif self.due or is_extended:
            if person and is_newer and origin and origin.late is None and self.has_times:
                return "This work is newer than the LMS's sheet. Give a new sheet with --sheet, for its time."
            if person and person.time:
                return f"The sheet's time {person.time!r} is not a clear date and time. Download it again."
            if (person and person.late) or (origin and origin.late):
                return f"The LMS calls this late. {_GIVE_TIME}"
        return ""

    def _from_sheet(self, text: str, what: str) -> datetime | None:
        try:
            datetime.fromisoformat(text)
        except ValueError:
            return None
        return self._moment(text, what) if ":" in text else None

    def _stamped(self, student: str, origin: Origin | None) -> datetime | None:
        stamp = self.assignment.submitted(student) / TIMESTAMP
        if not stamp.is_file():
            return None
        text = stamp.read_text("utf-8-sig", "replace")[:100]
        if origin is None and self.settings.zone is None:  # This is nbgrader's own time, which is in UTC.
            with suppress(ValueError):
                time = parse_time(text)
                return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
        return self._moment(text, str(stamp))

    def _moment(self, text: str, what: str) -> datetime | None:
        """A time with no zone is an error only where there is a deadline to compare it with."""
        try:
            return self.settings.moment(text, what)
        except CourseworkError:
            if self.due:
                raise
            return None
