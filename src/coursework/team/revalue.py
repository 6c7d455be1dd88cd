"""Making marks follow the master's rubric, when the value of an item has been edited there."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

from coursework.errors import CourseworkError
from coursework.gradebook import judgements
from coursework.gradebook.giving import give
from coursework.gradebook.grades import each_grade
from coursework.gradebook.judgements import Entry
from coursework.gradebook.rows import Rows
from coursework.gradebook.rubric import carried_over, mark_from
from coursework.team.scheme import Scheme, schemes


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
    if not any(entry.items for history in judged.values() for entry in history):
        return
    try:
        rubrics = schemes(rows.assignment)
    except CourseworkError:  # Marking is about to meet the same fault in the master, and will record it.
        return
    moved, orphaned = Counter[str](), Counter[str]()
    outdated = {
        student
        for (student, question), history in judged.items()
        if any(at_todays_values(entry, rubrics, rows.points.get(question, 0)) != entry for entry in history)
    }
    for grade in list(each_grade(rows, sorted(outdated), pictures=False)) if outdated else []:
        for question in grade.questions:
            key = grade.student, question.found.id
            history = [entry for entry in judged.get(key, []) if judgements.is_same_answer(entry, question)]
            today = {entry.id: at_todays_values(entry, rubrics, question.points) for entry in history}
            history_today = [today[entry.id] or entry for entry in history]
            if first := judgements.in_force(history, question):
                new = today[first.id]
                orphaned[question.found.id] += new is None
                if new and new.mark != first.mark:
                    give(rows, *key, mark=new.mark, who="rubric", why="an item's value changed in the master")
                    moved[question.found.id] += 1
                    # A disagreement with the old mark is still one with the new.
                    before, after = map(judgements.reference, [question, replace(question, score=new.mark)])
                    history_today = [
                        replace(entry, against=after, mark_then=new.mark)
                        if entry.against == before
                        else entry
                        for entry in history_today
                    ]
            judgements.store(rows, history_today)
    rows.db.commit()
    for name, count in moved.items():
        yield f"The rubric of {name} has new values. Marks that changed with it: {count}."
    for name, count in (+orphaned).items():
        yield (
            f"The rubric of {name} has lost an item that markers applied. Marks left as they were given: {count}. "
            "To withdraw an item, keep its wording and make its value 0."
        )
