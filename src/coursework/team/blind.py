"""Keeping from a marker whose answer they are reading."""

import builtins
import hashlib
import re
from collections.abc import Callable, Iterable, Sequence

from coursework.gradebook import class_list
from coursework.gradebook.rows import Rows
from coursework.lms.names import username_of
from coursework.student_grade import StudentGrade

_WORD = re.compile(r"[^\W_]+")
_PICTURE = re.compile(r"((?:attachment:|data:image/)[^)\"'\n]*)")
_HEADER = re.compile(r"""^((?:NAME|COLLABORATORS) *= *)(?!""|'')\S.*""", re.MULTILINE)
"""nbgrader's usual header asks for these, and the gradebook may not know the names that are typed there."""


def alias(rows: Rows, student: str) -> str:
    """What a page calls a student. It comes from a random id, so only the gradebook can tell who is meant."""
    return hashlib.sha256(rows.records[student].id.encode()).hexdigest()[:16]


class Blind:
    """Students sign their work. A very short id, or a word of the questions, is left, as it is likely to be code."""

    def __init__(self, rows: Rows, cohort: Sequence[StudentGrade], questions: Iterable[str]) -> None:
        self.aliases = {student: alias(rows, student) for student in rows.records}
        self._public = {*_WORD.findall(" ".join(questions)), *dir(builtins)}
        self._signatures = {grade.student: [username_of(grade.student), grade.name] for grade in cohort}
        listed = class_list.read(rows.assignment)
        for entry in listed.entries if listed else []:
            if entry.work in self._signatures:
                # The id under `id` is of our own making. The others are what a student would sign with.
                ids = [text for heading, text in entry.person.ids.items() if heading != "id"]
                login = entry.person.email.partition("@")[0]
                self._signatures[entry.work] += [entry.student, entry.name, login, *ids]

    def hider(self, students: Iterable[str]) -> Callable[[str], str]:
        """A function that takes the names and ids of these students, and of their team mates, out of a text."""
        signatures = [text for student in students for text in self._signatures[student]]
        whole = [f"(?i:{re.escape(text)})" for text in signatures if self._is_telling(text)]
        words = [word for text in signatures for word in _WORD.findall(text) if word[0].isupper()]
        forms = "|".join([*sorted(whole, key=len, reverse=True), *filter(self._is_telling, words)])
        pattern = re.compile(rf"(?<![^\W_])(?:{forms or '(?!)'})(?![^\W_])")

        def hide(text: str) -> str:
            # The address of a picture must stay as it is, and every second piece of the split is one.
            pieces = _PICTURE.split(_HEADER.sub(r'\1"STUDENT"', text))
            pieces[::2] = [pattern.sub("STUDENT", piece) for piece in pieces[::2]]
            return "".join(pieces)

        return hide

    def _is_telling(self, text: str) -> bool:
        shortest = 5 if text.isdecimal() else 3 if text.isascii() else 2
        return len(text) >= shortest and text not in self._public
