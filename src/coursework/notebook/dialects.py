"""Rewriting IPython's magics, and newer Pythons' f-strings, as Python that every supported version reads.

IPython's own translator takes quadratic time on a cell with many magics, and is slow to import.
"""

import re
import textwrap

FIRST_INDENT = re.compile(r"\A(\n*)[ \t]+")
PROMPT = re.compile(r"^(?:>>>|\.\.\.)(?: |$)", re.MULTILINE)
TRANSPARENT = re.compile(r"\A\s*%%(?:time\b.*|capture *$)|(?<=^)%time +", re.MULTILINE)
"""The magics that only wrap ordinary code, and can simply be dropped."""
CELL_MAGIC = re.compile(r"\s*%%(\w+)(.*)\n?((?s:.*))")
LINE_MAGIC = re.compile(
    r"^([ \t]*(?:\w[\w, ]{0,99}= *)?)(?:!(?!=)((?:\\\n|.)*)|%([A-Za-z]\w*)(.*))$", re.MULTILINE
)
HELP = re.compile(r"^([ \t]*)(?:\?\??[\w.]+|[\w.]+\?\??) *$", re.MULTILINE)
F_STRING = re.compile(r"""\b[fF](["'])(?!\1)((?:[^{}\n]{0,999}?\{[^{}\n]{0,999}\}){1,20})""")
FIELD = re.compile(r"\{[^{}]*\}")
LITERAL = re.compile(r"""(["'])((?:\\.|[^\\])*?)\1""")


def as_plain_python(source: str) -> str:
    """As in a kernel, a cell or its first line may be indented, and it may be pasted with its `>>>` prompts."""
    source = FIRST_INDENT.sub(r"\1", textwrap.dedent(source))
    source = PROMPT.sub("", source) if source.lstrip().startswith(">>> ") else source
    source = TRANSPARENT.sub("", source)
    if cell := CELL_MAGIC.match(source):
        return f"get_ipython().run_cell_magic({cell[1]!r}, {cell[2].strip()!r}, {cell[3]!r})"
    return F_STRING.sub(_older_f_string, LINE_MAGIC.sub(_line_magic, HELP.sub(r"\1pass", source)))


def _line_magic(line: re.Match[str]) -> str:
    start, command, magic, rest = line.groups()
    if magic:
        return f"{start}get_ipython().run_line_magic({magic!r}, {rest.strip()!r})"
    return f"{start}get_ipython().{'getoutput' if '=' in start else 'system'}({command!r})"


def _older_f_string(string: re.Match[str]) -> str:
    """Before Python 3.12, the fields of an f-string could hold neither its own quotes nor a backslash."""
    other = "'" if string[1] == '"' else '"'

    def literal(found: re.Match[str]) -> str:
        if not re.search(r"""[\\"']""", found[2]):
            return f"{other}{found[2]}{other}"
        return f"bytes({list(found[2].encode())}).decode({other}unicode_escape{other})"

    return f"f{string[1]}{FIELD.sub(lambda field: LITERAL.sub(literal, field[0]), string[2])}"
