"""`erase`: every trace of a student, or of the class at the year's end."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from coursework.commands import Next
from coursework.commands.summary import counted, listed
from coursework.course.folder import Course
from coursework.erasing.folders import in_exchange, student_folders
from coursework.erasing.gradebook import enrolled
from coursework.erasing.plan import Plan
from coursework.erasing.subject import Subject
from coursework.errors import CourseworkError
from coursework.gradebook import class_list


def erase(
    course: Course, student: str | None = None, everyone: bool = False, yes: bool = False
) -> Iterator[str]:
    if bool(student) == everyone:
        raise CourseworkError("Name one student, as in `coursework erase ID`, or erase the class with --all.")
    with course.locked():
        known = _everyone(course)
        ids = class_list.ids_of(course, student) if student else known
        if student and not (ids := {each for each in ids if each in known or _has_files(course, each)}):
            raise CourseworkError(f"There is no student {student!r} in this course. Nothing was erased.")
        plan = Plan.make(course, Subject.of(course, ids), everyone=everyone)
        who = (
            f"the whole class ({counted(len(ids), 'student')})"
            if everyone
            else listed(sorted(plan.subject.ids))
        )
        yield f"This erases {who} from every assignment. It cannot be undone."
        yield from _described(plan)
        if not (yes or _is_confirmed()):
            raise CourseworkError("Nothing was erased. Answer yes, or add --yes.")
        plan.carry_out()
        yield f"Erased {who}."
        if left := plan.still_named():
            yield f"These are not ours to change, and still name them: {_shown(course, left)}"
    if (course.root / ".git").exists():
        yield "Anything that was committed to git is still in its history."
    yield Next("delete any copies elsewhere: markers' pages, the LMS's downloads, and backups.")


def _everyone(course: Course) -> set[str]:
    found = enrolled(course)
    for assignment in course.assignments():
        people, settings = class_list.read(assignment), course.settings
        found.update(assignment.students(), (entry.student for entry in (people.entries if people else [])))
        found.update(
            str(who)
            for times in (settings.extensions, settings.received)
            for who in times.get(assignment.name, {})
        )
    return found


def _has_files(course: Course, student: str) -> bool:
    """Their assignment may have been removed, or their work may still be in the exchange."""
    is_a_name = "/" not in student and not student.startswith(".")
    return is_a_name and bool(student_folders(course, student) or in_exchange(course, [student], []))


def _described(plan: Plan) -> Iterator[str]:
    yield "  From the gradebook and the class lists: names, marks, comments, adjustments and log entries."
    for label, paths in (
        ("Deleted", plan.own),
        ("Deleted" if plan.everyone else "Deleted, to be made again by their commands", plan.remade),
        ("Their rows, files or entries are taken out of", list(plan.edited)),
    ):
        if paths:
            yield f"  {label}: {_shown(plan.course, paths)}"
    if plan.subject.teams:
        yield f"  Kept, as it is also their team's: the work of {listed(sorted(set(plan.subject.teams.values())))}"


def _shown(course: Course, paths: Sequence[Path]) -> str:
    return listed([str(course.shown(path)) for path in paths])


def _is_confirmed() -> bool:
    try:
        return input("Erase? [yes/no] ").strip().lower() in ("y", "yes")
    except (EOFError, OSError):
        print()
        return False
