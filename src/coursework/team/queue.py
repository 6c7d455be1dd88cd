"""The answers that a person should see, with identical ones together, and a sample of them for a second marker."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from coursework.gradebook import judgements
from coursework.gradebook.judgements import Entry, Key
from coursework.student_grade import QuestionMark, StudentGrade


@dataclass(eq=False)
class Case:
    """One answer to mark, which one or more students gave."""

    id: str
    grade: StudentGrade
    question: QuestionMark
    references: dict[str, str] = field(default_factory=dict)
    """Each of those students, with the `reference` of their answer."""
    first_marker: str = ""


def is_about_all_answers(question: QuestionMark) -> bool:
    """A task, such as code quality, has no answer of its own."""
    return not (question.found.answer or question.found.blank or question.found.tests)


def _digest(grade: StudentGrade, question: QuestionMark) -> str:
    """Of all that a marker would see, so two answers with one digest can be marked as one."""
    own, answers = question.found, [question.found]
    if is_about_all_answers(question):
        answers = [other.found for other in grade.questions if other.notebook == question.notebook]
    seen = (
        [(answer.error, answer.plots) for answer in answers],
        grade.result.extra if own.blank else [],
        (own.id, question.digest, question.points, question.score, own.held),
        (question.comment, question.earlier_mark, question.earlier_comment),
    )
    return hashlib.sha256(ascii(seen).encode()).hexdigest()[:16]


def _cases(
    grades: Iterable[StudentGrade], is_wanted: Callable[[StudentGrade, QuestionMark], bool]
) -> list[Case]:
    cases: dict[str, Case] = {}
    for grade in grades:
        if grade.is_current and not grade.result.unreadable:
            for question in (q for q in grade.questions if q.points and is_wanted(grade, q)):
                key = _digest(grade, question)
                case = cases.setdefault(key, Case(key, grade, question))
                case.references[grade.student] = judgements.reference(question)
    # The order of digests is the same each time, and tells nothing of who the students are.
    return sorted(cases.values(), key=lambda case: case.id)


def unmarked(grades: Iterable[StudentGrade], judged: Mapping[Key, Sequence[Entry]]) -> list[Case]:
    """Answers that wait for a mark, and those that the engine referred which nobody has yet looked at."""

    def is_wanted(grade: StudentGrade, question: QuestionMark) -> bool:
        history = judged.get((grade.student, question.found.id), [])
        is_seen = question.by_person or judgements.in_force(history, question)
        return bool(question.waiting or (question.found.referred and not is_seen))

    return _cases(grades, is_wanted)


def sample(
    grades: Iterable[StudentGrade],
    judged: Mapping[Key, Sequence[Entry]],
    size: int,
    not_by: str | None = None,
) -> list[Case]:
    """For each hand-marked question, up to `size` marked answers, from the lowest mark to the highest."""
    by_question: dict[str, dict[float, list[Case]]] = defaultdict(lambda: defaultdict(list))
    for case in _cases(grades, lambda _, q: q.by_person and q.score is not None and not q.found.tests):
        question = case.question
        first = judgements.in_force(judged.get((case.grade.student, question.found.id), []), question)
        case.first_marker = first.marker if first else ""
        if case.first_marker != not_by:
            by_question[question.found.id][question.score or 0.0].append(case)
    chosen = [case for by_mark in by_question.values() for case in _across(by_mark, size)]
    return sorted(chosen, key=lambda case: case.id)


def _across(by_mark: Mapping[float, list[Case]], size: int) -> list[Case]:
    """Go through the marks in even steps, each time taking from the marker who has been sampled least."""
    chosen: list[Case] = []
    sampled = Counter[str]()
    while len(chosen) < size and (marks := sorted(mark for mark, cases in by_mark.items() if cases)):
        steps = min(size - len(chosen), len(marks))
        for step in range(steps):
            place = step / (steps - 1) if steps > 1 else 0.5
            cases = by_mark[marks[round((len(marks) - 1) * place)]]
            case = min(cases, key=lambda case: sampled[case.first_marker])
            chosen.append(case)
            cases.remove(case)
            sampled[case.first_marker] += 1
    return chosen
