"""Run every cell of each release with the solutions filled in. Run it in a course folder that has the data."""

import contextlib
import sys
from importlib.metadata import version
from types import ModuleType

from student_notebook import ROOT, Student, is_test

LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "matplotlib")
SMALL_SEARCH = """
forest_search.set_params(param_grid={"max_features": [1, 8], "n_estimators": [5], "max_samples": [0.1]})
"""

versions = [sys.version.split()[0], *map(version, LIBRARIES)]
row = "| " + " | ".join(".".join(each.split(".")[:2]) for each in versions) + " |"
assert row in (ROOT / "docs/students.md").read_text("utf-8"), f"docs/students.md does not claim {row}"

for assignment in ("part1", "lab"):
    with contextlib.chdir(f"source/{assignment}"):
        student = Student(assignment)
        sys.modules["__main__"] = ModuleType("__main__")  # Some checks patch names there, as in a kernel.
        student.names, ticks = vars(sys.modules["__main__"]), 0
        for name, cell in student.cells.items():
            if name == "full_search":  # The whole search takes ten minutes of processor time.
                student.type(SMALL_SEARCH)
            printed = student.run(name)
            ticks += is_test(cell) and "✓" in printed
        assert ticks >= 10, f"Only {ticks} checks of {assignment} printed their tick."
    print(f"{assignment}: every cell ran and {ticks} checks passed, on {' '.join(versions)}.")
