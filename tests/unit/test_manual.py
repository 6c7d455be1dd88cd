"""The manual's links lead somewhere, its commands are real ones, and its example master can be released."""

import json
import re
import shlex
import textwrap

import pytest
from helpers import ROOT, Course, run
from masters import answer, graded, write_master

from coursework.cli import _parser

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "data/README.md"]


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), flags=re.DOTALL)
    return [textwrap.dedent(block).strip() for block in found]


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text("utf-8"), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links(pages):
    links = [
        (page, page.parent / (name or page.name), anchor)
        for page in pages
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    ]
    assert links
    return [
        (page.name, target.name, anchor)
        for page, target, anchor in links
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]


def test_every_link_leads_somewhere():
    assert broken_links(PAGES) == []


@pytest.mark.parametrize("options", [[], ["--empty"]])
def test_the_pages_in_a_course_folder_link_to_no_page_that_it_lacks(tmp_path, options):
    run(tmp_path, "coursework", "init", *options, ".")
    assert broken_links(tmp_path.rglob("*.md")) == []


def test_every_command_line_is_one_that_the_program_takes():
    lines = [line for page in PAGES for block in blocks(page, "sh") for line in block.splitlines()]
    lines += [line for page in PAGES for line in re.findall(r"\| `([^`]+)` \|", page.read_text("utf-8"))]
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("coursework ")]
    assert len(commands) > 30
    for arguments in commands:
        assert _parser().parse_args(arguments).target.endswith(arguments[0])


def test_the_examples_of_writing_questions_make_a_valid_master(tmp_path):
    page = ROOT / "docs/writing-questions.md"
    (solution, *tests), (metadata,) = blocks(page, "python"), blocks(page, "json")
    cells = [answer("words", solution), *(graded(f"words_{n}", 1, test) for n, test in enumerate(tests))]
    write_master(tmp_path / "source/week1/week1.ipynb", cells, **json.loads(f"{{{metadata}}}"))
    (tmp_path / "nbgrader_config.py").write_text((ROOT / "nbgrader_config.py").read_text())
    assert "the master earns 2 of 2, and the blank release 0" in Course(tmp_path)("validate")
