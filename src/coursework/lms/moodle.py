"""Moodle: its download, its grading worksheet in any interface language, and its zip of feedback."""

import re
from collections import Counter
from collections.abc import Sequence

from coursework.archive import Member
from coursework.lms.names import folded, letters, same_name
from coursework.lms.people import DRAFT, Match, People, Person, people_in
from coursework.lms.store import Origin
from coursework.lms.system import Expected, Feedback, System, Upload
from coursework.lms.table import Column, Row, Table, number

_FILE = re.compile(r"(?:[^/]*/)*?([^/]*?)(?:_([0-9]+))?_assignsubmission_[a-z]+(?:_?/|_)(.+)", re.S)
_PARTICIPANT = re.compile(r"\D+?(\d+)")
_BRACKETED = re.compile(r".+[(（]\s*(\D+?)\s*[)）]")
_STATUS = ("status", "estado", "estatus", "statut", "stato", "статус", "状态", "ステータス")
_NO = ("no", "nein", "non", "nee", "não", "nej", "nei", "nie", "нет", "否", "いいえ")
_EXTENSION = re.compile(r"[^:：]+[:：] ?(.*\d{4}.*)")


class Moodle(System):
    name = "Moodle"
    sheet_help = "the assignment → Submissions → Actions → Upload grading worksheet"
    feedback_help = (
        "the assignment → Submissions → Actions → Upload multiple feedback files in a zip. "
        "Its settings must have Feedback files switched on"
    )
    ids_last = False
    skips_zero = True
    line_break = "<br>"

    def uploads(self, members: Sequence[Member], expected: Expected) -> list[Upload]:
        found: dict[tuple[str, str], Upload] = {}
        for member in members:
            if match := _FILE.fullmatch(member.path):
                name, id, original = match.groups("")
                found.setdefault((id, name), Upload(id, name)).files.append((original, member))
        uses = Counter(id for id, _ in found)
        for (id, name), upload in found.items():
            if not id or uses[id] > 1:  # The default group has no number, and a team's may be a person's too.
                upload.id = "-".join([*name.split(), id]).strip("-") or "group"
        return list(found.values())

    def is_header(self, row: Row) -> bool:
        """In English, or by its two `Last modified (...)` headings in another language."""
        english = row.find("identifier") is not None and row.find("grade") is not None
        return english or (len(row) > 5 and len(_dated(row)) > 1 and row.find("username") != 2)

    def people(self, table: Table) -> list[tuple[Person, Row]]:
        header = table.header
        key, name, status = header.find("identifier"), header.find_each("full name"), header.find(*_STATUS)
        sent, changeable = header.find("last modified (submission)"), header.find("grade can be changed")
        if key is None:  # A translated sheet is read by position. Under blind marking it has no names.
            key, name = 0, name or ([] if status == 1 else [1])
            sent, changeable = min(_dated(header)), min(_dated(header)) - 1
        found = []
        for person, row in people_in(table, [key], name, marks=[]):
            if match := _PARTICIPANT.fullmatch(person.key):
                person.key, person.time = match[1], row[sent].strip("-")
                _read_status(person, row[status])
                if folded(row[changeable]) in _NO:
                    person.closed = "the grade is locked"
                found.append((person, row))
        return found

    def columns(self, table: Table) -> list[Column]:
        header = table.header
        rows = [row for row in table.body if _PARTICIPANT.fullmatch(row[header.find("identifier") or 0])]
        grade, modified = _grade_and_date(header, rows)
        if grade is None or not rows:
            return []
        maximum, comment = header.find("maximum grade", "scale"), header.find("feedback comments")
        if header.find("identifier") is None:
            maximum = grade + 1
            comment = modified + 1 if modified is not None and header[modified + 1] else None
        stated = rows[0][maximum]
        has_words = number(stated) is None and letters(stated).strip("0123456789")
        scale = (stated or "a scale") if has_words or header.find("scale") is not None else ""
        return [Column(grade, header[grade], stated, scale, comment, modified=modified)]

    def owners(self, origin: Origin, people: People) -> Match:
        """A folder's number is a participant's only if its name is theirs too. Otherwise it is a team's."""
        if team := people.team(origin.name):
            return team
        found = people.with_key(origin.id.rpartition("-")[2])
        if len(found) != 1:
            return Match()
        (person,) = found
        # Older versions give each member a copy of the team's work, in a folder named `<group>-<name>`.
        if person.group and "-" in origin.name and letters(origin.name).startswith(letters(person.group)):
            members = people.groups[letters(person.group)]
            return Match([p for p in members if p.group == person.group], person.group, copy_of=person)
        # Blind marking hides the names, and the number is then trusted unless the person is in a team.
        is_theirs = same_name(origin.name, person.name) if person.name and origin.name else not person.group
        doubt = f"has the number of {person.label}, but neither that name nor a group's in the sheet"
        return Match(found) if is_theirs else Match(doubt=doubt)

    def feedback_files(
        self, origin: Origin | None, owners: Sequence[Person], feedback: Feedback
    ) -> dict[str, bytes]:
        """Only the worksheet can tell a participant's number from a team's, so the download's is never used."""
        names = {person.key: " ".join(re.findall(r"[^\W_]+", person.name)) for person in owners}
        return {
            f"{name or 'Participant'}_{key}_assignsubmission_file_/feedback.html": feedback.page.encode()
            for key, name in names.items()
        }


def _read_status(person: Person, status: str) -> None:
    """In every language a draft's status ends in brackets, and an extension is the only part with a date."""
    state, *remarks = (part.strip() for part in re.split(r" -(?: |$)", status))
    person.closed = DRAFT if _BRACKETED.fullmatch(state) else ""
    person.nothing_sent = folded(state) == "no submission"
    person.late = any(remark.endswith(" late") for remark in remarks)
    person.extension = next((match[1] for match in map(_EXTENSION.fullmatch, remarks) if match), "")


def _dated(header: Row) -> dict[int, str]:
    """The headings like `Last modified (grade)`: the position of each, and its word in brackets."""
    return {at: match[1] for at, cell in enumerate(header.cells) if (match := _BRACKETED.fullmatch(cell))}


def _grade_and_date(header: Row, rows: list[Row]) -> tuple[int | None, int | None]:
    """`Last modified (grade)` names the grade's column. Failing that, the grade precedes the maximum."""
    dated = _dated(header)
    for modified, word in reversed(dated.items()):
        if (grade := header.find(word)) is not None:
            return grade, modified
    if (grade := header.find("grade")) is not None:
        return grade, None
    constant = [at for at in range(2, len(header)) if len({number(row[at]) for row in rows}) == 1]
    maxima = [at for at in constant if number(rows[0][at]) is not None and at < max(dated)]
    return (maxima[-1] - 1, max(dated)) if maxima else (None, None)
