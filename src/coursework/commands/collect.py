"""`collect`: an LMS's download into submitted/, and its sheet into the class list."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from coursework import pm25
from coursework.commands import Next
from coursework.commands.summary import counted, listed
from coursework.commands.upload import about_people
from coursework.course.folder import Assignment
from coursework.course.release import load_masters
from coursework.files import write_whole
from coursework.gradebook import class_list
from coursework.gradebook.linking import Linker
from coursework.gradebook.rows import open_rows
from coursework.lms import collect as lms
from coursework.lms.system import Expected
from coursework.lms.table import to_csv
from coursework.notebook.master import Master
from coursework.recovery.choosing import choose

MOST_FILES_SHOWN = 20


def collect(assignment: Assignment, download: Path, sheet: Path | None = None) -> Iterator[str]:
    course, masters = assignment.course, load_masters(assignment)
    with open_rows(assignment) as rows:
        linker = Linker(rows, sheet)
        collected = lms.collect(
            download,
            Expected(assignment.notebooks, {*rows.names(), *assignment.students()}, linker.people),
            ids_for=linker.ids_for,
            folder_of=assignment.submitted,
            choosers={master.name: partial(_notebook_among, master, masters) for master in masters},
            zone=course.settings.zone,
        )
        cleared = list(pm25.after_collecting(course, [student.id for student in collected.students]))
        people = linker.link(with_download=True) if linker.sheet else None
        if people:
            linker.save(people)
        rows.enrol({student.id: student.origin.name for student in collected.students})
        labels = {who: f"{name} ({who})" if name else who for who, name in class_list.cohort(rows).items()}
        fates = [("file", "fate", "student", "why"), *collected.files]
        write_whole(assignment.export("collected.csv"), to_csv(fates))
    yield from cleared
    yield from _account(assignment, collected, labels)
    if people and linker.sheet:
        teams = len({entry.work for entry in people.entries if entry.team})
        handed_in = f"; {counted(teams, 'team')} handed in" if teams else ""
        yield f"The class list has {counted(len(people.entries), 'student')}{handed_in}."
        yield from about_people(assignment, people, linker.sheet, labels)
    yield Next(assignment.command("grade"))


def _notebook_among(
    master: Master, masters: list[Master], files: Mapping[str, bytes]
) -> tuple[str, bytes] | None:
    try:
        choice = choose(master, files.items(), others=[other for other in masters if other is not master])
    except Exception:  # Whatever is wrong with the files, they are collected, and `grade` says what it is.
        return None
    return choice.file, choice.content


def _account(assignment: Assignment, collected: lms.Collected, labels: Mapping[str, str]) -> Iterator[str]:
    effects = Counter(student.effect for student in collected.students)
    fates = Counter(file.fate for file in collected.files)
    counts = ", ".join(f"{count} {effect}" for effect, count in effects.items())
    yield f"Collected {counted(len(collected.students), 'student')} from a {collected.lms} download: {counts}."
    counts = ", ".join(f"{fates[fate]} {fate}" for fate in ("taken", "superseded", "unrecognised"))
    yield f"Files: {counts}. Each is listed in {assignment.course.shown(assignment.export('collected.csv'))}."
    left = [file for fate in ("unrecognised", "superseded") for file in collected.files if file.fate == fate]
    yield from (f"  {file.fate}: {file.path} ({file.why})" for file in left[:MOST_FILES_SHOWN])
    for notebook in assignment.notebooks:
        what = f"{notebook}.ipynb" if len(assignment.notebooks) > 1 else "notebook for this assignment"
        if without := [labels[student.id] for student in collected.students if notebook in student.missing]:
            yield f"No readable {what} from: {listed(without)}"
    for student in collected.students:
        if student.origin.comment:
            yield f"{labels[student.id]} wrote: {student.origin.comment}"
