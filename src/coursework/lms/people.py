"""The people in a grade sheet, and looking them up by id, name or group."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from coursework.errors import CourseworkError
from coursework.lms.names import composed, folded, letters, name_parts, words
from coursework.lms.table import Column, Row, Table, unprotected

_ID_HEADING = re.compile(
    r" (user ?name|login|e ?mail|user id|student id|org ?defined ?id|id (number|nummer)|matrikelnummer"
    r"|número de id|numéro d identification) "
)
_GROUP_HEADING = re.compile(r" (groups?( name)?|team|groupe|groep|grupp?[aeo]?|группа|小组|グループ) ")
_ADDRESS = re.compile(r"([^@\s]+)@[^@\s]+")

DRAFT = "the work is a draft"


@dataclass
class Person:
    """One row of a grade sheet."""

    key: str
    """The id by which the LMS knows the row."""
    name: str
    line: int = 0
    ids: dict[str, str] = field(default_factory=dict)
    """The username, student number and e-mail address, by heading. They last from one assignment to the next."""
    group: str = ""
    time: str = ""
    extension: str = ""
    late: bool = False
    nothing_sent: bool = False
    closed: str = ""
    """Why the row must not be filled."""

    @property
    def label(self) -> str:
        return f"{self.name} ({self.key})" if self.name else self.key

    @property
    def lasting_ids(self) -> set[str]:
        return {spellings(text)[-1] for text in self.ids.values()}

    @property
    def email(self) -> str:
        return next(filter(_ADDRESS.fullmatch, self.ids.values()), "")


@dataclass(frozen=True)
class Match:
    """Whose a submission is. With a doubt, `people` are only candidates, and none of them gets its mark."""

    people: Sequence[Person] = ()
    team: str = ""
    doubt: str = ""
    by_name: bool = False
    copy_of: Person | None = None
    """The member whose copy of the team's work this is, where the download has one for each."""
    remark: str = ""
    """Like `doubt`, it completes the sentence "The work of Ada …", but it holds no mark back."""

    @property
    def is_certain(self) -> bool:
        return bool(self.people) and not self.doubt


def people_in(
    table: Table, keys: Sequence[int], name: Sequence[int], marks: Iterable[Column]
) -> list[tuple[Person, Row]]:
    """What every LMS's sheet says of a person, given the columns that can be a row's key, its name and its marks."""

    def cell(row: Row, column: int) -> str:
        return unprotected(row[column]).removeprefix("#")  # Brightspace starts each id with this sign.

    def key_of(row: Row) -> str:
        """It is empty for a row that is not a person's, such as a repeated header."""
        return next((cell(row, key) for key in keys if cell(row, key) and row[key] != headings[key]), "")

    def holds_ids(column: int) -> bool:
        cells = [row[column] for row in rows if row[column]]
        return bool(_ID_HEADING.search(words(headings[column]))) or all(map(_ADDRESS.fullmatch, cells))

    headings = table.header.cells
    rows = [row for row in table.body if key_of(row)]
    others = sorted(set(range(len(headings))) - {column.index for column in marks})
    group = next((column for column in others if _GROUP_HEADING.fullmatch(words(headings[column]))), None)
    id_columns = {words(headings[column]).strip(): column for column in others if holds_ids(column)}
    found = []
    for row in rows:
        ids = {heading: text for heading, column in id_columns.items() if (text := cell(row, column))}
        full_name = " ".join(row[column] for column in name).strip()
        found.append((Person(key_of(row), full_name, row.line, ids, row[group]), row))
    return found


