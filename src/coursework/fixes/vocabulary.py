"""Every edit worth trying on an answer, with the likeliest first."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from coursework.fixes import names
from coursework.fixes.calls import changed_calls, renamed_keyword
from coursework.fixes.edits import Code, Cost, Edit
from coursework.fixes.expressions import changed_expressions
from coursework.fixes.lines import changed_lines, deletion, first_values
from coursework.fixes.model import Model, borrowed
from coursework.fixes.screen import Trial
from coursework.fixes.subject import Subject
from coursework.fixes.wrappings import wrapped_and_unwrapped

MOST_PLACES = 3
SELF_COMPARED = re.compile(r"(?<![\w.])(\w+) *(?:[<>]=?|[=!]=) *\1(?![\w.\[(])")
COMMON_WORDS = frozenset(
    "the this that and not are has its for with from shoul needs here does wrong gave missi probl resul "  # noqa: SIM905
    "numbe funct which each one have".split()
)
"""Words are compared by their first five letters."""
ONLY_HERE = {"ModuleNotFoundError", "PermissionError", "FileNotFoundError", "OSError"}


def edits_for(subject: Subject, source: str, trial: Trial, habits: Collection[str]) -> list[Edit]:
    """`trial` says how this text failed. `habits` are the mistakes that the student made in earlier answers."""
    code = Code(source)
    model = Model(subject.question.solution, code)
    line = range(*code.starts[trial.line - 1 : trial.line + 1]) if 0 < trial.line <= len(code.lines) else ()
    edits = list(_for_the_error(subject, code, model, trial))
    for edit in edits:
        edit.rank -= 3 - 1.5 * any(start in line for start, _, _ in edit.splices)
    others = [*names.other_names(code, model, subject.known), *changed_expressions(code, model)]
    others += [*wrapped_and_unwrapped(code, model), *changed_calls(code, model, subject.parameters)]
    others += [*changed_lines(code), *borrowed(code, model)]
    if trial.error == "NameError":  # Only an edit to the line that uses the name can get past this.
        others = [edit for edit in others if any(start in line for start, _, _ in edit.splices)]
    edits += others
    edits += _repeated(edits)

    unreached = _unreached(code, subject.names_read_by(trial.failed))
    hints = _words(trial.message) - _words(" ".join(subject.question.asked))
    if trial.error != "AssertionError":  # Python's own messages mostly repeat the names in the code.
        hints = hints & {"float", "int", "axis", "list", "tuple", "loop", "insid", "stop", "empty", "trans"}
    # What the model answer says about a piece of code means less the less alike the two answers are.
    weight = 0.4 + model.likeness
    for edit in edits:
        edit.rank -= weight * model.pull(edit, source) + 3 * (edit.habit in habits)
        edit.rank -= 1.5 * any(start in line for start, _, _ in edit.splices)
        edit.rank -= 1.8 * min(2, len(hints & _words(edit.why))) if hints else 0
    reached = [
        e for e in edits if e.splices and not all(any(s[0] in span for span in unreached) for s in e.splices)
    ]
    reached = [edit for edit in reached if not _says_nothing(edit, source)]
    return sorted(reached, key=lambda edit: edit.rank)


def _says_nothing(edit: Edit, source: str) -> bool:
    """An edit such as `x > x` could pass the tests, but would teach nothing."""
    start, end, text = edit.splices[0]
    return text.isidentifier() and bool(
        SELF_COMPARED.search(source[max(0, start - 20) : start] + text + source[end : end + 20])
    )


@lru_cache(maxsize=2048)
def _words(text: str) -> set[str]:
    """A failed check's message often names the mistake in the same words as the edit that mends it."""
    words = re.findall(r"\w+=\w+|[A-Za-z]{3,}|\(\)", text)
    return {word.lower()[:5] for word in words} - COMMON_WORDS


def _for_the_error(subject: Subject, code: Code, model: Model, trial: Trial) -> Iterator[Edit]:
    """The error's message came from the student's process, so it only picks among names that are already known."""
    about = [
        word for word in re.findall(r"'(\w+)'", trial.message) if word in code.words | subject.question.asked
    ]
    if trial.error == "NameError" and about and about[0] in subject.question.asked and not trial.line:
        yield from names.misnamed(code, about[0], subject.question.asked)
    elif trial.error in ("NameError", "UnboundLocalError") and about:
        yield from first_values(code, about[0])
        yield from names.undefined(
            code, about[0], model, subject.known, subject.packages, subject.start_of_answer(code.source)
        )
    elif trial.error == "TypeError" and about and "keyword" in trial.message:
        yield from renamed_keyword(code, about[0], subject.packages)
    elif trial.error == "AttributeError" and about:
        yield from names.misspelt_attribute(code, about[-1], model, subject.packages)
    imported = {part.asname or part.name for part in code.nodes if isinstance(part, ast.alias)}
    is_unavailable = trial.error == "NameError" and about and about[0] in imported | subject.known
    for node in code.nodes if trial.error in ONLY_HERE or is_unavailable else ():
        if isinstance(node, ast.Expr | ast.Import | ast.ImportFrom) and node.lineno <= trial.line <= (
            node.end_lineno or 0
        ):
            yield deletion(
                code, node, "This line cannot run during marking, and was left out.", -1, Cost.NONE
            )


def _repeated(edits: list[Edit]) -> list[Edit]:
    """The same edit made at each of the two or three places where it fits."""
    alike = defaultdict(list)
    for edit in edits:
        alike[edit.habit, edit.why if "`" in edit.why and edit.habit.count("{}") else ""].append(edit)
    together = []
    for group in alike.values():
        splices = sorted({splice for edit in group for splice in edit.splices})
        if 1 < len(group) <= MOST_PLACES and all(a[1] <= b[0] and a[0] < b[0] for a, b in pairwise(splices)):
            together.append(replace(group[0], splices=tuple(splices), rank=max(e.rank for e in group) + 0.5))
    return together


def _unreached(code: Code, used: set[str]) -> list[range]:
    """The functions that the failing check never calls."""
    functions = {node.name: node for node in code.tree.body if isinstance(node, ast.FunctionDef)}
    others = [node for node in code.tree.body if not isinstance(node, ast.FunctionDef)]
    waiting = [*others, *(functions.pop(name) for name in used & functions.keys())]
    if not used or len(waiting) == len(others):
        return []
    while waiting:
        called = {node.id for node in ast.walk(waiting.pop()) if isinstance(node, ast.Name)}
        waiting += [functions.pop(name) for name in called & functions.keys()]
    return [range(*code.span(function)) for function in functions.values()]
