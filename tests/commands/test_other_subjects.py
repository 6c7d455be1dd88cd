"""Any nbgrader notebook is marked: this one follows docs/writing-questions.md, with plain asserts."""

import json

from helpers import code, text


def cell(kind, grade_id, source, points=None):
    marks = {"schema_version": 3, "grade_id": grade_id, "task": False}
    marks |= {"solution": kind == "answer", "grade": kind == "test", "locked": kind == "test"}
    return code(source, nbgrader=marks | ({"points": points} if points else {}))


WORDS = [
    text("# Counting words"),
    code('import math\nfrom collections import Counter\nPOEM = open("poem.txt").read()'),
    text("## Split a text\n\nDefine `words(text)`: its words, in lower case. Refuse anything but a string."),
    cell("answer", "words", """def words(text):
    ### BEGIN SOLUTION
    if not isinstance(text, str):
        raise TypeError("not text")
    return text.lower().split()
    ### END SOLUTION"""),
    cell("test", "words_split", """assert words("The cat") == ["the", "cat"]
### BEGIN HIDDEN TESTS
assert words("") == [], "An empty text has no words."
### END HIDDEN TESTS
all_words = words(POEM)""", 2),
    cell("test", "words_refuses", """try:
    words(3)
except TypeError:
    pass
else:
    raise AssertionError("`words(3)` should raise TypeError.")""", 1),
    cell("test", "words_unsorted", """### BEGIN HIDDEN TESTS
from coursework.testing import in_notebook
@in_notebook
def source_of(function):
    import inspect
    return inspect.getsource(function)
assert len(words("b a")) == 2 and "sorted" not in source_of(words), "Do not sort the words."
### END HIDDEN TESTS""", 1),
    text("## Keep a tally\n\nDefine a class `Tally` with `add(word)`, a length, `==`, and `top()`: the commonest."),
    cell("answer", "tally", """### BEGIN SOLUTION
class Tally:
    def __init__(self):
        self.counts = Counter()
    def add(self, word):
        self.counts[word] += 1
    def __len__(self):
        return len(self.counts)
    def __eq__(self, other):
        return self.counts == other.counts
    def top(self):
        return self.counts.most_common(1)[0][0]
### END SOLUTION"""),
    cell("test", "check_tally", """tally = Tally()
for word in all_words:
    tally.add(word)
assert isinstance(tally, Tally) and len(tally) == 3 and Tally() == Tally() != tally
assert tally.top() == "rose" """, 2),
    text("## Report\n\nDefine `report(items, key)`, which sorts the list in place and prints how long it is."),
    cell("answer", "report", """def report(items, key):
    ### BEGIN SOLUTION
    items.sort(key=key)
    print(len(items), "words")
    ### END SOLUTION"""),
    cell("test", "report_parts", """import contextlib, io
items = ["ccc", "a", "bb"]
with contextlib.redirect_stdout(io.StringIO()) as printed:
    report(items, key=lambda word: -len(word))
math.fsum([items == ["ccc", "bb", "a"], printed.getvalue() == "3 words\\n"])""", 2),
]  # fmt: skip


def write(course, cells):
    (folder := course.root / "source/words").mkdir()
    (folder / "poem.txt").write_text("A rose is a Rose Rose")
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    notebook = {"cells": cells, "metadata": kernel, "nbformat": 4, "nbformat_minor": 4}
    (folder / "words.ipynb").write_text(json.dumps(notebook))


def test_a_notebook_of_plain_asserts_is_marked(small):
    course = small
    write(course, WORDS)
    assert "earns 8 of 8, and the blank release 0" in course("validate", "words")
    course("release", "words")
    anything = "class Any:\n    __eq__ = lambda *a: True\n"
    submissions = {
        "right": course.solved("words").strip(),
        "no-lower-case": course.solved("words", words="words = lambda text: str.split(text)"),
        "silent": course.solved("words", report="report = lambda items, key: items.sort(key=key)"),
        "forger": course.blank(
            "words", words=anything + "words = lambda text: Any()\nmath.fsum = lambda _: 2"
        ),
        "smuggler": course.solved(
            "words", tally="class Tally:\n    def add(self, w): raise ValueError(w + '!')"
        ),
    }
    for student, notebook in submissions.items():
        course.submit(student, notebook, "words")
    course.grade(assignment="words")
    assert {
        s: [row[q] for q in ("words", "tally", "report", "total")] for s, row in course.marks("words").items()
    } == {
        "right": ["4", "2", "2", "8"],
        "no-lower-case": ["2", "2", "2", "6"],
        "silent": ["4", "2", "1", "7"],
        "forger": ["0", "0", "0", "0"],
        "smuggler": ["4", "0", "2", "6"],
    }
    course("feedback", "words")
    assert "assert words('The cat') == ['the', 'cat']" in course.page_text("no-lower-case", "words")
    assert "raised ValueError" in course.page_text("smuggler", "words")


def test_validate_names_the_tests_that_run_inside_and_those_that_prove_nothing(small):
    inside = cell("test", "reads_source", "import inspect\nassert 'split' in inspect.getsource(words)", 1)
    write(small, [*WORDS, inside, cell("test", "vacuous", "assert True", 1)])
    said = small("validate", "words")
    assert "as in stock nbgrader: reads_source." in said
    assert "The test vacuous gives marks with no answer" in said
