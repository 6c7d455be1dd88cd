"""What a test that ran to its end earns by the value of its last line."""

from numbers import Real
from typing import Any

from coursework.sandbox.wire_arrays import kind_of


def mark_for(value: Any, points: float, has_assert: bool) -> float:
    """As in nbgrader, a number is the test's mark. Unlike there, `False` and NaN earn nothing.

    Where an `assert` decides, a comparison on the last line is only there for the student to look at.
    """
    if type(value) is bool or (kind_of(value) == "generic" and value.dtype == bool):
        return points if value or has_assert else 0.0
    if issubclass(type(value), Real):
        return float(value) if 0 <= float(value) <= points else 0.0
    return points
