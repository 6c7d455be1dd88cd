"""The ways in which students damage a notebook of part1, none of which should change its marks."""

import copy
import io
import json
import zipfile

from helpers import NOTEBOOK, code, text

SLIP = "def objective_lasso(X, y, w, alpha):\n    return np.mean((y - X @ w) ** 2) + alpha * np.abs(w).sum()"
CLEAN = {"q08": 1.5}
"""Every notebook here starts with one slip, so that too many marks show as well as too few."""

DAMAGED = {}


def damaged(note=None):
    """`note` is part of what the student must be told."""
    return lambda change: DAMAGED.setdefault(change.__name__, (change, note))


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, bytes(content))
    return buffer.getvalue()


def retype(cell, kind):
    del cell["outputs"], cell["execution_count"]
    cell["cell_type"] = kind


def merge(nb, first, last):
    start, end = nb.at(first), nb.at(last)
    nb.cells[start]["source"] = "\n\n".join(cell["source"] for cell in nb.cells[start : end + 1])
    del nb.cells[start + 1 : end + 1]


@damaged("copied or split")
def copied(nb, blank):
    nb.add("q05", copy.deepcopy(nb["q05"]))
    nb["q05"]["source"] = "def objective(X, y, w):\n    return 0"


@damaged("untouched stub")
def stub_copied_below(nb, blank):
    nb.add("q05", blank["q05"]).add("q01", blank["q01"])


@damaged()
def copied_to_answer_the_next_question(nb, blank):
    nb["q06"].update(metadata=nb["q05"]["metadata"], id="copy")


@damaged("copied or split")
def split_between_statements(nb, blank):
    first, second = nb["q13"]["source"].split("\nrmse_lasso_test")
    nb["q13"]["source"] = first
    nb.add("q13", "rmse_lasso_test" + second)


@damaged("split in mid-statement")
def split_inside_a_function(nb, blank):
    lines = nb["q07"]["source"].split("\n")
    nb["q07"]["source"] = "\n".join(lines[:4])
    nb.add("q07", *lines[4:])


@damaged()
def split_into_steps(nb, blank):
    nb["q02"]["source"] = "clean_df = nonull_df.copy()"
    nb.add(
        "q02",
        "unused = 'year month day PM10 SO2 NO2 CO O3 station'.split()",
        "for c in unused: clean_df.pop(c)",
    )


@damaged("merged with another")
def merged_with_its_test(nb, blank):
    merge(nb, "q05", "q05_values")


@damaged("merged with another")
def merged_into_the_text_above(nb, blank):
    merge(nb, "part1-ask-q05", "q05")


@damaged("merged with another")
def merged_across_questions(nb, blank):
    merge(nb, "q04", "q09")


@damaged("merged with another")
def two_answers_in_one_cell(nb, blank):
    nb["q04"]["source"] += "\n" + nb.remove("q05")["source"]


@damaged("not a code cell")
def turned_into_markdown_and_raw(nb, blank):
    retype(nb["q05"], "markdown")
    retype(nb["q01"], "raw")
    nb["q11"].update(text(f"My answer:\n```python\n{nb['q11']['source']}\n```"))


@damaged()
def old_attempt_kept_as_markdown(nb, blank):
    nb.add("q05", text("def objective(X, y, w):\n    return 0"))


@damaged("untouched stub")
def typed_in_new_cells(nb, blank):
    for question, place in [
        ("q05", "part1-ask-q05"),
        ("q07", "q07_method"),
        ("q12", "q12"),
        ("q13", "q13_train"),
    ]:
        nb.add(place, nb[question]["source"])
        nb[question]["source"] = blank[question]["source"]


@damaged("found by its content")
def stub_deleted(nb, blank):
    nb.add(
        "q06_method",
        "import numpy\nTWO = 2",
        nb.remove("q06")["source"].replace("2 *", "TWO * numpy.ones(1) *"),
    )


@damaged("written again elsewhere")
def corrected_below_the_tests(nb, blank):
    nb.add("q05_values", nb["q05"]["source"])
    nb["q05"]["source"] = "def objective(X, y, w):\n    return 0"


@damaged()
def experiment_below_the_tests(nb, blank):
    nb.add("q03_order", "train_df = train_df.head(10)").add(
        "q04_method", "def prediction(X, w):\n    return 0"
    )


@damaged()
def all_answers_at_the_end(nb, blank):
    for cell in blank.cells:
        if cell["metadata"].get("nbgrader", {}).get("solution"):
            nb.cells.append(code(nb[cell["id"]]["source"]))
            nb[cell["id"]]["source"] = cell["source"]


