"""A course folder as version 0.1 left it opens whole, with its own config and master."""

import os
import tarfile
from pathlib import Path

import pytest
from books import Book
from helpers import ROOT, Course, needs_real_data

from coursework.gradebook import log

STORED = Path(os.environ.get("COURSEWORK_STORED", ROOT.parent / "shared/stored/course-4e52bfc.tar.xz"))
TOTALS = {"s1": "50", "s2": "48", "s3": "43.2", "s4": "45"}
pytestmark = pytest.mark.skipif(not STORED.is_file(), reason=f"needs {STORED.name}: set COURSEWORK_STORED")


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(STORED) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path)
    return Course(tmp_path / "course")


def by_people(course):
    return (
        course.sql("select id, manual_score from grade where manual_score is not null"),
        course.sql("select id, manual_comment from comment where manual_comment is not null"),
    )


def is_whole(course):
    assert {student: row["total"] for student, row in course.marks().items()} == TOTALS
    course("feedback", "part1")
    return all(f"Kept comment {student}: zoë" in course.page_text(student) for student in TOTALS)


def test_it_opens_with_no_data_and_no_regrade(stored):
    before = by_people(stored)
    assert is_whole(stored)
    assert by_people(stored) == before
    assert len(Book(stored, "part1").log(None, log.MARK, log.COMMENT)) == 9


@pytest.mark.slow
@needs_real_data
def test_it_regrades_to_the_same(stored):
    before = by_people(stored)
    said = stored.grade()
    assert "Marked 4 " in said and "Totals that moved: none." in said
    assert is_whole(stored)
    assert by_people(stored) == before


def test_what_had_changed_since_it_was_marked_is_still_held(stored):
    book = Book(stored, "part1")
    stored.sql("update grade set needs_manual_grade = 1 where manual_score = 5")  # For an earlier attempt.
    stored.submit("s2", {".DS_Store": b"x"})
    stored.submit("s3", b"Again")
    assert list(map(book.stands, TOTALS)) == ["awaiting marker", 48, "not yet graded", 45]
    assert book.grade("s1").questions[-1].earlier_comment == "Kept comment s1: zoë"
    stored.master().write_text(stored.master().read_text().replace("assert ", "assert  ", 1))
    assert book.stands("s4") == "master changed"


@pytest.mark.slow
@needs_real_data
def test_its_config_still_plugs_into_nbgrader(stored):
    for command in ("autograde", "generate_feedback"):
        stored.nbgrader(command, "part1", fresh=True)
    stored.nbgrader("generate_assignment", "part1", "--force", fresh=True)
    assert is_whole(stored)
