"""The formgrader and our pages, in a real browser."""

import os
import shutil
import socket
import subprocess
import time
import urllib.request
import zipfile

import pytest
from helpers import BIN, UNCONFINED, Notebook, code, text
from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium or Chrome on PATH")

ATTACK = "</pre><script>window.pwned=1</script><img src=x onerror='window.pwned=1'>"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page = browser.new_page()
        page.route(
            lambda url: not url.startswith(("http://127.0.0.1:", "file:")), lambda route: route.abort()
        )
        yield page
        browser.close()


@pytest.fixture
def server(course, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = [
        f"--port={port}",
        "--ip=127.0.0.1",
        "--IdentityProvider.token=test",
        "--allow-root",
        "--no-browser",
    ]
    private = {f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    process = subprocess.Popen([BIN / "jupyter-server", *options], cwd=course.root, env=os.environ | private)
    try:
        for _ in range(600):
            try:
                urllib.request.urlopen(f"http://127.0.0.1:{port}/api").close()
                break
            except OSError:
                time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait()


def hostile(course) -> Notebook:
    notebook = course.solved(q05=f"# {ATTACK}\nraise ValueError({ATTACK!r})")
    shows = f"from IPython.display import HTML, display\nprint({ATTACK!r})\ndisplay(HTML({ATTACK!r}))"
    saved = {"output_type": "display_data", "metadata": {}, "data": {"text/html": ATTACK}}
    prose = text(f"$$ {ATTACK} $$\n\n```\n{ATTACK}\n\n[link](javascript:window.pwned=1)")
    return notebook.add("q04", prose, code(shows) | {"outputs": [saved]}, prose | {"cell_type": "raw"})


def assert_inert(page):
    assert page.evaluate("window.pwned") is None
    assert page.locator("img[src=x], a[href^='javascript:window']").count() == 0
    assert "window.pwned=1" in page.locator("body").text_content()


def test_a_mark_given_in_the_formgrader_reaches_the_export_and_the_feedback(course, server, page):
    with zipfile.ZipFile(course.root / "download.zip", "w") as archive:
        archive.writestr("CW_ada_attempt_2027-03-01-10-00-00_work.ipynb", bytes(hostile(course)))
        archive.writestr("CW_ada_attempt_2027-03-01-10-00-00.txt", f"Name: Ada {ATTACK} (ada)\n")
    course("collect", "part1", "download.zip")
    course.grade()

    page.goto(f"{server}/login?token=test")
    page.goto(f"{server}/formgrader/gradebook/part1/assignment_part1")
    page.get_by_text("Submission #1").click()
    expect(page.locator("#q05_values")).to_have_attribute("placeholder", "0")
    expect(page.get_by_text("Evidence for the marker")).to_be_visible()
    assert_inert(page)
    for field, value, saved in [
        ("#code_quality", "3.5", "grade"),
        ("#code_quality-comment", "Well <i>named</i>.", "comment"),
    ]:
        with page.expect_response(lambda response: f"/api/{saved}/" in response.url):  # noqa: B023
            page.fill(field, value)
            page.locator(field).blur()

    if not UNCONFINED:
        page.goto(f"{server}/formgrader/manage_submissions/part1")
        page.locator("td.autograde a").click()
        expect(page.get_by_text("Successfully autograded")).to_be_visible(timeout=60_000)
    course.grade("--force")
    assert course.marks()["ada"]["total"] == "44.5"
    course("feedback", "part1")
    course("report", "part1")

    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(next(course.root.glob("feedback/ada/part1/*.html")).as_uri())
    expect(page.locator("#total")).to_have_text("44.5 / 50")
    expect(page.locator("#code_quality")).to_contain_text("Well <i>named</i>.")
    assert_inert(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("[src], link").count() == 0

    page.goto((course.root / "exports/part1-report.html").as_uri())
    assert page.evaluate("window.pwned") is None
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
