"""Seeded classes in which a few students have copied, and disguised it."""

import ast
import json
import random
import re
from collections import defaultdict

from helpers import ROOT

CLASS = ROOT / "tests/classes/first.json"
COMMENTS = [
    "work it out",
    "as in the lecture",
    "main part",
    "this should be right now",
    "check the shapes here",
]


def variants(verdict):
    found = defaultdict(list)
    for answer in json.loads((ROOT / "tests/answers/part1.json").read_bytes()):
        if answer["verdict"] == verdict:
            found[answer["question"]].append(answer["source"])
    return found


def individuals():
    """Whole submissions, each in a style of its own."""
    return [each["answers"] for each in json.loads(CLASS.read_bytes()) if each["assignment"] == "part1"]


def drawn(rng, size, right, wrong=None):
    """Students who each take one of the same right answers to every question, but for up to three wrong ones."""
    students = []
    for number in range(size):
        slips = rng.sample(sorted(right), number % 4 if wrong else 0)
        students.append({q: rng.choice((wrong if q in slips else right)[q]) for q in right})
    return students


def disguised(rng, answers, keep, comments):
    """The same answers with other names and layout. Their comments are kept, or else replaced."""
    trees = {}
    for question, source in answers.items():
        try:
            trees[question] = ast.parse(source)
        except SyntaxError:
            trees[question] = None
    nodes = [node for tree in trees.values() if tree for node in ast.walk(tree)]
    own = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    own |= {n.name for n in nodes if isinstance(n, ast.FunctionDef)}
    names = {
        name: f"{rng.choice(['my', 'tmp', 'val'])}_{rng.randrange(10**4)}" for name in sorted(own - keep)
    }
    for node in nodes:
        for field in {ast.Name: ["id"], ast.arg: ["arg"], ast.FunctionDef: ["name"]}.get(type(node), []):
            setattr(node, field, names.get(getattr(node, field), getattr(node, field)))
    copy = {}
    for question, source in answers.items():
        remarks = re.findall(r"#.*", source) if comments else [f"# {rng.choice(COMMENTS)}"] * rng.randrange(2)
        code = (
            ast.unparse(trees[question]).replace(", ", ",").replace("\n", "\n\n")
            if trees[question]
            else source
        )
        copy[question] = "\n".join([*remarks, code])
    return copy


def with_copies(seed, students, sources, fillers, keep, comments):
    """Adds five copies, two of them of half the questions. Returns the class, and the pairs that were planted."""
    rng = random.Random(seed)
    cohort, planted = {f"s{number:04d}": answers for number, answers in enumerate(students)}, set()
    for number, source in enumerate(rng.sample(sources, 5)):
        original = students[source]
        taken = rng.sample(sorted(original), (len(original) + 1) // 2) if number < 2 else list(original)
        copy = disguised(rng, original, keep, comments)
        cohort[f"copy{number}"] = fillers[number] | {question: copy[question] for question in taken}
        planted.add(frozenset([f"copy{number}", f"s{source:04d}"]))
    return cohort, planted
