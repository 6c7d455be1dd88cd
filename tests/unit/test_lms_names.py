"""Ids and file names are safe and distinct, and lead back to the right people, whatever they are made from."""

import re
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lms_samples import Canvas, Moodle, Pupil

from coursework.archive import Member
from coursework.lms import sheets
from coursework.lms.matching import match_work
from coursework.lms.names import FileNames, assign_ids, composed, folded, student_id, username_of
from coursework.lms.people import People
from coursework.lms.store import Origin
from coursework.lms.system import Expected, Feedback

repeatable = settings(derandomize=True, database=None, deadline=None)
awkward = st.lists(
    st.sampled_from([*"aAx_-.@/'2é \n", "e\u0301", "_x27_", "--2", "_x2"]), min_size=1, max_size=6
)
names = awkward.map("".join) | st.text(min_size=1)


@pytest.mark.parametrize("username", ["j_smith", "ana_xavier", "a.b-c@uni.edu", "00123", "zoë", "李雷"])
def test_an_ordinary_username_is_its_own_id(username):
    assert student_id(username) == username


@repeatable
@given(st.lists(names.map(composed), max_size=6), st.lists(names.map(composed), max_size=6))
def test_ids_are_safe_reversible_distinct_and_stable(first, second):
    earlier = assign_ids(first, [])
    ids = assign_ids(first + second, earlier.values())
    assert earlier.items() <= ids.items()
    assert len({folded(student) for student in ids.values()}) == len(ids)
    for username, student in ids.items():
        assert re.fullmatch(r"\w[\w.@-]*", student)
        assert username_of(student) == username


def test_one_name_in_two_normal_forms_is_one_student():
    assert student_id("zoe\u0308") == student_id("zoë")


@repeatable
@given(st.lists(names | st.sampled_from(["Timestamp.txt", ".timestamp.txt", "é" * 300]), max_size=8))
def test_file_names_are_visible_short_and_distinct(wanted):
    folder = FileNames(["timestamp.txt"])
    given_out = [folder.claim(name) for name in wanted]
    assert len({folded(name) for name in [*given_out, "timestamp.txt"]}) == len(wanted) + 1
    assert all(name[0] != "." and "/" not in name and len(name.encode()) < 255 for name in given_out)


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("kind", [Moodle, Canvas])
def test_marks_and_feedback_reach_exactly_the_owners(tmp_path, kind, seed):
    """Names repeat, teams' numbers clash with people's, and files start with numbers."""
    random, lms = Random(seed), kind()
    numbers = random.sample(range(1, 12), 8)
    groups = random.choice([[""], ["Team 1", "Team 11", "2", "Équipe 4701", "lab_2_3", "Ann"]])
    pupils = [
        Pupil(
            n,
            random.choice(["Ann", "Zoë", "李"]),
            random.choice(["O'Neil", "Li"]),
            f"u{n}",
            group=random.choice(groups),
        )
        for n in numbers
    ]
    (tmp_path / "sheet.csv").write_text(lms.sheet(pupils))
    sheet = sheets.read(tmp_path / "sheet.csv")
    people, owners = People(person for person, _ in sheet.rows), {}
    for pupil in {pupil.group or pupil.number: pupil for pupil in pupils}.values():
        path = lms.path(pupil).replace("work", random.choice(["work", "4702_90002_a", "1"]))
        if kind is Moodle and pupil.group:
            path = f"{pupil.group.replace('_', ' ')}_{random.choice(numbers)}_assignsubmission_file/a.ipynb"
        owners[path] = [p for p in pupils if p is pupil or (p.group and p.group == pupil.group)]

    members = [Member(path, 0, (), None) for path in owners]
    uploads = sheet.system.uploads(members, Expected(["sums"], people=people))
    work = {up.id: Origin(sheet.system.name, up.name, id=up.id, path=up.files[0][1].path) for up in uploads}
    matches = match_work(sheet.system, people, work, {})
    assert len(matches) == len(owners)
    for id, match in matches.items():
        expected = owners[work[id].path]
        assert match.is_certain
        assert [person.key for person in match.people] == [lms.id_in_sheet(p).split()[-1] for p in expected]
        entries = sheet.system.feedback_files(work[id], match.people, Feedback("", ""))
        reached = [lms.recipient(entry, pupils) for entry in entries]
        assert reached == (expected if kind is Moodle else expected[-1:])
