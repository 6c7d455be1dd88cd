"""Marks and comments that a person gives in a spreadsheet, on their way into the gradebook.

Each row carries a reference to the work, mark and comment that it was written with. So a sheet can be shared
between markers, or come back late, without undoing what has happened since.
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

from coursework.errors import CourseworkError
from coursework.gradebook.rows import COMMENTS, GRADES, Rows
from coursework.lms.marksheet import Entry


def _digest(value: object) -> str:
    return "r" + hashlib.sha256(repr(value).encode()).hexdigest()[:5]


def _reference(work: str | None, mark: float | None, comment: str) -> list[str]:
    return [_digest(work), _digest(mark), _digest(comment)]


def entries(ledger: Rows) -> dict[tuple[str, str], Entry]:
    """What the gradebook holds. A mark for an earlier attempt is left blank, to be given again."""
    grades, comments, found = ledger.rows(GRADES), ledger.rows(COMMENTS), {}
    for student, record in ledger.records.items():
        for name in ledger.by_hand:
            grade, comment = grades[record.id][name], comments[record.id][name].manual_comment or ""
            mark = None if grade.needs_manual_grade else grade.manual_score
            reference = ".".join(_reference(record.work, mark, comment))
            found[student, name] = Entry(student, name, mark, comment, reference)
    return found


def changes(ledger: Rows, given: Sequence[Entry]) -> list[tuple[Entry, Entry]]:
    """Each row that would change the gradebook, with what is there now. A blank cell erases nothing."""
    current = entries(ledger)
    pairs = [(entry, current[entry.student, entry.question]) for entry in given]
    return [
        (new, now)
        for new, now in pairs
        if new.mark not in (None, now.mark) or new.comment not in ("", now.comment)
    ]


def _conflicts(new: Entry, now: Entry) -> Iterator[str]:
    if len(then := new.reference.split(".")) != 3:
        return
    if then[0] != now.reference.split(".")[0]:
        yield "has handed in other work since this sheet was written"
    for what, before, value, current in (
        ("mark", then[1], new.mark, now.mark),
        ("comment", then[2], new.comment, now.comment),
    ):
        if value not in (None, "", current) and _digest(value) == before:
            yield f"has had the {what} changed since this sheet was written"


def record(ledger: Rows, given: Sequence[Entry]) -> list[tuple[Entry, Entry]]:
    """All of the sheet or none of it. Returns the `changes` made."""
    changed = changes(ledger, given)
    if conflicts := [f"\n  {new.student} {why}" for new, now in changed for why in _conflicts(new, now)]:
        raise CourseworkError(
            f"Nothing was taken from the sheet:{''.join(conflicts)}\nIn those rows, empty `mark` and `comment` "
            "to keep what the gradebook has, or empty `reference` to overrule it."
        )
    rows = [
        (ledger.records[new.student], replace(new, comment=new.comment or now.comment))
        for new, now in changed
    ]
    scores = [
        (where, new.question, {"manual_score": new.mark}) for where, new in rows if new.mark is not None
    ]
    ledger.change(GRADES, scores, needs_manual_grade=False)
    ledger.change(
        COMMENTS, [(where, new.question, {"manual_comment": new.comment or None}) for where, new in rows]
    )
    ledger.db.commit()
    return changed
