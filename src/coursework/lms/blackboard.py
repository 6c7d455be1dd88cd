"""Blackboard Original: its download with the receipts, and its Grade Centre sheet, in any language."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime

from coursework.archive import Member, Unreadable
from coursework.lms.names import composed, folded, student_id, words
from coursework.lms.people import Person, people_in
from coursework.lms.system import Expected, System, Upload
from coursework.lms.table import Column, Row, Table

# The word before the time is `attempt` in the system's language.
_FILE = re.compile(r"(?P<stem>.+?_.+?)_[^\d_]+_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<original>.+))")
_RECEIPT = re.compile(r"[^:\n]*:(?P<name>.*)\((?P<username>[^()\n]+)\)\s*$", re.M)
_SECTION = re.compile(r"^(?:Comments:|\w[^\n:]{0,40}: *$)", re.M)
_FILE_LIST = re.compile(r"\nFiles:\s*\n(?s:.*)|\n.*: *(?:\n+\t.*)+\s*\Z")
_NOTHING_WRITTEN = re.compile(
    r"There (is|are) no student (submission text data|comments) for this assignment\.?"
)
_HEADING = re.compile(r"(?P<title>.*?)\s*(?:\[[^\[\]:]*:(?P<points>[^\[\]]*)\])?\s*\|\s*\d+", re.S)
_POINTS = re.compile(r"|score|puntuación|puntaje|pontuação|punteggio|punktzahl|punkte|note|poäng|分数|スコア")
_MAX_RECEIPT_BYTES = 1_000_000
_MAX_COMMENT_LENGTH = 1000

Attempt = tuple[datetime, str]
"""Its time, and the `<title>_<username>` that starts the names of its files."""


class Blackboard(System):
    name = "Blackboard"
    sheet_help = "Full Grade Centre → Work Offline → Upload"
    comment_help = "Work Offline → Download → Selected Column → Include Comments for this Column"

    def uploads(self, members: Sequence[Member], expected: Expected) -> list[Upload]:
        files: dict[Attempt, list[tuple[str, Member]]] = defaultdict(list)
        receipts: dict[Attempt, str] = {}
        for member in members:
            if (match := _FILE.fullmatch(member.name)) and (time := _time(match["time"])):
                files[time, match["stem"]].append((match["original"] or "receipt.txt", member))
                if not match["original"]:
                    with suppress(Unreadable):
                        text = member.read(_MAX_RECEIPT_BYTES).decode(errors="replace")
                        receipts[time, match["stem"]] = composed(text).replace("\r\n", "\n")
        titles, names = set(), {}
        for (_, stem), text in receipts.items():  # Only a receipt shows for certain where the title ends.
            match = _RECEIPT.match(text[:1000])
            if match and stem.lower().endswith(f"_{match['username']}".lower()):
                titles.add(stem[: -len(match["username"]) - 1])
                names[stem] = match["name"].strip()
        self.require_one(titles)
        start = (titles.pop() if titles else _shared_title({stem for _, stem in files}, expected)) + "_"
        comments = _comments(receipts)
        return [
            Upload(
                id=stem.removeprefix(start),
                name=names.get(stem, ""),
                files=named,
                order=int(f"{time:%Y%m%d%H%M%S}"),
                local_time=time,
                comment=comments.get((time, stem), ""),
            )
            for (time, stem), named in sorted(files.items())
            if stem.startswith(start) and stem != start
        ]

    def is_header(self, row: Row) -> bool:
        marks = any(map(_HEADING.fullmatch, row.cells))
        return (marks and len(row) > 3) or (row.find("username") is not None and row.find("id") is None)

    def people(self, table: Table) -> list[tuple[Person, Row]]:
        keys, names = table.header.find_each("username"), table.header.find_each("first name", "last name")
        if not keys:  # Translated headings are in the usual order: last name, first name, username.
            keys, names = [2], [1, 0]
        return people_in(table, keys, names, self.columns(table))

    def columns(self, table: Table) -> list[Column]:
        header = table.header
        graded = {at: match for at, cell in enumerate(header.cells) if (match := _HEADING.fullmatch(cell))}
        # A mark's own columns, such as its comment, run up to the next mark or the last heading.
        ends = [*graded, max(at for at, cell in enumerate(header.cells) if cell) + 1][1:]
        columns = []
        for (index, match), end in zip(graded.items(), ends, strict=False):
            maximum, _, display = (match["points"] or "").strip().partition(" ")
            if maximum[:1].isalpha() or display == "Text":  # This is a calculated total, or notes.
                continue
            comment, form = header.find("feedback to learner"), header.find("feedback format")
            if header.find("username") is None and end - index == 5:  # Notes and their format come first.
                comment, form = index + 3, index + 4
            if len(graded) > 1 and not index < (comment or 0) < end:
                comment = None
            scale = "" if _POINTS.fullmatch(folded(display)) else display
            fixed = {} if form is None else {form: "SMART_TEXT"}
            columns.append(Column(index, match["title"], maximum, scale, comment, fixed))
        return columns


def _time(text: str) -> datetime | None:
    with suppress(ValueError):
        time = datetime.strptime(text, "%Y-%m-%d-%H-%M-%S")
        return time if 1970 < time.year < 9999 else None
    return None


def _comments(receipts: Mapping[Attempt, str]) -> dict[Attempt, str]:
    """What each student typed. A receipt's sections are that text, their comments, and an indented list of files."""
    typed = {
        key: [part.strip() for part in _SECTION.split(_FILE_LIST.sub("", text[:20_000]))[1:]]
        for key, text in receipts.items()
    }
    # In other languages, the sentence that fills an empty section is known only by being in most receipts.
    translated = (parts for key, parts in typed.items() if "\nComments:" not in receipts[key])
    uses = Counter(part for parts in translated for part in parts)
    filler = {part for part, count in uses.items() if count > max(1, len(receipts) / 2)}
    comments = {}
    for key, parts in typed.items():
        own = " ".join(part for part in parts if part not in filler and not _NOTHING_WRITTEN.fullmatch(part))
        comments[key] = " ".join(own.split())[:_MAX_COMMENT_LENGTH]
    return comments


def _shared_title(stems: set[str], expected: Expected) -> str:
    """With no receipt, the title is a start that all files share, and that leaves the likeliest usernames."""

    def likelihood(title: str) -> tuple[bool, int, bool, int, int]:
        usernames = [stem[len(title) + 1 :] for stem in stems]
        return (
            not any(" " in username for username in usernames),
            sum(bool(expected.people.with_key(username)) for username in usernames),
            any(words(title).endswith(words(name.rpartition("_")[2])) for name in expected.notebooks),
            sum(student_id(username) in expected.known_ids for username in usernames),
            # Every start fits a lone student, so a title with a space is then taken to end at its first chance.
            -len(title) if len(stems) == 1 and " " in title else len(title),
        )

    first = min(stems, default="")
    starts = [first[:end] for end, character in enumerate(first[:-1]) if character == "_"]
    shared = [title for title in starts if all(stem.startswith(f"{title}_") for stem in stems)]
    return max(shared, key=likelihood, default="")
