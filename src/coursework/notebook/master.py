"""The master notebook as the engine sees it: cells, and the questions that they make up."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import Any

from coursework.notebook.statements import Statement, bound, free, parse, support, tidy, touched

Json = Mapping[str, Any]
HEADING = re.compile(r"^#+ +(.+?)(?: *[(\[][^()]*marks?[)\]])? *$", re.MULTILINE)


class Kind(Enum):
    TEXT = auto()
    PROVIDED = auto()
    SKIPPED = auto()
    ANSWER = auto()
    TEST = auto()
    TASK = auto()


@dataclass(eq=False)
class Cell:
    index: int
    kind: Kind
    grade_id: str
    cell_id: str
    is_code: bool
    points: float | None
    source: str
    released: str
    """The text that students were given."""
    section: "Question | None" = None

    @cached_property
    def statements(self) -> tuple[Statement, ...]:
        return parse(self.source).statements if self.is_code else ()

    @cached_property
    def released_statements(self) -> tuple[Statement, ...]:
        return parse(self.released).statements if self.is_code else ()


@dataclass(eq=False)
class Question:
    """An answer cell with its tests, or a task for a person to mark."""

    cell: Cell
    title: str = ""
    tests: list[Cell] = field(default_factory=list)
    asked: frozenset[str] = frozenset()
    """The names that an answer must define."""
    solution: tuple[Statement, ...] = ()
    """The master's answer, with the helpers that it takes from earlier ones."""

    @property
    def id(self) -> str:
        return self.cell.grade_id

    @property
    def may_touch(self) -> frozenset[str]:
        return self.asked | touched(self.cell.statements)


def _kind(cell: Json) -> Kind:
    marks = cell["metadata"].get("nbgrader", {})
    if marks.get("solution"):
        return Kind.ANSWER
    if marks.get("task") or (marks.get("grade") and cell["cell_type"] != "code"):
        return Kind.TASK
    if cell["cell_type"] != "code":
        return Kind.TEXT
    if marks.get("grade"):
        return Kind.TEST
    return Kind.SKIPPED if "skip-execution" in cell["metadata"].get("tags", ()) else Kind.PROVIDED


def _cell(index: int, cell: Json, released: Json) -> Cell:
    marks = cell["metadata"].get("nbgrader", {})
    points = float(marks["points"]) if marks.get("grade") or marks.get("task") else None
    is_code = cell["cell_type"] == "code"
    ids = marks.get("grade_id", ""), cell.get("id", "")
    return Cell(index, _kind(cell), *ids, is_code, points, cell["source"], released["source"])


class Master:
    """`notebook` holds solutions and hidden tests; `release` is the same cells without them."""

    def __init__(self, name: str, notebook: Json, release: Json, files: Mapping[str, Path]) -> None:
        self.name, self.release, self.files = name, release, files
        pairs = zip(notebook["cells"], release["cells"], strict=True)
        self.cells = [_cell(index, *pair) for index, pair in enumerate(pairs)]
        self.questions = [Question(cell) for cell in self.of_kind(Kind.ANSWER, Kind.TASK)]
        self.answers = [question for question in self.questions if question.cell.kind is Kind.ANSWER]
        self.question_of = {question.cell: question for question in self.questions}
        for test in self.of_kind(Kind.TEST):
            self._adopt(test)
        for question in self.answers:
            self._find_names(question)
        self._divide_into_sections()
        self.asked = frozenset(name for question in self.answers for name in question.asked)
        self.provided = bound(self.statements(Kind.PROVIDED))
        self.by_text: dict[str, list[Cell]] = {}
        for cell in self.cells:
            for text in {
                tidy(cell.released),
                tidy(cell.released if cell.kind is Kind.ANSWER else cell.source),
            }:
                self.by_text.setdefault(text, []).append(cell)

    def of_kind(self, *kinds: Kind) -> list[Cell]:
        return [cell for cell in self.cells if cell.kind in kinds]

    def statements(self, *kinds: Kind) -> list[Statement]:
        return [statement for cell in self.of_kind(*kinds) for statement in cell.statements]

    def _adopt(self, test: Cell) -> None:
        """A test belongs to the answer that its id names, else whose names it uses, else the one before."""
        earlier = [q for q in self.answers if q.cell.index < test.index and q.cell.is_code]
        named = sorted((q for q in earlier if test.grade_id.startswith(f"{q.id}_")), key=lambda q: len(q.id))
        used = [q for q in earlier if _own_names(q.cell.statements) & free(test.statements)]
        if owners := named or used or earlier:
            self.question_of[test] = owners[-1]
        else:
            self.question_of[test] = Question(test)
            self.questions.insert(
                sum(q.cell.index < test.index for q in self.questions), self.question_of[test]
            )
        self.question_of[test].tests.append(test)

    def _find_names(self, question: Question) -> None:
        cell = question.cell
        users = [*question.tests, *self.of_kind(Kind.PROVIDED, Kind.SKIPPED)]
        used = {name for user in users if user.index > cell.index for name in free(user.statements)}
        question.asked = _own_names(cell.statements) & used
        if not question.asked:
            question.asked = _own_names(cell.released_statements)
        earlier = [q for q in self.answers if q.cell.index < cell.index]
        given = {name for q in earlier for name in q.asked}
        given |= bound(self.statements(Kind.PROVIDED))
        helpers = support([s for q in earlier for s in q.cell.statements], free(cell.statements), given)
        question.solution = (*helpers, *cell.statements)

    def _divide_into_sections(self) -> None:
        """A question's section runs from the last heading before it to the start of the next section."""
        after = 0
        for question in self.questions:
            index = question.cell.index
            headed = [
                c for c in self.cells[after : index + 1] if not c.is_code and HEADING.search(c.released)
            ]
            question.title = HEADING.findall(headed[-1].released)[-1] if headed else question.id
            for cell in self.cells[headed[-1].index if headed else min(after, index) :]:
                cell.section = question
            after = max(cell.index for cell in [question.cell, *question.tests]) + 1


def _own_names(statements: Sequence[Statement]) -> frozenset[str]:
    return bound(statement for statement in statements if not statement.is_import)
