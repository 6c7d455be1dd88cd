"""The renderer: what people write is shown as they meant it, and can neither run nor fetch."""

import html
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coursework.pages import render, rich_text

PNG = "data:image/png;base64,iVBORw0KGgo="
PIECES = [
    *"<>&\"'`$#*_[]()!\n |{}",
    *["<script>", "</pre>", "<img src=x onerror=a()>", "javascript:a()", "https://example.org/a.png", PNG],
    *[
        "$$",
        "```",
        "'''",
        r"\text{",
        r"\href{",
        r"\style{",
        "](",
        "![",
        "attachment:a",
        "<sup>",
        "\ud800",
        "def",
    ],
]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
quickly = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def tags(page):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(page)
    return found


def text_of(page):
    return html.unescape(re.sub(r"<[^>]*>", "", str(page)))


@quickly
@given(texts)
def test_no_markdown_can_run_or_fetch(text):
    for tag, attributes in tags(render.markdown(text, {"a": PNG, "b": 'data:image/png;base64,"><script>'})):
        assert tag not in ("script", "style", "iframe", "svg", "link", "object", "form")
        assert not [name for name in attributes if name.startswith("on") or name in ("style", "id")]
        assert attributes.get("src", PNG).startswith("data:image/")
        assert attributes.get("href", "https:").startswith("https:")


@quickly
@given(texts, texts)
def test_code_and_changes_keep_every_character(before, after):
    shown = [render.code(before), *render.changed(before, after)]
    assert list(map(text_of, shown)) == [before, before, after]
    assert {tag for page in shown for tag, _ in tags(page)} <= {"span", "del", "ins"}


def test_only_the_words_that_changed_are_picked_out():
    assert render.changed("  return np.mean(r) < 1", "  return np.sum(r) < 1") == (
        "  return np.<del>mean</del>(r) &lt; 1",
        "  return np.<ins>sum</ins>(r) &lt; 1",
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Plain words.", "<p>Plain words.</p>"),
        ("**Bold** and `a < b`", "<strong>Bold</strong> and <code>a &lt; b</code>"),
        ("# Top", "<h4>Top</h4>"),
        ("a|b\n-|-\n1|2", "<td>1</td>"),
        ("So $w_1 * x_1 * 2$", "<msub><mi>w</mi><mn>1</mn></msub>"),
        ("It is $$\\frac{a}{b}$$ here", '<math display="block"><mrow><mfrac>'),
        ("\\begin{align}a&=b\\\\c&=d\\end{align}", "<mtable"),
        ("$$\n\\begin{aligned}a&=b\\end{aligned}\n$$", "<mtable"),
        ("$\\text{<b>}$", "<mtext>&lt;b&gt;</mtext>"),
        ("It costs $5 or $10.", "It costs $5 or $10."),
        ("$x^$", "<code>x^</code>"),
        ("$\\def\\a{\\a\\a}\\a$", "<code>\\def"),
        ("m<sup>3</sup><br>next", "m<sup>3</sup><br>next"),
        ("<script>a()</script>", "&lt;script&gt;a()&lt;/script&gt;"),
        ("![cost](https://example.org/a.png)", "cannot be shown here: cost"),
        (f"![]({PNG})", f'<img src="{PNG}"'),
        ("*" * (rich_text.LONGEST_TEXT + 1), "<pre>***"),
    ],
    ids=lambda text: text[:20],
)
def test_what_people_write(text, expected):
    assert expected in render.markdown(text)


@pytest.mark.parametrize(
    "text",
    ["![a](attachment:my%20plot.png) " * 3, '<img width=300 src="attachment:my plot.png"/>', "See below."],
)
def test_an_attached_picture_is_shown_once(text):
    shown = render.markdown(text, {"my plot.png": PNG})
    assert [attributes["src"] for tag, attributes in tags(shown) if tag == "img"] == [PNG]
