"""Reading a rubric from what an author wrote, and making a mark from it."""

from dataclasses import replace

import pytest

from coursework.gradebook.rubric import Item, carried_over, mark_from
from coursework.team.scheme import read_items


def applying(items, *positions):
    return [replace(item, applied=n in positions) for n, item in enumerate(items)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- −1 **Names:** poor", [("**Names:** poor", -1)]),
        ("* -.5: Dead code", [("Dead code", -0.5)]),
        ("- 1 mark for the base case", [("the base case", 1)]),
        ("- **2 points:** Says why", [("Says why", 2)]),
        ("- **+1 Neat** work", [("**Neat** work", 1)]),
        ("1. Says why (2 marks)\n(b) A plot [1 pt]", [("Says why", 2), ("A plot", 1)]),
        ("| What | Points |\n|-|-|\n| Clear | 2 |", [("Clear", 2)]),
        ("| Marks | For |\n|-|-|\n| 0–2 for pace | a |", [("pace: a (1 of 2)", 1), ("pace: a (2 of 2)", 2)]),
        ("- 3 runs are enough\n- 200 points in the plot\n1 mark is for style.\n- Steps: 3", []),
        ("| x | y |\n|-|-|\n| 1 | one |", []),
    ],
)
def test_items_in_a_questions_text(text, expected):
    assert [(item.text, item.marks) for item in read_items(text, 5, bulleted=True)[0]] == expected


def test_a_mark_scheme_needs_no_list_and_the_rest_is_guidance():
    text = "Be kind.\n-1 for loops\nGood names: 2\n\n| Marks | For |\n|---|---|\n| 1 | Layout |"
    items, guidance = read_items(text, 5, bulleted=False)
    assert ([item.marks for item in items], guidance) == ([-1, 2, 1], "Be kind.")


def test_bands_are_alternatives():
    items, _ = read_items("5: Excellent\n2-3: Fair\n0: Missing", 5, bulleted=False)
    assert [item.marks for item in items] == [5, 2, 3, 0] and len({item.group for item in items} - {""}) == 1


@pytest.mark.parametrize(
    ("values", "applied", "mark"),
    [
        ([-1, -2], [], 5),
        ([-1, -2, -3], [0, 1, 2], 0),
        ([2, 2], [], 0),
        ([-1, -2, 0.5], [1, 2], 3.5),
        ([3, 2, -1], [0, 2], 2),
        ([0], [0], 5),
        ([4, 4], [0, 1], 5),
    ],
)
def test_deductions_start_from_full_and_credits_from_nothing(values, applied, mark):
    assert mark_from(applying([Item(str(n), value) for n, value in enumerate(values)], *applied), 5) == mark


def test_an_item_is_known_by_its_wording():
    names, loops = Item("Poor names", -1), Item("Loops over rows", -1)
    old = applying([names, loops], 1)
    assert mark_from(carried_over(old, [replace(loops, marks=-2), names]), 5) == 3
    assert mark_from(carried_over(old, [names, Item("Loops over the rows", -3)]), 5) == 2
    assert carried_over(old, [names, Item("No docstring", -1)]) is None
    assert carried_over(old, [names]) is None
