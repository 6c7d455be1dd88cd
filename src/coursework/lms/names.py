"""Comparing names that others chose, and turning them into student ids and file names that are safe to use."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain, count
from pathlib import PurePosixPath

MAX_NAME_BYTES = 200

# Unsafe characters are escaped, and so are those that would read as an escape or as the `--2` of a duplicate.
_NEEDS_ESCAPE = re.compile(r"[^\w.@-]|\A[.@-]|\.\Z|_(?=x[0-9a-f]+[\W_])|-(?=-[0-9]+\Z)")
_ESCAPE = re.compile(r"_x(10[0-9a-f]{4}|[0-9a-f]{1,5})_")
_DUPLICATE_NUMBER = re.compile(r"--[0-9]+\Z")


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def folded(text: str) -> str:
    """What is left of a name on a file system that ignores case and normalisation."""
    return composed(unicodedata.normalize("NFD", text).casefold())


def words(text: str) -> str:
    """`Assignment_Part1` as ` assignment part 1 `, so that `in` compares whole words."""
    return " " + " ".join(re.findall(r"\d+|[^\W\d_]+", folded(text))) + " "


def name_parts(name: str) -> list[str]:
    """A person's name without its order, case, accents and apostrophes, which an LMS's file names may not keep."""
    plain = unicodedata.normalize("NFKD", name.casefold())
    return sorted(re.findall(r"[^\W_]+", re.sub(r"[\u0300-\u036f'’`\"&<>|:/\\]", "", plain)))


def letters(name: str) -> str:
    """`Team 1`, `team_1` and `team1` all give `team1`."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name.casefold()))


def same_name(one: str, other: str) -> bool:
    """Whether two names can be one person's. Either may leave out a part, such as a middle name."""
    shorter, longer = sorted((set(name_parts(one)), set(name_parts(other))), key=len)
    return bool(shorter) and (shorter <= longer or letters(one) == letters(other))


def first_few(names: Sequence[str]) -> str:
    """Enough of a list for a message to show what kind of thing it holds."""
    return ", ".join([*names[:3], "..."] if len(names) > 3 else names)


def student_id(username: str) -> str:
    """The username with each unsafe character spelled out: `o'neil` is `o_x27_neil`."""
    return _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):x}_", composed(username))


def username_of(student: str) -> str:
    """The inverse of `student_id` and `assign_ids`."""
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), _DUPLICATE_NUMBER.sub("", student))


def assign_ids(usernames: Iterable[str], known_ids: Iterable[str]) -> dict[str, str]:
    """An id for each username: the one it had, else one that no file system confuses with another."""
    known = sorted(map(composed, known_ids), reverse=True)
    earlier = {_DUPLICATE_NUMBER.sub("", student): student for student in known}
    used = set(map(folded, known))
    ids = {}
    for username in sorted(set(usernames)):
        plain = student_id(username)
        ids[username] = earlier.get(plain) or unused_id(plain, used)
    return ids


def unused_id(wanted: str, used: set[str]) -> str:
    """The id, numbered if need be. It is added to `used`, which holds folded ids."""
    return _first_unused(wanted, (f"{wanted}--{number}" for number in count(2)), used)


def _first_unused(wanted: str, others: Iterable[str], used: set[str]) -> str:
    found = next(name for name in chain([wanted], others) if folded(name) not in used)
    used.add(folded(found))
    return found


class FileNames:
    """Hands out the names in one folder: visible, short, and distinct on any file system."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._used = set(map(folded, reserved))

    def claim(self, wanted: str) -> str:
        last_part = composed(wanted).rpartition("/")[2]
        safe = PurePosixPath(re.sub(r"[^\w .,()+@-]", "_", last_part).lstrip(". -").rstrip(". ") or "file")
        stem, suffix = _shortened(safe.stem, MAX_NAME_BYTES), _shortened(safe.suffix, 20)
        return _first_unused(stem + suffix, (f"{stem}-{number}{suffix}" for number in count(2)), self._used)


def _shortened(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")
