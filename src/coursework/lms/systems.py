"""Every source of submissions, and telling which of them a download came from."""

from collections.abc import Sequence

from coursework.archive import Member
from coursework.lms.blackboard import Blackboard
from coursework.lms.brightspace import Brightspace
from coursework.lms.canvas import Canvas
from coursework.lms.download import is_system_file
from coursework.lms.moodle import Moodle
from coursework.lms.names import MAX_NAME_BYTES, student_id
from coursework.lms.plain import Plain
from coursework.lms.system import Expected, System, Upload

SYSTEMS: dict[str, System] = {
    system.name: system for system in (Moodle(), Brightspace(), Blackboard(), Plain(), Canvas())
}
"""Stricter formats come first, and win when two explain a download equally well."""


def recognise(members: Sequence[Member], expected: Expected) -> tuple[System, list[Upload]]:
    """The format that explains most notebooks, then most files, and the uploads as it reads them."""

    def explained(reading: tuple[System, list[Upload]]) -> tuple[int, int]:
        found = [member.name.lower() for upload in reading[1] for _, member in upload.files]
        return sum(name.endswith((".ipynb", ".zip")) for name in found), len(found)

    work = [member for member in members if not is_system_file(member)]
    system, uploads = max(((each, each.uploads(work, expected)) for each in SYSTEMS.values()), key=explained)
    return system, [upload for upload in uploads if len(student_id(upload.id).encode()) <= MAX_NAME_BYTES]
