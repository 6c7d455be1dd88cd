"""The cohort page: the spread of marks, what went wrong in each question, and who may need help."""

import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from coursework.pages import Heading, page, reasons
from coursework.student_grade import QuestionMark, Status, StudentGrade
from coursework.team.moderation import Moderation

BINS = 10
MOST_MISTAKES = 4
FEWEST_TO_CORRELATE = 30
"""With fewer students, a correlation is mostly chance."""
STRUGGLING = 0.4
"""Below this share of the marks, a student may need help."""


@dataclass(frozen=True)
class Spread:
    title: str
    marks: list[float]
    out_of: float

    @property
    def mean(self) -> float:
        return statistics.fmean(self.marks)

    @property
    def median(self) -> float:
        return statistics.median(self.marks)

    @property
    def histogram(self) -> list[tuple[float, int]]:
        """Where each bar starts, and its count."""
        counts = Counter(min(int(round(mark / self.out_of * BINS, 6)), BINS - 1) for mark in self.marks)
        return [(n * self.out_of / BINS, counts[n]) for n in range(BINS)]


@dataclass(frozen=True)
class QuestionFigures:
    title: str
    points: float
    students: int
    mean_share: float
    discrimination: float | None
    """The correlation of this question's mark with the mark for the rest."""
    mistakes: list[tuple[str, int]]


def _spreads(scored: Sequence[StudentGrade]) -> Iterator[Spread]:
    """A total that lacks a person's mark is no total, so until all are final the automatic marks are shown too."""
    totals = [grade.total for grade in scored if grade.total is not None]
    if totals and scored[0].out_of:
        yield Spread("Final marks", totals, scored[0].out_of)
    tested = [[question for question in grade.questions if question.found.tests] for grade in scored]
    tested = [questions for questions in tested if all(q.score is not None for q in questions)]
    if len(totals) < len(scored) and tested and (out_of := sum(question.points for question in tested[0])):
        marks = [sum(q.score or 0.0 for q in questions) for questions in tested]
        yield Spread("Automatic marks", marks, out_of)


def _causes(question: QuestionMark) -> list[str]:
    """What this answer is counted under: the main thing that the student was told, or the rubric's deductions."""
    found = question.found
    if found.blank:
        return [reasons.NO_ANSWER]
    if found.fix:
        return found.fix.why[:1]
    deductions = [text.replace("**", "") for text, marks in question.items if marks < 0]
    return list(question.losses)[:1] or deductions


def _mistakes(questions: Sequence[QuestionMark]) -> list[tuple[str, int]]:
    """Messages that differ only in their numbers are one mistake, shown in its commonest wording."""
    alike: dict[str, Counter[str]] = defaultdict(Counter)
    for cause in (cause for question in questions for cause in _causes(question)):
        alike[re.sub(r"(?<![\w.])-?\d[\d.e+-]*", "", cause)][cause] += 1
    counted = [(wordings.most_common(1)[0][0], wordings.total()) for wordings in alike.values()]
    return sorted(counted, key=lambda mistake: -mistake[1])[:MOST_MISTAKES]


def _questions(scored: Sequence[StudentGrade]) -> Iterator[QuestionFigures]:
    marked = [
        {q.found.id: q for q in grade.questions if q.points and q.score is not None} for grade in scored
    ]
    names = list(dict.fromkeys(name for questions in marked for name in questions))
    for name in names:
        cohort = [questions for questions in marked if name in questions]
        # The rest is made of questions that all of these students have marks for.
        others = [other for other in names if other != name and all(other in each for each in cohort)]
        scores = [questions[name].score or 0.0 for questions in cohort]
        rest = [round(sum(questions[other].score or 0.0 for other in others), 6) for questions in cohort]
        is_telling = len(cohort) >= FEWEST_TO_CORRELATE and len(set(scores)) > 1 and len(set(rest)) > 1
        first = cohort[0][name]
        yield QuestionFigures(
            first.found.title,
            first.points,
            students=len(cohort),
            mean_share=statistics.fmean(scores) / first.points,
            discrimination=statistics.correlation(scores, rest) if is_telling else None,
            mistakes=_mistakes([questions[name] for questions in cohort]),
        )


def _struggling(scored: Sequence[StudentGrade]) -> list[tuple[StudentGrade, float]]:
    """Each with the marks that they could have had so far, lowest share first. Lateness is left out of it."""
    found = [(grade, sum(q.points for q in grade.questions if q.score is not None)) for grade in scored]
    found = [(grade, out_of) for grade, out_of in found if 0 <= grade.so_far < STRUGGLING * out_of]
    return sorted(found, key=lambda pair: pair[0].so_far / pair[1])


def cohort_page(heading: Heading, cohort: Sequence[StudentGrade], moderation: Moderation) -> str:
    doubtful = (Status.UNREADABLE, Status.OUT_OF_RANGE)
    scored = [grade for grade in cohort if grade.is_current and grade.status not in doubtful]
    return page(
        "cohort.html",
        heading,
        cohort=cohort,
        statuses=Counter(grade.status for grade in cohort).most_common(),
        spreads=list(_spreads(scored)),
        questions=sorted(_questions(scored), key=lambda question: question.mean_share),
        struggling=_struggling(scored),
        threshold=STRUGGLING,
        absent=[grade.label for grade in cohort if grade.status is Status.ABSENT],
        moderation=moderation,
        attention=_by_remark(cohort),
    )


def _by_remark(cohort: Sequence[StudentGrade]) -> dict[str, list[str]]:
    students = defaultdict(list)
    for grade in cohort:
        for remark in grade.attention:
            students[remark].append(grade.label)
    return students
