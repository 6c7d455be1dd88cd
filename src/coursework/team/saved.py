"""Reading the file that a marker's page saves. pages/templates/marking-keys.js writes it."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from coursework.errors import CourseworkError
from coursework.gradebook.judgements import Entry, Fate, Key
from coursework.gradebook.rubric import Item, mark_from

MAX_FILE_MB = 20


def is_from_page(path: Path) -> bool:
    """Anything else is taken for a spreadsheet. Mail and chat programs may have changed the file's name."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(20).lstrip().lower()
    if start.startswith((b"<!doctype html", b"<html")):
        raise CourseworkError(
            f"{path} is a page, and holds no marks. The marker should press s in it, and send the file that it saves."
        )
    return start.startswith(b"{") or path.suffix.lower() == ".json"


def read(
    path: Path, assignment: str, students: Mapping[str, str], out_of: Mapping[Key, float]
) -> tuple[list[Entry], int]:
    """The entries, and how many were for answers that the course no longer has. `students` is by alias."""
    if path.stat().st_size > MAX_FILE_MB * 10**6:
        raise CourseworkError(f"{path} is over the limit of {MAX_FILE_MB} MB for a marker's file.")
    try:
        saved = json.loads(path.read_bytes())
        if saved["assignment"] != assignment:
            raise CourseworkError(f"{path} holds marks for {saved['assignment']}, not for {assignment}.")
        entries = list(_entries(saved, students))
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise CourseworkError(
            f"{path} is not a whole file from a marker's page ({cause}). Ask the marker to save it again."
        ) from None
    known = [entry for entry in entries if entry.key in out_of]
    if entries and not any(entry.student for entry in entries):
        raise CourseworkError(f"{path} is from another course folder: none of its students is in this one.")
    return known, len(entries) - len(known)


def _entries(saved: Any, students: Mapping[str, str]) -> Iterator[Entry]:
    marker, is_second = _text(saved["marker"]), saved["second"] is True
    for given in saved["marks"]:
        question = saved["questions"][given["question"]]
        rubric = [
            Item(_text(item["text"]), float(item["marks"]), _text(item["group"]))
            for item in question["items"]
        ]
        mark = None if given["mark"] is None else float(given["mark"])
        if mark is not None and not 0 <= mark <= question["points"]:
            raise ValueError(f"a mark of {mark:g} is out of range")
        items = [replace(item, applied=item.text in (given["items"] or [])) for item in rubric]
        # A mark that was typed, on the page or into this file, does not follow the rubric.
        if given["items"] is None or mark != mark_from(items, question["points"]):
            items = []
        if not 0 < float(given["time"]) < 1e15:
            raise ValueError(f"{given['time']} is not a time")
        for alias, reference in dict(given["students"]).items():
            yield Entry(
                students.get(alias, ""),
                given["question"],
                mark,
                _text(given["comment"]).strip(),
                reference=_text(reference),
                marker=marker,
                source=f"{marker}'s second-marking page" if is_second else f"{marker}'s page",
                items=items,
                time=float(given["time"]),
                fate=Fate.SECOND if is_second else Fate.TAKEN,
            )


def _text(value: object) -> str:
    """JSON can hold half of a surrogate pair, which the gradebook cannot."""
    if not isinstance(value, str):
        raise TypeError(f"{value!r:.40} is not text")
    return value.encode(errors="replace").decode()
