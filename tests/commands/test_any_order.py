"""Whatever happens in whatever order, each final total is right and nothing by a person leaves the log."""

import random
import shutil
import zipfile

import pytest
from books import Book, edit_master, in_formgrader

from coursework.gradebook import log

STUDENTS = ("ada", "bo", "cy")
DOUBLES = {"2 * x": 2, "x + x": 2, "2 * abs(x)": 1, "None": 0}
"""What `double` may return, and for how many of 2 and -35 that is right."""
TOTALS = {"2 * sum(items)": True, "sum(items) * 2": True, "None": False}
LARGE = {"assert double(-35) == -70": 2, "assert double(35) == 70": 1, "assert double(1) == 3": None}
"""Versions of a test, each with the level in DOUBLES that passes it. The master fails the last."""


class Week:
    """Takes each step in a real course, and keeps its own account of what the totals should be."""

    def __init__(self, course, seed):
        self.course, self.book, self.random = course, Book(course), random.Random(seed)
        self.test, self.style = next(iter(LARGE)), 5
        self.files, self.marked, self.given, self.by_people = {}, {}, {}, []
        self.cells, self.broken, self.attempts, self.entries, self.finals = None, None, 0, [], 0

    @property
    def rules(self):
        return self.test, self.style

    def _hand_in(self, student):
        double, total = self.files.get(student, (None, None))[:2]
        double = double if double and self.random.random() < 0.5 else self.random.choice(list(DOUBLES))
        total = total if total and self.random.random() < 0.7 else self.random.choice(list(TOTALS))
        self.attempts += 1
        self.files[student] = double, total, self.attempts
        answers = {
            "q1": f"def double(x):\n    return {double}",
            "q2": f"def total(items):\n    return {total}",
        }
        notebook = self.course.blank("sums", **answers)
        notebook.json["metadata"]["attempt"] = self.attempts
        return notebook

    def collect(self, student):
        with zipfile.ZipFile(path := self.course.root / "download.zip", "w") as archive:
            notebook = bytes(self._hand_in(student))
            archive.writestr(
                f"Sums_{student}_attempt_2027-03-01-{self.attempts // 60:02}-{self.attempts % 60:02}-00_sums.ipynb",
                notebook,
            )
        self.course("collect", "sums", path)

    def resubmit(self, student):
        self.course.submit(student, self._hand_in(student), "sums")

    def remove(self, student):
        if self.files.pop(student, None):
            shutil.rmtree(self.course.root / "submitted" / student)

    def edit(self, _):
        if self.random.random() < 0.6:
            self.test = self.random.choice(list(LARGE))
        else:
            self.style = self.random.choice([5, 8])
        edit_master(self.course, "q1_large", source=self.test)
        edit_master(self.course, "style", points=self.style)

    def grade(self, student=None):
        if LARGE[self.test] is None and self.random.random() < 0.5:
            edit_master(self.course, "q1_large", source=(sound := next(iter(LARGE))))
            self.test = sound
        if students := [each for each in self.files if student in (None, each)]:
            is_sound = LARGE[self.test] is not None
            self.course.grade(*["--student", student] * bool(student), assignment="sums", ok=is_sound)
            if is_sound:
                self.marked |= {each: (self.files[each], self.rules) for each in students}
                self.cells = self.rules
            else:
                self.broken = self.rules

    def grade_all(self, _):
        self.grade()

    def _is_current(self, student):
        return self.marked.get(student) == (self.files.get(student), self.rules) and self.cells == self.rules

    def mark(self, student):
        """A marker sees what was last marked, even if other work has come in since."""
        if student in self.marked:
            mark, comment = self.random.randint(0, 5), f"Comment {len(self.by_people)}"
            if self.random.random() < 0.5 or self.given.get((student, "style"), [None])[0] == mark:
                self.book.give(student, "style", mark, comment)
            else:
                in_formgrader(self.course, student, "style", manual_score=mark)
                in_formgrader(self.course, student, "style", manual_comment=comment)
            self.given[student, "style"] = mark, (self.marked[student][0][:2], self.cells[1])
            self.export(student)  # The log learns of the formgrader's changes when it next sees them.
            self.by_people += [(student, "style", mark), (student, "style", comment)]

    def overrule(self, student):
        if student in self.marked:
            mark, is_current = self.random.randint(0, 4), self._is_current(student)
            options = ("--student", student, "--question", "q1", "--mark", mark, "--reason", "Appeal.")
            self.course("adjust", "sums", *options, ok=is_current)
            if is_current:
                self.given[student, "q1"] = mark, self.files[student][0]
                self.by_people.append((student, "q1", mark))

    def export(self, _):
        if self.broken == self.rules or not self.marked:
            self.course("export", "sums", ok=False)
        else:
            for student, row in self.course.marks("sums").items():
                assert (float(row["total"]) if row["total"] else None) == self.total(student)

    def total(self, student):
        if not self._is_current(student):
            return None
        double, total, _ = self.files[student]
        automatic = 2 * (DOUBLES[double] >= 1) + 2 * (DOUBLES[double] >= LARGE[self.test])
        q1, given_to = self.given.get((student, "q1"), (automatic, double))
        style, given_for = self.given.get((student, "style"), (0, None))
        return (
            q1 + TOTALS[total] + style
            if (given_to, given_for) == (double, ((double, total), self.style))
            else None
        )

    def check(self):
        assert {each: self.book.grade(each).total for each in STUDENTS} == {
            each: self.total(each) for each in STUDENTS
        }
        self.finals += sum(self.total(student) is not None for student in STUDENTS)
        entries = self.book.log()
        assert entries[: len(self.entries)] == self.entries
        logged = {(e.student, e.question, e.after) for e in entries if e.what in (log.MARK, log.COMMENT)}
        assert logged >= set(self.by_people)
        self.entries = entries


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_any_order(small, seed):
    week = Week(small, seed)
    edit_master(small, "q1_large", source=week.test)
    weights = {"collect": 2, "resubmit": 2, "remove": 1, "edit": 2, "grade": 1, "grade_all": 3}
    weights |= {"mark": 6, "overrule": 3, "export": 1}
    start = [
        *(("resubmit", each) for each in STUDENTS),
        ("grade_all", ""),
        *(("mark", each) for each in STUDENTS),
    ]
    steps = week.random.choices(list(weights), list(weights.values()), k=30)
    for step, student in [*start, *((step, week.random.choice(STUDENTS)) for step in steps)]:
        print(step, student)
        getattr(week, step)(student)
        week.check()
    assert week.finals > 6
