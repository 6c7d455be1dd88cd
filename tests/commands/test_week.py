"""From an LMS's download to its filled grade sheet, with marks by hand, penalties and pages between."""

import json

import pytest
from helpers import code, read_csv, write_csv
from lms_samples import zipped

from coursework.course.folder import Course
from coursework.pm25.demo_record import begin_demo

WRONG = "def total(items):\n    return 0"


@pytest.fixture
def course(small):
    return small


def solved(course, **answers):
    return course.solved("sums", **answers)


def grade(course, **options):
    return course.grade(assignment="sums", **options)


def download(course, files):
    (path := course.root / "download.zip").write_bytes(zipped(files))
    return path


def mark_by_hand(course, mark="4", comment=""):
    course("marks", "sums")
    sheet = course.root / "exports/sums-marking.csv"
    write_csv(sheet, [row | {"mark": mark, "comment": comment} for row in read_csv(sheet)])
    course("marks", "sums", "--from", sheet)


def blackboard(right, slip):
    def stem(user, day):
        return f"Coursework 1_PM2.5_{user}_attempt_2027-03-0{day}-10-00-00"

    files = {
        f"{stem('o_neil', 1)}_first.ipynb": slip,
        f"{stem('o_neil', 2)}_final (1).ipynb": right,
        f"{stem('o_neil', 2)}.txt": b"Name: =SUM(1) <script>x</script> (o_neil)\n",
        f"{stem('zoë', 1)}_my_work.ipynb": slip,
        f"{stem('zoë', 1)}_data.csv": b"No\n",
        f"{stem('pdf', 1)}_work.pdf": b"%PDF-1.4",
        f"{stem('gone', 1)}_a.ipynb": right,
    }
    heading = '"Last Name"\t"Username"\t"Quiz [Total Pts: 10 Score] |1"\t"Sums [Total Pts: 10 Score] |2"\r\n'
    rows = (
        '"N"\t"o_neil"\t"7"\t"{}"\r\n"Z"\t"zoë"\t"8"\t"{}"\r\n"P"\t"pdf"\t""\t""\r\n"A"\t"away"\t"1"\t""\r\n'
    )
    return files, heading + rows, "utf-16", "gone"


def canvas(right, slip):
    files = {
        "oneilann_101_9001_work.ipynb": slip,
        "oneilann_101_9005_work-1.ipynb": right,
        "zoë_LATE_102_9002_a_b_c.ipynb": slip,
        "smithp_103_9003_work.pdf": b"%PDF-1.4",
        "gone_105_9004_a.ipynb": right,
    }
    heading = "Student,ID,Section,Quiz (1),Sums (2)\n    Points Possible,,,10.00,10.00\n"
    rows = '"O\'Neil, Ann",101,A,7.00,{}\nZoë,102,A,8.00,{}\nP,103,A,,\naway,104,A,1.00,\n'
    return files, heading + rows, "utf-8-sig", "gone (105)"


def moodle(right, slip):
    files = {
        "Ann O'Neil_11_assignsubmission_file/work.ipynb": right,
        "Ann O'Neil_12_assignsubmission_file/../../../work.ipynb": slip,
        "P Smith_13_assignsubmission_file/work.pdf": b"%PDF-1.4",
        "Gone_15_assignsubmission_file/a.ipynb": right,
    }
    heading = "Identifier,Full name,Status,Grade,Maximum Grade\n"
    rows = "".join(
        f"Participant 1{n},{name},,{mark},10.00\n"
        for n, name, mark in [(1, "Ann", "{}"), (2, "Ann", "{}"), (3, "P", ""), (4, "away", "")]
    )
    return files, heading + rows, "utf-8", "Gone (15)"


@pytest.mark.parametrize("lms", [blackboard, canvas, moodle])
def test_download_to_filled_sheet(course, lms):
    files, sheet, encoding, unmatched = lms(solved(course), solved(course, q2=WRONG))
    files |= {"readme.txt": b"stray", "__MACOSX/._x": b""}
    said = course("collect", "sums", download(course, files))
    assert "Collected 4 students" in said
    assert "unrecognised: readme.txt" in said
    assert len(read_csv(course.root / "exports/sums-collected.csv")) == len(files)
    assert "is a PDF" in grade(course)
    assert "4 unchanged" in course("collect", "sums", course.root / "download.zip")
    mark_by_hand(course)
    (course.root / "sheet.csv").write_bytes(sheet.format("", "").encode(encoding))
    said = course("export", "sums", "--sheet", "sheet.csv")
    assert (course.root / "exports/sums-upload.csv").read_bytes() == sheet.format(9, 8).encode(encoding)
    assert f"Did not match any row of the sheet: {unmatched}" in said
    assert "absent: away" in said or "(away)" in said
    assert ",=SUM" not in (course.root / "exports/sums-marks.csv").read_text()


