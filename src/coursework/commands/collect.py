"""`collect`: an LMS's download into submitted/."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from coursework.commands import Next
from coursework.commands.summary import counted, listed
from coursework.course.folder import Assignment
from coursework.course.release import load_master
from coursework.files import write_whole
from coursework.gradebook.rows import open_rows
from coursework.lms import collect as lms
from coursework.lms.table import to_csv
from coursework.pm25.demo_record import Samples, clear_samples
from coursework.recovery.choosing import choose

MOST_FILES_SHOWN = 20


def collect(assignment: Assignment, download: Path) -> Iterator[str]:
    course, master = assignment.course, load_master(assignment)

    def notebook_among(files: Mapping[str, bytes]) -> tuple[str, bytes] | None:
        try:
            choice = choose(master, files.items())
        except Exception:  # Whatever is wrong with it, it is collected, and `grade` says what.
            return None
        return choice.file, choice.content

    with open_rows(assignment) as ledger:
        collected = lms.collect(
            download,
            folder_of=assignment.submitted,
            known_ids={*ledger.names(), *assignment.students()},
            notebook_name=master.name,
            choose=notebook_among,
            zone=course.settings.zone,
        )
        names = {student.id: student.name for student in collected.students}
        ledger.enrol(names)
        if set(names) - set(Samples.of(course).students) and (cleared := clear_samples(course, keep=names)):
            yield f"Cleared the demo's {cleared} sample students."
        rows = [(file.path, file.fate, file.student, file.why) for file in collected.files]
        write_whole(assignment.export("collected.csv"), to_csv([("file", "fate", "student", "why"), *rows]))
    yield from _account(assignment, collected)
    yield Next(f"coursework grade {assignment.name}")


def _account(assignment: Assignment, collected: lms.Collected) -> Iterator[str]:
    outcomes = Counter(student.outcome for student in collected.students)
    fates = Counter(file.fate for file in collected.files)
    counts = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items())
    yield f"Collected {counted(len(collected.students), 'student')} from a {collected.lms} download: {counts}."
    counts = ", ".join(f"{fates[fate]} {fate}" for fate in ("taken", "superseded", "unrecognised"))
    yield f"Files: {counts}. Each is listed in {assignment.course.shown(assignment.export('collected.csv'))}."
    left = sorted(
        (file for file in collected.files if file.fate != "taken"), key=lambda f: f.fate, reverse=True
    )
    yield from (f"  {file.fate}: {file.path} ({file.why})" for file in left[:MOST_FILES_SHOWN])
    if without := [student.id for student in collected.students if not student.has_notebook]:
        yield f"No readable notebook for this assignment from: {listed(without)}"
