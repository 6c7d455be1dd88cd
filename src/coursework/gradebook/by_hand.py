"""Taking markers' entries into the gradebook, so that none replaces a mark that its marker had not seen."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from coursework.gradebook import judgements, log
from coursework.gradebook.giving import give
from coursework.gradebook.judgements import Entry, Fate, Key, digest, persons_mark, reference
from coursework.gradebook.rows import Rows
from coursework.student_grade import QuestionMark

SETTLES = ".settles"
"""Ends the reference in a sheet that showed the disagreement. A mark given there settles it."""
DISAGREES = "differs from another marker's"


@dataclass
class Intake:
    changed: list[tuple[Entry, QuestionMark]] = field(default_factory=list)
    """Each entry that was taken, with the question as it was before."""
    conflicts: list[Entry] = field(default_factory=list)
    second: list[Entry] = field(default_factory=list)
    unused: list[tuple[Entry, str]] = field(default_factory=list)
    """Marks from a page that events have overtaken, each with a sentence that says how."""


def differs(entry: Entry, now: QuestionMark) -> bool:
    return has_new_mark(entry, now) or has_new_comment(entry, now)


def has_new_mark(entry: Entry, now: QuestionMark) -> bool:
    return entry.mark not in (None, persons_mark(now))


def has_new_comment(entry: Entry, now: QuestionMark) -> bool:
    return _tidied(entry.comment) not in ("", _tidied(now.comment))


def _tidied(comment: str) -> str:
    """A spreadsheet may change a comment's line ends, which is no change to the comment."""
    return "\n".join(comment.strip().splitlines())


def _settles(entry: Entry) -> bool:
    return entry.reference.endswith(SETTLES) and entry.mark is not None


