"""What the engine shares with `coursework.testing`. That module imports NumPy, and the engine need not."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

caller: ContextVar[Callable[..., Any] | None] = ContextVar("caller", default=None)
"""How the examiner calls into the student's process, while it runs a test."""

expected: dict[tuple[str, bytes, str], object] = {}
"""The values of `@from_data` functions, by each one's name and code."""


class ForbiddenRoute(AssertionError):
    """The answer gets its result in a way that the question rules out, so no small fix is looked for."""
