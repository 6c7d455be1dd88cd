"""From an LMS's download and sheet to the filled sheet and the feedback that goes back."""

import importlib
import json
import shutil
from dataclasses import replace

import nbformat
import pytest
from books import edit_master, sums
from helpers import read_csv, run
from lms_samples import (
    DEADLINE,
    ON_TIME,
    TWO_DAYS_LATE,
    Blackboard,
    Brightspace,
    Canvas,
    Moodle,
    Pupil,
    unzipped,
    zipped,
)
from masters import SUMS, answer, graded, write_master

from coursework.course.folder import Course
from coursework.course.release import load_masters
from coursework.erasing import class_lists
from coursework.errors import CourseworkError
from coursework.gradebook import cells, class_list
from coursework.gradebook.giving import give
from coursework.gradebook.rows import open_rows
from coursework.gradebook.saving import save
from coursework.lms import dates
from coursework.pages import Heading
from coursework.pages.feedback import feedback_page
from coursework.student_grade import Status, StudentGrade

ANN, TWIN = Pupil(1, "Ann", "O'Neil", "ann_o"), Pupil(2, "Ann", "O'Neil", "aoneil2")
LATE, AWAY = Pupil(3, "Zoë", "Müller", "zoe", TWO_DAYS_LATE), Pupil(4, "Bo", "Lee", "bo", None)
CLASS = [ANN, TWIN, LATE, AWAY]


@pytest.fixture(scope="module")
def template(new_small_course):
    deadlines = dict.fromkeys(("sums", "more"), DEADLINE)
    course = new_small_course(timezone="Europe/London", deadlines=deadlines, late_percent_per_day=10)
    write_master(course.root / "source/more/more.ipynb", SUMS)
    course("release")
    # Each command runs in a fork of this process, so what is loaded here is paid for once.
    dates.parse(f"{ON_TIME:%A, %d %B %Y, %I:%M %p}")
    for module in ("commands.collect", "commands.export", "commands.feedback"):
        importlib.import_module(f"coursework.{module}")
    feedback_page(Heading("", False), StudentGrade("", "", Status.MARKED, 0))
    return course


class Week:
    """A course's commands for one assignment. Each student's answer and mark carry their number."""

    def __init__(self, course, lms, name="sums"):
        self.course, self.lms, self.name = course, lms, name
        self.upload, self.zip = (
            course.root / f"exports/{name}-{end}" for end in ("upload.csv", "feedback.zip")
        )

    def __call__(self, command, *arguments, **options):
        return self.course(command, self.name, *arguments, **options)

    def notebook(self, number):
        return self.course.solved(self.name, q1=f"def double(x):\n    return x + x  # by {number}.")

    def sheet(self, pupils):
        (self.course.root / "sheet.csv").write_text(
            pupils if isinstance(pupils, str) else self.lms.sheet(pupils)
        )
        return "--sheet", "sheet.csv"

    def collect(self, senders, sheet=None, **options):
        if not isinstance(senders, dict):
            senders = self.lms.download([(p, self.notebook(p.number)) for p in senders if p.time])
        (self.course.root / "download.zip").write_bytes(zipped(senders))
        return self("collect", "download.zip", *(self.sheet(sheet) if sheet else ()), **options)

    def mark(self, engine=False, but=()):
        """Full automatic marks, and the student's number for style. Without `engine`, no code is run."""
        if engine:
            self.course.grade(assignment=self.name)
        with open_rows(Course.at(self.course.root).assignment(self.name)) as rows:
            cells.sync(rows, load_masters(rows.assignment))
            for student in rows.assignment.students():
                text = (rows.assignment.submitted(student) / f"{self.name}.ipynb").read_text()
                number = int(text.partition("# by ")[2].partition(".")[0])
                if not engine:
                    save(rows, {student: [sums(f"right, by {number}.")]})
                if number not in but:
                    give(
                        rows, student, "style", mark=number % 6, comment=f"For {number} <b>.", who="", why=""
                    )
            rows.db.commit()

    def cells(self, pupils, column=None):
        rows = read_csv(self.upload)
        return [self.lms.row_of(pupil, rows)[column or self.lms.mark] for pupil in pupils]

    def returned(self, pupils):
        """Whose work each person gets feedback on."""
        found = {}
        for entry, content in unzipped(self.zip).items():
            if entry.endswith(".ipynb"):
                nbformat.validate(json.loads(content))
            (number,) = [n for n in range(10) if f"For {n} ".encode() in content]
            assert found.setdefault(self.lms.recipient(entry, pupils).username, number) == number
        return found

    def people(self):
        rows = read_csv(self.course.root / f"exports/{self.name}-marks.csv")
        return {row["student"]: (row["name"], row["status"]) for row in rows}


