"""The PM2.5 course alone: its data, its demo and its sample class.

The engine imports nothing from here, and the commands call only these functions. They do nothing in another course.
"""

from collections.abc import Collection, Iterator

from coursework.course.folder import Assignment, Course
from coursework.errors import CourseworkError
from coursework.pm25 import dataset
from coursework.pm25.demo_record import clear_samples, sample_students

SYNTHETIC = "The data is the synthetic stand-in, not the real measurements."


def supply_data(assignment: Assignment) -> str:
    """Put the data beside a master of ours. Returns a warning if it is the stand-in, and else nothing."""
    return SYNTHETIC if dataset.provide(assignment.course.root, [assignment.source]) else ""


def uses_stand_in(assignment: Assignment) -> bool:
    return dataset.is_stand_in(assignment.source)


def are_samples(course: Course, students: Collection[str]) -> bool:
    """Whether all of these are the demo's, whose code is ours and needs no confinement."""
    return set(students) <= sample_students(course)


def before_marking(assignment: Assignment, students: Collection[str]) -> Iterator[str]:
    """Supply the data, and refuse to mark real work against the stand-in."""
    if warning := supply_data(assignment):
        if not (are_samples(assignment.course, students) or assignment.course.settings.allow_synthetic_data):
            raise CourseworkError(f"{warning} Run `coursework data` before marking real work.")
        yield warning


def after_collecting(course: Course, students: Collection[str]) -> Iterator[str]:
    """Real work replaces the demo's class."""
    if not are_samples(course, students) and (count := clear_samples(course, keep=students)):
        yield f"Cleared the demo's {count} sample students."
