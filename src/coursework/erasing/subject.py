"""Whom to erase, and every way in which the course's files spell them."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from coursework.course.folder import Course
from coursework.gradebook import class_list
from coursework.lms.names import same_name, student_id, username_of
from coursework.lms.people import Person, spellings
from coursework.lms.store import origins
from coursework.lms.systems import SYSTEMS

TOO_PLAIN = re.compile(r".{0,2}|\d{3,4}|[a-zA-Z]{3,5}")
"""An id such as 12, s1 or mark turns up by chance in code and prose, so it is matched only where ids belong."""


@dataclass
class Subject:
    """One person, or the whole class."""

    ids: set[str]
    """Their ids in this course."""
    lasting: set[str] = field(default_factory=set)
    """Those, and their usernames, numbers and addresses in the LMS, without regard to case or leading zeros."""
    numbered: dict[str, set[str]] = field(default_factory=dict)
    """The number and name of each in an LMS that numbers every assignment afresh."""
    words: set[bytes] = field(default_factory=set)
    """The lasting ids that are distinctive enough to look for in any text."""
    teams: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, course: Course, ids: Collection[str]) -> "Subject":
        subject, written = cls(set(ids)), {*ids, *map(username_of, ids)}
        for assignment in course.assignments():
            listed = class_list.read(assignment)
            entries = [entry for entry in listed.entries if entry.student in ids] if listed else []
            known = [
                (origin.lms, origin.id, origin.name)
                for origin in origins(ids, assignment.submitted).values()
                if origin
            ]
            known += [(listed.lms, entry.person.key, entry.person.name) for entry in entries if listed]
            for lms, key, name in known:
                if lms in SYSTEMS and not SYSTEMS[lms].ids_last:
                    subject.numbered.setdefault(key, set()).add(name)
                else:
                    written.add(key)
            written.update(text for entry in entries for text in entry.person.ids.values())
            for person in (entry.person for entry in entries):
                login = person.email.partition("@")[0]
                if listed and login and listed.people.with_id(login) == [person]:
                    written.add(login)
            subject.teams.update(entry.team for entry in entries if entry.team and entry.work not in ids)
        # Where a student's id here is only Moodle's number, the same number is someone else's in another file.
        subject.lasting = {spellings(text)[-1] for text in written.difference(subject.numbered)}
        subject.words = {text.encode() for text in written if not TOO_PLAIN.fullmatch(text)}
        return subject

    def has_id(self, text: str) -> bool:
        return text in self.ids or student_id(text) in self.ids or spellings(text)[-1] in self.lasting

    def has_key(self, lms: str, key: str, name: str) -> bool:
        """Whether the LMS means them by this id and name."""
        if SYSTEMS[lms].ids_last:
            return self.has_id(key)
        return any(name == own or same_name(name, own) for own in self.numbered.get(key, ()))

    def is_person(self, lms: str, person: Person) -> bool:
        return self.has_key(lms, person.key, person.name) or not self.lasting.isdisjoint(person.lasting_ids)

    def is_named_in(self, content: bytes | str) -> bool:
        text = content.encode(errors="replace") if isinstance(content, str) else content
        return any(_whole(word).search(text) for word in self.words if word in text)

    def blanked(self, text: str) -> str:
        content = text.encode(errors="replace")
        for word in sorted((word for word in self.words if word in content), key=len, reverse=True):
            content = _whole(word).sub(b"[erased]", content)
        return content.decode()


def _whole(word: bytes) -> re.Pattern[bytes]:
    return re.compile(rb"(?<![A-Za-z0-9])%s(?![A-Za-z0-9])" % re.escape(word))
