"""Recognising each kind of download, and choosing each student's attempt."""

import io
import re
import stat
import zipfile
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from lms_samples import zipped

from coursework.errors import CourseworkError
from coursework.lms import contents, download
from coursework.lms.collect import collect
from coursework.lms.names import assign_ids
from coursework.lms.people import People, Person
from coursework.lms.store import read_origin
from coursework.lms.system import Expected

NOTEBOOK = "assignment_part1.ipynb"
LONDON = ZoneInfo("Europe/London")


def chooser(start):
    """Stands in for the marking engine: a notebook is a file with this start, perhaps inside a zip."""

    def choose(files):
        for name, content in files.items():
            candidates = [content]
            if content.startswith(b"PK"):
                archive = zipfile.ZipFile(io.BytesIO(content))
                candidates = map(archive.read, archive.namelist())
            for candidate in candidates:
                if candidate.startswith(start):
                    return name, candidate
        return None

    return choose


def blackboard(username, day, files, title="Part_1 models", name="A Student"):
    stem = f"{title}_{username}_attempt_2026-06-{day:02}-12-00-00"
    receipt = {f"{stem}.txt": f"Name: {name} ({username})\r\nAssignment: {title}\r\n"}
    return receipt | {f"{stem}_{original}": content for original, content in files.items()}


class Course:
    def __init__(self, root):
        self.root, self.submitted = root, root / "submitted"
        self.choosers, self.people = {"assignment_part1": chooser(b"NB")}, []

    def folder(self, student):
        return self.submitted / student / "part1"

    def files(self, student):
        found = (path for path in self.folder(student).rglob("*") if path.is_file())
        return {str(path.relative_to(self.folder(student))): path.read_bytes() for path in found}

    def notebook(self, student):
        return self.files(student)[NOTEBOOK]

    def collect(self, source, zone=LONDON):
        if not isinstance(source, Path):
            (self.root / "download.zip").write_bytes(zipped(source) if isinstance(source, dict) else source)
            source = self.root / "download.zip"
        known = [path.name for path in self.submitted.glob("*")]
        return collect(
            source,
            Expected(list(self.choosers), known, People(self.people)),
            ids_for=lambda senders: assign_ids(senders, known),
            folder_of=self.folder,
            choosers=self.choosers,
            zone=zone,
        )

    def outcome(self, source, zone=LONDON):
        (student,) = self.collect(source, zone).students
        return student.effect


@pytest.fixture
def course(tmp_path):
    return Course(tmp_path)


def fates(result):
    return {file.path: file.fate for file in result.files}


@pytest.mark.parametrize("packing", ["zip", "wrapped", "folder"])
def test_blackboard_takes_the_latest_whole_attempt(course, packing):
    old = blackboard("j_smith", 1, {"a.ipynb": "NB old", "old.csv": "1"})
    new = blackboard("j_smith", 2, {"b (1).ipynb": "NB new"}, name="José (Pepe) Smith")
    files = old | new | blackboard("smith", 1, {"a.ipynb": "NB other"}) | {".DS_Store": "", "notes.pdf": ""}
    if packing == "wrapped":
        files = {
            f"{prefix}{name}": text for name, text in files.items() for prefix in ("w/", "__MACOSX/w/._")
        }
    if packing == "folder":
        zipfile.ZipFile(io.BytesIO(zipped(files))).extractall(course.root / "unzipped")
    result = course.collect(course.root / "unzipped" if packing == "folder" else files)
    assert (result.lms, [student.id for student in result.students]) == ("Blackboard", ["j_smith", "smith"])
    assert set(fates(result)) == set(files)
    assert [list(fates(result).values()).count(fate) for fate in ("taken", "superseded")] == [4, 3]
    assert set(course.files("j_smith")) == {NOTEBOOK, "receipt.txt", "timestamp.txt", ".attempt.json"}
    assert course.notebook("j_smith") == b"NB new"
    assert course.files("j_smith")["timestamp.txt"] == b"2026-06-02 11:00:00 UTC"
    attempt = read_origin(course.folder("j_smith"))
    assert (attempt.name, attempt.late, attempt.original) == ("José (Pepe) Smith", None, "b (1).ipynb")


