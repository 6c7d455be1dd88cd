"""Blackboard Original: its download with the receipts, and its Grade Centre sheet, in any language."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime

from coursework.archive import Member, Unreadable
from coursework.errors import CourseworkError
from coursework.lms.names import composed, folded, student_id, words
from coursework.lms.people import Person, people_in
from coursework.lms.system import Column, Expected, System, Upload
from coursework.lms.table import Row, Table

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


class Blackboard(System):
    name = "Blackboard"
    sheet_help = "Full Grade Centre → Work Offline → Upload"
    comment_help = "Work Offline → Download → Selected Column → Include Comments for this Column"

    def uploads(self, members: Sequence[Member], expected: Expected) -> list[Upload]:
        files: dict[tuple[datetime, str], list[tuple[str, Member]]] = {}
        receipts: dict[tuple[datetime, str], str] = {}
        for member in members:
            if (match := _FILE.fullmatch(member.name)) and (time := _time(match["time"])):
                files.setdefault((time, match["stem"]), []).append(
                    (match["original"] or "receipt.txt", member)
                )
                if not match["original"]:
                    with suppress(Unreadable):
                        text = member.read(_MAX_RECEIPT_BYTES).decode(errors="replace")
                        receipts[time, match["stem"]] = composed(text).replace("\r\n", "\n")
        titles, names = set(), {}
        for (_, stem), text in receipts.items():  # Only a receipt shows for certain where the title ends.
            if (match := _RECEIPT.match(text[:1000])) and stem.lower().endswith(
                f"_{match['username']}".lower()
            ):
                titles.add(stem[: -len(match["username"]) - 1])
                names[stem] = match["name"].strip()
        if len(titles) > 1:
            raise CourseworkError(
                f"The download mixes several Blackboard assignments: {', '.join(sorted(titles))}. "
                "Collect each one's own zip or folder."
            )
        start = (titles.pop() if titles else _shared_title({stem for _, stem in files}, expected)) + "_"
        comments, uploads = _comments(receipts), []
        for (time, stem), named in sorted(files.items()):
            if stem.startswith(start) and stem != start:
                upload = Upload(stem.removeprefix(start), names.get(stem, ""), named, local_time=time)
                upload.order, upload.comment = int(f"{time:%Y%m%d%H%M%S}"), comments.get((time, stem), "")
                uploads.append(upload)
        return uploads

    def is_header(self, row: Row) -> bool:
        marks = any(map(_HEADING.fullmatch, row.cells))
        return (marks and len(row) > 3) or (row.find("username") is not None and row.find("id") is None)

    def people(self, table: Table) -> list[tuple[Person, Row]]:
        """Translated headings are in the usual order: last name, first name, username."""
        header = table.header
        username = header.find("username")
        names = [at for at in (header.find("first name"), header.find("last name")) if at is not None]
        marks = [column.index for column in self.columns(table)]
        return people_in(table, *(([2], [1, 0]) if username is None else ([username], names)), marks)

    def columns(self, table: Table) -> list[Column]:
        header = table.header
        graded = {at: match for at, cell in enumerate(header.cells) if (match := _HEADING.fullmatch(cell))}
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


def _comments(receipts: Mapping[tuple[datetime, str], str]) -> dict[tuple[datetime, str], str]:
    """What each student typed. A receipt's sections are that text, their comments, and an indented list of files."""
    typed = {
        key: [part.strip() for part in _SECTION.split(_FILE_LIST.sub("", text[:20_000]))[1:]]
        for key, text in receipts.items()
    }
    # In other languages, the sentence that fills an empty section is known only by being in most receipts.
    uses = Counter(
        part for key, parts in typed.items() if "\nComments:" not in receipts[key] for part in parts
    )
    filler = {part for part, count in uses.items() if count > max(1, len(receipts) / 2)}
    for key, parts in typed.items():
        typed[key] = [part for part in parts if part not in filler and not _NOTHING_WRITTEN.fullmatch(part)]
    return {key: " ".join(" ".join(parts).split())[:_MAX_COMMENT_LENGTH] for key, parts in typed.items()}


def _shared_title(stems: set[str], expected: Expected) -> str:
    """With no receipt, the title is a start that all files share, and that leaves the likeliest usernames."""

    def likelihood(title: str) -> tuple[bool, int, bool, int, int]:
        usernames = [stem[len(title) + 1 :] for stem in stems]
        return (
            not any(" " in username for username in usernames),
            sum(bool(expected.people.with_key(username)) for username in usernames),
            any(words(title).endswith(words(name.rpartition("_")[2])) for name in expected.notebooks),
            sum(student_id(username) in expected.known_ids for username in usernames),
            -len(title) if len(stems) == 1 and " " in title else len(title),
        )

    first = min(stems, default="")
    starts = [first[:end] for end, character in enumerate(first[:-1]) if character == "_"]
    shared = [title for title in starts if all(stem.startswith(f"{title}_") for stem in stems)]
    return max(shared, key=likelihood, default="")
