"""Finding whose each submission is among a sheet's people, without guessing."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from coursework.errors import CourseworkError
from coursework.lms.names import first_few, username_of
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
        if not (match.doubt or (merge_copies and match.copy_of)):
            for person in match.people:
                claims.setdefault(person.key, []).append(student)
    for key, rivals in claims.items():
        if len(rivals) > 1:
            matches |= _settled({student: matches[student] for student in rivals}, people.by_key[key])
    return matches


def _settled(rivals: Mapping[str, Match], person: Person) -> dict[str, Match]:
    """New matches for submissions that all fit one person. Only a match by id can stand, and only one."""
    changed = {}
    for student, match in rivals.items():
        if match.copy_of:
            changed[student] = Match([match.copy_of], copy_of=match.copy_of)
        elif match.by_name or match.team:
            changed[student] = replace(match, doubt=f"is one of several submissions that fit {person.label}")
    if len(by_id := [student for student in rivals if student not in changed]) > 1:
        raise CourseworkError(
            f"Students {by_id[0]} and {by_id[1]} both fit the sheet's row for {person.label}. "
            "If they are one person, remove the submission that should not count."
        )
    return changed


def require_a_match(sheet: Path, system: System, people: People, matches: Mapping[str, Match]) -> None:
    if not any(match.people for match in matches.values()):
        doubts = [f" The work of {who} {match.doubt}." for who, match in matches.items() if match.doubt]
        rows = [person.label for person in people.by_key.values()]
        raise CourseworkError(
            f"No student matches a row of {sheet}. The students are {first_few(list(matches)) or 'none'}; the "
            f"{system.name} sheet has {first_few(rows)}.{''.join(doubts[:1])} Download this assignment's sheet."
        )


def _owners(
    system: System, people: People, work: Mapping[str, Origin | None], known: Mapping[str, Person]
) -> dict[str, Match]:
    matches, usernames = {}, {}
    for student, origin in work.items():
        if origin:
            # The ids in one LMS's download mean nothing in another's sheet.
            candidates = people if origin.lms == system.name else People([])
            if match := SYSTEMS[origin.lms].owners(origin, candidates):
                matches[student] = match
            else:
                usernames[student] = origin.id
        elif student in known:
            matches[student] = Match([known[student]])
        else:
            usernames[student] = username_of(student)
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
