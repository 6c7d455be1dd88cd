"""Marking many folders at once, each in an examiner process."""

import atexit
import gc
import multiprocessing
import os
import signal
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from coursework.course.folder import Assignment
from coursework.course.release import load_masters
from coursework.errors import CourseworkError
from coursework.notebook.master import Master
from coursework.result import Done, Result
from coursework.sandbox.fork_server import ForkServer


@cache
def fork_server_for(root: Path, *, confined: bool) -> ForkServer:
    """Its zygote takes a second to warm up, so ask early. It lasts as long as this process."""
    fork_server = ForkServer(confined=confined, secrets=[root])
    atexit.register(fork_server.close)
    return fork_server


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Job:
    """One submission to mark."""

    path: Path
    """A student's folder, or one file."""
    earlier: Sequence[Result] = ()
    """Each notebook's stored result, if these very files were marked before. What still holds is kept."""


class MasterFails(CourseworkError):
    """The master does not pass its own tests, so no mark made with it could be trusted."""


def mark_class(
    assignment: Assignment, jobs: Mapping[str, Job], *, confined: bool, processes: int | None = None
) -> Iterator[tuple[str, list[Done] | str]]:
    """Yields each key as it is finished, with a result for each notebook or with why the marker itself failed.

    Raises `MasterFails` before it yields anything.
    """
    server, masters = fork_server_for(assignment.course.root, confined=confined), load_masters(assignment)
    folders = {"": assignment.source} | {key: job.path for key, job in jobs.items()}
    found = [dict(mark_all(assignment, m, folders, server, processes or all_cores())) for m in masters]
    for own in (done.pop("") for done in found):
        if failed := [own] if isinstance(own, str) else [v.test for v in own.result.verdicts if v.reason]:
            raise MasterFails(f"The master of {assignment.name} fails its own {', '.join(failed)}.")
    for key in jobs:
        errors = [error for done in found if isinstance(error := done[key], str)]
        yield key, errors[0] if errors else [each for done in found if isinstance(each := done[key], Done)]


def mark_all(
    assignment: Assignment, master: Master, folders: Mapping[str, Path], fork_server: ForkServer, jobs: int
) -> Iterator[tuple[str, Done | str]]:
    """Yields each folder's key as it is finished, with its result or with why the marker itself failed."""
    from coursework.batch import worker  # Slow, and a run with nothing to mark has no need of it.
    from coursework.marking.examiner import warm_up

    warm_up(master)
    gc.freeze()
    context, others = multiprocessing.get_context("fork"), set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(
        min(jobs, len(folders)), context, worker.begin, (assignment, master, fork_server)
    )
    try:
        # Ctrl-C waits until the examiners exist, so that it never lands in one that is starting.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        futures = [pool.submit(worker.mark_folder, key, folder) for key, folder in folders.items()]
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        finished = as_completed(futures)
        del futures  # Or every marked notebook would stay in memory.
        for future in finished:
            yield future.result()
    except BrokenProcessPool:
        raise CourseworkError(
            "An examiner process was killed. What is done is saved: run this again."
        ) from None
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for examiner in set(multiprocessing.active_children()) - others:
            examiner.kill()
            examiner.join()
        gc.unfreeze()
