"""A course folder with a seeded class, in which every submission is different."""

import json
import os
import platform
import random
import re
import subprocess
import sys
import time
import zipfile
from collections import defaultdict
from pathlib import Path

from coursework.batch.pool import all_cores
from coursework.course.folder import Course
from coursework.course.release import load_masters
from coursework.pm25.samples import answered

BIN = Path(sys.executable).parent
ANSWERS = json.loads((Path(__file__).parent.parent / "tests/answers/part1.json").read_bytes())
ENVIRONMENT = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}


def timed(folder: Path, *command: str | Path) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return time.perf_counter() - start


def new_course(folder: Path) -> Path:
    timed(folder.parent, "coursework", "init", folder)
    timed(folder, "coursework", "release", "part1")
    return folder


def write_download(course: Path, size: int, seed: int) -> Path:
    """A Blackboard zip. Each student has a random right variant of every answer, but for 0 to 3 wrong ones."""
    master, rng = load_masters(Course.at(course).assignment("part1"))[0], random.Random(seed)
    pool: dict[tuple[str, str], list[str]] = defaultdict(list)
    for answer in ANSWERS:
        pool[answer["question"], answer["verdict"]].append(answer["source"])
    questions = [question.id for question in master.answers]
    with zipfile.ZipFile(path := course / "download.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(size):
            wrong = rng.sample(questions, number % 4)
            sources = {q: rng.choice(pool[q, "wrong" if q in wrong else "right"]) for q in questions}
            notebook = answered(master, {q: f"# Student {number}\n{text}" for q, text in sources.items()})
            archive.writestr(f"CW_s{number:04d}_attempt_2027-03-01-10-00-00_work.ipynb", json.dumps(notebook))
    return path


def hardware() -> str:
    info = Path("/proc/cpuinfo").read_text() if sys.platform == "linux" else ""
    model = next(iter(re.findall(r"model name\s*: (.+)", info)), platform.machine())
    return f"{model}, {all_cores()} cores, {platform.system()} {platform.release()}, Python {platform.python_version()}"
