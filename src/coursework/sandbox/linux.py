"""Process controls that Linux has and Python's library lacks. Elsewhere they do nothing."""

import ctypes
import signal
import struct
import sys

PR_SET_PDEATHSIG, PR_SET_SECCOMP, PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 1, 22, 36, 38
M_TRIM_THRESHOLD, M_TOP_PAD, M_MMAP_THRESHOLD = -1, -2, -3
SECCOMP_MODE_FILTER, BPF_INSTRUCTION_BYTES = 2, 8
CAPABILITY_VERSION_3, CAP_DAC_READ_SEARCH = 0x20080522, 1 << 2

_libc = ctypes.CDLL(None, use_errno=True)


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        _libc.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def die_with_parent() -> None:
    _prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def adopt_orphans() -> None:
    _prctl(PR_SET_CHILD_SUBREAPER, 1)


def keep_freed_memory() -> None:
    """Have glibc take even large blocks from its heap, grow that in long strides, and not give it back."""
    if mallopt := getattr(_libc, "mallopt", None):
        for setting, megabytes in ((M_MMAP_THRESHOLD, 32), (M_TOP_PAD, 8), (M_TRIM_THRESHOLD, 64)):
            mallopt(setting, megabytes << 20)


def load_seccomp(program: bytes) -> None:
    """Load a filter that libseccomp has compiled."""
    instructions = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // BPF_INSTRUCTION_BYTES, ctypes.addressof(instructions))
    _prctl(PR_SET_NO_NEW_PRIVS, 1)
    if _libc.prctl(PR_SET_SECCOMP, ctypes.c_ulong(SECCOMP_MODE_FILTER), header) != 0:
        raise OSError(ctypes.get_errno(), "cannot load the seccomp filter")


def drop_capabilities() -> None:
    """Leave root only its right to read, which Landlock narrows, so that another user's Python still loads."""
    header, sets = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)()
    _libc.capget(header, sets)
    kept = sets[1] & CAP_DAC_READ_SEARCH
    if _libc.capset(header, (ctypes.c_uint32 * 6)(kept, kept)) != 0:
        raise OSError(ctypes.get_errno(), "cannot drop capabilities")
