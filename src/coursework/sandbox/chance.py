"""Making chance repeat itself, so that a notebook gets the same mark every time."""

import os
import random
import sys
from typing import Any

SEED = 738_209_451
"""No question would ask for this seed. If it were 0, an answer could pass without setting the seed that it should."""
_entropy = random.Random(0)


def reseed() -> None:
    _entropy.seed(0)
    random.seed(SEED)
    if numpy := sys.modules.get("numpy.random"):
        numpy.seed(SEED)


def replace_entropy() -> None:
    """Generators that are given no seed, such as `default_rng()`, take one from a fixed stream."""
    seed = random.Random.seed

    def fixed_seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        seed(self, _entropy.getrandbits(64) if a is None else a, version)

    # NumPy asks `secrets` for its seeds, which asks `random._urandom`. `os.urandom` is left to name files.
    vars(random).update(_urandom=_entropy.randbytes, seed=fixed_seed.__get__(vars(random)["_inst"]))
    random.Random.seed = fixed_seed  # type: ignore[method-assign]


def keep_across_forks() -> None:
    """Python reseeds `random` in a fork, which would undo a provided cell's seed."""
    saved: list[Any] = [None]
    os.register_at_fork(
        before=lambda: saved.__setitem__(0, random.getstate()),
        after_in_child=lambda: random.setstate(saved[0]),
    )
