"""Running the master's tests, in this trusted process, against the names in a student's process."""

import ast
import builtins
import contextlib
import io
import signal
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from numbers import Real
from types import CodeType
from typing import Any

import numpy as np

from coursework import testing
from coursework.marking.borrowing import carried_over, for_later_tests, own_copies
from coursework.marking.wording import Censor
from coursework.notebook.master import Cell, Kind, Master, Question
from coursework.notebook.statements import Statement, bound
from coursework.result import Verdict
from coursework.sandbox.limits import Limits, Stopped, memory_reason, out_of_cpu
from coursework.sandbox.session import Session

FILENAME = "<master>"


class _Builtins(dict[str, Any]):
    """The last place where a test looks for a name, and so the place to turn to the student's process."""

    fetch: Callable[[str], Any] | None = None

    def __missing__(self, name: str) -> Any:
        if self.fetch is None:
            raise NameError(f"name '{name}' is not defined")
        return self.fetch(name)


@cache
def _compiled(statement: Statement) -> CodeType:
    if isinstance(statement.node, ast.Expr):
        return compile(ast.Expression(statement.node.value), FILENAME, "eval", optimize=0)
    return compile(ast.Module([statement.node], []), FILENAME, "exec", optimize=0)


def warm_up(master: Master) -> None:
    """Import what the tests will, before the examiners are forked."""
    for cell in master.of_kind(Kind.PROVIDED, Kind.ANSWER, Kind.TEST):
        for statement in cell.statements if cell.kind is Kind.TEST else own_copies(master, cell):
            if statement.is_import:
                with contextlib.suppress(Exception):
                    exec(_compiled(statement), {})


class Examiner:
    """Holds the tests' own variables for one submission."""

    def __init__(self, master: Master, limits: Limits, censor: Censor) -> None:
        self.master, self.limits, self.censor = master, limits, censor
        self.builtins = _Builtins(
            {name: value for name, value in vars(builtins).items() if name not in master.asked}
        )
        self.names: dict[str, Any] = {"__name__": "__main__", "__builtins__": self.builtins}
        self.before: dict[Question, dict[str, Any]] = {}

    def return_to(self, question: Question) -> None:
        """Put the variables back as they were when the question was first reached."""
        self.names.clear()
        self.names.update(self.before[question])

    def _reach(self, test: Cell) -> None:
        self.before.setdefault(self.master.question_of[test], dict(self.names))

    def go_past(self, cell: Cell) -> None:
        """Keep step with a provided or answer cell: the names that it binds are now the notebook's."""
        for name in bound(cell.statements):
            self.names.pop(name, None)
        self._run_quietly(own_copies(self.master, cell))

    def skip(self, test: Cell, reason: str, done: int = 0) -> Verdict:
        """Fail a test, but still define what later tests take from it."""
        self._reach(test)
        self._run_quietly([s for s in test.statements[done:] if s in for_later_tests(self.master, test)])
        return Verdict(test.grade_id, 0.0, test.points or 0.0, reason)

    def refresh(self, test: Cell, session: Session) -> None:
        """Work out again, from a notebook with its mistakes mended, what later tests take from this one."""
        session.meter.allow(self.limits.cpu_seconds)
        with self._examining(session):
            self._run_quietly(carried_over(self.master, test))

    def judge(self, test: Cell, session: Session) -> Verdict:
        """Zero, unless every statement runs through and the student's process is still within its limits."""
        self._reach(test)
        value, done = None, 0
        try:
            with self._examining(session):
                for statement in test.statements:
                    value = eval(_compiled(statement), self.names)
                    done += 1
                if session.stopped:
                    raise session.stopped
        except Stopped as stop:
            session.stopped = session.stopped or stop
            return self.skip(test, f"When tested, the answer {stop.reason}.", done + 1)
        except (Exception, SystemExit) as error:
            return self.skip(test, self._reason(error, test, test.statements[done], session), done + 1)
        return _by_last_value(test, value)

    def _run_quietly(self, statements: Sequence[Statement]) -> None:
        for statement in statements:
            with contextlib.suppress(Exception, Stopped):
                eval(_compiled(statement), self.names)

    @contextlib.contextmanager
    def _examining(self, session: Session) -> Iterator[None]:
        def overrun(*_: object) -> None:
            raise out_of_cpu(self.limits)

        session.received, session.raised = [], False
        self.builtins.fetch, token = session.fetch, testing.caller.set(session.call)
        signal.signal(signal.SIGPROF, overrun)
        signal.setitimer(signal.ITIMER_PROF, self.limits.cpu_seconds, 1)
        try:
            with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
                yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            testing.caller.reset(token)
            self.builtins.fetch = None

    def _reason(self, error: BaseException, test: Cell, statement: Statement, session: Session) -> str:
        if failure := vars(error).get("failure"):
            if "MemoryError" in failure.kinds:
                session.stopped = Stopped(memory_reason(self.limits))
                return f"When tested, the answer {session.stopped.reason}."
            name = next(
                (n for n in self.master.asked if f"name '{n}' is not defined" == failure.message), None
            )
            if name and not failure.line:
                return (
                    f"`{name}` is not defined. Check its spelling, and that its cell runs without an error."
                )
            return f"When tested, the answer raised {self.censor.failure(failure)}."
        if not isinstance(error, AssertionError):
            return "The answer does not have the type or shape that the question asks for."
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        if (
            frame.f_code.co_filename in (FILENAME, testing.__file__)
            and error.args
            and type(error.args[0]) is str
        ):
            return self.censor.message(error.args[0], session.received)
        if statement.shape in {shown.shape for shown in test.released_statements}:
            return f"This check in the notebook failed: `{ast.unparse(statement.node)[:300]}`"
        return "The answer failed a hidden test."


def _by_last_value(test: Cell, value: object) -> Verdict:
    """As in nbgrader, a number at the end of a cell is its mark. `False` and NaN earn nothing."""
    points = score = test.points or 0.0
    if isinstance(value, bool | np.bool_):
        score = points if value else 0.0
    elif isinstance(value, Real):
        score = float(value) if 0 <= float(value) <= points else 0.0
    return Verdict(
        test.grade_id, score, points, "" if score == points else "The answer did not pass all of this test."
    )
