"""What the master's tests take from provided cells, from each other and from the notebook."""

import ast
from functools import cache

from coursework.notebook.master import Cell, Kind, Master, Question
from coursework.notebook.statements import Statement, bound, free, support


def _is_constant(statement: Statement) -> bool:
    plain = (ast.Constant, ast.Tuple, ast.UnaryOp, ast.unaryop, ast.Load)
    if not isinstance(statement.node, ast.Assign) or statement.changes:
        return False
    return all(isinstance(part, plain) for part in ast.walk(statement.node.value))


def _needed_by(tests: list[Cell]) -> set[str]:
    return {name for test in tests for name in free(test.statements)}


@cache
def own_copies(master: Master, cell: Cell) -> list[Statement]:
    """What the examiner runs for itself, so that no student can replace it: imports and provided helpers."""
    answered, provided = master.statements(Kind.ANSWER), master.statements(Kind.PROVIDED)
    helpers = [s for s in provided if (s.is_function or _is_constant(s)) and not s.binds & bound(answered)]
    imports = [s for s in [*provided, *answered] if s.is_import]
    kept = support([*imports, *helpers], _needed_by(master.of_kind(Kind.TEST)))
    return [s for s in cell.statements if s in kept]


@cache
def for_later_tests(master: Master, test: Cell) -> list[Statement]:
    later = [cell for cell in master.of_kind(Kind.TEST) if cell.index > test.index]
    return [s for s in support(test.statements, _needed_by(later)) if s.binds]


@cache
def carried_over(master: Master, test: Cell) -> list[Statement]:
    """What later tests take from this one that is worked out from the notebook, and so from its mistakes."""
    copied = bound(s for cell in master.of_kind(Kind.PROVIDED) for s in own_copies(master, cell))
    theirs, found = set((master.asked | master.provided) - copied), []
    for statement in for_later_tests(master, test):
        if statement.reads & theirs and not statement.is_function:
            found.append(statement)
            theirs |= statement.binds
    return found


@cache
def names_used(master: Master, question: Question) -> frozenset[str]:
    """The names that a question's tests read, themselves or through the helpers of earlier tests."""
    earlier = [test for test in master.of_kind(Kind.TEST) if test.index < question.tests[-1].index]
    direct = _needed_by(question.tests)
    helpers = support([s for test in earlier for s in for_later_tests(master, test)], direct)
    return question.asked.union(direct, *(s.reads for s in helpers))
