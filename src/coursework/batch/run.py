"""Marking what is new or changed, and recording it."""

from dataclasses import dataclass, field

from tqdm import tqdm

from coursework.batch import pool
from coursework.course import fingerprint
from coursework.course.release import load_master
from coursework.errors import CourseworkError
from coursework.files import TIMESTAMP, write_whole
from coursework.gradebook.rows import Rows
from coursework.sandbox.confine import why_unavailable

MASTER = "/the master"
"""Marked with the class whenever the rules are new. No student's folder can have this name."""


@dataclass
class Batch:
    marked: list[str] = field(default_factory=list)
    unchanged: int = 0
    master_fails: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    """Students on whom the marker itself broke, with its traceback."""


def run_batch(ledger: Rows, students: list[str], *, jobs: int | None, force: bool, confined: bool) -> Batch:
    assignment = ledger.assignment
    rules = fingerprint.of_rules(assignment)
    work = {student: fingerprint.of_work(assignment, student) for student in students}

    def is_current(student: str) -> bool:
        record = ledger.records.get(student)
        return bool(record and (record.work, record.rules) == (work[student], rules))

    due = [s for s in students if force or not is_current(s) or not assignment.autograded(s).exists()]
    batch = Batch(unchanged=len(students) - len(due))
    if not due:
        return batch
    if confined and (cause := why_unavailable()):
        raise CourseworkError(
            f"Students' code cannot be confined here: {cause}. It could read the solutions and change your "
            f"files. Mark on another machine, or accept that with `coursework grade {assignment.name} --no-sandbox`."
        )
    fork_server = pool.fork_server_for(assignment.course.root, confined=confined)
    master = load_master(assignment)
    ledger.sync(master.release)
    folders = {student: assignment.submitted(student) for student in due}
    if not any(record.rules == rules for record in ledger.records.values()):
        folders[MASTER] = assignment.source
    finished = pool.mark_all(assignment, master, folders, fork_server, jobs or pool.all_cores())
    for student, done in tqdm(
        finished, f"Marking {assignment.name}", len(folders), unit=" notebooks", leave=False, disable=None
    ):
        if isinstance(done, str):
            batch.failed[student] = done
            continue
        if student == MASTER:
            batch.master_fails = [verdict.test for verdict in done.result.verdicts if verdict.reason]
            continue
        write_whole(assignment.autograded(student), done.notebook)
        if (stamp := folders[student] / TIMESTAMP).is_file():
            write_whole(assignment.autograded(student).with_name(stamp.name), stamp.read_bytes())
        ledger.save(student, done.result, work[student], rules)
        batch.marked.append(student)
    return batch
