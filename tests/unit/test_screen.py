"""The screen, run in this process on a stand-in for the shell."""

import signal
from types import SimpleNamespace

import pytest

from coursework.fixes.screen import Screen
from coursework.fixes.trial import Trial


@pytest.fixture
def trial_of():
    handler = signal.getsignal(signal.SIGPROF)
    shell = SimpleNamespace(user_ns={"In": []}, compile=SimpleNamespace(flags=0))
    shell.compiled = lambda text, file: compile(text, file, "exec")
    checks = [("assert f(0) == 0", True, None), ("assert f(3) == 3", True, None)]
    screen = Screen(shell, checks, used=(), is_random=False, apart=True, is_plain=True)
    yield lambda source: Trial(*screen.screen([source], (), most_turns=50, seconds=5, count_calls=False)[0])
    signal.signal(signal.SIGPROF, handler)


def test_an_endless_loop_is_reported_when_an_earlier_check_failed_in_another_way(trial_of):
    endless = trial_of("def f(n):\n    while n:\n        pass\n    return 1 / n")
    assert (endless.error, endless.line, endless.was_cut_short) == ("ZeroDivisionError", 4, True)
    right = trial_of("def f(n):\n    return n")
    assert right.passed
    assert not right.was_cut_short
