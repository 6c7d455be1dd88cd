"""`erase`: afterwards no byte of the course folder holds the student's id or code, and nobody else has lost a thing."""

import io
import json
import shutil
import sqlite3
import subprocess
import zipfile
from contextlib import closing

import lms_samples
import pytest
from books import in_formgrader, sums
from helpers import BIN, Course, read_csv, write_csv
from lms_samples import Pupil, unzipped, zipped
from nbgrader.utils import notebook_hash

from coursework.erasing.config import without_students
from coursework.files import write_whole
from coursework.gradebook.tables import STUDENTS
from coursework.team.blind import alias

GONE = Pupil(12, "Quilla", "Zorvath", "qz4471")
OTHERS = [Pupil(13, "Ada", "Byron", "ab1815"), Pupil(14, "Quilla", "Other", "qz44710")]
CODE = "def double(x):\n    return x + x + 0 * len('{}')"
TRACES = [b"qz4471 ", b"zorvath", b"first_try_by_q", b"second_try_by_q", b"Only for Quilla"]


def holding(root, traces):
    """The files, and the files inside zips, whose name or bytes hold a trace. The other student's id is longer."""
    found = []
    for path in sorted(root.rglob("*")):
        content = path.read_bytes() if path.is_file() else b""
        if zipfile.is_zipfile(io.BytesIO(content)):
            content += b"".join(unzipped(path).values())
        text = (bytes(path.relative_to(root)) + b" " + content).lower().replace(b"qz44710", b"")
        found += [(str(path.relative_to(root)), trace) for trace in traces if trace.lower().strip() in text]
    return found


def busy_course(course, lms):
    """A week with everything in it that leaves a trace. The downloads and the sheet lie in the course folder."""
    course.configure(timezone="UTC", deadlines={"sums": lms_samples.DEADLINE}, late_percent_per_day=5)
    (course.root / "sheet.csv").write_text(lms.sheet([GONE, *OTHERS]))
    for attempt, name in enumerate(["first_try_by_q", "second_try_by_q"]):
        work = [
            (p, course.solved("sums", q1=CODE.format(name if p is GONE else p.last))) for p in (GONE, *OTHERS)
        ]
        files = zipped(lms.download(work), zipfile.ZIP_DEFLATED, date=(2027, 2, 10 + attempt, 0, 0, 0))
        (course.root / f"download{attempt}.zip").write_bytes(files)
        course("collect", "sums", f"download{attempt}.zip", "--sheet", "sheet.csv")
    shutil.unpack_archive(course.root / "download0.zip", course.root / "unzipped")
    course.grade(assignment="sums")
    course("marks", "sums")
    course("marks", "sums", "--markers", "ann,bo")
    for pupil in (GONE, *OTHERS):
        reason = "Only for Quilla" if pupil is GONE else "The same appeal as qz4471."
        course(
            "adjust",
            "sums",
            "--student",
            pupil.username,
            "--question",
            "style",
            "--mark",
            "3",
            "--reason",
            reason,
        )
    course.configure(extensions={"sums": {"qz4471": "2027-02-20 12:00", "ab1815": "2027-02-21 12:00"}})
    for command in ("feedback", "export", "report", "similar"):
        course(command, "sums")
    return course


@pytest.fixture(scope="module")
def blackboard(new_small_course):
    course = busy_course(new_small_course(), lms_samples.Blackboard())
    exchange = course.root / "exchange/coursework"
    (exchange / "feedback").mkdir(parents=True)
    for student in ("qz4471", "ab1815"):
        inbound = exchange / f"inbound/{student}+sums+2027-02-01 10:00:00 UTC+abc"
        shutil.copytree(course.root / "submitted" / student / "sums", inbound)
        (inbound / "submission_secret.txt").write_text(student[::-1])
        page = exchange / f"feedback/{notebook_hash(secret=student[::-1], notebook_id='sums')}.html"
        page.write_text(f"An earlier page for {student}")
    (course.root / ".nbgrader.log").write_text(
        "Copying submitted/qz4471/sums\nCopying submitted/ab1815/sums\n"
    )
    (course.root / "grades.csv").write_text("assignment,student_id,score\nsums,qz4471,8\nsums,ab1815,8\n")
    return course


@pytest.fixture
def busy(blackboard, tmp_path):
    return Course(shutil.copytree(blackboard.root, tmp_path / "Teaching [2027]"))


def erases_one_and_keeps_the_rest(course, typed):
    before = course.marks("sums")
    assert len({path for path, _ in holding(course.root, TRACES)}) > 12
    said = course("erase", typed, "--yes")
    assert not (left := holding(course.root, TRACES)), str(left)
    assert "still name" not in said
    after = course.marks("sums")
    assert len(after) == 2
    assert all(row == before[student] and row["total"] == "8" for student, row in after.items())
    assert "0 submissions" in course.grade(assignment="sums")
    for download in ("download0.zip", "download1.zip"):
        assert len([name for name in unzipped(course.root / download) if name.endswith(".ipynb")]) == 2
    assert (course.root / "sheet.csv").read_text().count("Quilla") == 1
    course("feedback", "sums")