class Recorder:
    """Decides the fate of each entry, and stores it. The caller commits."""

    def __init__(self, rows: Rows, current: Mapping[Key, QuestionMark], given: Sequence[Entry]) -> None:
        self.rows, self.current, self.given = rows, current, given
        self.history, self.intake = judgements.read(rows), Intake()
        # Two markers may return their sheets under one file name. We can tell that from a marker's own corrected
        # sheet, because it lacks marks that the file of that name had when it was last read.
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
        """A marker saves a page many times, so only its newest entry for each answer counts, and only once."""
        newest = {(e.source, e.key): e for e in sorted(self.given, key=lambda entry: entry.time)}
        for entry in newest.values():
            times_read = [e.time for e in self.history[entry.key] if e.source == entry.source]
            if not entry.time or entry.time > max(times_read, default=0):
                yield entry
            elif entry.fate is Fate.TAKEN and entry.mark not in (None, self.current[entry.key].score):
                self.intake.unused.append((entry, "It was read before, and another mark stands."))

    def _record_second(self, entry: Entry, now: QuestionMark) -> None:
        if not self._saw_answer(entry, now):
            self.intake.unused.append((entry, "The answer or its maximum has since changed."))
            return
        judgements.settle(self.rows, (e for e in self.history[entry.key] if e.source == entry.source))
        self._set_aside(entry)
        self.intake.second.append(entry)

    def _record_first(self, entries: Sequence[Entry], now: QuestionMark) -> None:
        """Where two files of one batch disagree, neither is taken, so that their order does not matter."""
        news = [replace(e, why=self._objection(e, now)) for e in entries if self._is_news(e, now)]
        sound = [entry for entry in news if not entry.why]
        marks = {entry.mark for entry in sound if has_new_mark(entry, now)}
        comments = {_tidied(entry.comment) for entry in sound if has_new_comment(entry, now)}
        disagreement = DISAGREES if len(marks) > 1 or len(comments) > 1 else ""
        for entry in news:
            if why := entry.why or disagreement:
                self._record_conflict(replace(entry, fate=Fate.CONFLICT, why=why), now)
            else:
                self._take(entry, now)

    def _is_news(self, entry: Entry, now: QuestionMark) -> bool:
        """Whether it changes anything. On a page, deleting a comment or choosing other rubric items does too."""
        is_reworked = bool(entry.time) and self._is_revision(entry, now)
        return entry.fate is Fate.TAKEN and (differs(entry, now) or is_reworked or _settles(entry))

    def _saw_answer(self, entry: Entry, now: QuestionMark) -> bool:
        """A sheet with no references is taken on trust. One from version 0.1 refers to the whole submission."""
        accepted = (reference(now).partition(".")[0], digest(self.rows.records[entry.student].work))
        return entry.reference.count(".") < 2 or entry.reference.partition(".")[0] in accepted

    def _is_revision(self, entry: Entry, now: QuestionMark) -> bool:
        """Whether the marker is correcting what they themselves gave, which nobody has changed since."""
        taken = judgements.taken(self.history[entry.key], now)
        if not taken or (last := taken[-1]).source != entry.source:
            return False
        if last.mark not in (None, now.score) or last.comment not in ("", now.comment):
            return False
        if entry.time:  # It is from a page, and `_unread` has passed over that page's older files.
            return True
        is_old = any((e.mark, e.comment) == (entry.mark, entry.comment) for e in taken[:-1])
        return last.reference == entry.reference and entry.source not in self.copies and not is_old

    def _objection(self, entry: Entry, now: QuestionMark) -> str:
        """Why this entry must not simply be taken, in words that follow "The mark in that file"."""
        if not self._saw_answer(entry, now):
            return "is for an answer, or a maximum, that has since changed"
        if self._is_revision(entry, now):
            return ""
        seen = entry.reference.split(".")[1:3]
        mark_seen, comment_seen = seen if len(seen) == 2 else (digest(None), digest(""))
        if has_new_mark(entry, now) and mark_seen != digest(persons_mark(now)):
            return "was given without sight of the mark that stands"
        if has_new_comment(entry, now) and comment_seen != digest(now.comment):
            return "was given without sight of the comment that stands"
        # Reading one side of a disagreement again does not make it the winner.
        disputed = [e for e in judgements.unsettled(self.history[entry.key], now) if e.why == DISAGREES]
        is_read_again = any(_is_repeat(entry, side) for side in disputed)
        return DISAGREES if is_read_again and not _settles(entry) else ""

    def _record_conflict(self, conflict: Entry, now: QuestionMark) -> None:
        """It replaces any open conflict that came from the same page, or that says just the same."""
        earlier = judgements.unsettled(self.history[conflict.key], now)
        judgements.settle(
            self.rows,
            (e for e in earlier if _is_repeat(conflict, e) or (e.time and e.source == conflict.source)),
        )
        self._set_aside(conflict)
        self.intake.conflicts.append(conflict)

    def _set_aside(self, entry: Entry) -> None:
        judgements.store(self.rows, [entry])
        why = f"It replaced nothing. {entry.comment}".strip()
        log.add(
            self.rows, log.Entry(*entry.key, entry.fate.value, entry.mark_then, entry.mark, entry.marker, why)
        )

    def _keep_open(self, entry: Entry, now: QuestionMark) -> None:
        """One side does not win a conflict by changing their own mark. The other side now faces the new one."""
        sides = judgements.unsettled(self.history[entry.key], now)
        own = [side for side in sides if side.source == entry.source]
        if own or self._is_revision(entry, now):
            judgements.settle(self.rows, own)
            judgements.store(self.rows, [replace(e, mark_then=entry.mark) for e in sides if e not in own])

    def _take(self, entry: Entry, now: QuestionMark) -> None:
        history, why = self.history[entry.key], f"From {entry.source}."
        if _settles(entry):
            disputed, why = judgements.unsettled(history, now), "Settled a disagreement."
            judgements.settle(self.rows, disputed)
            sides = filter(None, [judgements.in_force(history, now), *disputed])
            entry = replace(entry, items=next((side.items for side in sides if side.mark == entry.mark), ()))
        elif has_new_mark(entry, now):
            self._keep_open(entry, now)
        # To agree with the tests is not to overrule them: the mark must still follow a regrade.
        agrees = bool(now.found.tests) and not now.by_person and entry.mark == now.score
        mark = entry.mark if has_new_mark(entry, now) and not agrees else None
        # On a page, an empty comment deletes the one that the same marker wrote before.
        replaces_own = (
            entry.time and self._is_revision(entry, now) and judgements.taken(history, now)[-1].comment
        )
        comment = entry.comment if replaces_own or has_new_comment(entry, now) else None
        give(self.rows, *entry.key, mark=mark, comment=comment, who=entry.marker, why=why)
        judgements.store(self.rows, [entry])
        self.intake.changed.append((entry, now))


def _is_repeat(entry: Entry, earlier: Entry) -> bool:
    return (entry.source, entry.mark, entry.comment) == (earlier.source, earlier.mark, earlier.comment)
