"""Taking markers' entries into the gradebook, so that none replaces a mark that its marker had not seen."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from coursework.gradebook import judgements
from coursework.gradebook.giving import give
from coursework.gradebook.judgements import Entry, Fate, Key, digest, persons_mark, reference
from coursework.gradebook.rows import Rows
from coursework.student_grade import QuestionMark

SETTLES = ".settles"
"""Ends the reference in a sheet that showed the disagreement. A mark given there settles it."""


@dataclass
class Intake:
    changed: list[tuple[Entry, QuestionMark]] = field(default_factory=list)
    """Each entry that was taken, with the question as it was before."""
    conflicts: list[Entry] = field(default_factory=list)
    second: list[Entry] = field(default_factory=list)
    unused: list[tuple[Entry, str]] = field(default_factory=list)
    """Marks from a page that events have overtaken, each with a sentence that says how."""


def differs(entry: Entry, now: QuestionMark) -> bool:
    return entry.mark not in (None, persons_mark(now)) or _lines(entry.comment) not in (
        [],
        _lines(now.comment),
    )


def _lines(comment: str) -> list[str]:
    """A spreadsheet may change a comment's line ends, which is no change to the comment."""
    return comment.strip().splitlines()


class Recorder:
    """Decides the fate of each entry, and stores it. The caller commits."""

    def __init__(self, rows: Rows, current: Mapping[Key, QuestionMark], given: Sequence[Entry]) -> None:
        self.rows, self.current, self.given = rows, current, given
        self.history, self.intake = judgements.read(rows), Intake()
        # Markers often return copies of a sheet under one name. A copy lacks the marks that the other had.
        filled = {(entry.source, entry.key) for entry in given if entry.mark is not None or entry.comment}
        self.copies = {
            entry.source
            for entries in self.history.values()
            for entry in entries
            if entry.fate is Fate.TAKEN and (entry.source, entry.key) not in filled
        }

    def record(self) -> Intake:
        by_answer = defaultdict(list)
        for entry in self._unread():
            now = self.current[entry.key]
            by_answer[entry.key].append(replace(entry, against=reference(now), mark_then=now.score))
        for key, entries in by_answer.items():
            self._record_first(entries, self.current[key])
            for entry in entries:
                if entry.fate is Fate.SECOND and entry.mark is not None:
                    self._record_second(entry, self.current[key])
        return self.intake

    def _unread(self) -> Iterator[Entry]:
        """A page is saved again and again, so only its newest word on each answer counts, and only once."""
        newest = {(e.source, e.key): e for e in sorted(self.given, key=lambda entry: entry.time)}
        for entry in newest.values():
            if not entry.time or all(
                e.source != entry.source or e.time < entry.time for e in self.history[entry.key]
            ):
                yield entry
            elif entry.fate is Fate.TAKEN and entry.mark not in (None, self.current[entry.key].score):
                self.intake.unused.append((entry, "It was read before, and another mark stands."))

    def _record_second(self, entry: Entry, now: QuestionMark) -> None:
        if not self._saw_answer(entry, now):
            self.intake.unused.append((entry, "The answer or its maximum has since changed."))
            return
        self._settle(earlier for earlier in self.history[entry.key] if earlier.source == entry.source)
        judgements.store(self.rows, [entry])
        self.intake.second.append(entry)

    def _record_first(self, entries: Sequence[Entry], now: QuestionMark) -> None:
        """Where two files of one batch disagree, neither is taken, so that their order does not matter."""
        first = [e for e in entries if e.fate is Fate.TAKEN]
        news = [e for e in first if differs(e, now) or self._is_revision(e, now) and e.time or _settles(e)]
        news = [replace(entry, why=self._objection(entry, now)) for entry in news]
        sound = [entry for entry in news if not entry.why]
        marks = {entry.mark for entry in sound} - {None, persons_mark(now)}
        comments = {entry.comment for entry in sound} - {"", now.comment}
        for entry in news:
            if entry.why or len(marks) > 1 or len(comments) > 1:
                self._keep(
                    replace(entry, fate=Fate.CONFLICT, why=entry.why or "differs from another marker's"), now
                )
            else:
                self._take(entry, now)

    def _saw_answer(self, entry: Entry, now: QuestionMark) -> bool:
        """A sheet with no references is taken on trust. An older sheet refers to the whole submission."""
        accepted = (reference(now).partition(".")[0], digest(self.rows.records[entry.student].work))
        return entry.reference.count(".") < 2 or entry.reference.partition(".")[0] in accepted

    def _is_revision(self, entry: Entry, now: QuestionMark) -> bool:
        """Whether the marker is correcting what they themselves gave, which nobody has changed since."""
        taken = judgements.taken(self.history[entry.key], now)
        if not taken or (last := taken[-1]).source != entry.source:
            return False
        if last.mark not in (None, now.score) or last.comment not in ("", now.comment):
            return False
        is_old = any((e.mark, e.comment) == (entry.mark, entry.comment) for e in taken[:-1])
        is_same_sheet = last.reference == entry.reference and entry.source not in self.copies
        return bool(entry.time) or (is_same_sheet and not is_old)

    def _objection(self, entry: Entry, now: QuestionMark) -> str:
        if not self._saw_answer(entry, now):
            return "is for an answer, or a maximum, that has since changed"
        _, mark_seen, comment_seen, *_ = (
            entry.reference.split(".") if entry.reference.count(".") >= 2 else map(digest, [None, None, ""])
        )
        if self._is_revision(entry, now):
            return ""
        if entry.mark not in (None, persons_mark(now)) and mark_seen != digest(persons_mark(now)):
            return "was given without sight of the mark that stands"
        if differs(replace(entry, mark=None), now) and comment_seen != digest(now.comment):
            return "was given without sight of the comment that stands"
        return ""

    def _keep(self, conflict: Entry, now: QuestionMark) -> None:
        """A conflict replaces any that the same page raised before, or that says just the same."""
        self._settle(
            e
            for e in judgements.unsettled(self.history[conflict.key], now)
            if e.source == conflict.source
            and (e.time or (e.mark, e.comment) == (conflict.mark, conflict.comment))
        )
        judgements.store(self.rows, [conflict])
        self.intake.conflicts.append(conflict)

    def _settle(self, entries: Iterable[Entry]) -> None:
        judgements.store(self.rows, [replace(entry, settled=True) for entry in entries])

    def _take(self, entry: Entry, now: QuestionMark) -> None:
        history = self.history[entry.key]
        if _settles(entry):
            disputed = judgements.unsettled(history, now)
            self._settle(disputed)
            sides = filter(None, [judgements.in_force(history, now), *disputed])
            entry = replace(entry, items=next((side.items for side in sides if side.mark == entry.mark), ()))
        # To agree with the tests is not to overrule them: the mark must still follow a regrade.
        agrees = bool(now.found.tests) and not now.by_person and entry.mark == now.score
        erases = entry.time and self._is_revision(entry, now) and judgements.taken(history, now)[-1].comment
        comment = entry.comment if erases or differs(replace(entry, mark=None), now) else None
        why = (
            "settled a disagreement" if _settles(entry) else "marking page" if entry.time else "marking sheet"
        )
        mark = None if agrees or entry.mark == persons_mark(now) else entry.mark
        give(self.rows, *entry.key, mark=mark, comment=comment, who=entry.marker, why=why)
        judgements.store(self.rows, [entry])
        self.intake.changed.append((entry, now))


def _settles(entry: Entry) -> bool:
    return entry.reference.endswith(SETTLES) and entry.mark is not None