@pytest.fixture
def week(template, tmp_path):
    course = type(template)(shutil.copytree(template.root, tmp_path / "course"))
    return lambda lms, name="sums": Week(course, lms, name)


@pytest.mark.parametrize("kind", [Blackboard, Brightspace, Canvas, Moodle])
def test_two_assignments_go_there_and_back(week, kind):
    first, second = week(kind()), week(kind("More", offset=1), "more")
    said = first.collect(CLASS, CLASS)
    assert "Collected 3 students" in said and "absent: Bo Lee" in said.replace("Lee, Bo", "Bo Lee")
    first.mark(engine=True)
    if kind is Canvas:  # Canvas flags late work, but gives no time.
        assert "The LMS calls this late" in first("export") and first.cells([LATE]) == [""]
        first.course.configure(received={"sums": {"zoe": str(TWO_DAYS_LATE)}})
    said = first("feedback") + first("export")
    assert first.cells(CLASS) == ["6", "7", "6.4", ""]
    assert f"Upload it in {kind.__name__}" in said and "No time is known" not in said
    if kind.comment:
        comments = first.cells(CLASS, kind.comment)
        assert [f"For {n} &lt;b&gt;." in text for n, text in enumerate(comments, 1)] == [True] * 3 + [False]
        assert "penalty" in comments[2]
    if kind is Blackboard:
        assert not first.zip.exists() and first.cells([ANN, AWAY], "Feedback Format") == ["SMART_TEXT", ""]
    else:
        assert first.returned(CLASS) == {"ann_o": 1, "aoneil2": 2, "zoe": 3}

    # In Moodle, each person now has the number that a classmate had before.
    later = [replace(ANN, time=None), TWIN, replace(LATE, time=ON_TIME), replace(AWAY, time=ON_TIME)]
    second.collect(later, later)
    second.mark(but=[2])
    second("feedback"), second("export"), first("export")
    assert second.cells(later) == ["", "", "8", "9"]
    assert kind is Blackboard or second.returned(later) == {"zoe": 3, "bo": 4}
    before, after = first.people(), second.people()
    assert {id: name for id, (name, _) in before.items()} == {id: name for id, (name, _) in after.items()}
    assert len(before) == len(first.course.sql("select id from student")) == 4


def test_a_sheet_given_only_to_export_is_heeded(week):
    week = week(Moodle())
    week.collect(CLASS)
    week.mark()
    said = week("feedback")
    assert said.count("No time is known") == 1 and "grading worksheet" in said and not week.zip.exists()
    week("export", *week.sheet(CLASS))
    assert week.cells(CLASS) == ["6", "7", "6.4", ""]
    week("feedback")
    assert "penalty" in week.course.page_text("3", "sums") and len(week.returned(CLASS)) == 3
    week("export", *week.sheet([ANN, TWIN, replace(LATE, time=ON_TIME), AWAY]))
    assert week.cells([LATE]) == ["6.4"] and week.zip.exists()


@pytest.mark.parametrize(
    ("written", "instead", "mark", "message"),
    [
        ("Thursday, 11 February 2027, 01:05 PM", "Donnerstag, 11. Februar 2027, 13:05", "6.4", ""),
        ("Thursday, 11 February 2027, 01:05 PM", "2027-02-11 13:05", "6.4", ""),
        (
            "Thursday, 11 February 2027, 01:05 PM",
            "11/02/2027 13:05",
            "",
            "'11/02/2027 13:05' is not a clear date",
        ),
        ("Thursday, 11 February 2027, 01:05 PM", "-", "", "The LMS calls this late"),
        ("Thursday, 11 February 2027, 01:05 PM", "10 February 2027, 9:00 AM", "", "before the deadline"),
        ("Thursday, 11 February 2027, 01:05 PM", "10 February 2027, 12:00 PM", "7.2", ""),
        (
            "Submitted for grading - 1 day 1 hour late",
            '"Submitted - Extension granted until: 12 February 2027, 9:00 AM"',
            "8",
            "",
        ),
    ],
)
def test_work_that_the_sheet_calls_late_is_never_sent_unpenalised(week, written, instead, mark, message):
    week = week(Moodle())
    week.collect([LATE], week.lms.sheet([LATE]).replace(written, instead))
    week.mark()
    assert message in week("export") and week.cells([LATE]) == [mark]


