"""What a person marking code quality would want pointed out: ruff's findings and slow cells."""

import json
import subprocess
from collections.abc import Mapping, Sequence

from ruff import find_ruff_bin

from coursework.marking.sitting import Outcome
from coursework.recovery.drafts import Draft

RULES = "E7,F,B,C4,SIM,PERF,A001,A002"
NOT_FOR_NOTEBOOKS = "F821,F401,F405,F811,B018,B905,E703"
SLOW_SECONDS = 1.0
MOST_FINDINGS = 40


def place(draft: Draft) -> str:
    return draft.question.id if draft.question else "an extra cell"


def lint(drafts: Sequence[Draft]) -> list[str]:
    lines = [(draft, line) for draft in drafts for s in draft.statements for line in s.text.split("\n")]
    command = [find_ruff_bin(), "check", "--isolated", "--no-cache", "--output-format=json", "--exit-zero"]
    command += [f"--select={RULES}", f"--ignore={NOT_FOR_NOTEBOOKS}", "-"]
    try:
        source = "\n".join(line for _, line in lines).encode()
        findings = json.loads(subprocess.run(command, input=source, capture_output=True, timeout=60).stdout)
    except (subprocess.TimeoutExpired, ValueError):
        return ["ruff could not read this code."]
    described = []
    for finding in findings[:MOST_FINDINGS]:
        draft, line = lines[min(finding["location"]["row"], len(lines)) - 1]
        described.append(
            f"{place(draft)}: {finding['code']} {finding['message'][:200]}: {line.strip()[:120]}"
        )
    return described


def slow_cells(drafts: Sequence[Draft], outcomes: Mapping[object, Outcome]) -> list[str]:
    timed = [(draft, outcomes[draft].seconds) for draft in drafts if draft in outcomes]
    return [
        f"{place(draft)}: took {seconds:.0f} s to run" for draft, seconds in timed if seconds >= SLOW_SECONDS
    ]
