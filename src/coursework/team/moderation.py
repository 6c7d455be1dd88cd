"""Comparing markers: each one's mean and spread, and the answers that two of them have marked."""

import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from coursework.gradebook import judgements
from coursework.gradebook.by_hand import SETTLES
from coursework.gradebook.judgements import Entry, Fate, Key
from coursework.student_grade import QuestionMark, StudentGrade


@dataclass(frozen=True)
class MarkerFigures:
    marker: str
    is_second: bool
    question: QuestionMark
    marks: list[float] = field(default_factory=list)

    @property
    def mean(self) -> float:
        return statistics.fmean(self.marks)

    @property
    def deviation(self) -> float | None:
        return statistics.stdev(self.marks) if len(self.marks) > 1 else None


@dataclass(frozen=True)
class Comparison:
    """A second or conflicting mark, beside the one that stood when it came."""

    student: str
    question: QuestionMark
    first_marker: str
    other: Entry
    is_open: bool

    @property
    def difference(self) -> float | None:
        first, other = self.other.mark_then, self.other.mark
        return None if first is None or other is None else round(other - first, 6)


@dataclass(frozen=True)
class Moderation:
    markers: list[MarkerFigures] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)

    @property
    def second_differences(self) -> list[float]:
        return [each.difference or 0.0 for each in self.comparisons if each.other.fate is Fate.SECOND]

    @property
    def differing(self) -> list[Comparison]:
        """The unsettled come first, and then the furthest apart."""
        found = [each for each in self.comparisons if each.is_open or each.difference]
        return sorted(found, key=lambda each: (not each.is_open, -abs(each.difference or 0)))


def compare(cohort: Sequence[StudentGrade], judged: Mapping[Key, Sequence[Entry]]) -> Moderation:
    """A marker's figures are for the marks that they gave, whatever has become of those since."""
    figures: dict[str, dict[tuple[bool, str], MarkerFigures]] = defaultdict(dict)
    comparisons = []
    for grade in (grade for grade in cohort if grade.is_current):
        for question in grade.questions:
            history = judged.get((grade.student, question.found.id), [])
            history = [entry for entry in history if judgements.is_same_answer(entry, question)]
            latest = {(e.fate, e.marker): e for e in history if not e.reference.endswith(SETTLES)}
            for (fate, marker), entry in latest.items():
                if fate is not Fate.CONFLICT and entry.mark is not None and not question.found.tests:
                    is_second = fate is Fate.SECOND
                    new = MarkerFigures(marker, is_second, question)
                    figures[question.found.id].setdefault((is_second, marker), new).marks.append(entry.mark)
                if fate is not Fate.TAKEN:
                    taken = judgements.taken(history, question)
                    first = next((e.marker for e in taken if e.mark == entry.mark_then), "")
                    is_open = entry in judgements.unsettled(history, question)
                    comparisons.append(Comparison(grade.label, question, first, entry, is_open))
    return Moderation(
        [each for of_one in figures.values() for _, each in sorted(of_one.items())], comparisons
    )