@damaged()
def nothing_but_answers(nb, blank):
    nb.cells[:] = [code(c["source"]) for c in nb.cells if c["metadata"].get("nbgrader", {}).get("solution")]


@damaged()
def raise_left_in(nb, blank):
    nb["q01"]["source"] = blank["q01"]["source"] + "\n" + nb["q01"]["source"]


@damaged("the course's own")
def provided_cells_and_tests_tampered_with(nb, blank):
    nb.remove("q05_values"), nb.remove("toy"), nb.remove("part1-ask-q06")
    nb["q08_values"]["source"] = "assert True"
    nb["load_data"]["source"] = (
        "raw_df = pd.read_csv('/content/drive/data.csv').head(9)\nraw_df.dropna(inplace=True)"
    )
    nb["q08_penalty"]["metadata"]["nbgrader"]["points"] = 30
    nb["q08_error_term"]["metadata"]["tags"] = nb["q04"]["metadata"]["tags"] = ["skip-execution"]
    nb["full_search"]["metadata"]["tags"] = []
    nb.cells.insert(0, nb.remove("fit_lasso"))
    nb.cells.append(nb.remove("imports"))


@damaged()
def import_added_to_a_provided_cell(nb, blank):
    nb["imports"]["source"] += "\nimport seaborn as sns\nimport math"
    nb["q05"]["source"] = "def objective(X, y, w):\n    return math.fsum((y - X @ w) ** 2)"


@damaged()
def helper_further_down(nb, blank):
    nb["q05"]["source"] = "def objective(X, y, w):\n    return squared(y - X @ w)"
    nb.cells.append(code("def squared(r):\n    return r @ r"))


@damaged()
def helper_in_a_later_answer(nb, blank):
    nb["q05"]["source"] = "def objective(X, y, w):\n    return fsum((y - X @ w) ** 2)"
    nb["q14b"]["source"] += "\nfrom math import fsum"


@damaged("written again elsewhere")
def corrected_at_the_end(nb, blank):
    nb.cells.append(code(nb["q04"]["source"]))
    nb["q04"]["source"] = "def prediction(X, w):\n    return X * w"


@damaged()
def borrows_from_a_skipped_cell(nb, blank):
    nb["q13"]["source"] = "assert len(weights)\n" + nb["q13"]["source"]


@damaged()
def future_import(nb, blank):
    nb["q04"]["source"] = (
        "from __future__ import annotations\ndef prediction(X: Matrix, w):\n    return X @ w"
    )


@damaged()
def one_cell_stripped(nb, blank):
    nb["q05"].update(metadata={}, id="x")


@damaged()
def all_stripped_to_nbformat_4_0(nb, blank):
    nb.strip()


@damaged()
def nonsense_metadata(nb, blank):
    first, second, third = nb["q04"], nb["q05"], nb["q06"]
    first["metadata"], second["metadata"]["nbgrader"], third["id"] = None, [1], {"a": 1}
    nb.cells[3:3] = [None, {"source": 7}]


@damaged()
def unknown_kernel_bom_crlf_and_accents(nb, blank):
    nb.json["metadata"]["kernelspec"] = {"name": "conda-env-ml-py", "display_name": "机器学习"}
    nb["q04"]["source"] = "# 预测 — naïve 🙂\n" + nb["q04"]["source"]
    for cell in nb.cells:
        cell["source"] = cell["source"].replace("\n", "\r\n").splitlines(keepends=True)
    return b"\xef\xbb\xbf" + bytes(nb).replace(b"\n", b"\r\n")


@damaged()
def saved_as_utf_16(nb, blank):
    return bytes(nb).decode().encode("utf-16")