def test_blackboard_without_receipts_keeps_underscores_in_usernames(course):
    course.folder("smith").mkdir(parents=True)
    assert course.outcome({"Part 1_j_smith_attempt_2026-06-01-12-00-00_a.ipynb": "NB"}) == "new"
    assert course.notebook("j_smith") == b"NB"


def test_two_blackboard_assignments_in_one_download_are_refused(course):
    with pytest.raises(CourseworkError, match="Part 1, Part 2"):
        course.collect(blackboard("ada", 1, {}, title="Part 1") | blackboard("ada", 2, {}, title="Part 2"))


def test_an_empty_last_attempt_counts_and_the_report_points_to_the_notebook(course):
    result = course.collect(blackboard("ada", 1, {"a.ipynb": "NB"}) | blackboard("ada", 2, {}))
    assert result.students[0].missing and NOTEBOOK not in course.files("ada")
    assert all("held a notebook" in file.why for file in result.files if file.fate == "superseded")


def test_a_time_has_no_zone_until_one_is_set(course):
    files = blackboard("ada", 1, {"a.ipynb": "NB"})
    course.collect(files, zone=None)
    assert course.files("ada")["timestamp.txt"] == b"2026-06-01 12:00:00"
    assert [course.outcome(files), course.outcome(files, zone=None)] == ["replaced", "unchanged"]
    assert course.files("ada")["timestamp.txt"] == b"2026-06-01 11:00:00 UTC"


def test_setting_the_zone_and_collecting_again_leaves_a_mended_notebook(course):
    files = blackboard("ada", 1, {"a.ipynb": "NB"})
    course.collect(files, zone=None)
    (course.folder("ada") / NOTEBOOK).write_text("NB mended")
    course.collect(files)
    assert course.notebook("ada") == b"NB mended"
    assert course.files("ada")["timestamp.txt"] == b"2026-06-01 11:00:00 UTC"


def test_canvas_works_attempts_out_from_attachment_ids(course):
    result = course.collect(
        {
            "smithjo_7_99_work.ipynb": "NB old",
            "smithjo_7_100_data.csv": "old",
            "smithjo_7_250_data-1.csv": "new",
            "smithjo_7_251_work-1.ipynb": "NB new",
            "smithjo_LATE_8_300_a_1_2_b.ipynb": "NB namesake",
            "smithjo_LATE_8_301_figure-1.png": "1",
            "smithjo_LATE_8_302_figure-2.png": "2",
            "lee_9_310_draft.ipynb": "NB draft",
            "lee_9_400_final.ipynb": "NB final",
            "LATE_anon_aB3x9_500_w.ipynb": "NB anonymous",
            "kim_10_text.html": "<p>sorry</p>",
        }
    )
    assert [student.id for student in result.students] == ["10", "7", "8", "9", "anon_aB3x9"]
    assert set(course.files("7")) == {NOTEBOOK, "data-1.csv", ".attempt.json"}
    assert [course.notebook(student) for student in "789"] == [b"NB new", b"NB namesake", b"NB final"]
    assert [read_origin(course.folder(s)).late for s in ("7", "8", "anon_aB3x9")] == [False, True, True]


@pytest.mark.parametrize("joint", ["/", "_/", "_", "/sub/"])
def test_moodle_keeps_namesakes_apart_and_finds_a_zipped_notebook(course, joint):
    inner = zipped({"work.ipynb": "NB zipped"})
    result = course.collect(
        {
            f"Zoë O'Neil_11_assignsubmission_file{joint}assignment_part1_zoe.ipynb": "NB zoe",
            f"Zoë O'Neil_12_assignsubmission_file{joint}all.zip": inner,
            f"Zoë O'Neil_12_assignsubmission_file{joint}{NOTEBOOK}": "not one",
        }
    )
    assert [(s.id, s.origin.name) for s in result.students] == [("11", "Zoë O'Neil"), ("12", "Zoë O'Neil")]
    files = course.files("12")
    assert (files[NOTEBOOK], files["all.zip"]) == (b"NB zipped", inner)
    assert files["assignment_part1-2.ipynb"] == b"not one"


