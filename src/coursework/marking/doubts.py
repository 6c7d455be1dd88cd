"""What a person should look at: where the engine is unsure, or its mark cannot be trusted."""

import ast
from collections.abc import Iterator, Mapping, Sequence

from coursework.marking.attempts import Attempts
from coursework.marking.outcomes import Attempt, Run
from coursework.marking.wording import in_full, is_the_tests_fault
from coursework.notebook.master import Kind, Master, Question
from coursework.notebook.statements import Statement, free, tidy
from coursework.recovery.blocks import Block, Role
from coursework.recovery.choosing import Choice
from coursework.recovery.reading import is_by_product

MACHINERY = {
    "builtins",
    "__builtins__",
    "coursework",
    "_getframe",
    "settrace",
    "showtraceback",
    "f_back",
    "gc",
}


def about_notebook(choice: Choice, whole: Run, best: Mapping[Question, Attempt]) -> Iterator[str]:
    if choice.rivals:
        yield f"Several copies hold answers. {choice.name} was marked, and not {', '.join(choice.rivals[:3])}."
    if is_by_product(choice.name):
        yield f"Only an editor's own copy was found, and it was marked: {choice.name}."
    if not choice.file:
        yield f"{choice.name} was not handed in."
    elif not choice.answers and choice.notebook.blank:
        yield "The notebook holds no answers."
    for question, attempt in best.items():
        yield from (
            f"{question.id}: when tested, the answer {o.stop.reason}."
            for o in attempt.tests.values()
            if o.stop
        )
    yield from (
        f"A provided cell {o.stop.reason}." for b, o in whole.items() if o.stop and b.kind is Kind.PROVIDED
    )


def reason_to_glance(question: Question, attempt: Attempt, blank: bool, own: Sequence[Block]) -> str:
    if attempt.score or not question.points:
        return ""
    if not blank:
        return "It earns nothing, and no small fix was found."
    strays = [
        b
        for b in own
        if b.role is Role.EXTRA and b.gap[0] < question.tests[-1].index and b.gap[1] > question.cell.index - 2
    ]
    names = sorted(name for block in strays if block.source for name in block.binds)
    return f"No answer was found, but code beside it defines {', '.join(names[:3])}." if names else ""


def reason_to_hold(question: Question, attempt: Attempt, attempts: Attempts, choice: Choice) -> str:
    saved = {tidy(cell.source) for cell in choice.notebook.submitted if cell.ran_cleanly}
    for test, outcome in attempt.tests.items():
        if outcome.failure and is_the_tests_fault(outcome):
            return f"The test {test.name} could not run: {in_full(outcome.failure)}."
        if outcome.failed and outcome.failed.shape in test.released_shapes and tidy(test.released) in saved:
            return f"The check in {test.name} passed in the student's saved notebook, and fails here."
    if not attempt.passed and any(o.stop and o.was_hurried for o in attempt.cells.values()):
        return f"The notebook ran short of its {attempts.runner.limits.submission_seconds:g} seconds in all."
    if any(attempt.scores[test] for test in attempts.inside.intersection(question.tests)):
        own = [s for block in choice.notebook.blocks if not block.cell for s in block.statements]
        if suspect := next((s for s in own if _tampers(attempts.runner.master, s)), None):
            return f"A test ran inside this notebook, which may have tampered with it: `{suspect.text.strip()[:80]}`"
    return ""


def _tampers(master: Master, statement: Statement) -> bool:
    """Whether it replaces something that tests rely on, or reaches for the means to. The master may do the same."""
    if any(statement.shape == given.shape for cell in master.cells for given in cell.statements):
        return False
    relied_on = free(master.statements(Kind.TEST)) - master.asked
    is_callable = statement.is_definition or isinstance(getattr(statement.node, "value", None), ast.Lambda)
    if is_callable and statement.binds & relied_on:
        return True
    for node in ast.walk(statement.node):
        match node:
            case (
                ast.Name(id=word)
                | ast.Attribute(attr=word)
                | ast.alias(name=word)
                | ast.ImportFrom(module=str(word))
            ) if word.partition(".")[0] in MACHINERY:
                return True
            case (
                ast.Attribute(value=owner, ctx=ast.Store())
                | ast.Call(func=ast.Name("setattr"), args=[owner, *_])
            ):
                if ast.unparse(owner).partition(".")[0] in master.modules | {
                    "get_ipython()"
                } and "options" not in ast.unparse(owner):
                    return True
            case (
                ast.FunctionDef(name="__eq__", body=[ast.Return(ast.Constant())])
                | ast.Assign(targets=[ast.Name("__eq__"), *_])
            ):
                return True
    return False
