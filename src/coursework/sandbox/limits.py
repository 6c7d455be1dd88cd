"""What a notebook may use, and the signal that it used more."""

import resource
import sys
from dataclasses import dataclass
from pathlib import Path

MB = 1024 * 1024


@dataclass(frozen=True)
class Limits:
    cpu_seconds: float = 20
    wall_seconds: float = 60
    memory_mb: int = 1024
    output_kb: int = 100
    disk_mb: int = 100
    processes: int = 16

    @property
    def submission_seconds(self) -> float:
        """The time for a whole notebook, with its tests and every replay."""
        return 6 * self.cpu_seconds


class Stopped(BaseException):
    """The student's process is gone. No `except Exception` in a test can turn this into a pass."""

    def __init__(self, reason: str, *, out_of_time: bool = False) -> None:
        super().__init__(reason)
        self.reason = reason
        self.out_of_time = out_of_time


def memory_reason(limits: Limits) -> str:
    return f"went past the memory limit of {limits.memory_mb} MB"


def disk_reason(limits: Limits) -> str:
    return f"went past the disk limit of {limits.disk_mb} MB"


def out_of_cpu(limits: Limits) -> Stopped:
    return Stopped(f"went past the time limit of {limits.cpu_seconds:g} CPU-seconds", out_of_time=True)


def cap(kind: int, value: int) -> None:
    """Lower one of this process's resource limits for good."""
    ceiling = resource.getrlimit(kind)[1]
    value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
    resource.setrlimit(kind, (value, value))


def cap_memory(megabytes: int) -> None:
    """Let this process grow by so much. Only Linux enforces it; elsewhere the meter does."""
    if sys.platform == "linux":
        pages = int(Path("/proc/self/statm").read_bytes().split()[0])
        cap(resource.RLIMIT_AS, pages * resource.getpagesize() + megabytes * MB)
