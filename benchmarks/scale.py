"""Time, memory and disk for large classes, through every command and through `nbgrader autograde`."""

import argparse
import contextlib
import csv
import json
import tempfile
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import psutil
from cohort import hardware, new_course, timed, write_download

DEADLINE = """
c.Coursework.timezone = "UTC"
c.Coursework.deadlines = {"part1": "2027-03-01 12:00"}
c.Coursework.late_percent_per_day = 5
"""
ONE = "s0003"


def memory_of_children() -> int:
    """Proportional set size, which counts a page that forks share only once."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total


def watch(course: Path, label: str, *command: str | Path) -> None:
    with ThreadPoolExecutor(1) as background:
        run, peak, pause = background.submit(timed, course, *command), 0, 0.05
        # Reading memory costs processor time, so a long command is looked at less and less often.
        while not wait([run], timeout=pause).done:
            peak, pause = max(peak, memory_of_children()), min(pause * 1.3, 1.0)
    print(f"  {label:<36}{run.result():8.1f} s {peak / 1e6:6.0f} MB", flush=True)


def disk(course: Path) -> int:
    """Blocks in use, leaving out the students' own notebooks."""
    paths = [path for path in course.rglob("*") if not path.match("submitted/*/*/*.ipynb")]
    return sum(path.stat().st_blocks * 512 for path in paths)


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def edit_one_test(course: Path) -> None:
    master = json.loads((path := next(course.glob("source/part1/*.ipynb"))).read_bytes())
    test = next(
        c for c in master["cells"] if c["metadata"].get("nbgrader", {}).get("grade_id") == "q05_values"
    )
    hidden = "\n### BEGIN HIDDEN TESTS\nassert callable(objective)\n### END HIDDEN TESTS"
    test["source"] = "".join(test["source"]) + hidden
    path.write_text(json.dumps(master))


def measure(course: Path, size: int) -> None:
    def run(label: str, *options: str | Path) -> None:
        watch(course, label, "coursework", label.split()[0].rstrip(","), "part1", *options)

    with (course / "nbgrader_config.py").open("a") as config:
        config.write(DEADLINE)
    students = [f"s{number:04d}" for number in range(size)]
    heading = ("Last Name", "First Name", "Username", "CW [Total Pts: 50 Score] |1")
    sheet = write_csv(course / "sheet.csv", [heading, *((f"Last{s}", "First", s, "") for s in students)])
    rows = ((student, "code_quality", number % 6, "Readable.") for number, student in enumerate(students))
    given = write_csv(course / "given.csv", [("student", "question", "mark", "comment"), *rows])
    download, before = write_download(course, size, seed=size), disk(course)

    print(f"{size} submissions")
    run("collect --sheet", download, "--sheet", sheet)
    run("grade", "--jobs", "2")
    run("marks")
    run("marks --markers", "--markers", "first,second,third")
    run("marks --from", "--from", given)
    run("marks --moderate", "--moderate", str(min(size // 2, 20)))
    run("adjust, one mark", "--student", ONE, "--question", "q05", "--mark", "3", "--reason", "An appeal.")
    run("adjust --award-all", "--test", "q04_values", "--award-all", "--reason", "An unfair test.")
    run("explain, one student", ONE)
    run("explain --json", "--json")
    for command in ("similar", "feedback", "export", "report"):
        run(command)
    print(f"  disk: {(disk(course) - before) / size / 1000:.0f} kB a student")
    run("grade, with nothing changed")
    with next(course.glob(f"submitted/{ONE}/part1/*.ipynb")).open("a") as notebook:
        notebook.write("\n")
    run("grade, with one resubmission")
    edit_one_test(course)
    run("grade, with one test edited", "--jobs", "2")
    watch(course, "nbgrader autograde --force", "nbgrader", "autograde", "part1", "--force")
    watch(course, "erase, one student", "coursework", "erase", ONE, "--yes")
    watch(course, "erase --all", "coursework", "erase", "--all", "--yes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[200, 2000], help="4 or more students each")
    print(hardware())
    for size in parser.parse_args().sizes:
        with tempfile.TemporaryDirectory() as scratch:
            measure(new_course(Path(scratch, "course")), size)
    print(f"coursework --help: {timed(Path.cwd(), 'coursework', '--help'):.2f} s")


if __name__ == "__main__":
    main()