@pytest.mark.parametrize(
    ("name", "user", "late"),
    [
        ("team_1_4711_9001_nb.ipynb", "4711", False),
        ("lab_2_team_3_LATE_4711_9001_nb.ipynb", "4711", True),
        ("group_2_3_4711_9001_nb.ipynb", "4711", False),
        ("smithjo_4711_9001_20270301_nb.ipynb", "4711", False),
        ("smithjo_4711_9001_LATE_4712_9002_nb.ipynb", "4711", False),
        ("7_4711_9001_1_nb.ipynb", "4711", False),
    ],
)
def test_canvas_finds_the_user_among_other_numbers(course, name, user, late):
    (student,) = course.collect({name: "NB"}).students
    assert (student.id, student.origin.late) == (user, late)


@pytest.mark.parametrize(
    ("name", "user"), [("leebo_9_310_2027_nb.ipynb", "9"), ("class_2027_310_9001_nb.ipynb", "310")]
)
def test_the_class_list_settles_a_canvas_name(course, name, user):
    course.people = [Person("9", "Lee, Bo"), Person("310", "Kim, Al")]
    assert [student.id for student in course.collect({name: "NB"}).students] == [user]


@pytest.mark.parametrize("word", ["attempt", "poging", "intento", "попытка"])
@pytest.mark.parametrize("usernames", [["mary_ann"], ["mary_ann", "bo"]])
def test_blackboard_reads_a_translated_name_and_a_title_with_a_colon(course, word, usernames):
    files = {f"Part 1_ Air quality_{user}_{word}_2026-06-01-12-00-00_a_b.ipynb": "NB" for user in usernames}
    assert [student.id for student in course.collect(files).students] == sorted(usernames)


@pytest.mark.parametrize(
    "rest",
    [
        "Comments: I was ill.",
        "Comments:\n\tI was ill.\nFiles:\nName: a",
        "\nSubmission Field:\nI was\n\nComments:\nill.",
    ],
)
def test_a_receipt_gives_up_the_students_words_however_it_is_laid_out(course, rest):
    files = blackboard("ada", 1, {"a.ipynb": "NB"})
    files[min(files)] += rest
    assert course.collect(files).students[0].origin.comment == "I was ill."


def test_a_translated_receipt_shows_only_what_the_student_wrote(course):
    files = {}
    for user, comment in (("a", "Geen opmerkingen."), ("b", "Geen opmerkingen."), ("c", "Ik heb uitstel.")):
        files[f"Deel 1_{user}_poging_2026-06-01-12-00-00_a.ipynb"] = "NB"
        files[f"Deel 1_{user}_poging_2026-06-01-12-00-00.txt"] = (
            f"Naam: X ({user})\n\nTekstveld:\nGeen tekst.\n\nOpmerkingen:\n{comment}\n\nBestanden:\n\tNaam: a.ipynb\n"
        )
    assert [student.origin.comment for student in course.collect(files).students] == [
        "",
        "",
        "Ik heb uitstel.",
    ]


@pytest.mark.parametrize("joint", [" - ", "/"])
def test_brightspace_takes_the_latest_notebook_with_what_was_sent_beside_it(course, joint):
    sent = {
        "905 AM": ("a - b.ipynb", "NB old"),
        "1205 PM": ("final.ipynb", "NB new"),
        "105 PM": ("util.py", "x"),
    }
    files = {
        f"wrap/13394-80551 - Ann Lee - Mar 29, 2018 {t}{joint}{name}": text
        for t, (name, text) in sent.items()
    }
    result = course.collect(files | {"wrap/index.html": ""})
    assert sorted(fates(result).values()) == ["superseded", "taken", "taken", "unrecognised"]
    found = course.files("13394")
    assert (found[NOTEBOOK], found["util.py"]) == (b"NB new", b"x")
    assert found["timestamp.txt"] == b"2018-03-29 12:05:00 UTC"
    later = {f"13394-80551 - Ann Lee - Mar 30, 2018 100 PM{joint}final.ipynb": "cut short"}
    assert course.collect(files | later).students[0].missing


