"""The notebook that a marker reads: the release, with the student's cells, safe outputs and each result.

The formgrader renders markdown and HTML as they come, so a student's text is escaped and only plain text
and PNG are kept of their outputs.
"""

import base64
import html
import json
import textwrap
from collections.abc import Iterator
from typing import Any

from coursework.mark import Marked
from coursework.marking.outcomes import Outcome
from coursework.notebook.master import Cell, Kind, Master
from coursework.recovery.blocks import Block, Role
from coursework.result import Result, Verdict

MARKUP = {ord(character): f"&#{ord(character)};" for character in "$\\[`"}
LONGEST_OUTPUT = 5000
Json = dict[str, Any]


def _verbatim(text: str) -> str:
    return f'<pre style="white-space: pre-wrap">{html.escape(text).translate(MARKUP)}</pre>'


def _text_cell(source: str) -> Json:
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def _stream(text: str) -> Json:
    return {"output_type": "stream", "name": "stdout", "text": text}


def _error(name: str, text: str) -> Json:
    return {
        "output_type": "error",
        "ename": name,
        "evalue": text,
        "traceback": textwrap.wrap(f"{name}: {text}", 100),
    }


class _Writer:
    def __init__(self, master: Master, marked: Marked, room: int) -> None:
        self.master, self.marked, self.room = master, marked, room
        self.verdicts = {verdict.test: verdict for verdict in marked.result.verdicts}
        self.follow_through = {question.id: question.follow_through for question in marked.result.questions}

    def cells(self) -> Iterator[Json]:
        result, blocks = self.marked.result, self.marked.blocks
        if notes := [f"Unreadable: {result.unreadable}."] if result.unreadable else result.notes:
            yield _text_cell("**Notes from the autograder**\n\n" + _verbatim("\n".join(notes)))
        for block in blocks:
            if block.cell:
                if block.kind is Kind.TASK and not result.unreadable:
                    yield _evidence(result)
                rest = blocks if block.kind is Kind.ANSWER else []
                yield self._master_cell(
                    block.cell, [own for own in rest if own.source and own.answers(block.question)]
                )
            elif block.source and block.role is not Role.ANSWER:
                yield self._extra(block)

    def _extra(self, block: Block) -> Json:
        if not block.is_code:
            return _text_cell(_verbatim(block.source))
        outputs = list(self._outputs(block))
        return {
            "cell_type": "code",
            "metadata": {},
            "execution_count": None,
            "source": block.source,
            "outputs": outputs,
        }

    def _master_cell(self, cell: Cell, answer: list[Block]) -> Json:
        written = dict(self.master.release["cells"][cell.index])
        if answer:
            source = "\n\n".join(block.source for block in answer)
            written["source"] = source if cell.is_code else _verbatim(source)
        if answer and cell.is_code:
            written["outputs"] = [output for block in answer for output in self._outputs(block)]
        if cell.kind is Kind.TEST:
            written["outputs"] = self._verdict(
                self.verdicts.get(cell.grade_id), self.master.question_of[cell].id
            )
        return written

    def _verdict(self, verdict: Verdict | None, question: str) -> list[Json]:
        """Outputs that nbgrader's own rules would score the same."""
        if verdict is None:
            return [_error("Not run", "the submission is unreadable.")]
        marks = f"{verdict.score:g} of {verdict.points:g}. {verdict.reason} {self.follow_through[question]}".strip()
        if verdict.score == verdict.points:
            return [_stream(f"Passed: {marks}\n")]
        if not verdict.score:
            return [_error("Failed", marks)]
        data = {"text/plain": f"{verdict.score:g}"}
        return [{"output_type": "execute_result", "execution_count": None, "metadata": {}, "data": data}]

    def _outputs(self, block: Block) -> Iterator[Json]:
        outcome = self.marked.outcomes.get(block, Outcome())
        if outcome.printed:
            kept = _legible(outcome.printed)[: max(0, min(self.room, LONGEST_OUTPUT))]
            self.room -= len(kept.encode())
            yield _stream(kept + ("\n[The rest was not kept.]\n" if len(kept) < len(outcome.printed) else ""))
        for figure in outcome.figures:
            if len(picture := base64.b64encode(figure).decode()) > self.room:
                yield _stream("[A figure was not kept.]\n")
                continue
            self.room -= len(picture)
            yield {"output_type": "display_data", "metadata": {}, "data": {"image/png": picture}}
        if outcome.failure:
            yield _error(outcome.failure.kinds[0][:100], _legible(outcome.failure.message[:300]))
        if outcome.stop:
            yield _error("Stopped", f"this cell {outcome.stop.reason}.")


def _legible(text: str) -> str:
    return text.encode(errors="replace").decode()


def _evidence(result: Result) -> Json:
    lint = _verbatim("\n".join(result.lint) or "None.")
    slow = _verbatim("\n".join(result.slow) or "None.")
    return _text_cell(f"**Evidence for the marker**\n\nruff's findings:\n\n{lint}\n\nSlow cells:\n\n{slow}")


def render(master: Master, marked: Marked, output_kb: int) -> bytes:
    cells = [
        {**cell, "id": cell.get("id", f"added-{n}")}
        for n, cell in enumerate(_Writer(master, marked, output_kb * 1024).cells())
    ]
    notebook = {**master.release, "cells": cells, "nbformat_minor": 5}
    return (json.dumps(notebook, ensure_ascii=False) + "\n").encode(errors="replace")
