"""Arguments and printing. A command's module is imported only when it runs, which keeps `--help` instant."""

import argparse
import importlib
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from coursework.errors import CourseworkError

CONTROL_CHARACTERS = dict.fromkeys([*range(10), *range(11, 32), *range(127, 160)], "?")


def _jobs(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="coursework",
        description="Release, collect and mark Jupyter coursework. Run it in a course folder.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(target: str, summary: str, assignment: str = "") -> Any:
        sub = commands.add_parser(target.rpartition(".")[2], help=summary, description=summary)
        sub.set_defaults(target=target)
        if assignment == "one":
            sub.add_argument("assignment", metavar="ASSIGNMENT", help="a folder in source/, such as part1")
        elif assignment == "any":
            sub.add_argument(
                "name", nargs="?", metavar="ASSIGNMENT", help="a folder in source/ (default: all)"
            )
        return sub.add_argument

    option = command("demo.demo", "run the whole cycle on a sample class")
    option("--clean", action="store_true", help="remove what the demo added")
    option = command("init.init", "make a new course folder")
    option("folder", type=Path, metavar="DIR")
    option = command("prepare.data", "download and verify the data")
    option(
        "--from", dest="source", type=Path, metavar="PATH", help="take it from a CSV, a folder or UCI's zip"
    )
    option = command("prepare.validate", "prove the master, and that nothing secret would be released", "any")
    option("--full", action="store_true", help="also run the cells that marking skips")
    option = command("prepare.release", "make the students' notebook, and a zip of it with its data", "any")
    option("--check", action="store_true", help="write nothing, and fail if release/ is out of date")
    option = command("collect.collect", "take submissions from an LMS's zip or a folder", "one")
    option("download", type=Path, metavar="PATH")
    option = command("grade.grade", "mark what is new or changed", "one")
    option("--jobs", type=_jobs, metavar="N", help="notebooks at a time (default: one for each core)")
    option("--student", metavar="ID", help="mark this student only")
    option("--force", action="store_true", help="mark again what has not changed")
    option("--no-sandbox", action="store_true", help="run students' code unconfined, with all your rights")
    option = command("marks.marks", "write the spreadsheet for marking by hand, or read it back", "one")
    option(
        "--from", dest="sheet", type=Path, metavar="FILE", help="record the marks and comments in this sheet"
    )
    command("feedback.feedback", "write a feedback page for each student", "one")
    option = command("export.export", "write the marks as CSV", "one")
    option("--sheet", type=Path, metavar="FILE", help="also fill in this grade sheet from the LMS")
    option("--column", metavar="HEADING", help="the sheet's column to fill, if it has several")
    command("report.report", "write a page on the cohort", "one")
    return parser


def _run(target: str, **arguments: Any) -> Iterable[str]:
    # nbformat loads jsonschema, which would spend most of a second on a URL grammar that notebooks never use.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    module, name = target.split(".")
    if name != "init":
        from coursework.course.folder import Course

        course = Course.at(Path.cwd())
        if "assignment" in arguments:
            arguments["assignment"] = course.assignment(arguments["assignment"])
        else:
            arguments["course"] = course
    lines: Iterable[str] = getattr(importlib.import_module(f"coursework.commands.{module}"), name)(
        **arguments
    )
    return lines


def main() -> int:
    arguments = vars(_parser().parse_args())
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        for line in _run(**arguments):
            print(line.translate(CONTROL_CHARACTERS), flush=True)
    except (CourseworkError, OSError) as error:
        print(f"coursework: {error}".translate(CONTROL_CHARACTERS), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(
            "\ncoursework: interrupted. What was finished is saved; run it again to go on.", file=sys.stderr
        )
        return 130
    return 0
