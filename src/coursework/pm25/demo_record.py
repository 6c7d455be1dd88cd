"""What the demo added to a course folder, so that exactly that can be taken away again."""

import json
import shutil
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from coursework.course.folder import Course
from coursework.files import write_whole
from coursework.gradebook import tables as book


@dataclass
class DemoRecord:
    students: list[str] = field(default_factory=list)
    exports: list[str] = field(default_factory=list)
    made_gradebook: bool = False

    @classmethod
    def of(cls, course: Course) -> "DemoRecord":
        return cls(**json.loads(_path(course).read_bytes())) if _path(course).exists() else cls()

    def save(self, course: Course) -> None:
        write_whole(_path(course), json.dumps(asdict(self)).encode())


def _path(course: Course) -> Path:
    return course.root / course.directory.submitted_directory / ".demo.json"


def real_students(course: Course) -> list[str]:
    with book.opened(course.directory) as gradebook:
        enrolled = {student.id for student in gradebook.students}
    submitted = {student for assignment in course.assignments() for student in assignment.students()}
    return sorted((enrolled | submitted) - set(DemoRecord.of(course).students))


def clear_samples(course: Course, keep: Iterable[str] = ()) -> int:
    """Remove the sample students' files and marks. Returns how many there were."""
    samples, directory = DemoRecord.of(course), course.directory
    students = set(samples.students) - set(keep)
    if students:
        with book.opened(directory) as gradebook:
            book.remove_students(gradebook, students)
    for step in (directory.submitted_directory, directory.autograded_directory, directory.feedback_directory):
        for student in students:
            shutil.rmtree(course.root / step / student, ignore_errors=True)
    for name in samples.exports:
        (course.exports / name).unlink(missing_ok=True)
    _path(course).unlink(missing_ok=True)
    return len(students)


Samples = DemoRecord