def test_one_student_leaves_no_trace_and_the_rest_are_unchanged(busy):
    with closing(sqlite3.connect(busy.root / "gradebook.db")) as held_open:
        held_open.execute("pragma journal_mode=wal")
        erases_one_and_keeps_the_rest(busy, "qz4471")
    assert len(list(busy.root.glob("exchange/coursework/*/*"))) == 2
    assert "'ab1815': '2027-02-21 12:00'" in (busy.root / "nbgrader_config.py").read_text()
    assert [row["student"] for row in read_csv(busy.root / "exports/sums-marking.csv")] == [
        "ab1815",
        "qz44710",
    ]
    assert "The same appeal as [erased]." in busy.page_text("ab1815", "sums")


@pytest.mark.slow
@pytest.mark.parametrize("lms", ["Moodle", "Canvas", "Brightspace"])
def test_the_same_holds_for_each_lms_and_for_a_student_named_by_name(small, lms):
    erases_one_and_keeps_the_rest(busy_course(small, getattr(lms_samples, lms)()), "Quilla Zorvath")


@pytest.mark.parametrize("gone", ["zelda", "z7", "qz4471"])
def test_what_staff_wrote_about_them_in_other_rows_loses_their_id(book, gone):
    course, words = book.course, f"Same as {gone}'s, so ask {gone.title()}."
    course.configure(timezone="UTC", deadlines={"sums": "2027-06-01 12:00"})
    for student in (gone, "bo", "cy"):
        book.mark(student, sums(f"right, {len(student)}"))
    in_formgrader(course, "cy", "q1", manual_comment=words)
    course("marks", "sums")
    rows = read_csv(sheet := course.root / "exports/sums-marking.csv")
    write_csv(sheet, [row | {"mark": 3, "comment": words} for row in rows])
    course("marks", "sums", "--from", sheet)
    write_csv(course.root / "raj.csv", [row | {"comment": f"Not {gone}"} for row in rows])
    course("marks", "sums", "--from", "raj.csv", ok=False)
    with book.rows() as found:
        said = {alias(found, gone): "their_own_code()", alias(found, "bo"): words}
    saved = [{"students": {who: ""}, "comment": comment} for who, comment in said.items()]
    (course.root / "ann.json").write_text(json.dumps({"marks": saved}))
    course("adjust", "sums", "--student", "bo", "--extension", "2027-06-02 12:00", "--reason", words)
    course("adjust", "sums", "--student", "cy", "--question", "q2", "--mark", 0, "--reason", words)
    course("adjust", "sums", "--test", "q1_large", "--award-all", "--reason", words)
    course("feedback", "sums")
    before = {student: row["total"] for student, row in course.marks("sums").items() if student != gone}

    course("erase", gone, "--yes")
    assert holding(course.root, [f"{lead}{gone}".encode() for lead in ("as ", "ask ", "Not ", ",")]) == []
    (kept,) = json.loads((course.root / "ann.json").read_text())["marks"]
    assert kept["students"] == saved[1]["students"]
    assert len(gone) < 3 or holding(course.root, [gone.encode()]) == []
    assert {student: row["total"] for student, row in course.marks("sums").items()} == before
    assert before == {"bo": "8", "cy": "7"}
    assert "Changed: 0" in course("marks", "sums", "--from", sheet)
    assert book.grade("bo").questions[-1].comment == "Same as [erased]'s, so ask [erased]."


def test_an_id_that_is_an_everyday_word_stays_in_comments(book):
    book.mark("mark"), book.mark("bo")
    book.give("bo", "style", 1, "One mark for names.")
    book.course("erase", "mark", "--yes")
    assert book.grade("bo").questions[-1].comment == "One mark for names."


def test_the_class_leaves_no_trace_and_the_course_is_ready_for_the_next(busy):
    busy("adjust", "sums", "--test", "q1_large", "--award-all", "--reason", "Unfair")
    assert "the whole class (3 students)" in busy("erase", "--all", "--yes")
    assert holding(busy.root, [*TRACES, b"ab1815", b"byron", b"quilla"]) == []
    busy.submit("new", busy.solved("sums", q1="def double(x):\n    raise KeyError"), "sums")
    busy.grade(assignment="sums")
    assert {student: row["q1"] for student, row in busy.marks("sums").items()} == {"new": "0"}


def test_nothing_goes_unless_it_is_confirmed_and_what_is_left_is_named(busy):
    (busy.root / "notes.md").write_text("Ask qz4471 about the viva.")
    before = holding(busy.root, TRACES)
    said = busy("erase", "qz4471", ok=False)
    for part in ("submitted/qz4471", "download0.zip", "nbgrader_config.py", "Nothing was erased"):
        assert part in said
    for wrong in (["nobody"], ["."], [".."], ["*"], ["../source"], ["sums"], [], ["qz4471", "--all"]):
        assert "Erased" not in busy("erase", *wrong, "--yes", ok=False)
    assert holding(busy.root, TRACES) == before
    done = subprocess.run(
        [BIN / "coursework", "erase", "qz4471"], cwd=busy.root, input=b"yes\n", capture_output=True
    )
    assert b"still name them: notes.md\n" in done.stdout


