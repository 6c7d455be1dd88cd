"""Rebuild, don't repair: the master's cells, with the student's answers and extra cells in position."""

import builtins
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from coursework.notebook.master import Cell, Kind, Master, Question
from coursework.notebook.statements import Statement, bound, free, support, tidy, touched
from coursework.recovery.drafts import Draft, drafts_of
from coursework.recovery.reading import Submitted
from coursework.recovery.recognise import Piece, recognise

Script = list[Cell | Draft]
"""In running order. An answer cell of the master's marks the place where the drafts for it begin."""


def answer_in(script: Script, question: Question) -> list[Draft]:
    return [entry for entry in script if isinstance(entry, Draft) and entry.question is question]


def run_by_student(script: Script) -> Script:
    """The entries that run whole in the student's process."""
    return [entry for entry in script if isinstance(entry, Draft) or entry.kind is Kind.PROVIDED]


@dataclass(frozen=True)
class Alignment:
    script: Script
    notes: list[str]
    is_this_assignment: bool

    def is_blank(self, question: Question) -> bool:
        given = {statement.shape for statement in question.cell.released_statements}
        return not any(
            draft.error or not draft.is_code or any(s.shape not in given for s in draft.statements)
            for draft in answer_in(self.script, question)
        )


def align(master: Master, cells: Sequence[Submitted]) -> Alignment:
    pieces = recognise(master, cells)
    drafts = _assign_by_position(master, _assign_by_name(master, drafts_of(master, pieces)))
    script = _with_late_helpers(master, _in_order(master, [*_scaffolding(master, drafts), *drafts]))
    notes = list(_notes(master, pieces, drafts))
    return Alignment(script, notes, _is_this_assignment(master, pieces, drafts))


def _assign_by_name(master: Master, drafts: list[Draft]) -> list[Draft]:
    """A cell answers the questions whose names it defines: those around it, and any with no other answer."""

    def defines(draft: Draft) -> list[Question]:
        return sorted(
            (q for q in master.answers if q.asked & draft.binds), key=lambda q: q is not draft.label
        )

    at_home = {question: set[str]() for question in master.answers}
    for draft in drafts:
        for question in defines(draft):
            at_home[question] |= draft.binds if draft.is_near(master, question) else set()
    assigned: list[Draft] = []
    for draft in drafts:
        questions = [
            q for q in defines(draft) if draft.is_near(master, q) or q.asked & draft.binds - at_home[q]
        ]
        if not questions:
            assigned.append(
                replace(draft, second_try=None if draft.label else next(iter(defines(draft)), None))
            )
        for part in _split(draft, questions) if questions else []:
            assigned.append(_unless_second_try(part, assigned))
    return assigned


def _split(draft: Draft, questions: list[Question]) -> list[Draft]:
    """Share a cell between questions. A helper goes with the answer after it; what trails, with the last."""
    parts: dict[Question, list[Statement]] = {}
    waiting: list[Statement] = []
    owner = None
    for statement in draft.statements:
        waiting.append(statement)
        found = next((q for q in questions if q.asked & statement.binds), None)
        if found or (owner and owner.asked & statement.changes):
            owner = found or owner
            assert owner
            parts.setdefault(owner, []).extend(waiting)
            waiting = []
    parts[owner or questions[0]].extend(waiting)
    repair = "merged with another" if len(parts) > 1 else draft.repair
    return [replace(draft.only(part), question=question, repair=repair) for question, part in parts.items()]


def _is_past_tests(draft: Draft, question: Question) -> bool:
    return bool(question.tests) and draft.gap[0] >= question.tests[0].index


def _unless_second_try(draft: Draft, earlier: list[Draft]) -> Draft:
    """Defining the names again below the tests may be a correction or an experiment. Both get their chance."""
    question = draft.question
    if question and draft.label is not question and _is_past_tests(draft, question):
        answered = bound(s for other in earlier if other.question is question for s in other.statements)
        if draft.binds & question.asked <= answered:
            return replace(draft, question=None, second_try=question)
    return draft


