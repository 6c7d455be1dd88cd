"""The search for fixes on real first-year students' programs: half of the data published with Refactory.

Each exercise becomes a master with one answer cell and one test cell for each of its tests.
"""

import argparse
import ast
import json
import random
import tempfile
from pathlib import Path

import psutil
from cohort import hardware
from zss import simple_distance

from coursework.batch import pool
from coursework.course.folder import Course
from coursework.result import QuestionResult

ROOT = Path(__file__).parent.parent


def cell(source: str, grade_id: str = "", **flags: object) -> dict[str, object]:
    marks = {
        "schema_version": 3,
        "grade_id": grade_id,
        "solution": False,
        "grade": False,
        "locked": False,
    } | flags
    metadata = {"nbgrader": marks} if grade_id else {}
    return {
        "cell_type": "code",
        "metadata": metadata,
        "source": source,
        "outputs": [],
        "execution_count": None,
    }


def write_notebook(path: Path, exercise: dict, answer: str, *, hidden: bool) -> None:
    wrapper = "### BEGIN HIDDEN TESTS\nassert {} == {}\n### END HIDDEN TESTS" if hidden else ""
    tests = [
        cell(wrapper.format(call, value), f"answer_{number}", grade=True, locked=True, points=1)
        for number, (call, value) in enumerate(exercise["tests"])
    ]
    task = {"cell_type": "markdown", "metadata": {}, "source": exercise["task"]}
    cells = [task, cell(exercise["given"]), cell(answer, "answer", solution=True), *tests]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps({"cells": cells, "metadata": kernel, "nbformat": 4, "nbformat_minor": 4}))


def cpu_seconds() -> float:
    """Of this process and all of its descendants, living or reaped."""
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return sum(sum(process.cpu_times()[:4]) for process in family)


def mark(course: Path, exercise: dict, attempts: list[dict]) -> tuple[dict[str, QuestionResult], float]:
    name, jobs = exercise["question"], {}
    for attempt in attempts:
        folder = course / "submitted" / attempt["name"] / name
        write_notebook(folder / "exercise.ipynb", exercise, attempt["source"], hidden=False)
        jobs[attempt["name"]] = pool.Job(folder)
    results, start, seconds = {}, cpu_seconds(), 0.0
    for key, done in pool.mark_class(Course.at(course).assignment(name), jobs, confined=True):
        assert not isinstance(done, str), done
        results[key] = done[0].result.questions[0]
        seconds = cpu_seconds() - start if len(results) == len(jobs) else 0
    return results, seconds


def children(node: ast.AST) -> list[ast.AST]:
    return [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr_context)]


def label(node: ast.AST) -> str:
    return repr(
        [type(node), *(value for _, value in ast.iter_fields(node) if isinstance(value, str | int | float))]
    )


def share_changed(before: str, after: str) -> float:
    """The tree edit distance, over the size of the student's program."""
    try:
        old, new = ast.parse(before), ast.parse(after)
    except SyntaxError:
        return 0.0
    size = sum(not isinstance(node, ast.expr_context) for node in ast.walk(old))
    # The distance takes cubic time, so the parts that are the same in both are set aside first.
    while len(ours := children(old)) == len(theirs := children(new)) and label(old) == label(new):
        differing = [
            pair for pair in zip(ours, theirs, strict=True) if ast.dump(pair[0]) != ast.dump(pair[1])
        ]
        if len(differing) != 1:
            break
        old, new = differing[0]
    return simple_distance(old, new, children, label, lambda a, b: int(a != b)) / size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=ROOT.parent / "shared/answers/nus.json")
    parser.add_argument("--share", type=float, default=1, help="try only this share of the attempts")
    parser.add_argument("--wrong-only", action="store_true", help="leave out the right attempts")
    parser.add_argument("--save", type=Path, help="write each wrong program and its fix to this file")
    options = parser.parse_args()
    rng, misjudged, marked, wrong, small, seconds, saved = random.Random(0), 0, 0, 0, 0, 0.0, []
    print(hardware())
    with tempfile.TemporaryDirectory() as scratch:
        course = Path(scratch)
        config = (ROOT / "nbgrader_config.py").read_text()
        (course / "nbgrader_config.py").write_text(f"{config}c.Coursework.cpu_seconds = 1\n")
        for exercise in json.loads(options.data.read_bytes()):
            solution = f"### BEGIN SOLUTION\n{exercise['reference']}\n### END SOLUTION"
            write_notebook(
                course / "source" / exercise["question"] / "exercise.ipynb", exercise, solution, hidden=True
            )
            chosen = [attempt for attempt in exercise["attempts"] if rng.random() < options.share]
            for is_right in (False,) if options.wrong_only else (True, False):
                attempts = [attempt for attempt in chosen if attempt["right"] == is_right]
                results, spent = mark(course, exercise, attempts)
                marked += len(results)
                misjudged += sum(
                    (found.verdicts != [] and all(v.score for v in found.verdicts)) != is_right
                    for found in results.values()
                )
            fixes = [(a["source"], fix.source) for a in attempts if (fix := results[a["name"]].fix)]
            count = sum(share_changed(*pair) <= 0.25 for pair in fixes)
            wrong, small, seconds = wrong + len(attempts), small + count, seconds + spent
            saved += [(a, (fix := results[a["name"]].fix) and [fix.source, fix.why]) for a in attempts]
            print(
                f"{exercise['question']}: {len(fixes)} of {len(attempts)} fixed, {count} small, in {spent:.0f} CPU-s",
                flush=True,
            )
    print(f"{misjudged} of {marked} verdicts differ from the publishers'.")
    print(
        f"{small / wrong:.1%} of {wrong} wrong programs have a small fix, in a mean of {seconds / wrong:.2f} CPU-s."
    )
    if options.save:
        options.save.write_text(json.dumps(saved))


if __name__ == "__main__":
    main()