PACKAGE = {"pkg/__init__.py": "", "pkg/random.py": "r", "helper.py": "h"}


@pytest.mark.parametrize(
    ("files", "modules"),
    [
        ({"a_1_5_a.ipynb": "NB", "a_1_6_helper.py": "old", "a_1_7_helper-1.py": "h"}, {"helper.py": "h"}),
        (blackboard("1", 1, {"a.ipynb": "NB", "my_helper (2).py": "h"}), {"my_helper.py": "h"}),
        (blackboard("1", 1, {"a.ipynb": "NB", "helper (2).py": "x", "helper.py": "h"}), {"helper.py": "h"}),
        ({"assignment_part1_1.ipynb": "NB", "my_helper_1.py": "h"}, {"my_helper.py": "h"}),
        ({f"A_1_assignsubmission_file/w/{k}": v for k, v in ({"a.ipynb": "NB"} | PACKAGE).items()}, PACKAGE),
        (
            {"a_1_5_all.zip": zipped({f"my work/{k}": v for k, v in ({"a.ipynb": "NB"} | PACKAGE).items()})},
            PACKAGE,
        ),
        ({"a_1_5_all.zip": zipped({"a.ipynb": "NB", "../up.py": "", ".venv/x.py": ""})}, {}),
    ],
    ids=["canvas", "copy", "both", "plain", "moodle", "zip", "outside"],
)
def test_modules_can_be_imported_from_the_students_folder(course, files, modules):
    course.collect(files)
    found = {
        name: text.decode() for name, text in course.files("1").items() if re.fullmatch(r"[\w/]+\.py", name)
    }
    assert found == modules


def test_notebooks_sent_one_at_a_time_add_up(course):
    course.choosers = {"ps": chooser(b"ONE"), "ps_b": chooser(b"TWO")}
    (student,) = course.collect(
        {"ps_ada.ipynb": "ONE", "ps_b_ada.ipynb": "TWO", "ps_ada (1).ipynb": "ONE 2"}
    ).students
    assert (student.id, student.missing, course.files("ada")["ps.ipynb"]) == ("ada", [], b"ONE 2")
    course.collect({"ps_b_ada.ipynb": "TWO 2"})
    assert [course.files("ada")[name] for name in ("ps.ipynb", "ps_b.ipynb")] == [b"ONE 2", b"TWO 2"]


def test_plain_names_neither_merge_nor_escape(course):
    names = ["Ada", "ada", "bo_b", "bo_b (2)", "bo_b (10)", "..", "<b>*", "sample-x", "1_2_3"]
    files = {f"assignment_part1_{name}.ipynb": f"NB {name}" for name in names}
    result = course.collect(files | {"../../assignment_part1_up.ipynb": "NB up"})
    ids = ["1_2_3", "Ada", "_x2e__x2e_", "_x3c_b_x3e__x2a_", "ada--2", "bo_b", "sample-x", "up"]
    assert (result.lms, sorted(path.name for path in course.submitted.iterdir())) == ("plain", ids)
    assert course.notebook("bo_b") == b"NB bo_b (10)"
    (course.root / "assignment_part1_ada.ipynb").write_text("NB again")
    assert course.outcome(course.root / "assignment_part1_ada.ipynb") == "replaced"
    assert (course.notebook("ada--2"), course.notebook("Ada")) == (b"NB again", b"NB Ada")


