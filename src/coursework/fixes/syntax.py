"""Edits for an answer that does not parse."""

import ast
import re
import warnings
from collections.abc import Iterator
from itertools import accumulate

from coursework.fixes.edits import Edit

CLOSING = {"(": ")", "[": "]", "{": "}"}
HEADER = re.compile(r"\s*(def|for|while|if|elif|else|try|except|finally|with|class)\b")
CODE = re.compile(r"""(?:[^#"']|"[^"]*"|'[^']*'|["'])*""")
MISTYPED = [
    (r"[“”]", '"', "Python needs straight quotation marks."),
    (r"[‘’]", "'", "Python needs straight quotation marks."),
    (r"[−–]", "-", "This dash is not Python's minus sign."),
    (r"[×·]", "*", "Python multiplies with `*`."),
    (r"²", "**2", "Python squares with `**2`."),
    (r"[\xa0\u200b]", " ", "This line holds an invisible character that is not a space."),
    (r"\.([*/])", r"\1", "Python's operators take no dot."),
    (r"\.\^", "**", "Python raises to a power with `**`."),
    (r"\belse ?if\b", "elif", "Python writes `elif`."),
    (r"&&", "and", "Python writes `and`."),
    (r"\|\|", "or", "Python writes `or`."),
    (r"=([<>])", r"\1=", "The `=` comes second in a comparison."),
    (r"(\w+)\+\+", r"\1 += 1", "Python adds one with `+= 1`."),
    (r"\bprint +(.+)", r"print(\1)", "`print` needs brackets."),
    (r"\belse +[^:]+:", "else:", "`else` takes no condition."),
    (r"^(\s*)(?:Def +|function +)?(\w+\(.*\):)$", r"\1def \2", "A function's definition starts with `def`."),
    (r"^(\s*)(Return|retrun|retun|reutrn)\b", r"\1return", "`return` is misspelt."),
    (r"\blambda\b(?= *[,)=*])", "lambda_", "`lambda` is a word of Python's own, and cannot be a name."),
]
AT_ONE_PLACE = [
    (r"(?<![=!<>])=(?!=)", "==", "A comparison needs `==`, since `=` assigns."),
    (r"(?<=\d)(?=[A-Za-z(])|(?<=\))(?=\w)", " * ", "A product needs its `*`."),
    (r"(?<=[\w)\]\"']) +(?=[\w\"'])", ", ", "A comma is missing."),
    (r"(?<=[\w)\]\"'])$", ",", "A comma is missing."),
    (r"[)\]}]", "", "This line closes a bracket that it never opened."),
    (r"[(\[]", "", "This line opens a bracket that it never closes."),
    (r"[:;,.+*/-] *$", "", "This line ends with a stray character."),
    (r"(?<=\w)(?=[,)\]]|$)", '"', "A quotation mark is missing."),
    (r"(?<=\w)(?=[,)\]]|$)", "'", "A quotation mark is missing."),
]


def syntax_error(source: str) -> SyntaxError | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source, "<answer>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError):
        return SyntaxError()
    return None


def repairs(source: str, error: SyntaxError) -> Iterator[Edit]:
    """Python may notice a mistake a line or two late, so the lines above are tried as well."""
    lines = source.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    at = min(error.lineno or 1, len(lines)) - 1
    above = [n for n in range(at) if lines[n].strip() and not lines[n].lstrip().startswith("#")]
    if "\t" in source:
        yield Edit(((0, len(source), source.replace("\t", "    ")),), "Tabs and spaces are mixed.", 1, "tabs")
    for distance, number in enumerate([at, *reversed(above[-2:])]):
        code = CODE.match(lines[number])[0].rstrip()  # type: ignore[index]
        for text, why, rank in _variants(code[:500]) if len(code) <= 500 else ():
            yield Edit(((starts[number], starts[number] + len(code), text),), why, rank + distance, why)
    depths = {len(lines[n]) - len(lines[n].lstrip()) for n in above} | {0}
    now = len(lines[at]) - len(lines[at].lstrip())
    nearest = len(lines[above[-1]]) - len(lines[above[-1]].lstrip()) if above else 0
    run = next(
        (n for n in range(at, len(lines)) if lines[n].strip() and not lines[n].startswith(" " * now)),
        len(lines),
    )
    for depth in sorted(depths | {nearest + 4}, key=lambda depth: (abs(depth - now), -depth)):
        for end in dict.fromkeys([at + 1, run]):
            moved = "\n".join(" " * depth + line[now:] if line.strip() else line for line in lines[at:end])
            rank = 1 if isinstance(error, IndentationError) or "outside" in str(error.msg) else 4
            yield Edit(
                ((starts[at], starts[end] - 1, moved),), "The indentation is wrong here.", rank, "indentation"
            )


def _variants(code: str) -> Iterator[tuple[str, str, float]]:
    is_header = bool(HEADER.match(code))
    if is_header and not code.endswith(":"):
        yield code.rstrip(";") + ":", "This line needs a colon at its end.", 0
    for pattern, replacement, why in MISTYPED:
        if (mended := re.sub(pattern, replacement, code)) != code:
            yield mended, why, 0.5
    for opening, closing in CLOSING.items():
        if (missing := code.count(opening) - code.count(closing)) > 0:
            places = [found.start() for found in re.finditer(r"(?<=[\w)\]\"'])(?= *([-+*/@,:)\].]|$))", code)]
            for order, place in enumerate(reversed(places)):
                yield (
                    code[:place] + closing * missing + code[place:],
                    "A closing bracket is missing.",
                    0.5 + order / 50,
                )
        if missing < 0:
            for found in re.finditer(r"(?<![\w.])(?=[\w(])", code):
                yield (
                    code[: found.start()] + opening + code[found.start() :],
                    "An opening bracket is missing.",
                    2.5,
                )
    for pattern, replacement, why in AT_ONE_PLACE:
        for found in reversed(list(re.finditer(pattern, code))):
            yield code[: found.start()] + replacement + code[found.end() :], why, 2
