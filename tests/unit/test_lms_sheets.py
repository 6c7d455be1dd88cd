"""Filling in each LMS's grade sheet changes the marks and nothing else."""

from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from coursework.errors import CourseworkError
from coursework.lms import sheets, table
from coursework.lms.matching import match_work, require_a_match
from coursework.lms.people import People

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
BRIGHTSPACE = (
    "OrgDefinedId,Username,Part 1 Points Grade <Numeric MaxPoints:50 Category:Labs>,Part 1 Scheme Symbol,"
    "Quiz Points Grade,End-of-Line Indicator\n"
    "#20067930,#zoë,ADA,,2.5,#\n"
    "#20067931,#jo,,,,#\n"
)


@pytest.fixture
def filled(tmp_path):
    def run(content, totals, *, column=None, titles=("part1",), out_of=50, comment=""):
        """The totals are those of folders placed by hand, which may be named by any of a person's ids."""
        path = tmp_path / "sheet.csv"
        path.write_bytes(content if isinstance(content, bytes) else blank(content).encode())
        sheet = sheets.read(path)
        target, people = sheets.choose_column(sheet, column, titles, out_of), People(p for p, _ in sheet.rows)
        matches = match_work(sheet.system, people, dict.fromkeys(totals), {})
        require_a_match(path, sheet.system, people, matches)
        keys = {student: match.people[0].key for student, match in matches.items() if match.people}
        marks = {
            key: (totals[student], comment) for student, key in keys.items() if totals[student] is not None
        }
        left = sheets.fill(sheet, target, marks, NOW)
        return SimpleNamespace(
            lms=sheet.system.name,
            content=sheet.table.to_bytes(),
            column=sheet.heading(target),
            people=list(people.by_key.values()),
            unmatched=sorted(set(totals) - set(keys)),
            left=left,
        )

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
        ("Brightspace", BRIGHTSPACE, "zoë", "20067931"),
    ],
    ids=["blackboard", "tabs", "canvas", "logins", "moodle", "addresses", "brightspace"],
)
def test_only_the_mark_changes(filled, lms, sheet, student, waiting, encoding):
    sheet = "\ufeff" * ("16" in encoding) + sheet
    result = filled(blank(sheet).encode(encoding), {student: 41.5, waiting: None, "gone": 3})
    assert result.content == marked(sheet).encode(encoding)
    assert (result.lms, result.unmatched) == (lms, ["gone"])


def test_dropped_zeros_still_match(filled):
    result = filled(BLACKBOARD.replace("00123", "123"), {"00123": 0.0, "o_x27_neil": 1})
    assert b'"123","3.00","0"' in result.content


@pytest.mark.parametrize("bracketed", ["Bewertung", "Benotung"])
def test_moodle_in_german(filled, bracketed):
    sheet = (
        "ID,Vollständiger Name,Status,Bewertung,Bestwertung,Bewertung kann geändert werden,"
        f"Zuletzt geändert (Abgabe),Zuletzt geändert ({bracketed}),Feedback als Kommentar\n"
        'Teilnehmer/in11,Zoë,Abgegeben,ADA,"50,00",Ja,-,WHEN,\n'
    )
    assert filled(sheet, {"11": 41.5}).content.decode() == marked(sheet, '"41,5"')


def test_a_translated_worksheet_gives_groups_drafts_and_locks(filled):
    sheet = (
        "ID,Vollständiger Name,E-Mail-Adresse,Status,Gruppe,Bewertung,Bestwertung,Bewertung kann geändert werden,"
        "Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung),Feedback als Kommentar\n"
        'Teilnehmer/in11,Zoë,z@a.de,Entwurf (nicht abgegeben),A,,"50,00",Ja,-,-,\n'
        'Teilnehmer/in12,Jo,j@a.de,Zur Bewertung abgegeben,A,,"50,00",Nein,-,-,\n'
        'Teilnehmer/in13,Bo,b@a.de,Zur Bewertung abgegeben,B,,"50,00",Ja,"Montag, 1. März 2027, 09:00",-,\n'
    )
    result = filled(sheet, {"11": 1, "12": 2, "13": 3}, comment="Gut")
    assert result.left == {"11": "the work is a draft", "12": "the grade is locked"}
    bo = result.people[2]
    assert (bo.name, bo.group, bo.email, bo.time) == ("Bo", "B", "b@a.de", "Montag, 1. März 2027, 09:00")
    assert result.content.count(b"<br>Gut<br>") == 1


def test_a_blind_worksheet_has_no_names(filled):
    sheet = "Identifier,Status,Grade,Maximum Grade\nParticipant 11,Submitted for grading,,50.00\n"
    assert [person.name for person in filled(sheet, {"11": 1}).people] == [""]