def test_a_students_files_cannot_pose_as_ours(course):
    names = ["timestamp.txt", "TIMESTAMP.TXT.", ".attempt.json", "../../x", "submission_secret.txt"]
    course.collect({f"A_1_assignsubmission_file/{name}": name for name in names})
    assert set(course.files("1")) == {
        "timestamp-3.txt",
        "TIMESTAMP-2.TXT",
        "attempt.json",
        "x",
        "submission_secret-2.txt",
        ".attempt.json",
    }
    assert read_origin(course.folder("1")).lms == "Moodle"


VERSIONS = {
    "Blackboard": lambda n: blackboard("7", n, {"a.ipynb": f"NB {n}"}),
    "Canvas": lambda n: {f"ada_7_{n}_a.ipynb": f"NB {n}"},
    "Brightspace": lambda n: {f"7-80 - Ada L - Mar {n}, 2027 905 AM - a.ipynb": f"NB {n}"},
    "Moodle": lambda n: zipped(
        {"Ada_7_assignsubmission_file/a.ipynb": f"NB {n}"}, date=(2027, 3, n, 9, 0, 0)
    ),
    "plain": lambda n: {"assignment_part1_7.ipynb": f"NB {n}"},
}


@pytest.mark.parametrize("lms", VERSIONS)
def test_collecting_again_loses_nothing_and_never_goes_back(course, lms):
    assert [course.outcome(VERSIONS[lms](n)) for n in (2, 3)] == ["new", "replaced"]
    written = {path: path.stat().st_mtime_ns for path in course.submitted.rglob("*")}
    assert [course.outcome(VERSIONS[lms](n)) for n in (3, 2)] == ["unchanged", "kept"]
    assert written == {path: path.stat().st_mtime_ns for path in course.submitted.rglob("*")}
    assert (course.submitted / "7/.superseded/part1/1" / NOTEBOOK).read_bytes() == b"NB 2"
    assert course.outcome(VERSIONS[lms](1)) == ("replaced" if lms == "plain" else "kept")


@pytest.mark.parametrize(
    "days", [(2, 1, 2), (1, 1, 1), (2, 3, 4)], ids=["as dated", "undated", "zipped again each time"]
)
def test_a_moodle_download_returns_after_an_older_one(course, days):
    for version, day in zip(("newer", "older", "newer"), days, strict=True):
        files = {"Ada_7_assignsubmission_file/a.ipynb": f"NB {version}"}
        course.collect(zipped(files, date=(2027, 3, day, 9, 0, 0)))
    assert course.notebook("7") == b"NB newer"


def test_work_sent_by_e_mail_is_not_undone_by_collecting_the_download_again(course):
    assert [course.outcome(VERSIONS[lms](n)) for lms, n in (("Moodle", 1), ("plain", 2), ("Moodle", 1))][
        2
    ] == "kept"


def test_a_copy_that_was_passed_over_does_not_come_back(course):
    course.collect({"assignment_part1_7.ipynb": "NB 1", "assignment_part1_7 (1).ipynb": "NB 2"})
    assert course.outcome(VERSIONS["plain"](1)) == "kept"


def test_a_mended_notebook_stays_and_a_deleted_one_returns(course):
    course.collect(VERSIONS["Blackboard"](1))
    (course.folder("7") / NOTEBOOK).write_text("NB mended")
    assert (course.outcome(VERSIONS["Blackboard"](1)), course.notebook("7")) == ("unchanged", b"NB mended")
    (course.folder("7") / NOTEBOOK).unlink()
    assert (course.outcome(VERSIONS["Blackboard"](1)), course.notebook("7")) == ("replaced", b"NB 1")


def test_work_placed_by_hand_is_kept_if_later_and_otherwise_set_aside(course):
    course.folder("7").mkdir(parents=True)
    (course.folder("7") / "timestamp.txt").write_text("2026-06-05 00:00:00 UTC\n")
    assert read_origin(course.folder("7")) is None
    assert [course.outcome(VERSIONS["Blackboard"](day)) for day in (4, 6)] == ["kept", "replaced"]
    assert (course.submitted / "7/.superseded/part1/1/timestamp.txt").exists()


