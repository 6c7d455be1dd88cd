"""Every edit worth trying on an answer, with the likeliest first."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from coursework.fixes import names
from coursework.fixes.borrowing import borrowed
from coursework.fixes.calls import changed_calls, renamed_keyword
from coursework.fixes.code import Code
from coursework.fixes.edits import Cost, Edit, Habit
from coursework.fixes.expressions import changed_expressions
from coursework.fixes.lines import changed_lines, deletion, first_values
from coursework.fixes.mix_ups import mixed_up_names
from coursework.fixes.model import Model
from coursework.fixes.subject import Subject
from coursework.fixes.trial import Trial
from coursework.fixes.wrappings import rewritten_values
from coursework.notebook.names import names_in

MOST_PLACES = 3
SELF_COMPARED = re.compile(r"(?<![\w.])(\w+)(?:(?: *(?:[<>]=?|[=!]=) *| or )\1(?![\w.\[(])| = \1 *\n)")
COMMON_WORDS = {
    "the", "this", "that", "and", "not", "are", "has", "its", "for", "with", "from", "shoul", "needs", "here",
    "does", "wrong", "gave", "missi", "probl", "resul", "numbe", "funct", "which", "each", "one", "have",
}  # fmt: skip
"""Words are compared by their first five letters."""
TELLING_WORDS = {"float", "int", "axis", "list", "tuple", "loop", "insid", "stop", "empty", "trans", "argum"}
"""Python's own messages mostly repeat the names in the code, so only these words of theirs count."""
MAY_FAIL_ONLY_HERE = {"ModuleNotFoundError", "PermissionError", "FileNotFoundError", "OSError"}


def edits_for(subject: Subject, source: str, trial: Trial, habits: Collection[Habit]) -> list[Edit]:
    """`trial` says how this text failed. `habits` are the mistakes that the student made in earlier answers."""
    code = Code(source)
    model = Model(subject.question.solution, code)
    line, number = range(0), trial.line or _line_named(code, trial.message, subject.question.asked)
    if 0 < number <= len(code.lines):
        line = range(code.starts[number - 1], code.starts[number])
    edits = list(_for_the_error(subject, code, model, trial))
    for edit in edits:
        edit.rank -= 1.5 if _touches(edit, line) else 3
    # Only an edit to the line that uses an undefined name can get past it.
    edits += [
        e for e in _for_any_answer(subject, code, model) if trial.error != "NameError" or _touches(e, line)
    ]
    edits += _repeated(edits, source)

    used = subject.names_read_by(trial.failed)
    unreached = _unreached(code, used)
    if trial.error == "AssertionError" and used & subject.question.asked:
        unreached += _other_results(code, used, subject.question.asked)
    edits = [edit for edit in edits if _may_help(edit, unreached) and not _says_nothing(edit, source)]
    hints = _words(trial.message) - _words(" ".join(subject.question.asked))
    if trial.error != "AssertionError":
        hints &= TELLING_WORDS
    # What the model answer says about a piece of code means less the less alike the two answers are.
    weight = 0.4 + model.likeness
    needed_before = {habit.kind for habit in habits}
    for edit in edits:
        edit.rank -= weight * model.pull(edit, source) + (3 if edit.kind in needed_before else 0)
        if line and _touches(edit, line):
            edit.rank -= 1.5
        if hints:
            edit.rank -= 1.8 * min(2, len(hints & _words(edit.why)))
    return sorted(edits, key=lambda edit: edit.rank)


def _for_any_answer(subject: Subject, code: Code, model: Model) -> Iterator[Edit]:
    yield from names.other_names(code, model, subject.known)
    yield from mixed_up_names(code, subject.known)
    yield from changed_expressions(code, model)
    yield from rewritten_values(code, model)
    yield from changed_calls(code, model, subject.parameters)
    yield from changed_lines(code)
    yield from borrowed(code, model)


def _line_named(code: Code, message: str, asked: Collection[str]) -> int:
    """A failed check may quote a key or a keyword. This is the one line that has it, or else 0."""
    quoted = set(re.findall(r"`(\w+)`", message)) - {*asked, *code.variables(code.tree)}
    numbers = [n for n, line in enumerate(code.lines, 1) if quoted.intersection(re.findall(r"\w+", line))]
    return numbers[0] if len(numbers) == 1 and not code.lines[numbers[0] - 1].startswith("def ") else 0