def test_a_translated_blackboard_sheet_takes_marks_and_comments(filled):
    sheet = (
        "Apellidos,Nombre,Nombre de usuario,Lab [Puntos totales: 50 Puntuación] |2,Notas,Formato,Comentarios,Formato\n"
        "Muñoz,Ana,ana,,privado,,,\n"
    )
    result = filled(sheet, {"ana": 7}, comment="Bien")
    assert result.people[0].name == "Ana Muñoz"
    assert result.content.decode().endswith(
        'ana,7,privado,,"Marks and reasons:\nBien\n(End of marks and reasons.)",SMART_TEXT\n'
    )


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_comment_stays_text_and_never_replaces_a_persons(filled, encoding):
    once = filled(blank(MOODLE).encode(encoding), {"11": 1}, comment="Old").content
    twice = filled(once, {"11": 1}, comment='=1, "<i>" − 2').content.decode(encoding)
    minus = "−" if encoding == "utf-8" else "&#8722;"
    assert f'lines, ""quoted""<br>Marks and reasons:<br>=1, ""&lt;i&gt;"" {minus} 2<br>(End' in twice
    assert "Old" not in twice


def test_a_mark_above_the_maximum_and_an_excused_row_are_left_alone(filled):
    sheet = CANVAS.replace(",7.00,", ",ex,")
    result = filled(sheet, {"101": 50.5, "j_smith": 3})
    assert result.content.decode() == blank(sheet)
    assert result.left == {"101": sheets.ABOVE_MAXIMUM, "102": "excused"}


@pytest.mark.parametrize(
    ("comment", "encoding"),
    [
        ("很好", "gbk"),
        ("Très bien", "mac_roman"),
        ("Да", "cp1251"),
        ("Błąd w pętli", "cp1250"),
        ("Dobře ale příliš dlouhé", "cp1250"),
        ("Çok başarılı", "cp1254"),
        ("很好", "big5"),
    ],
)
def test_a_sheet_whose_text_is_shown_is_refused_in_another_code_page(tmp_path, comment, encoding):
    def read(encoding):
        (path := tmp_path / "marks.csv").write_text(f"student,comment\nada,{comment}\n", encoding)
        return table.read(path, lambda row: row[0] == "student", "").body[0][1]

    assert [read(unicode) for unicode in ("utf-8", "utf-8-sig", "utf-16")] == [comment] * 3
    with pytest.raises(CourseworkError, match='encoding.*"CSV UTF-8"'):
        read(encoding)


def test_canvas_with_semicolons_and_decimal_commas(filled):
    sheet = CANVAS.replace(",", ";").replace(".00", ",00")
    assert filled(sheet, {"101": 41.5}).content.decode() == marked(sheet, "41,5")


def test_a_canvas_id_is_not_taken_for_another_students_number(filled):
    result = filled(CANVAS + "Lee,103,901,lee,A,,,\n", {"101": 1, "103": 2, "900": 3})
    assert result.unmatched == ["900"]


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
        (BLACKBOARD.replace("Score", "Percentage"), {"bo": 1}, {}, "not in points"),
        (
            BLACKBOARD.replace("Total Pts: 50 Score", "Puntos totales: 50 Escala Chilena"),
            {"bo": 1},
            {},
            "Chilena",
        ),
        (MOODLE.replace('"Maximum Grade"', "Scale"), {"11": 1}, {}, "on a scale"),
        (BRIGHTSPACE.replace("Part 1 Points", "X Points"), {"jo": 1}, {}, "Scheme Symbol"),
        (MOODLE.replace("ant 12", "ant 11"), {"11": 1}, {}, "one id to Zoë Müller .* and to Jo Smith"),
        (MOODLE, {"nobody": 1}, {}, "No student matches"),
        (MOODLE.replace("jo@a", "zoe@b"), {"zoe": 1}, {}, "fits lines 2, 4"),
        (CANVAS, {"102": 1}, {}, "fits lines 4, 5"),
        (MOODLE, {"zoe": 1, "11": 2}, {}, "both fit"),
        (CANVAS + "Lee, Bo,103,901,lee,A,,,5\n", {"101": 1}, {}, "more cells than headings on line 6"),
        (BLACKBOARD[:-1], {"bo": 1}, {}, "line 4: a quotation mark"),
        ("student,total\nada,3\n", {"ada": 1}, {}, "Blackboard.*Brightspace.*Canvas.*Moodle"),
        (b"PK\x03\x04", {"ada": 1}, {}, r"\.xlsx"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_refusal_names_the_cause(filled, sheet, totals, options, message):
    with pytest.raises(CourseworkError, match=message):
        filled(sheet, totals, **options)


def test_valid_utf_8_is_never_read_as_windows_1252(filled):
    name = "蛊钒厉根" * 3
    assert filled(CANVAS.replace("Müller, Zoë", name), {"101": 1}).people[0].name == name


def test_a_brightspace_row_needs_only_one_of_its_ids(filled):
    sheet = BRIGHTSPACE.replace("#zoë", "#")
    assert filled(sheet, {"20067930": 41.5}).content.decode() == marked(sheet)