def test_downloads_unzipped_side_by_side_lose_their_files_and_a_lookalike_stays(book):
    book.mark("12"), book.mark("13")
    names = ["figures/plot_12_1_final.png", "downloads/week_12.pdf"]
    for title in ("Sums", "More"):
        for number in (12, 13):
            files = lms_samples.Blackboard(title).download([(Pupil(number, "A", "B", str(number)), "{}")])
            for name, text in files.items():
                write_whole(book.course.root / "downloads" / title / name, text.encode())
                write_whole(book.course.root / "downloads/__MACOSX" / title / f"._{name}", b"")
    for name in names:
        write_whole(book.course.root / name, b"")
    book.course("erase", "12", "--yes")
    assert all((book.course.root / name).exists() for name in names)
    left = [path.name for path in book.course.root.glob("downloads/**/*_attempt_*")]
    assert len(left) == 8 and all("_13_" in name for name in left)


def test_their_name_leaves_comments_and_is_reported_in_a_classmates_notebook(book):
    notebook = b'COLLABORATORS = "Quilla Zorvath"'
    book.mark("qz4471"), book.mark("bo", files={"sums.ipynb": notebook})
    with book.rows() as rows:
        rows.db.execute(
            STUDENTS.update().filter_by(id="qz4471"), {"first_name": "Quilla", "last_name": "Zorvath"}
        )
        rows.db.commit()
    book.give("bo", "style", 1, "Much like Quilla Zorvath's.")
    said = book.course("erase", "qz4471", "--yes")
    assert "Classmates' work is never edited" in said and "submitted/bo/sums/sums.ipynb" in said
    assert (book.course.root / "submitted/bo/sums/sums.ipynb").read_bytes() == notebook
    assert book.grade("bo").questions[-1].comment == "Much like [erased]'s."


def test_a_classmate_whose_id_is_the_students_number_loses_nothing(small):
    lms, pupils = lms_samples.Canvas(), [Pupil(1, "Ann", "Lee", "4702"), Pupil(2, "Bo", "Kim", "4701")]
    (small.root / "sheet.csv").write_text(lms.sheet(pupils))
    (small.root / "download.zip").write_bytes(zipped(lms.download((p, small.solved("sums")) for p in pupils)))
    small("collect", "sums", "download.zip", "--sheet", "sheet.csv")
    small("erase", "Ann Lee", "--yes")
    assert list(unzipped(small.root / "download.zip")) == [lms.path(pupils[1])]
    assert [row["ID"] for row in read_csv(small.root / "sheet.csv")] == ["", "4702"]


def test_another_directory_structure_and_a_removed_assignment_are_covered(small):
    with (small.root / "nbgrader_config.py").open("a") as config:
        config.write(
            'c.CourseDirectory.directory_structure = "{nbgrader_step}/{assignment_id}/{student_id}"\n'
        )
    for folder in (
        "submitted/old/s1",
        "submitted/old/.superseded/s1/1",
        "feedback/old/s1",
        "submitted/old/s11",
    ):
        (small.root / folder).mkdir(parents=True)
    small("erase", "s1", "--yes")
    assert [path.name for path in small.root.glob("*/old/**/s1*")] == ["s11"]


@pytest.mark.parametrize(
    "before, after",
    [
        ('x = {"a": {"mark": "t", "bo": "é"}}', 'x = {"a": {"bo": "é"}}'),
        (
            'x = {"a": {"é": "t", "mark": "t"}}  # A mark is final.',
            'x = {"a": {"é": "t"}}  # A mark is final.',
        ),
        (
            'x = {"a": {\r\n  "mark": t(1,\r\n 2),  # Flu.\r\n  "bo": 1,\r\n}}\r\n',
            'x = {"a": {\r\n  "bo": 1,\r\n}}\r\n',
        ),
        ('x = {"mark": {"mark": 1}}\nx["a"]["mark"] = "t"\ny = 1\n', 'x = {"mark": {}}\ny = 1\n'),
        ('# x = {"a": {"mark": "t"}}\nx = {1234: "t"}  # For m4rk.\n', "x = {}\n"),
        ('c.Coursework.deadlines = {"mark": "t"}', 'c.Coursework.deadlines = {"mark": "t"}'),
        ('if x:\n    x["mark"] = 1\n', 'if x:\n    x["mark"] = 1\n'),
    ],
)
def test_the_config_loses_their_entries_and_nothing_else(before, after):
    edited = without_students(before.encode(), lambda id: id in ("mark", "1234"), lambda text: "m4rk" in text)
    assert edited.decode() == after