def test_a_time_belongs_to_the_work_that_came_with_the_sheet(week):
    week, again = week(Moodle()), replace(ANN, time=TWO_DAYS_LATE)
    week.collect([ANN], [ANN])
    week.mark()
    assert "later submission than the one here" in week("export", *week.sheet([again]))
    assert week.cells([ANN]) == [""]
    week.collect([ANN], [again])
    week("export")
    assert week.cells([ANN]) == ["4.8"]
    week.collect({week.lms.path(ANN): week.notebook(5)})
    week.mark()
    assert "newer than the LMS's sheet" in week("export") and week.cells([ANN]) == [""]


TEAMS = [
    replace(ANN, group="Team 1"),
    replace(TWIN, group="Default group"),
    replace(AWAY, group="Team 1", time=ON_TIME),
]


@pytest.mark.parametrize("sheet_first", [True, False])
@pytest.mark.parametrize(
    "folders", [["Team 1_2"], ["Team 1-Ann ONeil_1", "Team 1-Bo Lee_4"]], ids=["new", "old"]
)
def test_a_moodle_teams_mark_goes_to_its_members_and_not_to_its_number(week, folders, sheet_first):
    week = week(Moodle())
    files = {f"{folder}_assignsubmission_file/a.ipynb": week.notebook(1) for folder in folders}
    week.collect(
        files | {"Default group_assignsubmission_file/a.ipynb": week.notebook(3)}, sheet_first and TEAMS
    )
    week.mark()
    assert len(list(week.course.root.glob("submitted/*/sums"))) == (2 if sheet_first else len(folders) + 1)
    week("export", *week.sheet(TEAMS)), week("feedback")
    assert week.cells(TEAMS) == ["6", "8", "6"]
    assert week.returned(TEAMS) == {"ann_o": 1, "bo": 1, "aoneil2": 3}
    assert sorted(week.people().values()) == [("Ann O'Neil", "marked")] * 2 + [("Bo Lee", "marked")]


@pytest.mark.parametrize("sheet", [None, [TWIN]])
def test_a_team_with_a_students_number_does_not_replace_their_work(week, sheet):
    week = week(Moodle())
    own = {week.lms.path(TWIN): week.notebook(2)}
    team = {"Pandas_2_assignsubmission_file/a.ipynb": week.notebook(5)}
    week.collect(own, sheet)
    assert "1 new" in week.collect(team)
    assert "2 unchanged" in week.collect(own | team)


def test_a_moodle_team_that_the_sheet_does_not_name_gets_nobodys_row(week):
    week = week(Moodle())
    files = {"Pandas_2_assignsubmission_file/a.ipynb": week.notebook(5), week.lms.path(ANN): week.notebook(1)}
    assert "Pandas (2) has the number of Ann O'Neil (2)" in week.collect(files, [ANN, TWIN])
    week.mark()
    week("feedback"), week("export")
    assert week.cells([ANN, TWIN]) == ["6", ""] and week.returned(CLASS) == {"ann_o": 1}


@pytest.mark.parametrize("sheet_first", [True, False])
def test_a_canvas_team_is_marked_once_for_each_member(week, sheet_first):
    week, one = week(Canvas()), Pupil(-4699, "Uma", "One", "uma", None)
    pupils = [TEAMS[0], TEAMS[2], one]
    assert week.lms.path(TEAMS[0]) == "team_1_4701_90001_work.ipynb" and week.lms.id_in_sheet(one) == "1"
    week.collect([TEAMS[0]], sheet_first and pupils)
    week.mark()
    week("export", *week.sheet(pupils)), week("feedback")
    assert week.cells(pupils) == ["6", "6", ""] and week.returned(pupils) == {"ann_o": 1}
    assert "add a Group column" in week("export", *week.sheet([ANN, AWAY, one]))
    assert week.cells(pupils) == ["6", "", ""]


def test_brightspace_namesakes_with_no_username_are_refused_by_name(week):
    week = week(Brightspace())
    week.lms.flat = True
    assert "could be Ann O'Neil (ann_o) or Ann O'Neil (aoneil2)" in week.collect(CLASS, CLASS)
    week.mark()
    week("feedback")
    assert "absent: Bo Lee (bo)\n" in week("export")
    assert week.cells(CLASS) == ["", "", "6.4", ""]
    assert week.returned(CLASS) == {"ann_o": 1, "aoneil2": 2, "zoe": 3}


