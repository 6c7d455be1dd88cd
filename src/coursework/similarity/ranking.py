"""Adding up the evidence of all the questions, and ranking the pairs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from coursework.notebook.master import Master
from coursework.result import QuestionResult, Result
from coursework.similarity.question import Comparison
from coursework.similarity.traits import Reader

SHARES_COPIED = (0.15, 0.5, 0.95)
"""A copy may be of a question or two, of half, or of nearly all. Each is taken to be as likely."""
FEWEST_LISTED, MOST_LISTED = 20, 2000
WORTH_SHOWING = 2.0
"""A question is shown if it makes copying at least this many times likelier."""
EXTRA = QuestionResult("(other cells)", "Cells outside the questions")


@dataclass(frozen=True)
class Match:
    ratio: float
    first: QuestionResult
    second: QuestionResult
    reasons: list[str]


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    score: float
    """How many powers of ten likelier these two submissions are if one was copied."""
    beyond_chance: bool
    """Whether a class of this size would seldom give even one innocent pair with such a score."""
    matches: list[Match] = field(default_factory=list)


def _answers(result: Result) -> dict[str, QuestionResult]:
    extra = QuestionResult(EXTRA.id, EXTRA.title, answer="\n\n".join(result.extra))
    return {question.id: question for question in (*result.questions, extra) if question.answer}


def rank(masters: Sequence[Master], results: Mapping[str, Result]) -> list[Pair]:
    """The pairs that are beyond chance, and a few more to compare them with, strongest first."""
    if len(results) < 2:
        return []
    students, read = sorted(results), cache(Reader(masters).read)
    work, size = [_answers(results[student]) for student in students], len(students)
    plain, renamed = (np.zeros((len(SHARES_COPIED), size, size), np.float32) for _ in range(2))
    questions = {}
    for name in dict.fromkeys(name for answers in work for name in answers):
        found = [answers.get(name, EXTRA) for answers in work]
        comparison = Comparison([read(question.answer, question.is_code) for question in found])
        both = comparison.ratios()
        for totals, ratios in zip((plain, renamed), both, strict=True):
            if name == EXTRA.id:  # Few copy these cells, so a difference in them says nothing.
                ratios = np.maximum(ratios, 1)
            for total, share in zip(totals, SHARES_COPIED, strict=True):
                total += np.log(1 - share + share * ratios)
        questions[name] = comparison, np.log(both[0]).astype(np.float16)
    pairs = _strongest(_scores(plain, renamed), students)
    place = {student: number for number, student in enumerate(students)}
    for pair in pairs:
        a, b = place[pair.first], place[pair.second]
        for name, (comparison, evidence) in questions.items():
            if (ratio := math.exp(evidence[a, b])) >= WORTH_SHOWING and (said := comparison.in_words(a, b)):
                first, second = work[a][name], work[b][name]
                pair.matches.append(Match(ratio, first, second, [*said, *_same_mistake(first, second)]))
        pair.matches.sort(key=lambda match: -match.ratio)
    return [pair for pair in pairs if pair.matches]


def _scores(plain: np.ndarray, renamed: np.ndarray) -> np.ndarray:
    """A student's change of names counts against one classmate only: the one likeliest to be the source."""
    scores, with_names = _log_mean(plain), _log_mean(renamed)
    np.fill_diagonal(with_names, -np.inf)
    best = with_names.argmax(axis=0), np.arange(len(scores))
    scores[best] = with_names[best]
    return np.maximum(scores, scores.T) / math.log(10)


def _log_mean(logs: np.ndarray) -> np.ndarray:
    """The logarithm of the mean over `SHARES_COPIED`, worked out so that nothing overflows."""
    top = logs.max(axis=0)
    return top + np.log(np.exp(logs - top).mean(axis=0))


def _strongest(scores: np.ndarray, students: Sequence[str]) -> list[Pair]:
    firsts, seconds = np.nonzero(np.triu(scores > 0, 1))
    found = scores[firsts, seconds]
    chance = math.log10(100 * math.comb(len(students), 2))
    count = min(max(int((found > chance).sum()), FEWEST_LISTED), MOST_LISTED)
    return [
        Pair(students[firsts[n]], students[seconds[n]], float(found[n]), bool(found[n] > chance))
        for n in np.argsort(-found, kind="stable")[:count]
    ]


def _same_mistake(first: QuestionResult, second: QuestionResult) -> list[str]:
    one, other = ({v.test for v in question.verdicts if v.score < v.points} for question in (first, second))
    return ["Both are wrong, and fail the same tests."] if one and one == other else []
