"""A course is found and laid out as nbgrader would have it."""

import shlex
import shutil
from datetime import UTC, datetime

import pytest
from books import Book
from nbgrader.api import Gradebook
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config

from coursework import config
from coursework.course import folder
from coursework.course.folder import Course
from coursework.errors import CourseworkError
from coursework.files import parse_time


def add_settings(path, text):
    with (path / "nbgrader_config.py").open("a") as file:
        file.write(text + "\n")


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path))
    return tmp_path


def test_our_copies_of_nbgraders_defaults_are_true():
    stock = CourseDirectory()
    assert (stock.directory_structure, tuple(stock.ignore)) == (folder.STRUCTURE, folder.IGNORED)


@pytest.mark.parametrize(
    ("structure", "source", "submitted"),
    [
        ("{nbgrader_step}/{assignment_id}/{student_id}", "source/sums", "in/sums/ada"),
        ("{student_id}/{nbgrader_step}/{assignment_id}", "source/sums", "ada/in/sums"),
        ("{assignment_id}/{nbgrader_step}/{student_id}", "sums/source", "sums/in/ada"),
    ],
)
def test_another_directory_structure(small, structure, source, submitted):
    add_settings(
        small.root, f"c.CourseDirectory.update(directory_structure={structure!r}, submitted_directory='in')"
    )
    shutil.move(small.root / "source/sums", small.root / source)
    (small.root / submitted).mkdir(parents=True)
    (assignment,) = Course.at(small.root).assignments()
    assert (assignment.name, assignment.notebooks, assignment.students()) == ("sums", ["sums"], ["ada"])
    assert assignment.submitted("ada") == small.root / submitted
    Book(small).mark("ada")
    assert Book(small).grade("ada").so_far == 5


@pytest.mark.parametrize("name", ["sums", "Problem Set 1", "it's $HOME"])
def test_a_suggested_command_can_be_pasted_into_a_shell(small, name):
    command = folder.Assignment(Course.at(small.root), name).command("grade")
    assert shlex.split(command) == ["coursework", "grade", name]


def test_a_global_config_counts_and_the_courses_own_comes_first(small, home):
    add_settings(home, "c.Coursework.timezone = 'Asia/Shanghai'\nc.Coursework.memory_mb = 64")
    add_settings(home, "c.CourseDirectory.ignore.append('*.key')")
    (small.root / "source/sums/answers.key").touch()
    course = Course.at(small.root)
    assert (course.settings.timezone, course.settings.memory_mb) == ("Asia/Shanghai", 1024)
    assert course.assignment("sums").files == {}


def test_a_global_root_is_followed_unless_this_folder_is_another_course(small, new_small_course, home):
    add_settings(home, f"c.CourseDirectory.root = {str(small.root)!r}")
    small.configure(memory_mb=900)
    course = Course.at(home.parent)
    assert (course.root, course.settings.memory_mb) == (small.root, 900)
    with pytest.raises(CourseworkError, match="add c.CourseDirectory.root"):
        Course.at(new_small_course().root)


def test_a_dollar_in_the_path_is_no_variable(small, tmp_path):
    assert Course.at(small.root.rename(tmp_path / "My $HOME")).assignment("sums").notebooks == ["sums"]


def test_plugging_in_keeps_a_courses_own_steps(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    listed, appended = Config(), Config()
    listed.GenerateAssignment.preprocessors = ["mine.Step", "nbgrader.preprocessors.SaveCells"]
    appended.GenerateAssignment.preprocessors.append("mine.Step")
    for each in (listed, appended):
        config.plug_in(each)
    assert listed.GenerateAssignment.preprocessors == [config.PUBLISH, "mine.Step", config.SAVE]
    assert appended.GenerateAssignment.preprocessors == [*config.RELEASE_STEPS, "mine.Step"]


@pytest.mark.parametrize(
    "text",
    [
        "2015-02-02 22:58:23 UTC\n",
        "2015-02-02 14:58:23.000000 America/Los_Angeles",
        "2015-02-03T06:58:23+08:00",
    ],
)
def test_nbgraders_timestamps_are_read(text):
    assert parse_time(text) == datetime(2015, 2, 2, 22, 58, 23, tzinfo=UTC)


@pytest.mark.slow
def test_a_new_gradebook_is_the_one_that_nbgrader_would_make(small, tmp_path):
    Gradebook(f"sqlite:///{tmp_path}/gradebook.db").close()
    stock = type(small)(tmp_path)
    for query in (
        "select name, sql from sqlite_master where name not like '%coursework%'",
        "select *, '' from alembic_version",
    ):
        ours, theirs = (
            {(name, "".join((text or "").split()).rstrip(";")) for name, text in each.sql(query)}
            for each in (small, stock)
        )
        assert ours == theirs
