"""What a test earns by the value of its last line."""

from numbers import Real
from typing import Any

from coursework.sandbox.wire_arrays import kind_of


def mark_for(value: Any, points: float) -> float:
    """As in nbgrader, a number is the test's mark. Unlike there, `False` and NaN earn nothing."""
    if type(value) is bool or (kind_of(value) == "generic" and value.dtype == bool):
        return points if value else 0.0
    if issubclass(type(value), Real):
        return float(value) if 0 <= float(value) <= points else 0.0
    return points
