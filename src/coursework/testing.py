"""Helpers for hidden tests. Each works the same under the engine and in an ordinary kernel."""

import ast
import builtins
import copy
import re
import sys
from collections.abc import Callable
from types import FrameType, FunctionType
from typing import Any

import numpy as np

from coursework.sandbox.bridge import ForbiddenRoute, caller, expected
from coursework.sandbox.wire_arrays import copied


def in_notebook(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make `function` run where the answers are, on the objects themselves. Have it return plain data."""

    def run(*args: object, **kwargs: object) -> Any:
        call = caller.get()
        return call(function, *args, **kwargs) if call else function(*args, **kwargs)

    return run


def from_data(function: Callable[[], Any]) -> Callable[[], Any]:
    """For expected values that are slow to work out from the data files: done once, then copied."""
    blind = FunctionType(function.__code__, {**function.__globals__, "__builtins__": builtins})
    code = function.__code__
    constants = [constant for constant in code.co_consts if not isinstance(constant, type(code))]
    key = function.__name__, code.co_code, repr((constants, code.co_names))

    def value() -> Any:
        if key not in expected:
            expected[key] = blind()
        return copied(expected[key])

    return value


def unchanged(name: str, function: Callable[..., Any], *args: Any) -> Any:
    """Call a function on copies of the arguments, assert that it leaves them alone, and return its result."""
    copies = copy.deepcopy(args)
    result = function(*copies)
    for number, (before, after) in enumerate(zip(args, copies, strict=True), start=1):
        same = before.equals(after) if hasattr(before, "equals") else np.array_equal(before, after)
        assert same, (
            f"`{name}` changed its argument number {number}. `-=`, `inplace=True` and assigning to "
            "an item all alter the caller's object: work on a copy."
        )
    return result


def assert_proportional(name: str, got: Any, want: Any, part: str = "formula") -> None:
    """For part marks: results are right but for one constant factor."""
    got, want = np.ravel(np.array(got, dtype=float)), np.ravel(want)
    factor = got @ want / (want @ want) if got.shape == want.shape else 0
    assert abs(factor) > 1e-6 and np.allclose(got, factor * want, rtol=2e-3, atol=1e-3 * abs(factor)), (
        f"`{name}` does not match the {part} on new numbers, even allowing for a constant factor."
    )


def own_iteration(name: str, function: Callable[..., Any], solution: Any = None) -> Callable[..., Any]:
    """Wrap a function so that a call asserts that it loops, and takes its result from no library solver.

    Given the `solution`, a result far from it need not have looped: that is a slip, and not a closed form.
    """

    def run(*args: Any) -> Any:
        result, looped, borrowed = _with_solvers_spoilt(function, *args)
        if borrowed:
            raise ForbiddenRoute(
                f"`{name}` takes its result from a library solver, not from its own descent."
            )
        is_a_slip = solution is not None and not np.allclose(np.ravel(result), solution, rtol=0.1)
        assert looped or is_a_slip, (
            f"`{name}` does not repeat a step. Is the loop missing, or does it end at once?"
        )
        return result

    return run


@in_notebook
def _with_solvers_spoilt(function: Callable[..., Any], *args: Any) -> tuple[Any, bool, bool]:
    """Every solver's result is shifted. An answer that only compares with one is none the worse."""
    solvers = re.compile(
        r"(numpy|scipy).*(linalg|polynomial).*\.(?!_)\w*(solve|inv|lstsq|qr|chol|cg|polyfit)\w*"
    )
    notebook = sys.modules["__main__"]
    cells = "\n".join(getattr(notebook, "In", ["solve"]))
    may_solve = bool(re.search(r"solve|inv\b|lstsq|qr\b|chol|polyfit|scipy|\.fit\b|getattr", cells))
    lines: list[tuple[int, int]] = []
    spoilt: list[object] = []
    tracers: dict[int, Any] = {}

    def looped() -> bool:
        return len(lines) - len(set(lines)) >= 4

    def count(frame: FrameType, event: str, _: object) -> Any:
        if looped():
            frame.f_trace_lines, tracers[id(frame.f_code)] = False, None
            sys.settrace(trace if may_solve else None)  # Tracing would treble the time of a long descent.
        elif event == "line":
            lines.append((id(frame.f_code), frame.f_lineno))
        return count

    def spoil(frame: FrameType, event: str, value: Any) -> Any:
        for part in (value if isinstance(value, tuple) else [value]) if event == "return" else []:
            array = part.get("x") if isinstance(part, dict) else getattr(part, "coef_", part)
            if isinstance(array, np.ndarray) and array.dtype == float and array.flags.writeable:
                array += 100
                spoilt.append(array)
        return spoil

    def tracer_for(frame: FrameType) -> Any:
        module, called = frame.f_globals.get("__name__", ""), frame.f_code.co_name
        asked = frame.f_back is not None and frame.f_back.f_globals.get("__name__") == "__main__"
        optimiser = module.startswith("scipy.optimize") and asked and "prime" not in called
        model = module.startswith("sklearn.linear_model") and (called == "fit" or asked)
        if optimiser or model or solvers.fullmatch(f"{module}.{called}"):
            return spoil
        return count if module == "__main__" else None

    def trace(frame: FrameType, event: str, _: object) -> Any:
        if (key := id(frame.f_code)) not in tracers:
            tracers[key] = tracer_for(frame)
        return tracers[key]

    pristine, before, depth = copy.deepcopy(args), sys.gettrace(), sys.getrecursionlimit()
    sys.setrecursionlimit(max(depth, 12_000))  # Recursion is a way to repeat a step too.
    sys.settrace(trace)
    try:
        result = function(*args)
    except Exception as error:
        if not spoilt:
            raise
        result = error
    finally:
        sys.settrace(before)
        sys.setrecursionlimit(depth)
    if not spoilt:
        return result, looped(), False
    true = function(*pristine)
    if isinstance(result, Exception):
        return true, looped(), not isinstance(result, AssertionError)
    return true, looped(), not np.allclose(result, true, rtol=0.01, atol=0.01, equal_nan=True)


@in_notebook
def is_typed_in(name: str) -> bool:
    """Whether a variable was last given a number typed into the notebook, not one worked out there."""
    notebook, typed, numbers = sys.modules["__main__"], {"np", "math", "float", "round"}, []
    for source in getattr(notebook, "In", []):
        try:
            statements = ast.parse(source).body
        except SyntaxError:
            continue
        for statement in [
            statement for statement in statements if not isinstance(statement, ast.FunctionDef)
        ]:
            names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
            stored = {node.id for node in names if isinstance(node.ctx, ast.Store)}
            if isinstance(statement, ast.Assign) and all(
                n.id in typed for n in names if type(n.ctx) is ast.Load
            ):
                typed |= stored
                numbers += [node.value for node in ast.walk(statement) if isinstance(node, ast.Constant)]
            else:
                typed -= stored
    value = getattr(notebook, name)
    return name in typed and any(isinstance(n, int | float) and np.isclose(n, value, 1e-3) for n in numbers)
