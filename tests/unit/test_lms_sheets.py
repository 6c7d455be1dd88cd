"""Filling in each LMS's grade sheet changes the marks and nothing else."""

from datetime import UTC, datetime

import pytest

from coursework.errors import CourseworkError
from coursework.lms.sheets import fill

NOW = datetime(2026, 6, 9, 8, 30, tzinfo=UTC)
BLACKBOARD = (
    '"Last Name","First Name","Username",'
    '"Total [Total Pts: up to 50 Score] |1","Lab [Total Pts: 50 Score] |2"\r\n'
    '"Müller","Zoë","o\'neil","","ADA"\r\n'
    '"Smith","Jo","00123","3.00","Needs Grading"\r\n'
    '"Lee","Bo","bo","",""'
)
CANVAS = (
    "Student,ID,SIS User ID,SIS Login ID,Section,Part 10 (5),Coursework Part 1 (6),Current Score\n"
    ",,,,,Manual Posting,,\n"
    "    Points Possible,,,,,10.00,50.00,(read only)\n"
    '"Müller, Zoë",101,102,zoe@uni.edu,A,1.00,ADA,\n'
    '"Smith, Jo",102,900,j_smith,A,,7.00,\n'
)
MOODLE = (
    'Identifier,"Full name","Email address",Status,Grade,"Maximum Grade","Grade can be changed",'
    '"Last modified (submission)","Last modified (grade)","Feedback comments"\n'
    '"Participant 11","Zoë Müller",zoe@a.edu,Submitted,ADA,50.00,Yes,-,WHEN,"two\nlines, ""quoted"""\n'
    '"Participant 12","Jo Smith",jo@a.edu,Submitted,,50.00,Yes,-,-,\n'
)


@pytest.fixture
def filled(tmp_path):
    def run(sheet, totals, **options):
        path = tmp_path / "sheet.csv"
        path.write_bytes(sheet if isinstance(sheet, bytes) else blank(sheet).encode())
        return fill(path, totals, **{"titles": ["part1"], "out_of": 50, "now": NOW} | options)

    return run


def blank(sheet):
    return sheet.replace("ADA", "").replace("WHEN", "-")


def marked(sheet, mark="41.5"):
    return sheet.replace("ADA", mark).replace("WHEN", "2026-06-09 08:30:00 UTC")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize(
    ("lms", "sheet", "student", "waiting"),
    [
        ("Blackboard", BLACKBOARD, "o_x27_neil", "00123"),
        ("Blackboard", BLACKBOARD.replace('","', '"\t"'), "o_x27_neil", "00123"),
        ("Canvas", CANVAS, "101", "102"),
        ("Canvas", CANVAS, "Zoe", "j_smith"),
        ("Moodle", MOODLE, "11", "12"),
        ("Moodle", MOODLE, "zoe", "jo@a.edu"),
    ],
    ids=["blackboard", "tabs", "canvas", "logins", "moodle", "addresses"],
)
def test_only_the_mark_changes(filled, lms, sheet, student, waiting, encoding):
    sheet = "\ufeff" * ("16" in encoding) + sheet
    result = filled(blank(sheet).encode(encoding), {student: 41.5, waiting: None, "gone": 3})
    assert result.content == marked(sheet).encode(encoding)
    assert (result.lms, result.filled, result.left_blank) == (lms, [student], [waiting])
    assert result.not_in_sheet == ["gone"]


def test_rows_without_a_student_are_listed_and_dropped_zeros_still_match(filled):
    result = filled(BLACKBOARD.replace("00123", "123"), {"00123": 0.0, "o_x27_neil": 1})
    assert result.rows_without_student == ["Bo Lee (bo)"]
    assert b'"123","3.00","0"' in result.content


@pytest.mark.parametrize("bracketed", ["Bewertung", "Benotung"])
def test_moodle_in_german(filled, bracketed):
    sheet = (
        "ID,Vollständiger Name,Status,Bewertung,Bestwertung,Bewertung kann geändert werden,"
        f"Zuletzt geändert (Abgabe),Zuletzt geändert ({bracketed}),Feedback als Kommentar\n"
        'Teilnehmer/in11,Zoë,Abgegeben,ADA,"50,00",Ja,-,WHEN,\n'
    )
    assert filled(sheet, {"11": 41.5}).content.decode() == marked(sheet, '"41,5"')


def test_canvas_with_semicolons_and_decimal_commas(filled):
    sheet = CANVAS.replace(",", ";").replace(".00", ",00")
    assert filled(sheet, {"101": 41.5}).content.decode() == marked(sheet, "41,5")


def test_a_canvas_id_is_not_taken_for_another_students_number(filled):
    result = filled(CANVAS + "Lee,103,901,lee,A,,,\n", {"101": 1, "103": 2, "900": 3})
    assert (result.filled, result.not_in_sheet) == (["101", "103"], ["900"])


@pytest.mark.parametrize("column", ["Part 10 (5)", "part 10"])
def test_the_column_can_be_named(filled, column):
    assert filled(CANVAS, {"101": 1}, column=column, out_of=10).column == "Part 10 (5)"


@pytest.mark.parametrize(
    ("sheet", "totals", "options", "message"),
    [
        (CANVAS, {"101": 1}, {"titles": ["part2"]}, r"--column(?s:.*)Part 10 \(5\)"),
        (CANVAS, {"101": 1}, {"column": "ID"}, "No assignment columns are called 'ID'"),
        (CANVAS, {"101": 1}, {"out_of": 40}, "out of 50.*out of 40"),
        (MOODLE, {"11": 1}, {"out_of": 40}, "out of 50.*out of 40"),
        (BLACKBOARD, {"bo": 1}, {"out_of": 40}, "out of 50.*out of 40"),
        (BLACKBOARD.replace("Score", "Percentage"), {"bo": 1}, {}, "not as points"),
        (MOODLE, {"nobody": 1}, {}, "No student matches"),
        (MOODLE.replace("jo@a", "zoe@b"), {"zoe": 1}, {}, "fits lines 2, 4"),
        (CANVAS, {"102": 1}, {}, "fits lines 4, 5"),
        (MOODLE, {"zoe": 1, "11": 2}, {}, "both fit"),
        (CANVAS + "Lee, Bo,103,901,lee,A,,,5\n", {"101": 1}, {}, "more cells than headings on line 6"),
        (BLACKBOARD[:-1], {"bo": 1}, {}, "line 4: a quotation mark"),
        ("student,total\nada,3\n", {"ada": 1}, {}, "Blackboard.*Canvas.*Moodle"),
        (b"PK\x03\x04", {"ada": 1}, {}, r"\.xlsx"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_refusal_names_the_cause(filled, sheet, totals, options, message):
    with pytest.raises(CourseworkError, match=message):
        filled(sheet, totals, **options)
