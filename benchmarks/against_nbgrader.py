"""Three classes through `coursework grade` and `feedback`, and through unconfigured nbgrader, on the same masters."""

import argparse
import compileall
import os
import shutil
import sysconfig
import tempfile
from pathlib import Path

from cohort import example_class, hardware, labelled_class, seeded_class, timed

import coursework

CLASSES = {"seeded": seeded_class, "labelled": labelled_class, "example": example_class}


def ours(course: Path, assignment: str) -> tuple[float, float]:
    return timed(course, "coursework", "grade", assignment), timed(
        course, "coursework", "feedback", assignment
    )


def stock(course: Path, assignment: str) -> tuple[float, float]:
    plain = course.with_name(f"stock-{assignment}")
    shutil.copytree(course / "source" / assignment, plain / "source" / assignment)
    for folder in course.glob(f"submitted/*/{assignment}"):
        shutil.copytree(folder, plain / folder.relative_to(course))
    timed(plain, "nbgrader", "generate_assignment", assignment)
    marks = timed(plain, "nbgrader", "autograde", assignment)
    return marks, timed(plain, "nbgrader", "generate_feedback", assignment)


def compare(name: str, course: Path) -> None:
    assignments = sorted({folder.name for folder in course.glob("submitted/*/*")})
    print(f"{name}: {len(list(course.glob('submitted/*/*')))} submissions", flush=True)
    totals = []
    for label, run in (("coursework", ours), ("nbgrader", stock)):
        marks, feedback = map(sum, zip(*(run(course, assignment) for assignment in assignments), strict=True))
        print(f"  {label:<11} marks {marks:6.1f} s, feedback {feedback:5.1f} s", flush=True)
        totals.append(marks + feedback)
    print(f"  {totals[1] / totals[0]:.1f}x", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--classes", nargs="+", choices=CLASSES, default=list(CLASSES))
    parser.add_argument("--size", type=int, default=60, help="of the seeded and example classes")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cores", type=int, default=2)
    options = parser.parse_args()
    for folder in (sysconfig.get_path("purelib"), Path(coursework.__file__).parent):
        compileall.compile_dir(folder, quiet=2, workers=0)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.cores])
    print(f"{hardware()}. Seed {options.seed}.", flush=True)
    for name in options.classes:
        with tempfile.TemporaryDirectory() as scratch:
            compare(name, CLASSES[name](Path(scratch, "course"), options.size, options.seed))


if __name__ == "__main__":
    main()
