import os
import shutil

import pytest
from books import Book
from helpers import REAL_DATA, ROOT, Course, run
from masters import SUMS, write_master

import coursework.hooks  # noqa: F401  Imported once here, so that each forked command starts at once.

os.environ["COURSEWORK_OFFLINE"] = "1"


@pytest.fixture(scope="session")
def pristine(tmp_path_factory):
    """A new course with its data: the real file if there is one, else the stand-in."""
    from coursework.pm25 import dataset

    root = tmp_path_factory.mktemp("pristine") / "course"
    run(root.parent, "coursework", "init", root)
    dataset.provide(root, list(root.glob("source/*/")), stand_in=True)
    course = Course(root)
    course.configure(allow_synthetic_data=not REAL_DATA)
    run(root, "nbgrader", "generate_assignment", "*")
    return course


@pytest.fixture(scope="session")
def new_course(pristine, tmp_path_factory):
    def make(**settings):
        course = Course(shutil.copytree(pristine.root, tmp_path_factory.mktemp("case") / "my course"))
        course.configure(**settings)
        return course

    return make


@pytest.fixture
def course(new_course):
    return new_course()


@pytest.fixture(scope="session")
def new_small_course(tmp_path_factory):
    """Makes a course whose only assignment is `sums`, released. It needs no data."""
    template = tmp_path_factory.mktemp("small") / "course"
    write_master(template / "source/sums/sums.ipynb", SUMS)
    shutil.copy(ROOT / "nbgrader_config.py", template)
    Course(template)("release")

    def make(**settings):
        course = Course(shutil.copytree(template, tmp_path_factory.mktemp("case") / "my course"))
        course.configure(**settings)
        return course

    return make


@pytest.fixture
def small(new_small_course):
    return new_small_course()


@pytest.fixture
def book(small):
    return Book(small)