def _touches(edit: Edit, line: range) -> bool:
    return any(start in line for start, _, _ in edit.splices)


def _may_help(edit: Edit, unreached: list[range]) -> bool:
    """Whether it changes any code that the failing check runs."""
    if not unreached:
        return bool(edit.splices)
    return any(all(start not in span for span in unreached) for start, _, _ in edit.splices)


def _says_nothing(edit: Edit, source: str) -> bool:
    """An edit such as `x > x` or `x = x` could pass the tests, but would teach nothing."""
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
    asked, packages = subject.question.asked, subject.packages
    named = [word for word in re.findall(r"'(\w+)'", trial.message) if word in code.words or word in asked]
    match trial.error, named:
        case "NameError", [name, *_] if name in asked and not trial.line:
            yield from names.misnamed(code, name, asked)
        case "NameError" | "UnboundLocalError", [name, *_]:
            yield from first_values(code, name)
            yield from names.never_defined(code, name, model, packages, subject.start_of_answer(code.source))
            yield from names.unquoted(code, name, model)
            yield from names.misspelt_name(code, name, subject.known)
        case "TypeError", [name, *_] if "keyword" in trial.message:
            yield from renamed_keyword(code, name, packages)
        case "TypeError" | "IndexError", _ if re.search(r"\bfloat|integer", trial.message):
            yield from (edit for edit in rewritten_values(code, model) if edit.kind == "int({})")
        case "AttributeError", [*_, name]:
            yield from names.misspelt_attribute(code, name, model, packages)
    # A name that the notebook does define is missing because its import or its cell cannot run here.
    imported = {part.asname or part.name for part in code.nodes if isinstance(part, ast.alias)}
    is_unavailable = trial.error == "NameError" and named and named[0] in imported | subject.known
    if trial.error in MAY_FAIL_ONLY_HERE or is_unavailable:
        yield from _left_out(code, trial.line)


def _left_out(code: Code, line: int) -> Iterator[Edit]:
    why = "This line cannot run during marking, and was left out."
    for node in code.nodes:
        is_spare = isinstance(node, ast.Expr | ast.Import | ast.ImportFrom)
        if is_spare and node.lineno <= line <= node.end_lineno:
            yield deletion(code, node, why, -1, Cost.NONE)


def _repeated(edits: list[Edit], source: str) -> list[Edit]:
    """The same edit made at each of the two or three places where it fits."""
    alike = defaultdict(list)
    for edit in edits:
        # A wrapping fits almost anywhere, so it is grouped by the expression that its reason quotes.
        is_a_wrapping = "{}" in edit.kind and "`" in edit.why
        alike[edit.kind, edit.why if is_a_wrapping else ""].append(edit)
    together = []
    for group in [group for group in alike.values() if 1 < len(group) <= MOST_PLACES]:
        splices = sorted({splice for edit in group for splice in edit.splices})
        if all(start < later and end <= later for (start, end, _), (later, _, _) in pairwise(splices)):
            # A mistake that fits twice in one line was probably made twice.
            is_one_line = "\n" not in source[splices[0][0] : splices[-1][0]]
            rank = max(edit.rank for edit in group) + (-0.1 if is_one_line else 0.5)
            context = "".join(sorted({edit.context for edit in group}))
            together.append(replace(group[0], splices=tuple(splices), rank=rank, context=context))
    return together


def _other_results(code: Code, used: set[str], asked: Collection[str]) -> list[range]:
    """The statements that set only names which are asked for, and on which the failing check does not depend."""
    spans, needed = [], set(used)
    for node in reversed(code.tree.body):
        targets = set().union(*map(names_in, node.targets)) if isinstance(node, ast.Assign) else set()
        if targets and targets <= set(asked) - needed:
            spans.append(range(*code.span(node)))
        else:
            needed |= names_in(node)
    return spans


def _unreached(code: Code, used: set[str]) -> list[range]:
    """The functions that the failing check never calls."""
    functions = {node.name: node for node in code.tree.body if isinstance(node, ast.FunctionDef)}
    others = [node for node in code.tree.body if not isinstance(node, ast.FunctionDef)]
    waiting = [*others, *(functions.pop(name) for name in used & functions.keys())]
    if not used or len(waiting) == len(others):
        return []
    while waiting:
        called = names_in(waiting.pop())
        waiting += [functions.pop(name) for name in called & functions.keys()]
    return [range(*code.span(function)) for function in functions.values()]