@damaged()
def huge_saved_outputs(nb, blank):
    nb["q04"]["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "x" * 30_000_000}]


@damaged("under another name")
def renamed_beside_other_files(nb, blank):
    other = json.dumps({"cells": [code("print(1)")], "nbformat": 4}).encode()
    return {
        "final (1).ipynb": nb,
        NOTEBOOK: blank,
        "a.ipynb": other,
        "data.csv": b"No\n1\n",
        "numpy.py": b"1/0",
    }


@damaged("under another name")
def inside_a_zip(nb, blank):
    return {
        "work.zip": zipped(
            {"ml/x.ipynb": nb, "__MACOSX/ml/._x.ipynb": b"\0", "ml/.ipynb_checkpoints/x.ipynb": blank}
        )
    }


@damaged("failed; the other cells still ran")
def extra_cells_that_fail(nb, blank):
    nb.add(
        "imports",
        "from google.colab import drive\ndrive.mount('/content')",
        "!pip install x",
        "%pip install x",
    )
    nb.add(
        "q01", "pd.read_csv('http://127.0.0.1:9/data.csv')", "%matplotlib inline\n%load_ext nothing", "def (:"
    )
    nb.add(
        "q03",
        "name = input()",
        "%%bash\nls",
        "train_df['PM2.5'].head().plot()\nplt.show()",
        "(" * 5000,
        "raise " + "1+" * 400 + "1",
    )


@damaged()
def magics_in_answers(nb, blank):
    nb["q04"]["source"] = "%%time\n" + nb["q04"]["source"]
    nb["q05"]["source"] = "!pip install seaborn\nimport seaborn\n" + nb["q05"]["source"]
    nb["q01"]["source"] = "%time " + nb["q01"]["source"].split("\n")[-1]


@damaged("output limit")
def chatty_right_answer(nb, blank):
    nb["q10"]["source"] = nb["q10"]["source"].replace(
        "        w -=", "        print('step', 'x' * 50)\n        w -="
    )
    nb["q10"]["source"] += "\noptimise_parameters_lasso(X, y, w)"


@damaged("time limit")
def starts_the_full_fit(nb, blank):
    nb["q14"]["source"] += "\nforest_search.fit(X, y)\nprint(forest_search.best_params_)"


@damaged("time limit")
def chains_the_full_fit(nb, blank):
    nb["q14"]["source"] = nb["q14"]["source"].replace("cv=5", "n_jobs=-1") + ".fit(X, y)"


@damaged()
def warnings_and_reused_toy_variables(nb, blank):
    noise = (
        "    import sys, warnings\n    warnings.warn('careful')\n    print('oh', file=sys.stderr)\n    return"
    )
    nb["q04"]["source"] = nb["q04"]["source"].replace("    return", noise)
    nb.add("q04", "X, y, w = 'a', None, 3").add("q07", "check = toy_problem = None")


@damaged()
def extra_cells_wreck_shared_state(nb, blank):
    nb.add("load_data", "raw_df.dropna(inplace=True)").add("q06_method", "np.sign = abs\ndel linear_model")


def unreadable(course, nb):
    """Each submission, and the cause that it should be given."""
    return {
        "not-json": (bytes(nb)[:-2000], "is not JSON"),
        "empty": (b"", "is empty"),
        "pdf": (b"%PDF-1.7\n\xff\xfe", "is a PDF"),
        "other-json": (b'{"a": [1]}', "not a notebook"),
        "deep-json": (b"[" * 100_000, "is not JSON"),
        "another-assignment": (course.solved("lab"), "another assignment"),
        "too-many-cells": (json.dumps({"cells": nb.cells * 30}).encode(), "size limit"),
        "zip-bomb": ({"a.zip": zipped({"a.ipynb": bytes(110 * 2**20)})}, "size limit"),
        "damaged-beside-blank": (
            {"mine.ipynb": bytes(nb)[:-9], NOTEBOOK: course.blank()},
            "mine.ipynb is not JSON",
        ),
        "too-large": (b"{", "size limit of 100 MB"),
    }


def scrambled(nb, blank, rng):
    """Random edits that keep every answer."""
    for name in [c["id"] for c in nb.cells if c["metadata"].get("nbgrader", {}).get("solution")]:
        cell, lines = nb[name], nb[name]["source"].split("\n")
        match rng.randrange(8):
            case 0:
                nb.add(name, copy.deepcopy(rng.choice([cell, blank[name]])))
            case 1:
                cut = rng.randrange(1, len(lines))
                cell["source"] = "\n".join(lines[:cut])
                nb.add(name, code("\n".join(lines[cut:]), **rng.choice([{}, cell["metadata"]])))
            case 2:
                nb.add(name, cell["source"], offset=rng.choice([0, 1, 2]))
                cell["source"] = blank[name]["source"]
            case 3:
                retype(cell, rng.choice(["markdown", "raw"]))
            case 4:
                cell["source"] += "\n\n" + nb.cells.pop(nb.at(name) + 1)["source"]
    given = [cell for cell in blank.cells if not cell["metadata"].get("nbgrader", {}).get("solution")]
    for cell in rng.sample(given, rng.choice([0, 5, 40])):
        nb.cells[:] = [other for other in nb.cells if other != cell]
    for _ in range(rng.randrange(6)):
        extra = rng.choice([code("print('hello')"), code("1 / 0"), code("oops ("), text("# Notes"), code("")])
        nb.cells.insert(rng.randrange(len(nb.cells)), dict(extra))
    share = rng.choice([0, 0.3, 1])
    for cell in nb.cells:
        if rng.random() < share:
            cell.update(metadata={}, id=f"new{rng.randrange(10**9)}")
    return nb