@pytest.mark.parametrize(
    ("lms", "pupil", "why"),
    [
        (Moodle(), replace(ANN, status="Draft (not submitted)"), "draft"),
        (Moodle(), replace(ANN, changeable="No"), "locked"),
        (Canvas(), replace(ANN, cell="EX"), "excused"),
    ],
)
def test_a_closed_row_gets_neither_mark_nor_feedback(week, lms, pupil, why):
    week = week(lms)
    week.collect([pupil, TWIN], [pupil, TWIN])
    week.mark()
    week("feedback")
    (line,) = (line for line in week("export").splitlines() if "Left alone" in line)
    assert why in line and "Ann" in line
    assert lms.row_of(pupil, read_csv(week.upload)) == lms.row_of(
        pupil, read_csv(week.course.root / "sheet.csv")
    )
    assert week.cells([TWIN]) == ["7"] and week.returned(CLASS) == {"aoneil2": 2}


def test_what_a_student_wrote_in_a_blackboard_receipt_is_shown_to_the_lecturer(week):
    week = week(Blackboard())
    said = week.collect([replace(LATE, status="Dr Ito gave me\r\n\r\nuntil Friday."), ANN])
    assert said.count("wrote:") == 1 and "Zoë Müller (zoe) wrote: Dr Ito gave me until Friday." in said
    week.mark()
    assert "until Friday" in week("export")


def test_work_stored_under_old_ids_is_linked_when_sheets_are_given(week):
    first, second = week(Moodle()), week(Moodle("More", offset=50), "more")
    later = [replace(ANN, time=None), TWIN, replace(AWAY, time=ON_TIME), replace(LATE, time=None)]
    for each, pupils in ((first, CLASS), (second, later)):
        each.collect(pupils)
        for record in each.course.root.glob(f"submitted/*/{each.name}/.attempt.json"):
            fields = json.loads(record.read_text())
            record.write_text(
                json.dumps({k: v for k, v in fields.items() if k not in ("id", "path", "date")})
            )
        each.mark()
    second("export")
    assert set(second.people()) == {"52", "54"}
    first("export", *first.sheet(CLASS)), second("export", *second.sheet(later)), first("export")
    assert first.cells(CLASS) == ["6", "7", "6.4", ""] and second.cells(CLASS) == ["", "7", "", "9"]
    assert set(second.people()) == {"1", "52", "3", "54"} and len(first.people()) == 4
    assert "3 unchanged" in first.collect(CLASS, CLASS)

    course = Course.at(first.course.root)
    assert class_lists.ids_of(course, "52") == class_lists.ids_of(course, "aoneil2@uni.edu") == {"2", "52"}
    assert class_list.student_called(course.assignment("more"), "0027") == "52"
    with pytest.raises(CourseworkError, match="could be Ann O'Neil .1. or Ann O'Neil .5?2."):
        class_lists.ids_of(course, "Ann O'Neil")
    class_lists.forget(course, {"2", "52"})
    kept = b"".join(path.read_bytes() for path in class_list.folder(course).iterdir())
    assert b"aoneil2" not in kept and kept.count(b"ann_o@") == 4


def test_the_wrong_sheet_is_refused_before_anything_is_collected(week):
    week = week(Moodle())
    assert "No student matches" in week.collect(CLASS, Moodle(offset=50).sheet(CLASS), ok=False)
    assert "No student matches" in week.collect(CLASS, Canvas().sheet([replace(ANN, number=-4699)]), ok=False)
    assert not list(week.course.root.glob("submitted/*"))


@pytest.mark.parametrize("encoding", ["cp1252", "mac_roman", "gbk"])
def test_a_sheet_that_is_not_utf_8_garbles_no_name(week, encoding):
    week, jose = week(Blackboard()), Pupil(5, "José", "Müller", "jose")
    week.collect([jose])
    week.mark()
    (week.course.root / "old.csv").write_bytes(
        week.lms.sheet([jose, replace(jose, username="j2")]).encode(encoding)
    )
    assert "not UTF-8" in week("export", "--sheet", "old.csv")
    assert week.people() == {"jose": ("José Müller", "marked"), "j2": ("", "absent")}
    assert "Müller,José,jose,,10," in week.upload.read_text(encoding)


