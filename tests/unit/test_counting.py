"""The calls that the screen adds count turns and assertions, and change nothing else."""

import pytest

from coursework.fixes.counting import with_asserts_counted, with_turns_counted


def run(text):
    calls = []
    names = {
        "_turn": lambda: calls.append("turn") or True,
        "_turns": lambda items: calls.append("loop") or items,
        "_asserted": lambda: calls.append("assert"),
    }
    exec(text, names)
    return names["result"], calls


@pytest.mark.parametrize(
    "string",
    [
        "\"area(\" + '# area('",
        r'"a \" area(1)"',
        'f"area({r})"',
        '"""\nwhile it lasts:\n    for each in turn:\n    assert that\n"""',
    ],
)
def test_strings_and_line_numbers_are_left_alone(string):
    text = f"def area(r):  # It's the area(r)\n    return {string}\nresult = [area][0](2)"
    counted = with_asserts_counted(with_turns_counted(text))
    assert run(counted) == run(text)
    assert counted.count("\n") == text.count("\n")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("result = 0\nwhile result < 2:  # as follows:\n    result += 1", (2, ["turn"] * 3)),
        ('for result in "a:", "#":  # each one:\n    assert result', ("#", ["loop", "assert", "assert"])),
        ('def f(n):\n    return "f(" + f(n - 1) if n else ""\nresult = [f][0](2)', ("f(f(", ["turn"] * 2)),
    ],
)
def test_loops_recursion_and_assertions_are_counted(text, expected):
    assert run(with_asserts_counted(with_turns_counted(text))) == expected
