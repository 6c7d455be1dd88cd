"""What runs in each examiner process. Importing it loads the scientific stack."""

import gc
import multiprocessing
import os
import signal
import traceback
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from coursework.batch.autograded import render
from coursework.course.folder import Assignment
from coursework.errors import CourseworkError
from coursework.files import ATTEMPT
from coursework.marking.mark import mark
from coursework.notebook.master import Master
from coursework.recovery.reading import files_in
from coursework.result import Done
from coursework.sandbox import linux
from coursework.sandbox.fork_server import ForkServer
from coursework.sandbox.limits import cap_memory

MEMORY_MB = 2048
_given: dict[str, Any] = {}


def begin(assignment: Assignment, master: Master, fork_server: ForkServer) -> None:
    linux.die_with_parent()
    if (parent := multiprocessing.parent_process()) and parent.pid != os.getppid():
        os._exit(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threadpool_limits(1)
    cap_memory(MEMORY_MB)
    os.chdir(assignment.source)
    _given.update(master=master, fork_server=fork_server, limits=assignment.course.settings.limits)


def mark_folder(key: str, folder: Path) -> tuple[str, Done | str]:
    gc.collect()  # The last submission's frames are few objects but many megabytes, so they would linger.
    try:
        marked = mark(files=files_in(folder), collected=(folder / ATTEMPT).exists(), **_given)
        return key, Done(marked.result, render(_given["master"], marked, _given["limits"].output_kb))
    except CourseworkError:
        raise
    except Exception:
        return key, traceback.format_exc(limit=-3)
