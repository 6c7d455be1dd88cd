"""Running cells in a student's process, and starting again without whatever killed it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from coursework.notebook.statements import Statement, without_fit
from coursework.sandbox.limits import Limits, Stopped, memory_reason
from coursework.sandbox.session import Failure, Session

PNG = b"\x89PNG\r\n\x1a\n"


@dataclass(frozen=True)
class Step:
    cell: object
    statements: tuple[Statement, ...]
    protect: frozenset[str] = frozenset()
    """Names that are put back as they were, once it has run."""
    seconds: float | None = None
    shown: bool = False
    """Whether to keep its figures and its last value, as a notebook would."""
    resilient: bool = False
    """Whether to carry on after any error."""


@dataclass
class Outcome:
    printed: str = ""
    figures: list[bytes] = field(default_factory=list)
    failure: Failure | None = None
    stop: Stopped | None = None
    seconds: float = 0.0


class Sitting:
    """A list of steps, and a process that has run them. The process is replaced whenever it is lost."""

    def __init__(self, start: Callable[[], Session], limits: Limits) -> None:
        self.start, self.limits = start, limits
        self.asked: list[Step] = []
        self.steps: list[Step] = []
        """The steps asked for, less the statements that were stopped."""
        self.outcomes: list[Outcome] = []
        self.running: Session | None = None
        self.position = 0

    def play(self, step: Step) -> Outcome:
        self.asked.append(step)
        self.steps.append(step)
        self.outcomes.append(Outcome())
        self.session()
        return self.outcomes[-1]

    def rewind_for(self, steps: Sequence[Step]) -> Sequence[Step]:
        """The steps still to play. What has run is kept only if these steps begin with it."""
        if self.asked != list(steps[: len(self.asked)]):
            self.close()
            self.asked, self.steps, self.outcomes = [], [], []
        return steps[len(self.asked) :]

    def session(self) -> Session:
        """A live process in which every step has run."""
        while True:
            if self.running is None or self.running.stopped:
                self.close()
                self.running = self.start()
            if self.position == len(self.steps):
                return self.running
            self._advance(self.running)

    def tidy(self) -> None:
        """Discard what a test made the answer draw."""
        with suppress(Stopped):
            self.session().ask("figures", False)

    def close(self) -> None:
        if self.running:
            self.running.close()
        self.running, self.position = None, 0

    def _advance(self, session: Session) -> None:
        step, outcome = self.steps[self.position], self.outcomes[self.position]
        self.steps[self.position] = replace(step, shown=False)
        session.meter.allow(step.seconds or self.limits.cpu_seconds)
        number = 0
        try:
            if step.protect and step.statements:
                session.ask("save", sorted(step.protect))
            for number, statement in enumerate(step.statements):
                failure = self._execute(session, step, number, outcome)
                if failure and not (statement.is_setup or step.resilient):
                    outcome.failure = failure
                    break
                outcome.failure = outcome.failure or failure
            if step.protect and step.statements:
                session.ask("restore")
            outcome.seconds = max(outcome.seconds, session.meter.used)
            number = len(step.statements)
            if step.statements and not outcome.stop:
                self._draw(session, step, outcome)
            self.position += 1
        except Stopped as stop:
            session.stopped, outcome.stop = stop, outcome.stop or stop
            outcome.seconds = max(outcome.seconds, session.meter.used)
            self.steps[self.position] = replace(step, statements=_cut(step.statements, number), shown=False)

    def _execute(self, session: Session, step: Step, number: int, outcome: Outcome) -> Failure | None:
        echo = step.shown and number == len(step.statements) - 1
        reply = session.ask("execute", step.statements[number].text, echo)
        if step.shown:
            outcome.printed = (outcome.printed + reply.printed)[: self.limits.output_kb * 1024 + 1]
        if reply.failure and "MemoryError" in reply.failure.kinds:
            raise Stopped(memory_reason(self.limits))
        if reply.value is True:  # It has started processes.
            session.meter.look()
        session.meter.check_disk()
        return reply.failure

    def _draw(self, session: Session, step: Step, outcome: Outcome) -> None:
        figures = session.ask("figures", step.shown).value
        if step.shown and type(figures) is list:
            outcome.figures = [image for image in figures if type(image) is bytes and image.startswith(PNG)]


def _cut(statements: tuple[Statement, ...], stopped: int) -> tuple[Statement, ...]:
    """A cell ends where it was stopped, unless it was only fitting a model."""
    if stopped < len(statements) and (unfitted := without_fit(statements[stopped])):
        return (*statements[:stopped], unfitted, *statements[stopped + 1 :])
    return statements[:stopped]
