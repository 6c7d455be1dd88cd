"""The page that shows similar submissions side by side."""

import re
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher

from markupsafe import Markup, escape

from coursework.pages import Heading, page
from coursework.similarity.ranking import Pair
from coursework.similarity.traits import FIXED_WORDS, RUN_LENGTH, TOKEN

MOST_PAIRS_SHOWN = 50
MOST_TOKENS_COMPARED = 1500


def similar_page(heading: Heading, pairs: Sequence[Pair], names: Mapping[str, str]) -> str:
    """`names` has every student who was compared."""
    shown = pairs[:MOST_PAIRS_SHOWN]
    return page("similar.html", heading, pairs=shown, listed=len(pairs), names=names, marked=marked)


def marked(first: str, second: str, is_code: bool) -> list[Markup]:
    """Both texts, with the stretches that they share in `mark`. In code, any name matches any other."""
    texts, pattern = (first, second), TOKEN if is_code else re.compile(r"\w+")
    tokens = [list(pattern.finditer(text))[:MOST_TOKENS_COMPARED] for text in texts]
    one, other = ([_key(token) for token in each] for each in tokens)
    shared = SequenceMatcher(None, one, other, autojunk=False).get_matching_blocks()
    blocks = [block for block in shared if block.size >= RUN_LENGTH]
    shown = []
    for side, text in enumerate(texts):
        html, done = Markup(), 0
        for block in blocks:
            start, end = tokens[side][block[side]].start(), tokens[side][block[side] + block.size - 1].end()
            html += escape(text[done:start]) + Markup("<mark>{}</mark>").format(text[start:end])
            done = end
        shown.append(html + text[done:])
    return shown


def _key(token: re.Match[str]) -> str:
    if token.lastgroup in ("comment", "string"):
        return re.sub(r"\W", "", token[0].lower())
    return "$" if token.lastgroup == "name" and token[0] not in FIXED_WORDS else token[0].lower()
