"""Where one student stands on one assignment: what the export, the feedback and the report all show."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from coursework.result import QuestionResult, Result, Verdict


class Status(StrEnum):
    MARKED = "marked"
    AWAITING_MARKER = "awaiting marker"
    NOT_MARKED = "not yet graded"
    UNREADABLE = "unreadable"
    ABSENT = "absent"
    OUT_OF_RANGE = "mark out of range"
    TIME_UNKNOWN = "late, time unknown"


@dataclass(frozen=True)
class QuestionMark:
    found: QuestionResult
    score: float | None
    points: float
    comment: str = ""
    adjusted: bool = False
    """Whether a person has changed what the tests gave."""
    lost: list[Verdict] = field(default_factory=list)
    """The tests whose marks are still lost."""

    @property
    def losses(self) -> dict[str, float]:
        """The marks lost for each reason."""
        reasons = dict.fromkeys((verdict.reason for verdict in self.lost), 0.0)
        for verdict in self.lost:
            reasons[verdict.reason] += verdict.points - verdict.score
        return reasons


@dataclass(frozen=True)
class Lateness:
    due: datetime | None = None
    received: datetime | None = None
    days: int = 0
    percent: float = 0.0
    unknown: bool = False
    """A late policy applies, but there is no time to apply it to."""


@dataclass(frozen=True)
class StudentGrade:
    student: str
    name: str
    status: Status
    out_of: float
    questions: list[QuestionMark] = field(default_factory=list)
    result: Result = field(default_factory=Result)
    lateness: Lateness = Lateness()
    attention: list[str] = field(default_factory=list)

    @property
    def so_far(self) -> float:
        return round(sum(question.score or 0.0 for question in self.questions), 6)

    @property
    def penalty(self) -> float:
        return round(self.so_far * self.lateness.percent / 100, 2)

    @property
    def total(self) -> float | None:
        """The final mark, once there is one."""
        return round(self.so_far - self.penalty, 2) if self.status is Status.MARKED else None
