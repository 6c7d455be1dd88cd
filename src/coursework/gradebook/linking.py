"""Making the class list from an LMS's sheet: whose each submission is, and one id for each person."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from pathlib import Path

from coursework.gradebook import class_list
from coursework.gradebook.class_list import ClassList, Entry
from coursework.gradebook.rows import Rows
from coursework.gradebook.tables import STUDENTS
from coursework.lms import dates, sheets
from coursework.lms.matching import match_work, require_a_match
from coursework.lms.names import assign_ids, folded, letters, same_name, student_id, unused_id
from coursework.lms.people import Match, People, Person, same_people, spellings
from coursework.lms.store import Origin, origins
from coursework.lms.systems import SYSTEMS


class Linker:
    """Matches work to people, by the sheet at `path` or else the one that was given last. Only `save` writes."""

    def __init__(self, rows: Rows, path: Path | None) -> None:
        self.rows, self.assignment, self.path = rows, rows.assignment, path
        self.before = before = class_list.read(self.assignment)
        stored = class_list.sheet_of(self.assignment) if before else None
        self.sheet = sheets.read(source) if (source := path or stored) else None
        if self.sheet and path:
            self.people = People(_with_times_read(person) for person, _ in self.sheet.rows)
        else:
            self.people = before.people if before else People([])

    def link(self, *, with_download: bool = False) -> ClassList:
        """Match the work that is in submitted/ now. `with_download` says that it is as recent as the sheet."""
        assert self.sheet
        self.work = origins(self.assignment.students(), self.assignment.submitted)
        earlier = self._earlier_ids()
        known = {student: self.people.by_key[key] for key, ids in earlier.items() for student in ids}
        self.matches = match_work(self.sheet.system, self.people, self.work, known)
        entries = {key: Entry(person) for key, person in self.people.by_key.items()}
        for work, match in self.matches.items():
            for entry in (entries[person.key] for person in match.people):
                if match.doubt:
                    entry.may_have_work = True
                else:
                    entry.work, entry.team = work, match.team
        self._give_ids(list(entries.values()), earlier)
        for entry in entries.values():
            self._describe(entry, with_download)
        remarks = {
            work: text for work, match in self.matches.items() if (text := match.doubt or match.remark)
        }
        listed = self.before or ClassList("", "", "")
        if self.path:
            listed = ClassList(self.sheet.system.name, self.path.suffix, str(date.today()), listed.column)
        return replace(listed, entries=list(entries.values()), remarks=remarks)

    def _earlier_ids(self) -> dict[str, list[str]]:
        """The ids that each person has in this course already, by their key in the sheet."""
        found: dict[str, list[str]] = {key: [] for key in self.people.by_key}
        for other in [*filter(None, [self.before]), *class_list.others(self.assignment)]:
            same = same_people(self.people, other.people, same_keys=other is self.before)
            for key, theirs in same.items():
                found[key].append(other.by_key[theirs].student)
        return found

    def _give_ids(self, entries: list[Entry], earlier: Mapping[str, list[str]]) -> None:
        """Work keeps the id that it was collected under. Everyone else gets the id that they had, or a new one."""
        assert self.sheet
        enrolled, taken, ids_last = self.rows.names(), set(self.work), self.sheet.system.ids_last
        linked = {student for ids in earlier.values() for student in ids}
        used = set(map(folded, [*enrolled, *taken, *linked]))

        def is_enrolled_as(person: Person, id: str) -> bool:
            """An enrolled number may be another person's from another assignment, so its name has to agree."""
            if id not in enrolled or id in linked:
                return False
            return (
                not id.isdecimal() or (ids_last and id == person.key) or same_name(enrolled[id], person.name)
            )

        for entry in entries:
            aliases = self._aliases(entry.person)
            choices = [] if entry.team else [entry.work]
            choices += earlier[entry.person.key]
            choices += [id for id in map(student_id, aliases) if is_enrolled_as(entry.person, id)]
            free = (id for id in choices if id and (id not in taken or id == entry.work))
            entry.student = next(free, "") or unused_id(student_id(aliases[0][:50]), used)
            taken.add(entry.student)

    def _aliases(self, person: Person) -> list[str]:
        """The person's own ids in the sheet, best first. A key that changes with each assignment comes last."""
        assert self.sheet
        others = [*sorted(person.ids.values(), key=lambda text: "@" in text), person.email.partition("@")[0]]
        own = [alias for alias in others if self.people.with_id(alias) == [person]]
        return [person.key, *own] if self.sheet.system.ids_last else [*own, person.key]

    def _describe(self, entry: Entry, with_download: bool) -> None:
        """Fill in the name to show, and which work the sheet's time belongs to."""
        assert self.sheet
        origin, person = self.work.get(entry.work), entry.person
        is_legible = self.sheet.table.is_unicode or person.name.isascii()
        name_in_download = origin.name if origin and not entry.team else ""
        entry.name = person.name if person.name and is_legible else name_in_download
        last = self.before.by_key.get(person.key) if self.before else None
        if not self.path:
            entry.digest, entry.resubmitted = (last.digest, last.resubmitted) if last else ("", False)
            return
        entry.digest = origin.digest if origin else ""
        if last and origin and last.digest == entry.digest and last.person.time[:4].isdecimal():
            if person.time < last.person.time:  # An older sheet cannot make the same work earlier.
                entry.person = replace(last.person, closed=person.closed or last.person.closed)
            is_later = person.time[:4].isdecimal() and person.time > last.person.time
            entry.resubmitted = not with_download and (is_later or last.resubmitted)

    def ids_for(self, senders: Mapping[str, Origin]) -> dict[str, str]:
        """The folder for each id in a download."""
        system, enrolled = SYSTEMS[next(iter(senders.values())).lms], self.rows.names()
        listed, matches = ClassList("", "", ""), dict[str, Match]()
        if self.sheet:
            listed = self.link()
            matches = match_work(self.sheet.system, self.people, senders, {}, merge_copies=True)
            if self.path:
                require_a_match(self.path, self.sheet.system, self.people, matches)
        else:
            self.work = origins(self.assignment.students(), self.assignment.submitted)
        same = {_sender(origin): student for student, origin in self.work.items() if origin}
        usual = assign_ids(senders, [*enrolled, *self.work])
        used = set(map(folded, [*enrolled, *self.work, *listed.by_student]))
        teams = self._earlier_teams()
        ids = {}
        for id, origin in senders.items():
            match, name = matches.get(id, Match()), enrolled.get(usual[id], "")
            owner = listed.by_key[(match.copy_of or match.people[0]).key] if match.is_certain else None
            there = self.work.get(owner.work) if owner else None
            is_someone_elses = there and there.lms == origin.lms and _sender(there) != _sender(origin)
            if owner and not (match.by_name and is_someone_elses):
                if match.team and not owner.work and match.team not in teams:
                    teams[match.team] = unused_id(_team_id(match.team), used)
                # A spreadsheet may have changed the spelling of the sheet's id, as by dropping its zeros.
                is_same = system.ids_last and spellings(id)[-1] == spellings(owner.student)[-1]
                own = usual[id] if is_same and owner.student not in enrolled else owner.student
                ids[id] = owner.work or teams.get(match.team) or own
            elif _sender(origin) in same:
                ids[id] = same[_sender(origin)]
            elif usual[id] in listed.by_student or (
                name and not system.ids_last and not same_name(name, origin.name)
            ):
                ids[id] = unused_id(student_id(id), used)  # Its usual id belongs to another person.
            else:
                ids[id] = usual[id]
        return ids

    def _earlier_teams(self) -> dict[str, str]:
        """The ids that teams of each name had before, where this assignment has no work under them."""
        lists = [*class_list.others(self.assignment), *filter(None, [self.before])]
        entries = (entry for each in lists for entry in each.entries if entry.work not in self.work)
        return {
            entry.team: entry.work for entry in entries if entry.team and entry.work == _team_id(entry.team)
        }

    def save(self, listed: ClassList) -> None:
        """Store the list and the sheet, and give nbgrader the names and addresses that it lacks."""
        assert self.sheet
        class_list.write(self.assignment, listed, self.sheet.table.to_bytes())
        names = {e.student: " ".join(reversed(e.name.split(", ", 1))) for e in listed.entries}
        self.rows.enrol({entry.work: entry.team for entry in listed.entries if entry.team} | names)
        lacking = set(self.rows.db.scalars(STUDENTS.select().filter_by(email=None)))
        for entry in listed.entries:
            if entry.student in lacking and re.fullmatch(r"[\w.+'-]+@[\w.-]+", entry.person.email):
                self.rows.db.execute(
                    STUDENTS.update().filter_by(id=entry.student), {"email": entry.person.email}
                )
        self.rows.db.commit()


def _sender(origin: Origin) -> tuple[str, ...]:
    """The same for each upload by one student or team. In Moodle that takes the name as well as the number."""
    if SYSTEMS[origin.lms].ids_last:
        return origin.lms, origin.id
    return origin.lms, origin.id.rpartition("-")[2], letters(origin.name)


def _team_id(team: str) -> str:
    return student_id("-".join(re.findall(r"\w+", team))[:50] or "team")


def _with_times_read(person: Person) -> Person:
    """A time that cannot be read stays as it was written, so that the message can show it."""
    time, extension = (
        str(dates.parse(text) or text) if text else "" for text in (person.time, person.extension)
    )
    return replace(person, time=time, extension=extension)
