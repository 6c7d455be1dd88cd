"""The folders that hold one student's work, in any assignment and with any `directory_structure`."""

import glob
from collections.abc import Collection, Sequence
from pathlib import Path

from coursework.course.folder import Course

STEPS = ("submitted", "autograded", "feedback")
STUDENT, ASSIGNMENT = "\0", "\1"
DEFAULT_EXCHANGE = "/usr/local/share/nbgrader/exchange"


def student_folders(course: Course, student: str | None) -> list[Path]:
    """Everyone's, if `student` is None. Assignments whose masters have since been removed count too."""
    found: set[Path] = set()
    for step in STEPS:
        parts = course.path(step, STUDENT, ASSIGNMENT).parts
        last = max(number for number, part in enumerate(parts) if STUDENT in part)
        pattern = glob.escape(str(Path(*parts[: last + 1]))).replace(ASSIGNMENT, "*")
        pattern = pattern.replace(STUDENT, "*" if student is None else glob.escape(student))
        # Where the student's name comes last, earlier attempts are shelved beside the folder and not inside it.
        parent, _, name = pattern.rpartition("/")
        for each in (pattern, f"{parent}/.superseded/{name}", f"{parent}/.{name}.incoming"):
            found.update(path for path in map(Path, glob.glob(each)) if path.is_dir())  # noqa: PTH207
    return sorted(found)


def in_exchange(course: Course, ids: Collection[str] | None, folders: Sequence[Path]) -> list[Path]:
    """What they submitted through nbgrader's exchange, and the feedback released to them there."""
    root = course.root / str(course.config.Exchange.get("root", DEFAULT_EXCHANGE))
    if not (name := course.option("course_id", "")):
        return []
    # A submission's folder is named `student+assignment+time+random`.
    inbound = [
        path for path in (root / name).glob("inbound/*") if ids is None or path.name.split("+")[0] in ids
    ]
    pages = sorted((root / name).glob("feedback/*"))
    if ids is None or not pages:
        return [*inbound, *pages]
    from nbgrader.utils import notebook_hash

    # A page there is named by a digest of the submission's secret and the notebook's name.
    files = [path for folder in (*folders, *inbound) for path in folder.rglob("*") if path.is_file()]
    secrets = {path.read_text(errors="replace") for path in files if path.name == "submission_secret.txt"}
    notebooks = {path.stem for path in files if path.suffix in (".ipynb", ".html")}
    names = {
        notebook_hash(secret=secret, notebook_id=notebook) for secret in secrets for notebook in notebooks
    }
    # Older versions of nbgrader name a page in another way, so a copy of one of their own pages counts too.
    copies = {
        path.read_bytes()
        for path in files
        if path.suffix == ".html" and course.folder("feedback") in path.parents
    }
    return [*inbound, *(page for page in pages if page.stem in names or page.read_bytes() in copies)]
