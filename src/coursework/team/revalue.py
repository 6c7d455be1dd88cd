"""Making marks follow the master's rubric, when the value of an item has been edited there."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from coursework.errors import CourseworkError
from coursework.gradebook import judgements
from coursework.gradebook.giving import give
from coursework.gradebook.grades import student_grades
from coursework.gradebook.judgements import Entry
from coursework.gradebook.rows import Rows
from coursework.gradebook.rubric import carried_over, mark_from
from coursework.student_grade import QuestionMark
from coursework.team.scheme import Scheme, schemes

MOVED = "The rubric of {question} has new values. Marks that changed with it: {count}."
ORPHANED = (
    "The rubric of {question} has lost an item that markers applied. Marks left as they were given: {count}. "
    "To withdraw an item, keep its wording and make its value 0."
)


def at_todays_values(entry: Entry, rubrics: Mapping[str, Scheme], points: float) -> Entry | None:
    """None if the entry applies an item that the rubric no longer has."""
    if not entry.items:
        return entry
    items = carried_over(entry.items, rubrics.get(entry.question, Scheme()).items)
    return None if items is None else replace(entry, items=items, mark=mark_from(items, points))


def revalue(rows: Rows) -> Iterator[str]:
    """Work out again each mark that was made from items, and say what moved.

    `grade` does this first, while the edit to the master still holds every total back.
    """
    judged = judgements.read(rows)
    if not (entries := [entry for history in judged.values() for entry in history if entry.items]):
        return
    try:
        rubrics = schemes(rows.assignment)
    except CourseworkError:  # Marking is about to meet the same fault in the master, and will record it.
        return
    points = rows.points
    students = {e.student for e in entries if at_todays_values(e, rubrics, points.get(e.question, 0)) != e}
    outcomes = Counter(
        (_revalue(rows, question, judged[grade.student, question.found.id], rubrics), question.found.id)
        for grade in student_grades(rows, students, pictures=False)
        for question in grade.questions
    )
    rows.db.commit()
    yield from (said.format(question=name, count=count) for (said, name), count in outcomes.items() if said)


def _revalue(
    rows: Rows, question: QuestionMark, history: Sequence[Entry], rubrics: Mapping[str, Scheme]
) -> str:
    """Bring one answer's entries up to date. Returns the message, if any, that it counts towards."""
    history = [entry for entry in history if judgements.is_same_answer(entry, question)]
    today = [at_todays_values(entry, rubrics, question.points) or entry for entry in history]
    old = judgements.in_force(history, question)
    new = old and at_todays_values(old, rubrics, question.points)
    if not (old and new) or new.mark == old.mark:
        judgements.store(rows, today)
        return ORPHANED if old and not new else ""
    give(rows, *new.key, mark=new.mark, who="rubric", why="An item's value changed in the master.")
    # A disagreement with the old mark is still one with the new.
    judgements.store(rows, [replace(e, mark_then=new.mark) if e.mark_then == old.mark else e for e in today])
    return MOVED
