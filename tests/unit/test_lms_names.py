"""Ids and file names are safe and distinct, whatever they are made from."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coursework.lms.names import FileNames, assign_ids, composed, folded, student_id, username_of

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