@pytest.mark.parametrize("fault", ["missing", "maximum", "column", "marks"])
def test_nothing_stale_stays_behind_when_an_export_is_refused(week, fault):
    week = week(Canvas())
    week.collect([ANN], [ANN])
    week.mark()
    week("feedback"), week("export")
    assert week.upload.exists() and week.zip.exists()
    if fault == "marks":
        (week.course.root / "gradebook.db").unlink()
    arguments = {
        "missing": ("--sheet", "nowhere.csv"),
        "maximum": week.sheet(week.lms.sheet([ANN]).replace("10.00", "20.00")),
        "column": ("--column", "Essay"),
    }
    week("export", *arguments.get(fault, ()), ok=False)
    assert not week.upload.exists() and not week.zip.exists()
    if fault != "marks":
        week("export")
        assert week.cells([ANN]) == ["6"]


def test_feedback_that_is_out_of_date_is_neither_sent_nor_emptied(week):
    week = week(Moodle())
    week.collect([ANN, TWIN], [ANN, TWIN])
    week.mark()
    week("feedback")
    page = week.course.page("0017", "sums")
    week.course.submit("0017", week.notebook(5), "sums")
    assert "Removed sums-feedback.zip" in week("export") and not week.zip.exists()
    assert "Wrote 1 page" in week("feedback")
    assert week.course.page("0017", "sums") == page and week.returned(CLASS) == {"aoneil2": 2}
    edit_master(week.course, "q1_small", points=3)
    week("feedback")
    assert week.course.page("0017", "sums") == page and not week.zip.exists()
    assert week.cells([ANN, TWIN]) == ["", ""]
    assert "no total is final" in week("export").splitlines()[-1]


def test_the_exchange_finds_what_it_needs_beside_each_page(week):
    week = week(Canvas())
    week.collect([ANN])
    own = {"timestamp.txt": b"2027-02-10 09:00:00.000000 UTC", "submission_secret.txt": b"abc123"}
    week.course.submit("bo", {"sums.ipynb": week.notebook(4)} | own, "sums")
    week.mark()
    assert "Send these pages yourself: bo" in week("feedback")
    assert {name: (week.course.root / "feedback/bo/sums" / name).read_bytes() for name in own} == own
    assert all((week.course.root / "feedback/4701/sums" / name).exists() for name in own)


def test_several_notebooks_and_a_module_are_collected_by_their_content(week):
    course = week(Canvas()).course
    cells = [
        answer("p", "### BEGIN SOLUTION\nprime = 7\n### END SOLUTION"),
        graded("p_t", 1, "assert prime == 7"),
    ]
    write_master(course.root / "source/sums/primes.ipynb", cells)
    course("release", "sums")
    release = course.root / "release/sums"
    work = {name: (release / f"{name}.ipynb").read_bytes() for name in ("sums", "primes")}
    work["sums"] = work["sums"].replace(b"raise NotImplementedError()", b"return 0")
    files = {
        "a_7_1_part-1.ipynb": work["sums"],
        "a_7_2_part-2.ipynb": work["primes"],
        "a_7_3_util-1.py": "x = 1",
    }
    said = Week(course, Canvas()).collect(files | {"b_8_4_mine.ipynb": work["sums"]})
    folder = course.root / "submitted/7/sums"
    assert {path.name: path.read_bytes() for path in folder.glob("[!.]*")} == {
        "sums.ipynb": work["sums"],
        "primes.ipynb": work["primes"],
        "util.py": b"x = 1",
    }
    assert "No readable primes.ipynb from: b (8)" in said


def test_a_collected_module_can_be_imported_when_the_work_is_marked(week):
    week = week(Canvas())
    notebook, module = (
        week.course.solved("sums", q1="from pkg.util import double"),
        "def double(x): return 2 * x",
    )
    loose = week.course.solved("sums", q1="from util import double")
    packed = zipped({"my work/a.ipynb": notebook, "my work/pkg/util.py": module})
    week.collect({"a_7_1_a.ipynb": loose, "a_7_2_util-1.py": module, "b_8_3_all.zip": packed})
    week.course.grade(assignment="sums")
    assert week.course.losses("sums") == {"7": {}, "8": {}}


def test_a_sheet_that_has_lost_its_zeros_gives_the_same_ids(week):
    week, pupil = week(Blackboard()), replace(ANN, username="00123")
    week.collect([pupil], [replace(pupil, username="123")])
    assert week.course.sql("select id, last_name from student") == [("00123", "O'Neil")]