def test_the_notebook_that_collect_took_is_the_one_marked(course):
    final = solved(course, q2=course.blank("sums")["q2"]["source"])
    files = {"a_1_100_draft.ipynb": solved(course), "a_1_900_final.ipynb": final}
    course("collect", "sums", download(course, files | {"b_2_5_work.zip": zipped({"work.ipynb": final})}))
    assert "a (1): Several copies" in grade(course)
    assert course.losses("sums") == {"1": {"q2": 1}, "2": {"q2": 1}}


def test_marks_that_do_not_exist_are_never_zero(course):
    for student, work in {"blank": course.blank("sums"), "waiting": solved(course), "pdf": b"%PDF"}.items():
        course.submit(student, work, "sums")
    course.sql("insert into student (id) values ('away')")
    grade(course)
    (course.root / "given.csv").write_text("student,question,mark,comment\nblank,style,0,\n")
    course("marks", "sums", "--from", "given.csv")
    assert {
        student: (row["status"], row["q1"], row["total"]) for student, row in course.marks("sums").items()
    } == {
        "away": ("absent", "", ""),
        "blank": ("marked", "0", "0"),
        "pdf": ("unreadable", "", ""),
        "waiting": ("awaiting marker", "4", ""),
    }
    course.sql("update grade set manual_score = 30 where manual_score = 0")
    assert (course.marks("sums")["blank"]["status"], course.marks("sums")["blank"]["total"]) == (
        "mark out of range",
        "",
    )


def test_penalties_apply_to_the_final_mark_and_follow_changes(course):
    times = {
        "prompt": "01-12-00-00",
        "second": "01-12-00-01",
        "twoish": "02-13-00-00",
        "beyond": "09-12-00-00",
    }
    files = {f"CW_{name}_attempt_2027-06-{time}_a.ipynb": solved(course) for name, time in times.items()}
    course("collect", "sums", download(course, files | {"CW_prompt_attempt_2027-06-01-12-00-00.txt": b""}))
    course.configure(deadlines={"sums": "2027-06-01 11:00+00:00"})
    assert "no time zone" in grade(course, ok=False)
    course.configure(timezone="Europe/London")
    grade(course)
    mark_by_hand(course, "5")

    def totals():
        return [course_marks[name]["total"] for course_marks in [course.marks("sums")] for name in times]

    assert totals() == ["10", "10", "10", "10"]
    course.configure(late_percent_per_day=10, late_cutoff_days=5)
    assert totals() == ["10", "9", "8", "0"]
    mark_by_hand(course, "0")
    course.configure(extensions={"sums": {"beyond": "2027-06-08 12:00", "tyop": "2027-06-08 12:00"}})
    assert totals() == ["5", "4.5", "4", "4.5"]
    assert "match no student: tyop" in course("feedback", "sums")
    assert "penalty of 20% takes 1 from your 5" in " ".join(course.page_text("twoish", "sums").split())
    assert course.sql("select sum(late_submission_penalty) from submitted_notebook") == [(2,)]


def test_a_late_flag_with_no_time_waits_for_one(course):
    course.configure(timezone="UTC", deadlines={"sums": "2027-06-01 12:00"}, late_percent_per_day=10)
    course(
        "collect",
        "sums",
        download(course, {"a_1_7_w.ipynb": solved(course), "b_LATE_2_8_w.ipynb": solved(course)}),
    )
    grade(course)
    mark_by_hand(course, "5")
    assert [(row["status"], row["total"]) for row in course.marks("sums").values()] == [
        ("marked", "10"),
        ("late, time unknown", ""),
    ]
    course.configure(received={"sums": {2: "2027-06-01 18:00"}})
    assert course.marks("sums")["2"]["total"] == "9"


def test_the_wrong_download_is_refused(course):
    other = {
        f"{name}_1_work.ipynb": json.dumps({"cells": [code("print(1)")]}).encode() for name in ("a_1", "b_2")
    }
    assert "another assignment's download" in course("collect", "sums", download(course, other), ok=False)
    assert "No submission found" in course("collect", "sums", course.root / "release", ok=False)


def test_the_demos_class_gives_way_to_real_work(course, tmp_path):
    begin_demo(Course.at(course.root), [])
    course.submit("sample-perfect", solved(course), "sums")
    solved(course).save(tmp_path / "sums_ada.ipynb")
    assert "Cleared the demo's" in course("collect", "sums", tmp_path)
    assert course.sql("select id from student") == [("ada",)]
    assert not list(course.root.glob("*/sample-*"))
