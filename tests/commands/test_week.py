"""From an LMS's download to its filled grade sheet, with marks by hand, penalties and pages between."""

import io
import zipfile

import pytest
from helpers import read_csv, write_csv

MEAN = "objective = lambda X, y, w: np.mean((y - X @ w) ** 2)"


def download(course, files):
    with zipfile.ZipFile(path := course.root / "download.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, bytes(content))
    return path


def mark_by_hand(course, mark="4", comment=""):
    course("marks", "part1")
    sheet = course.root / "exports/part1-marking.csv"
    write_csv(sheet, [row | {"mark": mark, "comment": comment} for row in read_csv(sheet)])
    course("marks", "part1", "--from", sheet)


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
    heading = (
        '"Last Name"\t"Username"\t"Quiz [Total Pts: 10 Score] |1"\t"Part 1 [Total Pts: 50 Score] |2"\r\n'
    )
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
    heading = "Student,ID,Section,Quiz (1),Part 1 (2)\n    Points Possible,,,10.00,50.00\n"
    rows = '"O\'Neil, Ann",101,A,7.00,{}\nZoë,102,A,8.00,{}\nP,103,A,,\naway,104,A,1.00,\n'
    return files, heading + rows, "utf-8-sig", "105"


def moodle(right, slip):
    files = {
        "Ann O'Neil_11_assignsubmission_file/work.ipynb": right,
        "Ann O'Neil_12_assignsubmission_file/../../../work.ipynb": slip,
        "P Smith_13_assignsubmission_file/work.pdf": b"%PDF-1.4",
        "Gone_15_assignsubmission_file/a.ipynb": right,
    }
    heading = "Identifier,Full name,Status,Grade,Maximum Grade\n"
    rows = "".join(
        f"Participant 1{n},{name},,{mark},50.00\n"
        for n, name, mark in [(1, "Ann", "{}"), (2, "Ann", "{}"), (3, "P", ""), (4, "away", "")]
    )
    return files, heading + rows, "utf-8", "15"


@pytest.mark.parametrize("lms", [blackboard, canvas, moodle])
def test_download_to_filled_sheet(course, lms):
    files, sheet, encoding, unmatched = lms(course.solved(), course.solved(q05=MEAN))
    files |= {"readme.txt": b"stray", "__MACOSX/._x": b""}
    said = course("collect", "part1", download(course, files))
    assert "Collected 4 students" in said
    assert "unrecognised: readme.txt" in said
    assert len(read_csv(course.root / "exports/part1-collected.csv")) == len(files)
    assert "is a PDF" in course.grade()
    assert "4 unchanged" in course("collect", "part1", course.root / "download.zip")
    mark_by_hand(course)
    (course.root / "sheet.csv").write_bytes(sheet.format("", "").encode(encoding))
    said = course("export", "part1", "--sheet", "sheet.csv")
    assert (course.root / "exports/part1-upload.csv").read_bytes() == sheet.format(49, 47).encode(encoding)
    assert f"Did not match any row of the sheet: {unmatched}" in said
    assert "absent: away" in said or "(away)" in said
    assert ",=SUM" not in (course.root / "exports/part1-marks.csv").read_text()


def test_the_notebook_that_collect_took_is_the_one_marked(course):
    final = course.solved(q14b=course.blank()["q14b"]["source"])
    files = {"a_1_100_draft.ipynb": course.solved(q05=MEAN), "a_1_900_final.ipynb": final}
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("work.ipynb", bytes(final))
    course("collect", "part1", download(course, files | {"b_2_5_work.zip": packed.getvalue()}))
    assert "  1: Several copies" in course.grade()
    assert course.losses() == {"1": {"q14b": 2}, "2": {"q14b": 2}}


def test_marks_that_do_not_exist_are_never_zero(course):
    for student, work in {"blank": course.blank(), "waiting": course.solved(), "pdf": b"%PDF"}.items():
        course.submit(student, work)
    course.nbgrader("db", "student", "add", "away")
    course.grade()
    (course.root / "given.csv").write_text("student,question,mark,comment\nblank,code_quality,0,\n")
    course("marks", "part1", "--from", "given.csv")
    assert {
        student: (row["status"], row["q05"], row["total"]) for student, row in course.marks().items()
    } == {
        "away": ("absent", "", ""),
        "blank": ("marked", "0", "0"),
        "pdf": ("unreadable", "", ""),
        "waiting": ("awaiting marker", "4", ""),
    }
    course.sql("update grade set manual_score = 30 where manual_score = 0")
    assert (course.marks()["blank"]["status"], course.marks()["blank"]["total"]) == ("mark out of range", "")


def test_the_markers_sheet_shows_evidence_and_loses_nothing(course):
    untidy = "def prediction(X, w):\n    unused = 1\n    return X @ w\nimport time\nwhile time.process_time() < 2: pass"
    course.submit("ada", course.solved(q04=untidy))
    course.submit("bo", course.solved())
    course.grade()
    course("marks", "part1")
    sheet = course.root / "exports/part1-marking.csv"
    ada, bo = read_csv(sheet)
    assert "F841" in ada["ruff"] and "q04" in ada["slow_cells"] and "unused = 1" in ada["answer"]
    assert (bo["ruff"], bo["slow_cells"]) == ("", "")
    assert "F841" in next(course.root.glob("autograded/ada/part1/*.ipynb")).read_text()

    before = course.gradebook()
    write_csv(sheet, [ada | {"mark": "3"}, bo | {"mark": "6"}])
    assert "out of range" in course("marks", "part1", "--from", sheet, ok=False)
    assert course.gradebook() == before

    write_csv(sheet, [ada | {"mark": "3", "comment": "=Fine, <b>really</b>"}, bo])
    assert "kept as exports/part1-marking-old-1.csv" in course("marks", "part1")
    course("marks", "part1", "--from", "exports/part1-marking-old-1.csv")
    course("marks", "part1")
    ada, bo = read_csv(sheet)
    course.sql("update grade set manual_score = 2 where manual_score = 3")
    write_csv(sheet, [ada, bo | {"mark": "5"}])
    assert "ada has had the mark changed" in course("marks", "part1", "--from", sheet, ok=False)
    assert [row["total"] for row in course.marks().values()] == ["47", ""]
    course("feedback", "part1")
    assert "=Fine, <b>really</b>" in course.page_text("ada")

    course.submit("ada", course.solved())
    assert "were for an earlier attempt" in course.grade()
    write_csv(sheet, [ada | {"mark": "1"}])
    assert "ada has handed in other work" in course("marks", "part1", "--from", sheet, ok=False)
    assert course.marks()["ada"]["total"] == "47"
    mark_by_hand(course, "2")
    assert (course.marks()["ada"]["total"], course.marks()["ada"]["notes"]) == ("47", "")


def test_penalties_apply_to_the_final_mark_and_follow_changes(course):
    times = {
        "prompt": "01-12-00-00",
        "second": "01-12-00-01",
        "twoish": "02-13-00-00",
        "beyond": "09-12-00-00",
    }
    files = {f"CW_{name}_attempt_2027-06-{time}_a.ipynb": course.solved() for name, time in times.items()}
    course("collect", "part1", download(course, files | {"CW_prompt_attempt_2027-06-01-12-00-00.txt": b""}))
    course.configure(deadlines={"part1": "2027-06-01 11:00+00:00"})
    assert "no time zone" in course.grade(ok=False)
    course.configure(timezone="Europe/London")
    course.grade()
    mark_by_hand(course, "5")

    def totals():
        return [course_marks[name]["total"] for course_marks in [course.marks()] for name in times]

    assert totals() == ["50", "50", "50", "50"]
    course.configure(late_percent_per_day=10, late_cutoff_days=5)
    assert totals() == ["50", "45", "40", "0"]
    mark_by_hand(course, "0")
    course.configure(extensions={"part1": {"beyond": "2027-06-08 12:00", "tyop": "2027-06-08 12:00"}})
    assert totals() == ["45", "40.5", "36", "40.5"]
    assert "match no student: tyop" in course("feedback", "part1")
    assert "penalty of 20% takes 9 from your 45" in " ".join(course.page_text("twoish").split())
    assert course.sql("select sum(late_submission_penalty) from submitted_notebook") == [(18,)]


def test_a_late_flag_with_no_time_waits_for_one(course):
    course.configure(timezone="UTC", deadlines={"part1": "2027-06-01 12:00"}, late_percent_per_day=10)
    course(
        "collect",
        "part1",
        download(course, {"a_1_7_w.ipynb": course.solved(), "b_LATE_2_8_w.ipynb": course.solved()}),
    )
    course.grade()
    mark_by_hand(course, "5")
    assert [(row["status"], row["total"]) for row in course.marks().values()] == [
        ("marked", "50"),
        ("late, time unknown", ""),
    ]
    course.configure(received={"part1": {2: "2027-06-01 18:00"}})
    assert course.marks()["2"]["total"] == "45"


def test_the_demo_runs_the_week_and_gives_way_to_real_work(course, tmp_path):
    said = course("demo")
    marks = course.marks()
    assert len([student for student in marks if student.startswith("sample-")]) >= 12
    assert [marks[f"sample-{name}"]["total"] for name in ("perfect", "first-slip", "pdf")] == ["50", "48", ""]
    assert "exports/lab-report.html" in said
    report = (course.root / "exports/part1-report.html").read_text()
    for shown in ("Distribution", "Discrimination", "Are you taking the mean?", "sample-pdf"):
        assert shown in report

    course.solved().save(tmp_path / "assignment_part1_ada.ipynb")
    assert "Cleared the demo's" in course("collect", "part1", tmp_path)
    assert course.sql("select id from student") == [("ada",)]
    assert not list(course.root.glob("*/sample-*"))
    lab = download(course, {f"{name}_1_work.ipynb": course.solved("lab") for name in ("a_1", "b_2")})
    assert "another assignment's download" in course("collect", "part1", lab, ok=False)
    assert "No submission found" in course("collect", "part1", course.root / "data", ok=False)
