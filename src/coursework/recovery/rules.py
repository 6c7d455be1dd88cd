"""The ranked table of rules that gives each of the student's cells a role and a question.

To recover an answer from a new place, write a rule and put it in `RULES`. By then `recognise` has told the
student's cells from the master's, and `student_cells` has cut them into one for each answer.

Each rule in turn is tried on every cell that is still unplaced, with the question that the cell is labelled as
first. A cell that no rule places is an extra cell.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from coursework.notebook.master import Question
from coursework.notebook.statements import bound, touched
from coursework.recovery.blocks import Block, Role
from coursework.recovery.student_cells import StudentCells


@dataclass(frozen=True)
class Case:
    """One cell, considered for one question."""

    block: Block
    question: Question
    cells: StudentCells
    answer: list[Block]
    """The cells that earlier rules gave to this question's answer."""

    @property
    def is_labelled(self) -> bool:
        return self.block.label is self.question

    @property
    def defines_its_names(self) -> bool:
        return self.block.question is self.question

    @property
    def in_section(self) -> bool:
        return self.cells.in_section(self.block, self.question)

    @property
    def is_below_tests(self) -> bool:
        return bool(self.question.tests) and self.block.gap[0] >= self.question.tests[0].index


def defines_the_names_in_place(case: Case) -> bool:
    return case.defines_its_names and (case.is_labelled or not case.is_below_tests)


def defines_names_that_are_missing(case: Case) -> bool:
    missing = case.question.asked - bound(s for block in case.answer for s in block.statements)
    return case.defines_its_names and bool(case.block.binds & missing or not case.answer)


def defines_the_names_again(case: Case) -> bool:
    is_elsewhere = not case.block.label and not case.block.question
    return case.defines_its_names or (is_elsewhere and bool(case.block.binds & case.question.asked))


def is_the_labelled_cell(case: Case) -> bool:
    if not case.question.cell.is_code:
        return case.is_labelled
    return case.is_labelled and case.block.is_code and (case.in_section or not case.answer)


def is_the_only_text_in_the_section(case: Case) -> bool:
    return not (case.question.cell.is_code or case.block.is_code or case.answer) and case.in_section


def stands_in_the_answers_place(case: Case) -> bool:
    """Where several answers are missing from one gap, nothing shows which of them the cell is."""
    start, end = case.block.gap
    between = [q for q in case.cells.master.answers if start < q.cell.index < end and q.cell.is_code]
    return case.block.is_code and not case.answer and between == [case.question]


def is_a_further_step(case: Case) -> bool:
    changes_the_answer = bool(case.answer and touched(case.block.statements) & case.question.asked)
    return changes_the_answer and case.in_section and not case.is_below_tests


RULES: list[tuple[Callable[[Case], bool], Role]] = [
    (defines_the_names_in_place, Role.ANSWER),
    (defines_names_that_are_missing, Role.ANSWER),
    (defines_the_names_again, Role.SECOND_TRY),
    (is_the_labelled_cell, Role.ANSWER),
    (is_the_only_text_in_the_section, Role.ANSWER),
    (stands_in_the_answers_place, Role.ANSWER),
    (is_a_further_step, Role.ANSWER),
]
SEVERAL_AT_ONCE = (is_the_labelled_cell, is_the_only_text_in_the_section, stands_in_the_answers_place)
"""These rules take every cell that fits, and not only the first."""


def place(cells: StudentCells) -> list[Block]:
    """The student's cells in their own order, each with its role and question."""
    placed: dict[Block, Block] = {}
    answers: dict[Question, list[Block]] = {question: [] for question in cells.master.answers}
    for rule, role in RULES:
        known = {q: list(blocks) for q, blocks in answers.items()} if rule in SEVERAL_AT_ONCE else answers
        for block in (block for block in cells.blocks if block not in placed):
            questions = sorted(answers, key=lambda question: question is not block.label)
            if question := next((q for q in questions if rule(Case(block, q, cells, known[q]))), None):
                placed[block] = replace(block, role=role, question=question)
                answers[question] += [block] if role is Role.ANSWER else []
    return [placed.get(block) or replace(block, question=None) for block in cells.blocks]
