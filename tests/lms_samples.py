"""Downloads and sheets as each LMS writes them, and each LMS's own rule for who gets an entry of a feedback zip."""

import csv
import io
import re
import zipfile
from dataclasses import dataclass
from datetime import datetime

ON_TIME, TWO_DAYS_LATE = datetime(2027, 2, 10, 11, 30), datetime(2027, 2, 11, 13, 5)
DEADLINE = "2027-02-10 12:00"


def zipped(files, compression=zipfile.ZIP_STORED, date=None):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name, date) if date else name
            archive.writestr(entry, content if isinstance(content, str) else bytes(content))
    return buffer.getvalue()


def unzipped(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def as_csv(rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


@dataclass
class Pupil:
    number: int
    first: str
    last: str
    username: str
    time: datetime | None = ON_TIME
    group: str = ""
    status: str = ""
    cell: str = ""
    changeable: str = "Yes"

    @property
    def name(self):
        return f"{self.first} {self.last}"


class Lms:
    """`offset` makes the ids of a second assignment, where the LMS gives it others."""

    comment = None

    def __init__(self, title="Sums", offset=0):
        self.title, self.offset = title, offset

    def download(self, work):
        return {self.path(pupil): content for pupil, content in work}

    def row_of(self, pupil, rows):
        (row,) = (row for row in rows if row[self.id_column].lstrip("#") == self.id_in_sheet(pupil))
        return row


class Moodle(Lms):
    id_column, mark, comment = "Identifier", "Grade", "Feedback comments"

    def id_in_sheet(self, pupil):
        return f"Participant {pupil.number + self.offset}"

    def path(self, pupil):
        name = pupil.name.replace("'", "")
        return f"{name}_{pupil.number + self.offset}_assignsubmission_file/work.ipynb"

    def sheet(self, pupils):
        teams = any(pupil.group for pupil in pupils)
        rows = [
            ["Identifier", "Full name", "ID number", "Email address", "Status", *["Group"] * teams, "Grade"]
            + ["Maximum Grade", "Grade can be changed", "Last modified (submission)", "Last modified (grade)"]
            + ["Feedback comments"]
        ]
        for p in pupils:
            late = " - 1 day 1 hour late" * (p.time == TWO_DAYS_LATE)
            status = p.status or (f"Submitted for grading{late}" if p.time else "No submission")
            time = f"{p.time:%A, %d %B %Y, %I:%M %p}" if p.time else "-"
            person = [self.id_in_sheet(p), p.name, f"00{p.number}7", f"{p.username}@uni.edu"]
            rows += [[*person, status, *[p.group] * teams, "", "10.00", p.changeable, time, "-", p.cell]]
        return as_csv(rows)

    def recipient(self, entry, pupils):
        name, number = re.fullmatch(
            r"([^_/]+)_(\d+)_assignsubmission_file_/[^.~/][^/]*\.html", entry
        ).groups()
        return next(p for p in pupils if p.number + self.offset == int(number))


class Canvas(Lms):
    id_column = "ID"

    @property
    def mark(self):
        return f"{self.title} (50{self.offset})"

    def id_in_sheet(self, pupil):
        return str(pupil.number + 4700)

    def attachment(self, pupil):
        return 90_000 + pupil.number + self.offset

    def path(self, p):
        name = p.group.lower().replace(" ", "_") or re.sub(r"\W", "", p.last + p.first).lower()
        return f"{name}{'_LATE' * (p.time == TWO_DAYS_LATE)}_{self.id_in_sheet(p)}_{self.attachment(p)}_work.ipynb"

    def sheet(self, pupils):
        teams = any(pupil.group for pupil in pupils)
        rows = [
            ["Student", "ID", "SIS Login ID", "Section", *["Group"] * teams, "Quiz (1)", self.mark],
            ["    Points Possible", "", "", "", *[""] * teams, "5.00", "10.00"],
        ]
        for p in pupils:
            rows += [
                [
                    f"{p.last}, {p.first}",
                    self.id_in_sheet(p),
                    p.username,
                    "A",
                    *[p.group] * teams,
                    "3.00",
                    p.cell,
                ]
            ]
        return as_csv(rows)

    def recipient(self, entry, pupils):
        user, attachment = [part for part in entry.split("_") if part.isdecimal()][:2]
        pupil = next(p for p in pupils if self.id_in_sheet(p) == user)
        assert int(attachment) == self.attachment(pupil) and entry.endswith(".ipynb")
        return pupil


class Blackboard(Lms):
    id_column, comment = "Username", "Feedback to Learner"

    @property
    def mark(self):
        return f"{self.title} [Total Pts: 10 Score] |7{self.offset}"

    def id_in_sheet(self, pupil):
        return pupil.username

    def stem(self, pupil):
        return f"{self.title}_ week 1_{pupil.username}_attempt_{pupil.time:%Y-%m-%d-%H-%M-%S}"

    def path(self, pupil):
        return f"{self.stem(pupil)}_work.ipynb"

    def download(self, work):
        receipts = {
            f"{self.stem(p)}.txt": f"Name: {p.name} ({p.username})\r\nAssignment: {self.title}: week 1\r\n\r\n"
            "Submission Field:\r\nThere is no student submission text data for this assignment.\r\n\r\n"
            f"Comments:\r\n{p.status or 'There are no student comments for this assignment.'}\r\n\r\n"
            "Files:\r\n\tOriginal filename: work.ipynb\r\n\tFilename: x\r\n"
            for p, _ in work
        }
        return super().download(work) | receipts

    def sheet(self, pupils):
        rows = [
            ["Last Name", "First Name", "Username", "Student ID", self.mark]
            + ["Grading Notes", "Notes Format", "Feedback to Learner", "Feedback Format"]
        ]
        return as_csv(rows + [[p.last, p.first, p.username, "", p.cell, "", "", "", ""] for p in pupils])


class Brightspace(Lms):
    id_column, flat = "Username", False

    @property
    def mark(self):
        return f"{self.title} Points Grade <Numeric MaxPoints:10 Weight:5>"

    def id_in_sheet(self, pupil):
        return pupil.username

    def start(self, p):
        who = p.name if self.flat else f"{p.username} {p.name}"
        time = f"{p.time:%b %d, %Y} {p.time.hour % 12 or 12}{p.time:%M %p}"
        return f"{13000 + p.number}-8055{self.offset} - {who} - {time}" + (" - " if self.flat else "/")

    def path(self, pupil):
        return f"{self.start(pupil)}my - work.ipynb"

    def download(self, work):
        return super().download(work) | {"index.html": "<html>"}

    def sheet(self, pupils):
        rows = [["OrgDefinedId", "Username", "Last Name", "First Name", self.mark, "End-of-Line Indicator"]]
        return as_csv(
            rows + [[f"#200{p.number}", f"#{p.username}", p.last, p.first, p.cell, "#"] for p in pupils]
        )

    def recipient(self, entry, pupils):
        (pupil,) = (p for p in pupils if p.time and entry.startswith(self.start(p)))
        return pupil
