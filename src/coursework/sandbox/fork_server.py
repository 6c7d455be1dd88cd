"""Starting the zygote, and asking it for processes. Quick to import, so that the zygote can start early."""

import json
import os
import site
import socket
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from coursework.sandbox.confine import ABI_CEILING, PACKAGE

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
MALLOC = ("arena_max=1", "hugetlb=1", "mmap_threshold=33554432", "trim_threshold=67108864")
FIXED = {
    **ONE_THREAD,
    "JOBLIB_MULTIPROCESSING": "0",  # `n_jobs=-1` runs in turn: the class already fills the cores.
    "LOKY_MAX_CPU_COUNT": "1",
    # Page faults are most of a child's overhead: keep freed memory, and take it in huge pages.
    "GLIBC_TUNABLES": ":".join(f"glibc.malloc.{tunable}" for tunable in MALLOC),
    "MPLBACKEND": "agg",
    "NBGRADER_EXECUTION": "autograde",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
}
INHERITED = ("HOME", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "MPLCONFIGDIR", "XDG_CACHE_HOME", ABI_CEILING)
START = "import sys; sys.path.append(sys.argv.pop()); from coursework.sandbox.zygote import main; main()"


class ForkServer:
    """Shared by every examiner forked after it. The zygote ends when the last of them has gone."""

    def __init__(self, *, confined: bool, secrets: Sequence[Path]) -> None:
        self._control, theirs = socket.socketpair()
        self._lifelines: dict[int, socket.socket] = {}
        inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
        with theirs:
            self._zygote = subprocess.Popen(
                [sys.executable, "-P", "-c", START, str(theirs.fileno()), str(PACKAGE.parent)],
                env={**FIXED, **inherited, "PYTHONUSERBASE": site.getuserbase()},
                pass_fds=[theirs.fileno()],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                cwd="/",
                start_new_session=True,
            )
        settings = {
            "confined": confined,
            "secrets": list(map(str, secrets)),
            "temporary": tempfile.gettempdir(),
        }
        assert self._zygote.stdin
        with self._zygote.stdin as pipe:
            pipe.write(json.dumps(settings).encode())

    def lifeline(self) -> socket.socket:
        """This process's line to its own warden, which looks after one child at a time."""
        if os.getpid() not in self._lifelines:
            self._lifelines[os.getpid()], theirs = socket.socketpair()
            with theirs:
                socket.send_fds(self._control, [b"."], [theirs.fileno()])
        return self._lifelines[os.getpid()]

    def close(self) -> None:
        self._control.close()
        self._zygote.kill()
        self._zygote.wait()
