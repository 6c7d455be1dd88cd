"""The text that the search may edit, the steps that run round it, and the way back from an edit to a notebook."""

import ast
import builtins
import re
from dataclasses import replace

from coursework.fixes.names import alike
from coursework.fixes.syntax import syntax_error
from coursework.marking import plan
from coursework.marking.follow_through import Best
from coursework.notebook.dialects import as_plain_python
from coursework.notebook.graph import statement_using
from coursework.notebook.master import Kind, Question
from coursework.notebook.statements import Statement, bound, first_error, free, parse
from coursework.recovery.blocks import Block

ONLY_SPELL_NUMBERS = {"np", "math", "float", "round"}
PART = "\n#<part>\n"


class Subject:
    """`source` is the functions that the answer takes from the student's other cells, and then the answer.

    Lines that only print or draw stand in it as comments, so that they are not run for every candidate.
    """

    def __init__(self, question: Question, best: Best, *, inside: bool) -> None:
        self.question, self.blocks, self.inside = question, best.blocks, inside
        self.own = [block for block in self.blocks if block.answers(question) and block.source]
        self.answer = "\n\n".join(block.source.strip("\n") for block in self.own)
        statements = [statement for block in self.own for statement in block.statements]
        steps = list(plan.with_substitutions(self.blocks, best.replaced, inside=True))
        at = max((n + 1 for n, step in enumerate(steps) if step.block in self.own), default=0)
        # An edit may bring in any name that the model answer uses, that a broken line mentions, or that is misspelt.
        mentioned = {word for s in statements if s.error for word in re.findall(r"\w+", s.text)}
        self.known = bound(
            s for block in self.blocks if block.kind is not Kind.TEST for s in block.statements
        )
        mentioned.update(
            *(
                alike(name, self.known, least=60)
                for name in free(statements) - self.known - set(vars(builtins))
            )
        )
        every = replace(
            statement_using(free(question.solution) | free(statements) | mentioned),
            binds=question.asked | bound(statements),
        )
        steps = [
            step
            for step in [*steps[:at], plan.Step(Block(""), every), *steps[at:]]
            if step.block not in self.own
        ]
        steps = plan.Plan(steps, inside=True).slice(
            lambda step: step.statement is every or step.block.cell in question.tests,
            also=lambda step: inside and not plan.is_spare(step.block, best.replaced),
        )
        at = next(n for n, step in enumerate(steps) if step.statement is every)
        self.before, self.after = steps[:at], steps[at + 1 :]
        self.graph = plan.Plan(self.after, inside=True).graph
        self.parameters = [
            n.arg
            for _, s in self.before
            if s.is_definition and s.binds & free(statements)
            for n in ast.walk(s.node)
            if isinstance(n, ast.arg)
        ]
        imports = [s.text for block in self.blocks if block.cell for s in block.statements if s.is_import]
        self.packages = set(re.findall(r"^(?:from|import) (\w+)", "\n".join(imports), re.MULTILINE))
        asked = {
            name
            for block in self.blocks
            if block.kind is Kind.ANSWER and block.question
            for name in block.question.asked
        }
        self.helpers = [
            step
            for step in self.before
            if not step.block.cell and step.statement.is_definition and not step.statement.binds & asked
        ]
        is_a_dialect = "get_ipython" in free(statements) or (
            syntax_error(self.answer) and not first_error(statements)
        )
        text = as_plain_python(self.answer) if is_a_dialect else self.answer
        self.display_lines = (
            [] if inside else [s.text for s in parse(text) if self._only_displays(s, statements)]
        )
        for number, line in enumerate(self.display_lines):
            text = f"\n{text}\n".replace(f"\n{line}\n", f"\n#<display {number}>\n", 1)[1:-1]
        self.source = PART.join([*(step.statement.text for step in self.helpers), text])

    def _only_displays(self, statement: Statement, statements: list[Statement]) -> bool:
        """While a name that was asked for is missing, any line may be the one that works it out."""
        if isinstance(statement.node, ast.Raise):
            return True
        if not self.question.asked <= bound(s for s in statements if not s.error):
            return False
        variables = bound(s for s in statements if not s.is_import) | statement.changes
        is_only_fitted = (
            statement.calls_on <= self.question.asked and ".fit(" in statement.text and not statement.binds
        )
        return is_only_fitted or not (statement.touches & variables or statement.is_import)

    @property
    def has_work(self) -> bool:
        """An answer whose results are typed in, or that ignores what it is given, is never the start of a fix."""
        statements = parse(self.parts(self.source)[-1])
        if first_error(statements):
            return True
        if functions := [s.node for s in statements if isinstance(s.node, ast.FunctionDef)]:
            return not all(map(is_typed_in, functions))
        nodes = [node for statement in statements for node in ast.walk(statement.node)]
        is_built = any(
            isinstance(node, ast.BinOp | ast.List | ast.Dict | ast.ClassDef | ast.Lambda) for node in nodes
        )
        return is_built or bool(free(statements) - ONLY_SPELL_NUMBERS)

    def names_read_by(self, position: int) -> set[str]:
        needed = self.graph.needed_by([position]) if 0 <= position < len(self.after) else ()
        return {name for n in needed for name in self.graph.uses[n]}

    @staticmethod
    def start_of_answer(source: str) -> int:
        return source.rindex(PART) + len(PART) if PART in source else 0

    def parts(self, source: str) -> list[str]:
        """An edited source as the text of each helper, and then of the answer with its display lines put back."""
        return re.sub(r"#<display (\d+)>", lambda found: self.display_lines[int(found[1])], source).split(
            PART
        )

    def notebook(self, source: str, aliases: list[str]) -> list[Block]:
        """The whole notebook with this edited source in it."""
        *helpers, answer = self.parts(source)
        statements = [s for s in parse("\n".join([answer, *aliases])) if not isinstance(s.node, ast.Raise)]
        changed = dict.fromkeys(self.own, Block(""))
        changed[self.own[0]] = replace(
            self.own[0], source=answer, statements=tuple(statements), is_fixed=True
        )
        for (block, old), text in zip(self.helpers, helpers, strict=False):
            if text != old.text:
                current = changed.get(block, block)
                new = tuple(each for s in current.statements for each in (parse(text) if s is old else [s]))
                changed[block] = replace(
                    current, source=current.source.replace(old.text, text), statements=new, is_fixed=True
                )
        return [changed.get(block, block) for block in self.blocks]


def variables(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)} - ONLY_SPELL_NUMBERS


def is_typed_in(function: ast.FunctionDef) -> bool:
    """Whether it takes arguments, and yet uses no variable or always returns a value that was typed."""
    returns = [node for node in ast.walk(function) if isinstance(node, ast.Return)]
    match function.body[-2:]:
        case [ast.Assign([ast.Name(name)], value), ast.Return(ast.Name(returned))] if name == returned:
            is_fixed = not variables(value)
        case [*_, ast.Return(ast.expr() as value)]:
            is_fixed = not variables(value) and any(
                type(getattr(n, "value", 0)) is float for n in ast.walk(value)
            )
        case _:
            is_fixed = False
    return bool(function.args.args) and (not variables(function) or (is_fixed and len(returns) == 1))