def _assign_by_position(master: Master, drafts: list[Draft]) -> list[Draft]:
    """Cells that define none of a question's names: its labelled cell, further steps, or a broken attempt."""
    answered = {draft.question for draft in drafts}
    answered |= {draft.label for draft in drafts if draft.label and not draft.label.cell.is_code}

    def answers(draft: Draft, question: Question) -> bool:
        in_section = replace(draft, label=None).is_near(master, question)
        if not question.cell.is_code:
            return draft.label is question or (in_section and not draft.is_code and question not in answered)
        if draft.label is question:
            return draft.is_code and (in_section or question not in answered)
        if not (draft.is_code and in_section) or _is_past_tests(draft, question):
            return False
        if question in answered:
            return bool(touched(draft.statements) & question.asked)
        return draft.gap[0] < question.cell.index < draft.gap[1]

    def owner(draft: Draft) -> Question | None:
        candidates = sorted(master.answers, key=lambda question: question is not draft.label)
        return next((question for question in candidates if answers(draft, question)), None)

    placed = [draft if draft.question else replace(draft, question=owner(draft)) for draft in drafts]
    return [replace(draft, second_try=None) if draft.question else draft for draft in placed]


def _scaffolding(master: Master, drafts: list[Draft]) -> Iterator[Draft]:
    """Code that a stub gives round its gap runs first, when the student's answer is in another cell."""
    for question in master.answers:
        if question.cell.is_code and not any(d.label is d.question is question for d in drafts):
            stub = Draft("", True, (-1, 0), question, question=question).as_code(question.cell.released)
            if stub.statements:
                yield stub


def _in_order(master: Master, drafts: list[Draft]) -> Script:
    """Answers go to their question's place. Extra cells stay as they stood to the cells around them."""
    slots: dict[Draft, int] = {}
    following: Draft | None = None
    for draft in reversed(drafts):
        if draft.question:
            slots[draft], following = draft.question.cell.index, draft
        elif following and following.question and draft.is_near(master, following.question):
            slots[draft] = min(draft.gap[1] - 1, following.question.cell.index)
        else:
            slots[draft] = draft.gap[1] - 1
    entries: Script = [*master.cells, *drafts]
    return sorted(entries, key=lambda entry: slots[entry] if isinstance(entry, Draft) else entry.index)


def _with_late_helpers(master: Master, script: Script) -> Script:
    """Cells get run out of order. An answer may use a helper or import that stands further down."""
    known = set(vars(builtins))
    ordered: Script = []
    for position, entry in enumerate(script):
        if isinstance(entry, Draft) and entry.question:
            missing = free(entry.statements) - known - entry.binds
            later = [s for d in script[position:] if missing and isinstance(d, Draft) for s in d.statements]
            spare = [s for s in later if not s.binds & master.asked]
            if helpers := tuple(support(spare, missing, known | entry.binds)):
                ordered.append(Draft("\n".join(s.text for s in helpers), True, entry.gap, statements=helpers))
                known |= bound(helpers)
        ordered.append(entry)
        if isinstance(entry, Draft) or entry.kind is Kind.PROVIDED:
            known |= bound(entry.statements)
    return ordered


def _notes(master: Master, pieces: list[Piece], drafts: list[Draft]) -> Iterator[str]:
    has_labels = any(draft.label for draft in drafts)
    stubs = {piece.origin for piece in pieces if piece.untouched}
    for question in master.answers:
        answer = [draft for draft in drafts if draft.question is question]
        main = [d for d in answer if d.label is question or d.binds & question.asked or not d.is_code]
        for repair in dict.fromkeys(draft.repair for draft in answer if draft.repair):
            yield f"{question.id}: the answer's cell was {repair}; the answer was recovered from it."
        if len(main) > 1:
            yield f"{question.id}: the answer is copied or split over several cells; they were taken in order."
        elif main and question.cell in stubs:
            yield f"{question.id}: the answer stands beside an untouched stub; the stub was ignored."
        elif main and main[0].label is not question and has_labels and not main[0].repair:
            yield f"{question.id}: the answer was found by its content, in a cell not labelled as its own."
    if any(
        cell not in stubs for cell in master.of_kind(Kind.PROVIDED, Kind.TEST) if _is_unique(master, cell)
    ):
        yield "Where provided cells or checks differed from the course's own current ones, those were used."


def _is_unique(master: Master, cell: Cell) -> bool:
    return bool(cell.released.strip()) and master.by_text[tidy(cell.released)] == [cell]


def _is_this_assignment(master: Master, pieces: list[Piece], drafts: list[Draft]) -> bool:
    """Ids such as `q01` prove nothing: it takes a quarter of the master's text, or two answers."""
    fixed = set(master.cells) - set(master.of_kind(Kind.ANSWER))
    seen = {piece.origin for piece in pieces if piece.alike} & fixed
    defined = bound(statement for draft in drafts for statement in draft.statements)
    answered = sum(bool(question.asked) and question.asked <= defined for question in master.answers)
    return len(seen) > len(fixed) / 4 or answered >= max(1, min(2, len(master.answers)))
