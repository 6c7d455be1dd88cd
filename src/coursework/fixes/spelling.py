"""The names that a student may have meant: near misses, related functions, and what the usual modules offer."""

import importlib
from collections.abc import Collection, Iterable
from types import ModuleType

from rapidfuzz import fuzz

USUAL_IMPORTS = {"np": "numpy as np", "pd": "pandas as pd", "plt": "matplotlib.pyplot as plt"}
STANDARD = "math collections itertools functools statistics random copy operator"
LIBRARIES = (
    "numpy numpy.linalg pandas sklearn.metrics sklearn.model_selection sklearn.preprocessing scipy.stats"
)
SIBLINGS = """
    sum mean median, min max, argmin argmax, std var, any all, loc iloc ix, as_matrix to_numpy, iteritems
    items, append extend add, remove pop, sort reverse, sorted reversed list, floor ceil round int, zeros
    ones, sin cos, log log2 log10 exp, sum len, hstack vstack column_stack concatenate, dot multiply, sqrt
    square abs sign, keys values items, lower upper, head tail, nlargest nsmallest, arange linspace,
    transform fit_transform, asarray array, count index, list tuple set, ravel flatten, startswith endswith
"""
"""Each group, up to a comma, has functions that are easily taken for one another."""
SIBLING_GROUPS = [group.split() for group in SIBLINGS.split(",")]


def siblings(name: str) -> list[str]:
    return [other for group in SIBLING_GROUPS if name in group for other in group if other != name]


def modules(packages: Collection[str]) -> list[ModuleType]:
    """The modules that a name may have been meant to come from. A library counts if the master imports it."""
    libraries = [name for name in LIBRARIES.split() if name.partition(".")[0] in packages]
    return [importlib.import_module(name) for name in (*libraries, *STANDARD.split())]


def common_attributes(packages: Collection[str]) -> set[str]:
    """The public attributes of those modules, of their arrays and tables, and of Python's own containers."""
    owners: list[object] = [list, dict, str, set]
    for module in modules(packages):
        kinds = {"ndarray", "Series", "DataFrame"}.intersection(dir(module))
        owners += [module, *(getattr(module, kind) for kind in kinds)]
    return {word for owner in owners for word in dir(owner) if not word.startswith("_")}


def alike(name: str, others: Iterable[str], least: int = 70) -> dict[str, float]:
    """The five nearest of the others that are at `least` so many per cent like a name, each with a rank."""
    scores = sorted((-fuzz.ratio(name.lower(), other.lower()), other) for other in set(others) - {name})
    return {other: (100 + score) / 30 for score, other in scores[:5] if -score >= least}
