"""The two masters stay easy to edit, and their releases say what marking uses."""

import ast
import builtins
import dis
import re
import types

import pytest
from student_notebook import ROOT, code_cells, is_skipped, is_test, marks_of, notebook

MARKS = {
    "part1": {"q01": 1, "q02": 1, "q03": 2, "q04": 2, "q05": 4, "q06": 4, "q07": 4, "q08": 3, "q09": 3}
    | {"q10": 2, "q11": 4, "q12": 3, "q13": 2, "q14": 8, "q14b": 2},
    "lab": {"q01": 2, "q02": 1, "q03": 2, "q04": 2, "q05": 2, "q06": 2, "q07": 2, "q08": 2, "q09": 2}
    | {"q10": 5, "q11": 2},
}
pytestmark = pytest.mark.parametrize("assignment", MARKS)


def global_names(source):
    """Return the global names that code binds, and those that it reads before it has bound them."""
    bound, read, functions = set(), set(), []
    for step in dis.get_instructions(compile(source, "cell", "exec")):
        if step.opname in ("STORE_NAME", "STORE_GLOBAL"):
            bound.add(step.argval)
        elif step.opname in ("LOAD_NAME", "LOAD_GLOBAL") and step.argval not in bound:
            read.add(step.argval)
        elif isinstance(step.argval, types.CodeType):
            functions.append(step.argval)
    for code in functions:
        functions += [constant for constant in code.co_consts if isinstance(constant, types.CodeType)]
        read |= {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"} - bound
    return bound, read - set(dir(builtins))


def question_tests(assignment):
    cells = code_cells("source", assignment)
    return {name: cell for name, cell in cells.items() if is_test(cell) and name != "hidden_helpers"}


def test_each_question_has_its_marks(assignment):
    marks = dict.fromkeys(MARKS[assignment], 0)
    for name, cell in question_tests(assignment).items():
        marks[name.split("_")[0]] += marks_of(cell)["points"]
    assert marks == MARKS[assignment]
    assert marks_of(code_cells("source", assignment)["hidden_helpers"])["points"] == 0
    assert notebook("source", assignment)["metadata"]["coursework"] == {"slip_keeps": 0.5}


@pytest.mark.parametrize("folder", ["source", "release"])
def test_no_cell_takes_a_name_from_a_test(assignment, folder):
    """Only `hidden_helpers` may lend names, so any other test can be deleted."""
    available = set()
    for name, cell in code_cells(folder, assignment).items():
        is_answer = marks_of(cell)["solution"]
        bound, read = global_names((code_cells("source", assignment)[name] if is_answer else cell)["source"])
        if not is_skipped(cell):
            assert read <= available, f"{name} needs {read - available}"
        if name == "hidden_helpers" or not (is_test(cell) or is_skipped(cell)):
            available |= bound


def test_no_test_sets_a_variable_of_the_notebook(assignment):
    cells = code_cells("source", assignment)
    theirs = set().union(
        *(
            global_names(cell["source"])[0]
            for cell in cells.values()
            if not is_test(cell) and not is_skipped(cell)
        )
    )
    helpers = global_names(cells["hidden_helpers"]["source"])[0]
    assert not helpers & theirs
    for name, cell in question_tests(assignment).items():
        assert not global_names(cell["source"])[0] & (theirs | helpers), name


def test_a_test_fits_on_a_screen(assignment):
    lengths = {name: len(cell["source"].splitlines()) for name, cell in question_tests(assignment).items()}
    assert max(lengths.values()) <= 30, lengths


def test_a_hidden_message_is_fixed_text(assignment):
    """It may name the function, the parameter or the kind of problem tried, and nothing that came back."""
    for name, cell in code_cells("source", assignment).items():
        for hidden in re.findall(r"### BEGIN HIDDEN TESTS(.*?)### END", cell["source"], flags=re.DOTALL):
            nodes = list(ast.walk(ast.parse(hidden)))
            filled = {ast.unparse(node.value) for node in nodes if isinstance(node, ast.FormattedValue)}
            assert filled <= {"name", "on", "parameter", "kind"}, name
            for node in nodes:
                if isinstance(node, ast.Assert):
                    assert isinstance(node.msg, ast.Constant | ast.JoinedStr), f"{name}: {ast.unparse(node)}"


def test_the_release_names_the_versions_in_the_constraints(assignment):
    pins = dict(re.findall(r"^([\w-]+)==(\S+)", (ROOT / "constraints.txt").read_text(), flags=re.MULTILINE))
    first = next(iter(code_cells("release", assignment).values()))["source"]
    marked_with = ast.literal_eval(re.search(r"marked_with = (\{.*?\})", first, flags=re.DOTALL)[1])
    assert marked_with.keys() >= {"numpy", "pandas", "scikit-learn", "matplotlib"}
    assert marked_with == {library: pins[library] for library in marked_with}
    opening = "".join(notebook("release", assignment)["cells"][1]["source"])
    assert all(f"{library} {version}" in opening for library, version in marked_with.items())


def test_the_release_needs_nothing_of_ours(assignment):
    for name, cell in code_cells("release", assignment).items():
        assert "coursework" not in cell["source"], name
