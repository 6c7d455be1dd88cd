"""The marker's spreadsheet, and the CSV that it is written in."""

import csv
import io

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from coursework.errors import CourseworkError
from coursework.gradebook.judgements import Entry
from coursework.lms import table
from coursework.team import marksheet

OUT_OF = {(student, "quality"): 5.0 for student in ("ada", "00123", "07", "007")}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("marksheet") / "marks.csv"

    def run(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return marksheet.read(path, OUT_OF)[0]

    return run


def test_csv_is_quoted_and_formulas_stay_text():
    content = table.to_csv([["=SUM(1)", 'a, "b"', None, 3.0, -0.1 - 0.2, "Zoë"]])
    assert content.decode() == '\ufeff\'=SUM(1),"a, ""b""",,3,-0.3,Zoë\r\n'


@settings(derandomize=True, database=None, deadline=None)
@given(st.text() | st.text("'=-+@ \t\r\n\",;/01"), st.sampled_from([None, 0, 2.5, 5]))
@example("'- quoted", 1)
@example("3/5", 1)
def test_entries_round_trip(read, comment, mark):
    entries = [Entry(student, question, mark, comment) for student, question in OUT_OF]
    assert read(marksheet.write((entry, 5, {"answers": comment}) for entry in entries)) == entries


def test_evidence_fits_a_cell_and_zeros_are_protected():
    content = marksheet.write([(Entry("00123", "quality", None, ""), 5, {"answers": "😀" * 20_000})])
    header, row = csv.reader(io.StringIO(content.decode("utf-8-sig")))
    assert header == ["student", "question", "mark", "out_of", "comment", "answers", "reference"]
    assert row[:5] == ["'00123", "quality", "", "5", ""]
    assert len(row[5].encode("utf-16-le")) // 2 <= 32_767


@pytest.mark.parametrize(
    "content",
    [
        "student;question;mark;comment\r\n123;quality;3,5;café\r\n;;;\r\n".encode("utf-8-sig"),
        "student;question;mark;comment\r\n123;quality;3,5;café\r\n;;;\r\n".encode("cp1252"),
        "Marks\n\nComment\tMark\tStudent\tQuestion\ncafé\t3.50\t00123\tQuality\n".encode("utf-16"),
        "student, question, mark, comment\n00123, quality, 3.5, café\nTotal,,3.5,\n",
        "sep=;\rstudent;question;mark;comment\r00123;quality;3.5;café\r00123;quality;3.5;café",
    ],
    ids=["excel", "plain csv", "rearranged", "typed", "repeated"],
)
def test_a_sheet_is_read_however_it_was_saved(read, content):
    assert read(content) == [Entry("00123", "quality", 3.5, "café")]


def test_every_bad_row_is_listed_by_line(read):
    rows = {
        "ada,quality,5.5,5,": "out of range",
        "ada,quality,-1,5,": "out of range",
        "ada,quality,nan,5,": "not a number",
        "ada,quality,0_1,5,": "not a number",
        "eve,quality,1,5,": "unknown student 'eve'",
        "ada,style,1,5,": "unknown question",
        "7,quality,1,5,": "007 or 07",
        "ada,quality,2,5,": "another mark or comment on line 2",
        "ada,quality,3,5,5,good": "more cells",
        "ada,quality,1,10,": "out of 5",
    }
    with pytest.raises(CourseworkError) as refusal:
        read('student,question,mark,out_of,comment\nada,quality,1,5,"two\nlines"\n' + "\n".join(rows))
    listed = str(refusal.value).splitlines()[1:]
    for line, (problem, cause) in enumerate(zip(listed, rows.values(), strict=True), start=4):
        assert f"line {line} (row {line - 1}" in problem and cause in problem


def test_an_oversized_sheet_is_refused(read, monkeypatch):
    monkeypatch.setattr(table, "MAX_SHEET_BYTES", 10)
    with pytest.raises(CourseworkError, match="over the limit"):
        read("student,question,mark,comment\n")
