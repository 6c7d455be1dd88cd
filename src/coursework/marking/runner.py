"""Running steps in a student's process, within the limits, and going on in a new process if it is lost."""

import ast
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from coursework.marking.examiner import Examiner
from coursework.marking.outcomes import Outcome, Run
from coursework.marking.plan import Plan, Step
from coursework.notebook.graph import Graph
from coursework.notebook.master import Kind, Master, Question
from coursework.notebook.statements import Statement, first_error, parse
from coursework.recovery.blocks import Block
from coursework.sandbox.limits import Limits, Stopped, memory_reason
from coursework.sandbox.session import Failure, Session
from coursework.sandbox.wire import GIVEN_FILE, OWN_FILE, TEST_FILE

PNG = b"\x89PNG\r\n\x1a\n"
OUT_OF_TIME = Stopped("was not run, as the notebook had used up its time", out_of_time=True)


class Runner:
    """Everything that is run for one submission, so that all of it shares one limit on time."""

    def __init__(self, master: Master, limits: Limits, start: Callable[[], Session], opening: int) -> None:
        """A new session has already run the master's provided cells above position `opening`."""
        self.master, self.limits, self.start, self.opening = master, limits, start, opening
        self.seconds_left = limits.submission_seconds
        self.timed_out: dict[Statement, dict[frozenset[Statement], Stopped]] = {}
        """What each slow statement depended on. It is not run again unless something there has changed."""
        self.unfitted: dict[Statement, Statement] = {}
        self.seconds_searching = 0.0

    def run(
        self, steps: Sequence[Step], *, inside: bool, like_a_kernel: bool = False, draw: bool = False
    ) -> Run:
        """In a kernel, a cell ends at its first error. Otherwise only a test does."""
        process = Process(self, steps, inside=inside, like_a_kernel=like_a_kernel, draw=draw)
        try:
            return process.run(len(steps))
        finally:
            process.close()


