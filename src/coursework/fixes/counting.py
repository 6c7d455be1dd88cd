"""Code with calls added that let the screen count its loops' turns and its assertions. Each line keeps its number.

Candidates are compiled by the thousand, and rewriting their text is several times quicker than rewriting their trees.
"""

import re
from collections.abc import Callable

STRING_OR_COMMENT = re.compile(
    r"""("{3}(?:\\.|[^\\])*?"{3}|'{3}(?:\\.|[^\\])*?'{3}|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|#[^\n]*""",
    re.DOTALL,
)
HIDDEN = "\0"
"""It stands for a string while the code round it is rewritten. Python allows no such character in code."""
WHILE = re.compile(r"^([ \t]*while)\b(.+):[ \t]*$", re.MULTILINE)
FOR = re.compile(r"^([ \t]*for [^:\n]+? in)\b(.+):[ \t]*$", re.MULTILINE)
FUNCTION = re.compile(r"\bdef (\w+)\(")
ASSERT = re.compile(r"^([ \t]+)assert\b", re.MULTILINE)


def with_turns_counted(text: str) -> str:
    """A function's call of itself counts as a turn too."""
    return _outside_strings(text, _count_turns)


def with_asserts_counted(text: str) -> str:
    """Only those inside a block are counted, since any other is a whole statement of the test."""
    return _outside_strings(text, lambda code: ASSERT.sub(r"\1_asserted(); assert", code))


def _count_turns(code: str) -> str:
    code = FOR.sub(r"\1 _turns((\2)):", WHILE.sub(r"\1 _turn() and (\2):", code))
    for function in FUNCTION.findall(code):
        if code.count(f"{function}(") > 1:
            code = re.sub(rf"(?<!def )(?<![\w.]){function}\(", f"(_turn() and {function})(", code)
    return code


def _outside_strings(text: str, rewrite: Callable[[str], str]) -> str:
    """The text rewritten with its strings left as they are, and its comments dropped."""
    strings = []

    def hide(found: re.Match[str]) -> str:
        if not found[1]:
            return ""
        strings.append(found[1])
        return HIDDEN

    first, *rest = rewrite(STRING_OR_COMMENT.sub(hide, text)).split(HIDDEN)
    return first + "".join(string + code for string, code in zip(strings, rest, strict=True))