class Index:
    """Looks a name up as written; then ignoring case; then ignoring the zeros that a spreadsheet drops."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._found: dict[tuple[int, str], set[str]] = {}
        for name, value in pairs:
            for spelling in enumerate(spellings(name)):
                self._found.setdefault(spelling, set()).add(value)

    def __getitem__(self, name: str) -> set[str]:
        return next((self._found[key] for key in enumerate(spellings(name)) if key in self._found), set())


def spellings(name: str) -> tuple[str, str, str]:
    """The three forms that `Index` compares, strictest first."""
    loose = folded(unicodedata.normalize("NFKC", name))
    digits = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", loose)
    return composed(name), loose, digits[1] if digits else loose


class People:
    """The people in one sheet. Each way of looking them up is built when it is first needed."""

    def __init__(self, people: Iterable[Person]) -> None:
        self.by_key = {person.key: person for person in people}

    @cached_property
    def indexes(self) -> list[Index]:
        """One for the LMS's own id, then one for each column of ids. An address also answers to its first part."""
        columns: dict[str, list[tuple[str, str]]] = {"": [(key, key) for key in self.by_key]}
        for person in self.by_key.values():
            for heading, text in person.ids.items():
                address = _ADDRESS.fullmatch(text)
                names = [text, address[1]] if address else [text]
                columns.setdefault(f" {heading}", []).extend((name, person.key) for name in names)
        return list(map(Index, columns.values()))

    @cached_property
    def groups(self) -> dict[str, list[Person]]:
        return _grouped((letters(person.group), person) for person in self.by_key.values())

    @cached_property
    def _names(self) -> dict[str, list[Person]]:
        return _grouped((" ".join(name_parts(person.name)), person) for person in self.by_key.values())

    @cached_property
    def by_lasting_id(self) -> dict[str, Person]:
        """Each id that only one person has. Moodle's key is not among them, since it lasts for one assignment."""
        pairs = ((text, person) for person in self.by_key.values() for text in person.lasting_ids)
        return {text: found[0] for text, found in _grouped(pairs).items() if len(found) == 1}

    def with_id(self, text: str, indexes: Sequence[Index] | None = None) -> list[Person]:
        keys = {key for index in (self.indexes if indexes is None else indexes) for key in index[text]}
        return sorted((self.by_key[key] for key in keys), key=lambda person: person.line)

    def with_key(self, key: str) -> list[Person]:
        return self.with_id(key, self.indexes[:1])

    def named(self, name: str) -> list[Person]:
        return self._names.get(" ".join(name_parts(name)), [])

    def team(self, name: str) -> Match | None:
        """A file's name has lost the group's punctuation, so two groups may fit it."""
        members = self.groups.get(letters(name), [])
        members = [member for member in members if member.group == name] or members
        if len(groups := sorted({member.group for member in members})) > 1:
            return Match(members, doubt=f"could be the work of {' or '.join(groups)}")
        return Match(members, team=groups[0], by_name=True) if members else None


def _grouped(pairs: Iterable[tuple[str, Person]]) -> dict[str, list[Person]]:
    found: dict[str, list[Person]] = {}
    for text, person in pairs:
        if text:
            found.setdefault(text, []).append(person)
    return found


def same_people(these: People, those: People, *, same_keys: bool = False) -> dict[str, str]:
    """The key in `those` of each of `these` who is there too. `same_keys` is for two sheets of one assignment."""
    found: dict[str, str] = {}
    for key, person in these.by_key.items():
        shared = (text for text in person.lasting_ids if text in these.by_lasting_id)
        by_id = {other.key: other for text in shared if (other := those.by_lasting_id.get(text))}
        if len(by_id) > 1:
            raise CourseworkError(
                f"{person.label}, on line {person.line} of the sheet, has ids that an earlier sheet gave to different "
                f"people: {' and '.join(other.label for other in by_id.values())}. Correct the sheet."
            )
        namesakes = those.named(person.name)
        is_name_unique = len(namesakes) == len(these.named(person.name)) == 1
        if by_id:
            (found[key],) = by_id
        elif is_name_unique and not (person.ids and namesakes[0].ids):  # Different ids outweigh one name.
            found[key] = namesakes[0].key
        elif same_keys and key in those.by_key and those.by_key[key].name == person.name:
            found[key] = key
    return found