@dataclass
class Process:
    """One run of some steps. With `inside`, tests run in the student's process like any other cell."""

    runner: Runner
    steps: Sequence[Step]
    inside: bool
    like_a_kernel: bool = False
    draw: bool = False

    def __post_init__(self) -> None:
        self.examiner = Examiner(self.runner.master)
        self.running: Session | None = None
        self.done: list[int] = []
        self.stuck: set[int] = set()
        self.testing_time = Counter[Question | None]()

    @cached_property
    def graph(self) -> Graph:
        return Plan(self.steps, inside=self.inside).graph

    def run(self, end: int) -> Run:
        outcomes = {}
        for block, group in groupby(range(end), lambda position: self.steps[position].block):
            is_test = block.kind is Kind.TEST
            if is_test or not (block.cell and block.cell.index < self.runner.opening):
                outcomes[block] = outcome = self._run_block(block, list(group), is_test)
                self.runner.seconds_left -= outcome.seconds
                self.testing_time[block.question] += outcome.seconds * is_test  # type: ignore[assignment]
        return outcomes

    def session(self, position: int) -> Session:
        """A live process. A new one first replays what the steps from here on depend on."""
        while self.running is None or self.running.stopped:
            self.close()
            self.running = session = self.runner.start()
            needed = self.graph.needed_by(range(position, len(self.steps))) if self.done else set()
            for earlier in [n for n in self.done if n in needed]:
                session.meter.allow(self.runner.limits.cpu_seconds)
                try:
                    self._execute(session, earlier, self.steps[earlier].statement.text)
                except Stopped:
                    self.done.remove(earlier)
                    break
                finally:
                    self.runner.seconds_left -= session.meter.used
        return self.running

    def close(self) -> None:
        if self.running:
            self.running.close()

    def _run_block(self, block: Block, positions: list[int], is_test: bool) -> Outcome:
        runner, statements = self.runner, [self.steps[n].statement for n in positions]
        limit = runner.limits.cpu_seconds - self.testing_time[block.question] * is_test
        allowed = min(limit, runner.seconds_left / 3)
        stops = [stop for n in positions if is_test and (stop := self._known_stop(n))]
        stops += [OUT_OF_TIME] if runner.seconds_left < runner.limits.cpu_seconds / 10 else []
        known = stops[0] if stops else None
        session = (
            None
            if known or (is_test and not self.stuck.isdisjoint(positions))
            else self.session(positions[0])
        )
        if session:
            session.meter.allow(allowed)
        if is_test and not self.inside and block.cell:
            outcome = self.examiner.run(block.cell, statements, session)
            if session and not outcome.stop:
                with suppress(Stopped):
                    session.ask("end_cell", False)
        else:
            outcome = self._play(block, positions, session) if session else Outcome()
        if session:
            outcome.seconds, outcome.was_hurried = session.meter.used, allowed < limit
        else:
            outcome.failed, outcome.stop, outcome.was_hurried = statements[0], known, known is OUT_OF_TIME
        if session and outcome.failure and "MemoryError" in outcome.failure.kinds:
            outcome.stop = session.stopped = Stopped(memory_reason(runner.limits))
        if outcome.stop and outcome.stop.out_of_time:
            if session and outcome.failed:
                self._note_time_out(positions[statements.index(outcome.failed)], outcome.stop)
            if is_test:
                answer = [n for n, step in enumerate(self.steps) if step.block.answers(block.question)]
                self.stuck |= self.graph.affected_by(answer)
        return outcome

    def _play(self, block: Block, positions: list[int], session: Session) -> Outcome:
        outcome, is_test = Outcome(), block.kind is Kind.TEST
        cell: str | None = "\n".join(self.steps[n].statement.text for n in positions)
        if self.like_a_kernel and first_error(block.statements):
            positions = [n for n in positions if self.steps[n].statement.error][:1]
        try:
            for position in positions:
                statement = self.steps[position].statement
                if stop := self._known_stop(position):
                    outcome.failed, outcome.stop = outcome.failed or statement, stop
                if stop or (position in self.stuck and not statement.is_import):
                    continue
                first, outcome.failed = outcome.failed, statement
                failure, cell = self._execute(session, position, cell, outcome), None
                self.done.append(position)
                outcome.failed, outcome.failure = (
                    first or (statement if failure else None),
                    outcome.failure or failure,
                )
                # Imports, magics and shell commands depend on the machine, so one that fails is passed over.
                is_setup = statement.is_import or "get_ipython" in statement.reads
                if failure and (is_test or (self.like_a_kernel and not is_setup)):
                    break
            reply = session.ask("end_cell", self.like_a_kernel and not (block.cell or outcome.failed))
            session.meter.check_disk()
        except Stopped as stop:
            outcome.failed, outcome.stop, session.stopped = outcome.failed or statement, stop, stop
            return outcome
        outcome.printed += reply.printed
        match reply.value:
            case (value, bool(complained), int(count), list(pictures)):
                outcome.value, outcome.complained, outcome.figure_count = value, complained, count
                outcome.figures = [png for png in pictures if type(png) is bytes and png.startswith(PNG)]
        return outcome

    def _execute(
        self, session: Session, position: int, cell: str | None, outcome: Outcome | None = None
    ) -> Failure | None:
        block, statement = self.steps[position]
        if statement.error:
            return Failure(("SyntaxError",), statement.error.partition(": ")[2], "")
        text = self.runner.unfitted.get(statement, statement).text
        file = TEST_FILE if block.kind is Kind.TEST else GIVEN_FILE if block.cell else OWN_FILE
        reply = session.ask("execute", text, cell, file, self.draw)
        if outcome:
            outcome.printed = (outcome.printed + reply.printed)[: self.runner.limits.output_kb * 1024 + 1]
        if reply.value is True:  # It has started processes.
            session.meter.look()
        return reply.failure

    def _inputs(self, position: int) -> frozenset[Statement]:
        return frozenset(self.steps[n].statement for n in self.graph.needed_by([position]))

    def _known_stop(self, position: int) -> Stopped | None:
        earlier = self.runner.timed_out.get(self.steps[position].statement)
        return earlier.get(self._inputs(position)) if earlier else None

    def _note_time_out(self, position: int, stop: Stopped) -> None:
        """So that a statement is not run again on the same inputs. A slow fit is run again without the fit."""
        block, statement = self.steps[position]
        if not block.cell and (unfitted := _without_fit(statement)):
            self.runner.unfitted[statement] = unfitted
            self.done.append(position)
            return
        self.runner.timed_out.setdefault(statement, {})[self._inputs(position)] = stop


def _without_fit(statement: Statement) -> Statement | None:
    """`search = Search(…).fit(X, y)` as `search = Search(…)`, since scikit-learn's `fit` returns its own object."""
    match statement.node:
        case ast.Assign(targets=targets, value=ast.Call(func=ast.Attribute(value=model, attr="fit"))):
            return parse(" = ".join(map(ast.unparse, [*targets, model])))[0]
        case ast.Expr(value=ast.Call(func=ast.Attribute(attr="fit"))):
            return parse("pass")[0]
    return None
