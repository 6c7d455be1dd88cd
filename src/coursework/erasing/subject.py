"""Whom to erase, and every way in which the course's files spell them."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from coursework.course.folder import Course
from coursework.gradebook import class_list
from coursework.lms.names import same_name, student_id, username_of
from coursework.lms.people import Person, spellings
from coursework.lms.store import origins
from coursework.lms.systems import SYSTEMS

TOO_PLAIN = re.compile(r".{0,2}|\d{3,4}|[a-zA-Z]{3,5}")
"""An id such as 12, s1 or mark turns up by chance in code and data, so it is not looked for in every file."""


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
    mentions: set[str] = field(default_factory=set)
    """The ids and full names to look for in what people wrote about them."""
    teams: dict[str, str] = field(default_factory=dict)
    """The name of each of their teams, by the id of its work."""

    @classmethod
    def of(cls, course: Course, ids: Collection[str]) -> "Subject":
        subject, written = cls(set(ids)), {*ids, *map(username_of, ids)}
        names = set[str]()
        for assignment in course.assignments():
            listed = class_list.read(assignment)
            entries = [entry for entry in listed.entries if entry.student in ids] if listed else []
            known = [
                (origin.lms, origin.id, origin.name)
                for origin in origins(ids, assignment.submitted).values()
                if origin
            ]
            known += [(listed.lms, entry.person.key, entry.person.name) for entry in entries if listed]
            names.update(name for _, _, name in known if " " in name)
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
            subject.teams.update({e.work: e.team for e in entries if e.team and e.work not in ids})
        # Where a student's id here is only Moodle's number, the same number is someone else's in another file.
        subject.lasting = {spellings(text)[-1] for text in written.difference(subject.numbered)}
        subject.words = {text.encode() for text in written if not TOO_PLAIN.fullmatch(text)}
        subject.mentions = _mentions(course, written | names)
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

    def is_mentioned_in(self, prose: str) -> bool:
        return self.blanked(prose) != prose

    def blanked(self, prose: str) -> str:
        """What a person wrote, such as a reason or a comment, without their ids and their full name."""
        return self._mention.sub("[erased]", prose) if self.mentions else prose

    @cached_property
    def _mention(self) -> re.Pattern[str]:
        longest_first = sorted(self.mentions, key=len, reverse=True)
        forms = "|".join(r"\s+".join(map(re.escape, text.split())) for text in longest_first)
        return re.compile(rf"(?<![^\W_])(?:{forms})(?![^\W_])", re.IGNORECASE)


def _mentions(course: Course, texts: set[str]) -> set[str]:
    """A plain id is left out if it could be a mark, or a word about the questions, since comments are full of those."""
    masters = (path.read_text("utf-8", "replace") for path in course.folder("source").glob("*/*.ipynb"))
    ordinary = {*re.findall(r"[^\W_]+", " ".join(masters).lower()), "mark", "marks"}
    return {
        text
        for text in filter(str.strip, texts)
        if not (TOO_PLAIN.fullmatch(text) and (text.lower() in ordinary or re.fullmatch(r".|\d\d", text)))
    }


def _whole(word: bytes) -> re.Pattern[bytes]:
    return re.compile(rb"(?<![A-Za-z0-9])%s(?![A-Za-z0-9])" % re.escape(word))
