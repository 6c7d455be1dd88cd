"""Starting the fork server, and asking it for wardens. This is quick to import, so that the server starts early."""

import json
import os
import pickle
import site
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from coursework.errors import CourseworkError
from coursework.sandbox.confine import ABI_CEILING, PACKAGE
from coursework.sandbox.figures import BACKEND
from coursework.sandbox.limits import Limits

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
MALLOC = ("arena_max=1", "hugetlb=1", "mmap_threshold=65536")
FIXED = {
    **ONE_THREAD,
    "JOBLIB_MULTIPROCESSING": "0",  # With this, `n_jobs=-1` uses one core. The class already fills the others.
    "LOKY_MAX_CPU_COUNT": "1",
    # Page faults are most of a child's overhead. Large blocks are kept out of the heap until it starts, so that
    # it finds no freed ones there to copy, and takes its own in huge pages.
    "GLIBC_TUNABLES": ":".join(f"glibc.malloc.{tunable}" for tunable in MALLOC),
    "MPLBACKEND": BACKEND,
    "NBGRADER_EXECUTION": "autograde",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
}
INHERITED = ("HOME", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "MPLCONFIGDIR", "XDG_CACHE_HOME", ABI_CEILING)
START = """
import sys
sys.path.insert(0, sys.argv.pop())
import coursework  # This very copy of the package, even if another is installed.
sys.path.append(sys.path.pop(0))
from coursework.sandbox.warden import main
main()
"""


class ForkServer:
    """It is shared by every examiner that is forked after it."""

    def __init__(
        self, preload: Iterable[str], *, confined: bool, secrets: Sequence[Path], readable: Sequence[str]
    ) -> None:
        self._control, theirs = socket.socketpair()
        inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", START, str(theirs.fileno()), str(PACKAGE.parent)],
                env={**FIXED, **inherited, "PYTHONUSERBASE": site.getuserbase()},
                pass_fds=[theirs.fileno()],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                cwd="/",
                start_new_session=True,
            )
        settings = {
            "preload": list(preload),
            "confined": confined,
            "secrets": list(map(str, secrets)),
            "readable": list(readable),
            "temporary": tempfile.gettempdir(),
        }
        assert self._process.stdin
        with self._process.stdin as pipe:
            pipe.write(json.dumps(settings).encode())

    def new_warden(self) -> socket.socket:
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self._control, [b"."], [theirs.fileno()])
        return ours

    def close(self) -> None:
        self._control.close()
        self._process.kill()
        self._process.wait()


class Checkpoint:
    """A warden that has run a notebook's opening cells. It forks one child at a time from there."""

    def __init__(
        self,
        server: ForkServer,
        limits: Limits,
        files: Mapping[str, Path],
        opening: Sequence[tuple[str, Sequence[str]]] = (),
    ) -> None:
        """`opening` has each cell's text and its statements. They are trusted, and run unconfined."""
        self.limits = limits
        try:
            self.socket = server.new_warden()
            self.socket.sendall(pickle.dumps((limits, dict(files), opening)))
            self.is_ready, self.pid, folder = json.loads(self.socket.recv(4096) or b'[false, 0, ""]')
        except OSError as error:
            raise CourseworkError(f"Could not start a process for student code: {error}") from error
        self.folder = Path(folder)

    def reset(self) -> None:
        """Put its folder back as it was. That is also done after each child."""
        self.socket.sendall(b".")
        self.socket.recv(1)

    def close(self) -> None:
        self.socket.close()
