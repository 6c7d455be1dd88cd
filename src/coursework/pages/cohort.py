"""The cohort page: the spread of marks, how each question worked, and who needs attention."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from coursework.pages import Heading, page
from coursework.student_grade import QuestionMark, Status, StudentGrade

BINS = 10
MOST_MISTAKES = 12


@dataclass(frozen=True)
class Item:
    title: str
    points: float
    students: int
    facility: float
    """The mean mark, as a share of the marks to be had."""
    discrimination: float | None
    """The correlation of this question's mark with the mark for the rest."""


def _item(marks: Sequence[tuple[QuestionMark, float]]) -> Item:
    question = marks[0][0]
    scores = [mark.score or 0.0 for mark, _ in marks]
    rest = [round(total - score, 6) for (_, total), score in zip(marks, scores, strict=True)]
    varies = len(marks) > 2 and len(set(scores)) > 1 and len(set(rest)) > 1
    discrimination = statistics.correlation(scores, rest) if varies else None
    return Item(
        question.found.title,
        question.points,
        len(marks),
        statistics.fmean(scores) / question.points,
        discrimination,
    )


def _items(scored: Sequence[StudentGrade]) -> list[Item]:
    marks: dict[str, list[tuple[QuestionMark, float]]] = defaultdict(list)
    for standing in scored:
        for question in standing.questions:
            if question.points:
                marks[question.found.id] += [] if question.score is None else [(question, standing.so_far)]
    return [_item(found) for found in marks.values() if found]


def _histogram(totals: Sequence[float], out_of: float) -> list[tuple[float, float, int]]:
    counts = Counter(min(int(round(total / out_of * BINS, 6)), BINS - 1) for total in totals if out_of)
    return [(n * out_of / BINS, (n + 1) * out_of / BINS, counts[n]) for n in range(BINS)]


def cohort_page(heading: Heading, cohort: Sequence[StudentGrade]) -> str:
    scored = [s for s in cohort if s.questions and s.status not in (Status.UNREADABLE, Status.OUT_OF_RANGE)]
    totals = [standing.so_far - standing.penalty for standing in scored]
    mistakes = Counter((q.found.title, q.lost[0].reason) for s in scored for q in s.questions if q.lost)
    return page(
        "cohort.html",
        heading,
        cohort=cohort,
        statuses=Counter(standing.status for standing in cohort).most_common(),
        provisional=sum(standing.total is None for standing in scored),
        totals=totals,
        mean=statistics.fmean(totals) if totals else None,
        median=statistics.median(totals) if totals else None,
        histogram=_histogram(totals, cohort[0].out_of),
        items=_items(scored),
        mistakes=mistakes.most_common(MOST_MISTAKES),
        waiting=[
            standing for standing in cohort if standing.attention or standing.status is not Status.MARKED
        ],
    )
