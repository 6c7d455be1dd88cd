"""`data`: fetch the measurements, and put them beside the masters that read them."""

from collections.abc import Iterator
from pathlib import Path

from coursework.commands import Next
from coursework.course.folder import Course
from coursework.pm25 import dataset


def data(course: Course, source: Path | None = None) -> Iterator[str]:
    with course.locked():
        path = dataset.fetch(course.root, source)
        dataset.provide(course.root, [assignment.source for assignment in course.assignments()])
    yield f"The Wanshouxigong station's data is verified and in {course.shown(path)}."
    yield Next("coursework validate")
