"""The folders that hold one student's work, in any assignment and with any `directory_structure`."""

import glob
from pathlib import Path

from coursework.course.folder import Course

STEPS = ("submitted", "autograded", "feedback")
STUDENT, ASSIGNMENT = "\0", "\1"


def student_folders(course: Course, student: str | None) -> list[Path]:
    """Everyone's, if `student` is None. Assignments whose masters have since been removed count too."""
    found: set[Path] = set()
    for step in STEPS:
        parts = course.path(step, STUDENT, ASSIGNMENT).parts
        last = max(number for number, part in enumerate(parts) if STUDENT in part)
        pattern = glob.escape(str(Path(*parts[: last + 1]))).replace(ASSIGNMENT, "*")
        pattern = pattern.replace(STUDENT, "*" if student is None else glob.escape(student))
        # Where the student's name comes last, earlier attempts are shelved beside the folder and not inside it.
        parent, _, name = pattern.rpartition("/")
        for each in (pattern, f"{parent}/.superseded/{name}", f"{parent}/.{name}.incoming"):
            found.update(path for path in map(Path, glob.glob(each)) if path.is_dir())  # noqa: PTH207
    return sorted(found)