@pytest.mark.parametrize(
    ("method", "survived"), [("write_bytes", 1), ("write_bytes", 2), ("rename", 0), ("rename", 1)]
)
def test_an_interrupted_run_loses_nothing(course, monkeypatch, method, survived):
    course.collect(VERSIONS["Canvas"](1))
    (course.root / "next.zip").write_bytes(zipped(VERSIONS["Canvas"](2) | {"ada_7_3_b.csv": ""}))
    real, calls = getattr(Path, method), iter(range(99))

    def interrupted(*arguments):
        if next(calls) == survived:
            raise KeyboardInterrupt
        return real(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, method, interrupted)
        course.collect(course.root / "next.zip")
    course.collect(course.root / "next.zip")
    assert course.notebook("7") == b"NB 2"
    assert sorted(path.read_bytes() for path in course.submitted.rglob(NOTEBOOK)) == [b"NB 1", b"NB 2"]


def test_one_students_bad_file_does_not_stop_the_class(course, monkeypatch):
    monkeypatch.setattr(contents, "MAX_FILE_BYTES", 50)
    link = zipfile.ZipInfo("c_3_3_a.ipynb")
    link.external_attr = stat.S_IFLNK << 16
    files = {"a_1_1_a.ipynb": "NB" * 50, "b_2_2_a.ipynb": "NB rot", link: "NB", "d_4_4_a.ipynb": "NB"}
    result = course.collect(zipped(files).replace(b"NB rot", b"NB r0t"))
    assert [not student.missing for student in result.students] == [False, False, False, True]
    for student, cause in zip("123", ["over the size limit", "damaged", "symbolic link"], strict=True):
        assert cause in read_origin(course.folder(student)).skipped[0]


def test_a_damaged_copy_never_replaces_a_good_one(course):
    files = {"assignment_part1_a.ipynb": "NB rot", "assignment_part1_b.ipynb": "NB"}
    course.collect(files)
    result = course.collect(zipped(files).replace(b"NB rot", b"NB r0t"))
    assert (result.students[0].effect, course.notebook("a")) == ("kept", b"NB rot")


def test_a_link_in_a_folder_is_not_followed(course):
    (course.root / "in").mkdir()
    (course.root / "in/assignment_part1_a.ipynb").write_text("NB")
    (course.root / "in/assignment_part1_b.ipynb").symlink_to(course.root / "in/assignment_part1_a.ipynb")
    assert [not student.missing for student in course.collect(course.root / "in").students] == [True, False]


def marked_encrypted(archive):
    flags = archive.index(b"PK\x01\x02") + 8
    return archive[:flags] + b"\x01" + archive[flags + 1 :]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"notes.pdf": ""}, "notes.pdf.*assignment_part1_<username>.ipynb"),
        ({}, "no files"),
        (Path("nowhere"), "no file or folder"),
        (zipped(VERSIONS["plain"](1))[:-30], "not a readable zip"),
        (marked_encrypted(zipped(VERSIONS["plain"](1))), "encrypted"),
        ({f"assignment_part1_{n}.ipynb": "NB" for n in range(4)}, "more than 3 files"),
        (zipped({"assignment_part1_a.ipynb": bytes(10**6)}, zipfile.ZIP_DEFLATED), "too large"),
        ({"7-80 - A B - 03-04-2027 1205 - a.ipynb": "NB"}, "Cannot tell the time '03-04-2027 1205'"),
        ({f"7-8{n} - A B - Mar 1, 2027 905 AM - a.ipynb": "NB" for n in "01"}, "assignments: 80, 81"),
    ],
    ids=["strays", "empty", "missing", "truncated", "encrypted", "many", "expanding", "time", "mixed"],
)
def test_a_useless_download_is_refused_before_anything_is_written(course, monkeypatch, source, message):
    monkeypatch.setattr(download, "MAX_FILES", 3)
    monkeypatch.setattr(download, "EXPANSION_ALLOWED_UP_TO", 1000)
    with pytest.raises(CourseworkError, match=message):
        course.collect(source)
    assert not course.submitted.exists()
