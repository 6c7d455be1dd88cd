"""A gradebook filled with hand-made results, for tests that need no marking."""

import contextlib

from helpers import Notebook

from coursework.course.folder import Course
from coursework.course.release import load_masters
from coursework.files import write_whole
from coursework.gradebook import cells, log
from coursework.gradebook.catching_up import catch_up
from coursework.gradebook.giving import give
from coursework.gradebook.grades import student_grades
from coursework.gradebook.rows import open_rows
from coursework.gradebook.saving import save
from coursework.result import QuestionResult, Result, Verdict


def sums(q1="right", q2="right", points=(2, 2, 1), more=(), **first):
    """What the engine would find in `sums`. An answer passes its tests if it starts with "right"."""

    def question(name, answer, tests, **fields):
        is_right = answer.startswith("right")
        verdicts = [
            Verdict(test, worth * is_right, worth, "" if is_right else "No.") for test, worth in tests.items()
        ]
        return QuestionResult(name, name, list(tests), answer, blank=not answer, verdicts=verdicts, **fields)

    return Result(
        [
            question("q1", q1, {"q1_small": points[0], "q1_large": points[1]}, **first),
            question("q2", q2, {"q2_sum": points[2]}),
            QuestionResult("style", "Style", is_code=False),
            *more,
        ]
    )


class Book:
    def __init__(self, course, assignment="sums"):
        self.course, self.assignment = course, assignment

    @contextlib.contextmanager
    def rows(self):
        with open_rows(Course.at(self.course.root).assignment(self.assignment)) as rows:
            yield rows

    def mark(self, student, result=None, files=None, timestamp=None):
        """Hand in files that differ whenever the result does, and store that result."""
        result = result or sums()
        files = files or {"sums.ipynb": repr([q.answer for q in result.questions]).encode()}
        files |= {"timestamp.txt": timestamp.encode()} if timestamp else {}
        with self.rows() as rows:
            for name, content in files.items():
                write_whole(rows.assignment.submitted(student) / name, content)
            if not rows.has_todays_cells:
                cells.sync(rows, load_masters(rows.assignment))
            save(rows, {student: [result]})
            catch_up(rows)

    def give(self, student, question, mark=None, comment=None):
        with self.rows() as rows:
            give(rows, student, question, mark=mark, comment=comment, who="ann", why="Read it.")
            catch_up(rows)

    def grade(self, student):
        with self.rows() as rows:
            return student_grades(rows, [student])[0]

    def stands(self, student):
        grade = self.grade(student)
        return grade.status if grade.total is None else grade.total

    def log(self, student=None, *kinds):
        with self.rows() as rows:
            return log.entries(rows, student, kinds=kinds)


def edit_master(course, name, assignment="sums", *, source=None, points=None):
    master = Notebook(course.master(assignment))
    if source is not None:
        master[name]["source"] = source
    if points is not None:
        master[name]["metadata"]["nbgrader"]["points"] = points
    master.save(course.master(assignment))


def in_formgrader(course, student, cell, **values):
    """Save a mark or a comment as the formgrader does."""
    table = "comment" if "manual_comment" in values else "grade"
    values |= {"needs_manual_grade": False} if table == "grade" else {}
    course.sql(
        f"update {table} set {', '.join(f'{column} = ?' for column in values)}"
        " where cell_id in (select id from base_cell where name = ?) and notebook_id in (select n.id"
        " from submitted_notebook n join submitted_assignment s on s.id = n.assignment_id where student_id = ?)",
        *values.values(),
        cell,
        student,
    )
