"""Finding whose each submission is among a sheet's people, without guessing."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from coursework.errors import CourseworkError
from coursework.lms.names import username_of
from coursework.lms.people import Match, People, Person
from coursework.lms.store import Origin
from coursework.lms.system import System
from coursework.lms.systems import SYSTEMS


def match_work(
    system: System,
    people: People,
    work: Mapping[str, Origin | None],
    known: Mapping[str, Person],
    *,
    merge_copies: bool = False,
) -> dict[str, Match]:
    """A match for each submission, such that nobody owns two. `known` has the people who have an id of ours.

    Where each member has a copy of a team's work, `merge_copies` gives every copy to the whole team.
    """
    matches = _owners(system, people, work, known)
    claims: dict[str, list[str]] = {}
    for student, match in matches.items():
        for person in () if match.doubt or (merge_copies and match.copy_of) else match.people:
            claims.setdefault(person.key, []).append(student)
    settled = dict(matches)
    for key, rivals in claims.items():
        label = people.by_key[key].label
        for student in rivals if len(rivals) > 1 else ():
            match = matches[student]
            if match.copy_of:
                settled[student] = Match([match.copy_of])
            elif match.by_name or match.team:
                settled[student] = replace(match, doubt=f"is one of several submissions that fit {label}")
        if len(rivals := [student for student in rivals if settled[student] is matches[student]]) > 1:
            raise CourseworkError(
                f"Students {rivals[0]} and {rivals[1]} both fit the sheet's row for {label}. "
                "If they are one person, remove the submission that should not count."
            )
    return settled


def require_a_match(sheet: Path, system: System, people: People, matches: Mapping[str, Match]) -> None:
    if not any(match.people for match in matches.values()):
        doubts = [f" The work of {who} {match.doubt}." for who, match in matches.items() if match.doubt]
        rows = [person.label for person in people.by_key.values()]
        raise CourseworkError(
            f"No student matches a row of {sheet}. The students are {_some(list(matches))}; the {system.name} sheet "
            f"has {_some(rows)}.{''.join(doubts[:1])} Download this assignment's sheet."
        )


def _some(items: list[str]) -> str:
    return ", ".join(items[:3]) + ", ..." * (len(items) > 3) or "none"


def _owners(
    system: System, people: People, work: Mapping[str, Origin | None], known: Mapping[str, Person]
) -> dict[str, Match]:
    matches, usernames = {}, {}
    for student, origin in work.items():
        source = SYSTEMS[origin.lms] if origin else None
        match = (
            source.owners(origin, people if source is system else People([])) if origin and source else None
        )
        if match:
            matches[student] = match
        elif not origin and student in known:
            matches[student] = Match([known[student]])
        else:
            usernames[student] = origin.id if origin else username_of(student)
    return matches | _by_username(people, usernames)


def _by_username(people: People, usernames: Mapping[str, str]) -> dict[str, Match]:
    hits = [sum(bool(index[name]) for name in usernames.values()) for index in people.indexes]
    best = [index for index, count in zip(people.indexes, hits, strict=True) if count == max(hits)]
    matches = {}
    for student, username in usernames.items():
        # A bare number can be one person's LMS id and another's student number, so it counts only in the
        # column that explains most of the class.
        found = people.with_id(username, best) or ([] if username.isdecimal() else people.with_id(username))
        if len(found) > 1:
            raise CourseworkError(
                f"Student {username} fits lines {', '.join(str(person.line) for person in found)} of the sheet: "
                f"{' and '.join(person.label for person in found)}. Delete the wrong line."
            )
        matches[student] = Match(found)
    return matches
