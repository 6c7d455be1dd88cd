"""Brightspace: its download, flat or in folders, its grade sheet, and its zip of feedback."""

import re
from collections.abc import Sequence

from coursework.archive import Member
from coursework.errors import CourseworkError
from coursework.lms import dates
from coursework.lms.names import same_name
from coursework.lms.people import Match, People, Person, people_in
from coursework.lms.store import Origin
from coursework.lms.system import Expected, Feedback, System, Upload
from coursework.lms.table import Column, Row, Table

_FILE = re.compile(
    r"(?:[^/]*/)*?(?P<upload>(?P<person>\d+)-(?P<assignment>\d+) - (?P<who>[^/]+?)"
    r" - (?P<time>(?:(?! - )[^/])*?\d{4}[^/]*?)(?:/| - ))(?P<original>.+)",
    re.S,
)
_CLOCK = re.compile(r"(?<= )(\d\d?)[_.]?(\d\d)(?= ?(?:[AaPp]\.? ?[Mm]\.?)?$)")
_HEADING = re.compile(
    r"(?P<title>.+?) (?P<kind>Points Grade|Scheme Symbol|Text Grade)(?: ?<(?P<about>.*)>)?", re.I
)
_MAXIMUM = re.compile(r"MaxPoints: ?([\d.,]+)", re.I)


class Brightspace(System):
    name = "Brightspace"
    sheet_help = "Grades → Enter Grades → Import. Students see imported marks at once"
    feedback_help = "Assignments → the assignment → Add Feedback Files"
    ids_in_sheet = False
    uploads_add_up = True

    def uploads(self, members: Sequence[Member], expected: Expected) -> list[Upload]:
        found = [(match, member) for member in members if (match := _FILE.fullmatch(member.path))]
        self.require_one({match["assignment"] for match, _ in found})
        uploads: dict[tuple[str, str], Upload] = {}
        for match, member in found:
            if (key := (match["person"], match["time"])) not in uploads:
                # A file's name cannot hold a colon, so 12:05 is written 1205.
                if not (time := dates.parse(_CLOCK.sub(r"\1:\2", match["time"]))):
                    raise CourseworkError(
                        f"Cannot tell the time {match['time']!r} in {member.path}. Set Brightspace's language "
                        "to English (United States), and download the submissions again."
                    )
                order = int(f"{time:%Y%m%d%H%M}")
                uploads[key] = Upload(match["person"], match["who"], order=order, local_time=time)
            uploads[key].files.append((match["original"], member))
        return sorted(uploads.values(), key=lambda upload: upload.order or 0)

    def is_header(self, row: Row) -> bool:
        marks = row.find("username") is not None and any(map(_HEADING.fullmatch, row.cells))
        return marks or row.find("orgdefinedid", "org defined id", "end-of-line indicator") is not None

    def people(self, table: Table) -> list[tuple[Person, Row]]:
        keys = table.header.find_each("username", "orgdefinedid", "org defined id")
        return people_in(table, keys, table.header.find_each("first name", "last name"), self.columns(table))

    def columns(self, table: Table) -> list[Column]:
        columns = []
        for index, heading in enumerate(table.header.cells):
            if match := _HEADING.fullmatch(heading):
                maximum = _MAXIMUM.search(match["about"] or "")
                scale = "" if match["kind"].lower() == "points grade" else match["kind"]
                columns.append(Column(index, match["title"], maximum[1] if maximum else "", scale))
        # An item that is exported both as points and as a symbol is filled in as points.
        points = {column.title for column in columns if not column.scale}
        return [column for column in columns if not (column.scale and column.title in points)]

    def owners(self, origin: Origin, people: People) -> Match:
        """The sheet lacks the download's id. The first word of the name may be a username, or a first name."""
        first, _, rest = origin.name.partition(" ")
        users = [person for person in people.with_id(first) if first in person.ids.values()]
        users = [person for person in users if not person.name or same_name(rest, person.name)]
        namesakes = people.named(origin.name)
        if len(users) == 1 and not namesakes:
            return Match(users)
        found = namesakes or users
        if not found and not (first.isalpha() and first.istitle()):  # The sheet may leave usernames out.
            found = [person for person in people.named(rest) if "username" not in person.ids]
        doubt = f"could be {' or '.join(person.label for person in found)}" if len(found) > 1 else ""
        return Match(found, doubt=doubt, by_name=True)

    def feedback_files(
        self, origin: Origin | None, owners: Sequence[Person], feedback: Feedback
    ) -> dict[str, bytes]:
        match = origin and _FILE.fullmatch(origin.path)
        return {f"{match['upload']}feedback.html": feedback.page.encode()} if match else {}
