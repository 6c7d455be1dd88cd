"""Opening nbgrader's gradebook, and keeping its list of cells in step with the master."""

import contextlib
import json
import os
import sysconfig
from collections.abc import Collection, Iterator
from typing import Any

from nbgrader import api, utils
from nbgrader.coursedir import CourseDirectory
from sqlalchemy import Column, MetaData, String, Table, Text, delete, insert, select
from sqlalchemy.exc import DatabaseError

from coursework.errors import CourseworkError

RESULTS = Table(
    "coursework_result",
    MetaData(),
    Column("notebook_id", String(32), primary_key=True),
    Column("work", String(32), nullable=False),
    Column("rules", String(32), nullable=False),
    Column("result", Text, nullable=False),
)
"""Our one table. A row belongs to a `submitted_notebook`, and is written with that notebook's marks."""


def find_alembic() -> None:
    """nbgrader runs `alembic` from PATH to make a gradebook, and the environment may not be activated."""
    scripts, path = sysconfig.get_path("scripts"), os.environ.get("PATH", "")
    if scripts not in path.split(os.pathsep):
        os.environ["PATH"] = f"{scripts}{os.pathsep}{path}"


@contextlib.contextmanager
def opened(directory: CourseDirectory) -> Iterator[api.Gradebook]:
    find_alembic()
    try:
        with api.Gradebook(directory.db_url, directory.course_id or "default_course") as gradebook:
            RESULTS.create(gradebook.engine, checkfirst=True)
            yield gradebook
    except DatabaseError as error:
        raise CourseworkError(f"The gradebook at {directory.db_url} cannot be used: {error.orig}.") from None


def remove_students(gradebook: api.Gradebook, students: Collection[str]) -> None:
    submissions = select(api.SubmittedAssignment.id).where(api.SubmittedAssignment.student_id.in_(students))
    notebooks = select(api.SubmittedNotebook.id).where(api.SubmittedNotebook.assignment_id.in_(submissions))
    for table in (api.Grade.__table__, api.Comment.__table__, RESULTS):
        gradebook.db.execute(delete(table).where(table.c.notebook_id.in_(notebooks)))
    for kind, ids in (
        (api.SubmittedNotebook, notebooks),
        (api.SubmittedAssignment, submissions),
        (api.Student, students),
    ):
        gradebook.db.execute(delete(kind.__table__).where(kind.id.in_(ids)))
    gradebook.db.commit()


def rows_for(cell: api.BaseCell) -> list[Any]:
    """The tables in which each submission has a row for this cell."""
    kinds = {
        api.GradeCell: [api.Grade],
        api.SolutionCell: [api.Comment],
        api.TaskCell: [api.Grade, api.Comment],
    }
    return kinds[type(cell)]


def sync_cells(gradebook: api.Gradebook, assignment: str, name: str, release: Any) -> api.Notebook:
    """Unlike nbgrader's `SaveCells`, this adds and removes cells when there are submissions already."""
    db = gradebook.db
    parent = db.query(api.Assignment).filter_by(name=assignment).one_or_none()
    parent = parent or api.Assignment(assignment, course_id=gradebook.course_id)
    db.add(parent)
    notebook = next(iter(parent.notebooks), None) or api.Notebook(assignment=parent)
    notebook.name, notebook.kernelspec = name, json.dumps(release.metadata.get("kernelspec", {}))
    db.add(notebook)
    stale = {(type(cell), cell.name): cell for cell in [*notebook._base_cells, *notebook.source_cells]}
    for kind, grade_id, values in _wanted(release):
        cell = stale.pop((kind, grade_id), None) or _add(gradebook, notebook, kind(name=grade_id, **values))
        for column, value in values.items():
            setattr(cell, column, value)
    for cell in stale.values():
        _remove(gradebook, cell)
    db.commit()
    return notebook


def _wanted(release: Any) -> Iterator[tuple[type, str, dict[str, Any]]]:
    for cell in release.cells:
        marks = cell.metadata.get("nbgrader", {})
        scored = {"max_score": float(marks.get("points", 0)), "cell_type": cell.cell_type}
        for flag, kind, values in (
            ("grade", api.GradeCell, scored),
            ("task", api.TaskCell, scored),
            ("solution", api.SolutionCell, {}),
        ):
            if marks.get(flag):
                yield kind, marks["grade_id"], values
        if utils.is_grade(cell) or utils.is_solution(cell) or utils.is_locked(cell):
            source = {
                "source": cell.source,
                "checksum": marks.get("checksum"),
                "locked": utils.is_locked(cell),
            }
            yield api.SourceCell, marks["grade_id"], {"cell_type": cell.cell_type, **source}


def _add(gradebook: api.Gradebook, notebook: api.Notebook, cell: Any) -> Any:
    db = gradebook.db
    cell.notebook = notebook
    db.add(cell)
    db.flush()
    if isinstance(cell, api.BaseCell):
        submitted = db.scalars(select(api.SubmittedNotebook.id).filter_by(notebook_id=notebook.id)).all()
        for table in rows_for(cell) if submitted else []:
            db.execute(insert(table), [{"cell_id": cell.id, "notebook_id": each} for each in submitted])
    return cell


def _remove(gradebook: api.Gradebook, cell: Any) -> None:
    db = gradebook.db
    by_hand = {
        api.Grade: api.Grade.manual_score.is_not(None) | (api.Grade.extra_credit > 0),
        api.Comment: api.Comment.manual_comment != "",
    }
    for table in rows_for(cell) if isinstance(cell, api.BaseCell) else []:
        if row := db.query(table).filter(table.cell_id == cell.id, by_hand[table]).first():
            raise CourseworkError(
                f"The master no longer has the cell {cell.name}, where a marker has given {row.student.id} a mark "
                "or comment. Put the cell back under that id, or first clear those in the formgrader."
            )
        db.execute(delete(table).where(table.cell_id == cell.id))
    db.delete(cell)
