"""Finding one person in the class lists of every assignment, and taking them out."""

from collections.abc import Collection
from dataclasses import replace
from itertools import product

from coursework.course.folder import Course
from coursework.errors import CourseworkError
from coursework.gradebook import class_list
from coursework.lms import sheets
from coursework.lms.names import same_name, student_id
from coursework.lms.people import same_people
from coursework.lms.store import read_origin


def ids_of(course: Course, typed: str) -> set[str]:
    """Every id of ours that is this one person, across the assignments."""
    assignments = course.assignments()
    lists = {assignment: listed for assignment in assignments if (listed := class_list.read(assignment))}
    found = [(listed, listed.by_student[typed]) for listed in lists.values() if typed in listed.by_student]
    if not found and any(typed in assignment.students() for assignment in assignments):
        return {typed}
    found = found or [(listed, entry) for listed in lists.values() if (entry := listed.called(typed))]
    if not found:
        return {typed, student_id(typed)}
    first, entry = found[0]
    keys = {
        assignment: same_people(first.people, listed.people, same_keys=listed is first).get(entry.person.key)
        for assignment, listed in lists.items()
    }
    ids = {entry.student, *(lists[assignment].by_key[key].student for assignment, key in keys.items() if key)}
    if any(each.student not in ids for _, each in found):
        raise class_list.ambiguous(typed, (each for _, each in found))
    # Moodle's numbers repeat, so work that was collected without a sheet can be under another person's id.
    for assignment, id in product(assignments, ids):
        origin = read_origin(assignment.submitted(id))
        owners = lists[assignment].owners.get(id, []) if assignment in lists else []
        if not origin or origin.lms != "Moodle" or any(o.person.key == keys[assignment] for o in owners):
            continue
        if owners or not same_name(origin.name, entry.person.name):
            raise CourseworkError(
                f"{entry.label} shares the id {id} with {origin.name}, whose work is in "
                f"{course.shown(assignment.submitted(id))}. Move that folder to another id first."
            )
    return ids


def forget(course: Course, students: Collection[str]) -> None:
    """Take these people out of every class list, and their rows out of every stored sheet."""
    for assignment in course.assignments():
        if not (listed := class_list.read(assignment)):
            continue
        gone = {entry.person.key: entry for entry in listed.entries if entry.student in students}
        sheet = sheets.read(class_list.sheet_of(assignment))
        lines = {row.line for person, row in sheet.rows if person.key in gone}
        sheet.table.body = [row for row in sheet.table.body if row.line not in lines]
        remarks = {
            work: remark
            for work, remark in listed.remarks.items()
            if work not in students and not any(entry.person.label in remark for entry in gone.values())
        }
        entries = [entry for entry in listed.entries if entry.person.key not in gone]
        if entries:
            class_list.write(
                assignment, replace(listed, entries=entries, remarks=remarks), sheet.table.to_bytes()
            )
        else:
            class_list.path_of(assignment).unlink()
            class_list.sheet_of(assignment).unlink()
