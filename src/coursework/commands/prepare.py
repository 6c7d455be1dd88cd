"""Before the students start: `data`, `release` and `validate`."""

from collections.abc import Iterator
from pathlib import Path

from coursework.commands import Next
from coursework.course import release as releasing
from coursework.course.folder import Course
from coursework.course.leaks import leaks
from coursework.errors import CourseworkError
from coursework.gradebook.rows import open_rows
from coursework.pm25 import dataset

SYNTHETIC = "The data is the synthetic stand-in, not the real measurements."


def data(course: Course, source: Path | None = None) -> Iterator[str]:
    with course.locked():
        path = dataset.fetch(course.root, source)
        dataset.provide(course.root, [assignment.source for assignment in course.assignments()])
    yield f"The Wanshouxigong station's data is verified and in {course.shown(path)}."
    yield Next("coursework validate")


def release(course: Course, name: str | None = None, check: bool = False) -> Iterator[str]:
    for assignment in course.assignments(name):
        if not check and dataset.provide(course.root, [assignment.source]):
            raise CourseworkError(f"{SYNTHETIC} It is not for students. Run `coursework data` first.")
        master = releasing.load_master(assignment)
        if problems := list(leaks(assignment, master)):
            raise CourseworkError("\n  ".join([f"{assignment.name} would give away a secret:", *problems]))
        if check and not releasing.is_current(assignment, master):
            raise CourseworkError(
                f"{course.shown(assignment.release)} is out of date. Run `coursework release`."
            )
        if check:
            yield f"{course.shown(assignment.release)} is current."
            continue
        with open_rows(assignment) as ledger:
            ledger.sync(master.release)
            releasing.write_notebook(assignment, master)
            bundle = releasing.write_bundle(assignment, master)
        yield f"Released {course.shown(assignment.release)}, and {course.shown(bundle)} with its data."
    then = "give students the zip. When their work is in: coursework collect ASSIGNMENT PATH"
    yield Next("coursework validate" if check else then)


def validate(course: Course, name: str | None = None, full: bool = False) -> Iterator[str]:
    from coursework.batch.validate import validate as prove

    failed = []
    for assignment in course.assignments(name):
        if synthetic := dataset.provide(course.root, [assignment.source]):
            yield f"{assignment.name}: {SYNTHETIC} Its figures prove nothing about those."
        if full:
            yield f"{assignment.name}: running every cell, which may take some minutes…"
        found = prove(assignment, full=full, real_data=not synthetic)
        yield (
            f"{assignment.name}: the master earns {found.master_score:g} of {found.points:g}, "
            f"and the blank release {found.blank_score:g}."
        )
        yield from (f"  Reproduced: {line}" for line in found.references)
        yield from (f"  Problem: {problem}" for problem in found.problems)
        if full:
            yield f"  The notebook as it ran: {course.shown(assignment.export('executed.ipynb'))}"
        failed += [assignment.name] if found.problems else []
    if failed:
        raise CourseworkError(
            f"Not valid: {', '.join(failed)}. Mend the master in source/, then validate again."
        )
    yield "Nothing secret would be released."
    yield Next("coursework release")
