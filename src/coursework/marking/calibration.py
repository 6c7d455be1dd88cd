"""Running the master and the blank release, to learn which tests can run outside the student's process."""

from collections.abc import Callable
from dataclasses import replace

from coursework.errors import MasterFails
from coursework.marking.attempts import Attempts, Calibration, score_of
from coursework.marking.outcomes import Outcome
from coursework.marking.placement import must_run_inside
from coursework.marking.runner import Runner
from coursework.notebook.master import Cell, Kind, Master
from coursework.recovery.reading import Submitted
from coursework.recovery.rebuild import rebuild


def calibrate(master: Master, new_runner: Callable[[], Runner]) -> Calibration:
    """A test runs outside if that gives the master full marks, and the blank no more than a kernel would."""

    def outcomes(inside: frozenset[Cell], *, solved: bool) -> dict[Cell, Outcome]:
        cells = [
            Submitted(
                c.source if solved and c.kind is Kind.ANSWER else c.released, c.is_code, c.grade_id, c.cell_id
            )
            for c in master.cells
        ]
        _, found = Attempts(new_runner(), Calibration(inside)).as_submitted(rebuild(master, cells).blocks)
        return {test: outcome for attempt in found.values() for test, outcome in attempt.tests.items()}

    def full(test: Cell, outcome: Outcome) -> bool:
        return not outcome.failed and score_of(test, outcome) == test.points

    tests = frozenset(master.of_kind(Kind.TEST))
    found = Calibration(frozenset(test for test in tests if must_run_inside(master, test)))
    in_kernel: dict[Cell, Outcome] = {}
    while True:
        solved, blank = outcomes(found.inside, solved=True), outcomes(found.inside, solved=False)
        failing = {test for test in tests if not full(test, solved[test])}
        passing = {test for test in tests - found.inside if score_of(test, blank[test])}
        if failing and not in_kernel:
            in_kernel = outcomes(tests, solved=True)
            _require_full_marks(master, in_kernel)
            found = replace(found, noisy=frozenset(test for test in tests if not full(test, in_kernel[test])))
        if passing:
            passing = {
                t for t, o in outcomes(tests, solved=False).items() if t in passing and not score_of(t, o)
            }
        wrong = passing | {test for test in failing if solved[test].failed or test not in found.noisy}
        if wrong <= found.inside:
            return found
        found = replace(found, inside=found.inside | wrong)


def _require_full_marks(master: Master, in_kernel: dict[Cell, Outcome]) -> None:
    faults = []
    for test, outcome in in_kernel.items():
        if outcome.failed and test.points:
            error = outcome.failure and f"raised {outcome.failure.kinds[0]}: {outcome.failure.message[:300]}"
            line = outcome.failed.text.strip().split("\n")[-1][:200]
            faults.append(f"\n  {test.name}: `{line}` {outcome.stop.reason if outcome.stop else error}")
        elif type(outcome.value) in (int, float) and 0 <= outcome.value < (test.points or 0):
            faults.append(
                f"\n  {test.name}: its last value, {outcome.value:g}, is its mark out of {test.points:g}"
            )
    if faults:
        lost = sum((test.points or 0) - score_of(test, outcome) for test, outcome in in_kernel.items())
        raise MasterFails(f"The master {master.name}.ipynb fails its own tests.{''.join(faults)}", lost)
