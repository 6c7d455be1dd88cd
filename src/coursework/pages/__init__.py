"""What people read after marking: the feedback page, the cohort page and the table of marks."""

import re
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape


@dataclass(frozen=True)
class Heading:
    title: str
    synthetic: bool


def _with_code(text: str) -> Markup:
    """Text, with what stands between backticks set as code."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(text))))


pages = Environment(
    loader=PackageLoader(__name__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
pages.filters.update(prose=_with_code, mark=lambda score: "–" if score is None else f"{round(score, 2):g}")