def test_a_team_collected_again_keeps_its_id_and_takes_a_members_extension(week):
    week, team = week(Moodle()), [replace(pupil, group="Team 1", time=TWO_DAYS_LATE) for pupil in (ANN, AWAY)]
    files = {"Team 1_9_assignsubmission_file/a.ipynb": week.notebook(1)}
    week.collect(files, team)
    week.mark()
    shutil.rmtree(week.course.root / "submitted/Team-1")
    week.collect(files, team)
    week("adjust", "--student", "bo@uni.edu", "--extension", "2027-02-11 12:00", "--reason", "Ill.")
    week("export")
    assert week.cells(team) == ["5.4", "5.4"]


@pytest.mark.parametrize("lms", [Moodle(), Canvas()])
def test_a_team_is_not_told_why_a_member_had_an_extension_or_a_waiver(week, lms):
    week = week(lms)
    team = "Team 1_9_assignsubmission_file/a.ipynb" if isinstance(lms, Moodle) else lms.path(TEAMS[0])
    week.collect({team: week.notebook(1), lms.path(TWIN): week.notebook(2)}, [TEAMS[0], TEAMS[2], TWIN])
    week.mark()
    week("adjust", "--student", "Bo Lee", "--extension", "2027-02-11 12:00", "--reason", "Chemotherapy.")
    week("adjust", "--student", "Bo Lee", "--waive-penalty", "--reason", "Chemotherapy again.")
    week("adjust", "--student", "Bo Lee", "--question", "q1", "--mark", 3, "--reason", "On appeal.")
    week("adjust", "--student", "aoneil2", "--waive-penalty", "--reason", "Toothache.")
    week("feedback"), week("export")
    pages = b"".join(path.read_bytes() for path in week.course.root.glob("feedback/*/sums/*.html"))
    for sent in (pages, b"".join(unzipped(week.zip).values())):
        assert all(text in sent for text in (b"deadline was moved", b"On appeal.", b"Toothache."))
        assert b"Chemo" not in sent + week.upload.read_bytes()
    assert week("explain", "Bo Lee").count("Chemotherapy") == 2


def test_a_markers_page_hides_every_id_that_the_sheet_gives_a_student(week):
    week = week(Moodle())
    week.collect([TWIN], [TWIN])
    with open_rows(Course.at(week.course.root).assignment("sums")) as rows:
        cells.sync(rows, load_masters(rows.assignment))
        save(rows, {"0027": [sums("right  # aoneil2, aoneil2@uni.edu")]})
        rows.db.commit()
    week("marks", "--markers", "raj")
    page = (week.course.root / "exports/sums-marking/raj.html").read_text()
    assert "# STUDENT, STUDENT" in page and "aoneil2" not in page


def test_a_person_is_not_taken_for_the_team_that_was_stored_under_their_number(week):
    first, second = week(Moodle()), week(Moodle("More", offset=50), "more")
    first.collect([TWIN]), first.collect([TWIN], [TWIN])
    second.collect({"Pandas_2_assignsubmission_file/a.ipynb": second.notebook(1)})
    submitted = first.course.root / "submitted"
    (submitted / "2--2/more").rename(submitted / "2/more")
    with pytest.raises(CourseworkError, match="shares the id 2 with Pandas"):
        class_lists.ids_of(Course.at(first.course.root), "aoneil2@uni.edu")


@pytest.mark.slow
def test_a_student_fetches_the_page_that_feedback_wrote(week, tmp_path):
    week, home = week(Canvas()), tmp_path / "home"
    course = week.course
    (home / "sums").mkdir(parents=True)
    week.notebook(4).save(home / "sums/sums.ipynb")
    exchange = [
        f"--Exchange.root={tmp_path / 'exchange'}",
        f"--Exchange.cache={tmp_path / 'cache'}",
        "--course=c",
    ]
    (tmp_path / "exchange").mkdir()
    course.nbgrader("release_assignment", "sums", *exchange)
    run(home, "nbgrader", "submit", "sums", *exchange)
    course.nbgrader("collect", "sums", *exchange)
    week.collect([ANN])
    week.mark()
    week("feedback")
    course.nbgrader("release_feedback", "sums", *exchange)
    run(home, "nbgrader", "fetch_feedback", "sums", *exchange)
    (page,) = home.glob("sums/feedback/*/sums.html")
    assert "For 4 " in page.read_text()
