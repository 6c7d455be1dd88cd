"""The demo's class: model-written submissions, packed as Blackboard would.

`<assignment>.toml` lists the students. Each starts from the master's answers, and may have `answers` to put
in their place, a kind of `damage`, a `file` name, a `mark` and `comment` for what a person marks, and an `appeal`.
"""

import copy
import io
import json
import tomllib
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from coursework.notebook.master import Kind, Master

Notebook = dict[str, Any]


def sample_class(assignment: str) -> dict[str, dict[str, Any]]:
    path = Path(__file__).with_name(f"{assignment}.toml")
    students = tomllib.loads(path.read_text("utf-8")) if path.exists() else {}
    return {f"sample-{name}": student for name, student in students.items()}


def answered(master: Master, answers: Mapping[str, str]) -> Notebook:
    """The release, filled in with these answers and otherwise the master's. An empty one leaves the stub."""
    notebook: Notebook = copy.deepcopy(dict(master.release))
    for cell in master.of_kind(Kind.ANSWER):
        solution = "\n".join(
            line for line in cell.source.split("\n") if not line.strip().endswith(" SOLUTION")
        )
        notebook["cells"][cell.index]["source"] = answers.get(cell.grade_id, solution) or cell.released
    return notebook


def _code(source: str) -> dict[str, Any]:
    return {"cell_type": "code", "metadata": {}, "source": source, "outputs": [], "execution_count": None}


def _damaged(notebook: Notebook, master: Master, damage: str) -> bytes:
    cells, first, second = notebook["cells"], master.answers[0].cell, master.answers[3].cell
    match damage:
        case "stripped":
            for cell in cells:
                cell["metadata"] = {}
                cell.pop("id", None)
        case "rearranged":
            cells.insert(second.index + 1, _code(cells[second.index]["source"]))
            cells[second.index]["source"] = second.released
            cells.insert(first.index, cells[first.index])
        case "colab":
            cells.insert(
                first.index, _code("!pip install seaborn\nfrom google.colab import drive\ndrive.mount('/d')")
            )
            cells.insert(second.index, _code("import os\nos._exit(0)"))
        case "pdf":
            return b"%PDF-1.7\n"
    return json.dumps(notebook, indent=1).encode()


def download(master: Master, students: Mapping[str, Mapping[str, Any]]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, (username, student) in enumerate(students.items()):
            stem = f"Sample class_{username}_attempt_2026-01-15-10-{number:02d}-00"
            file = student.get("file", f"{master.name}_{username}.ipynb")
            notebook = answered(master, student.get("answers", {}))
            archive.writestr(f"{stem}_{file}", _damaged(notebook, master, student.get("damage", "")))
            archive.writestr(f"{stem}.txt", f"Name: {username.replace('-', ' ').capitalize()} ({username})\n")
    return buffer.getvalue()
