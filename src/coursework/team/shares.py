"""Dealing answers to markers. The deal is remembered, since a marker may have work that is not yet handed back."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from sqlalchemy import Column, Table, Text, delete, insert, select

from coursework.errors import CourseworkError
from coursework.gradebook.rows import Rows
from coursework.gradebook.tables import OURS
from coursework.team.queue import Case

SHARES = Table(
    "coursework_share",
    OURS,
    *(Column(name, Text, primary_key=True) for name in ("assignment", "student", "question")),
    Column("marker", Text, nullable=False),
)


def marker_names(typed: str) -> list[str]:
    """The names in `--markers`, each of which becomes a file's name."""
    names = [name.strip() for name in typed.split(",") if name.strip()]
    if not names:
        raise CourseworkError("--markers needs names with commas between them, such as ann,bo.")
    if bad := [name for name in names if not re.fullmatch(r"\w[\w .@'’-]{0,59}", name)]:
        raise CourseworkError(
            f"{bad[0]!r} cannot name a marker's page. Use up to 60 letters, digits, spaces, dots and hyphens."
        )
    if twice := [name for name, count in Counter(map(str.casefold, names)).items() if count > 1]:
        raise CourseworkError(f"--markers names {twice[0]} twice. Give each marker a name of their own.")
    return names


def dealt(rows: Rows) -> dict[tuple[str, str], str]:
    """The marker who was last given each student's answer to each question."""
    SHARES.create(rows.db, checkfirst=True)
    found = rows.db.execute(select(SHARES).filter_by(assignment=rows.assignment.name))
    return {(row.student, row.question): row.marker for row in found}


def deal(rows: Rows, cases: Sequence[Case], markers: Sequence[str]) -> dict[str, list[Case]]:
    """Even shares of each question. An answer stays with its marker, unless it must move for a newcomer's sake."""
    before = dealt(rows)
    shares: dict[str, list[Case]] = {marker: [] for marker in markers}
    has_newcomer = not set(markers) <= set(before.values())
    most = math.ceil(len(cases) / len(markers)) if has_newcomer else len(cases)
    load, free = Counter[tuple[str, str]](), []
    for case in cases:
        holders = (before.get((student, case.question.found.id)) for student in case.references)
        marker = next((holder for holder in holders if holder in shares), None)
        if marker and len(shares[marker]) < most:
            shares[marker].append(case)
            load[marker, case.question.found.id] += 1
        else:
            free.append(case)
    for case in sorted(free, key=lambda case: case.question.found.id):
        question = case.question.found.id
        marker = min(markers, key=lambda marker: (len(shares[marker]), load[marker, question]))
        shares[marker].append(case)
        load[marker, question] += 1

    now = {key: marker for key, marker in before.items() if marker in shares}
    for marker, share in shares.items():
        now |= {(student, case.question.found.id): marker for case in share for student in case.references}
    rows.db.execute(delete(SHARES).filter_by(assignment=rows.assignment.name))
    for (student, question), marker in now.items():
        where = {"assignment": rows.assignment.name, "student": student, "question": question}
        rows.db.execute(insert(SHARES), where | {"marker": marker})
    rows.db.commit()
    return shares


def deal_second(cases: Sequence[Case], markers: Sequence[str]) -> dict[str, list[Case]]:
    """Even shares of a sample, in which nobody moderates their own mark."""
    shares: dict[str, list[Case]] = {marker: [] for marker in markers}
    for case in cases:
        if others := [marker for marker in markers if marker != case.first_marker]:
            shares[min(others, key=lambda marker: len(shares[marker]))].append(case)
    return shares
