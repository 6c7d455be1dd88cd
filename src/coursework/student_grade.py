"""One student's grade for one assignment: what the export, the feedback and the report all show."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from coursework.result import QuestionResult, Result, Verdict


class Status(StrEnum):
    MARKED = "marked"
    AWAITING_MARKER = "awaiting marker"
    NOT_MARKED = "not yet graded"
    OUT_OF_DATE = "master changed"
    MASTER_FAILS = "master is broken"
    UNREADABLE = "unreadable"
    ABSENT = "absent"
    OUT_OF_RANGE = "mark out of range"
    TIME_UNKNOWN = "late, time unknown"


@dataclass(frozen=True)
class QuestionMark:
    found: QuestionResult
    score: float | None
    """None while it waits for a person."""
    points: float
    comment: str = ""
    adjusted: bool = False
    """Whether a person has changed what the tests gave."""
    lost: list[Verdict] = field(default_factory=list)
    """The tests whose marks are still lost."""
    notebook: str = ""
    digest: str = ""
    """A digest of the answer, which for a task is the whole notebook. A person's mark is tied to it."""
    by_person: bool = False
    """Whether a mark that a person gave to this very answer is in the score."""
    waiting: str = ""
    """For staff: why a person must mark it now."""
    earlier_mark: float | None = None
    """For staff: a mark that was given to an earlier answer, or out of another maximum."""
    earlier_comment: str = ""
    """For staff: a comment on an earlier answer."""
    items: list[tuple[str, float]] = field(default_factory=list)
    """The rubric's items that a marker applied, each with its marks."""

    @property
    def losses(self) -> dict[str, float]:
        """The marks lost for each reason."""
        reasons = dict.fromkeys((verdict.reason for verdict in self.lost), 0.0)
        for verdict in self.lost:
            reasons[verdict.reason] += verdict.points - verdict.score
        return reasons


@dataclass(frozen=True)
class Adjustment:
    """A decision made with `adjust` that is in force, in words that are fit for the student."""

    question: str
    """Empty for an extension or a waived penalty."""
    text: str
    reason: str
    time: datetime


@dataclass(frozen=True)
class Lateness:
    due: datetime | None = None
    received: datetime | None = None
    days: int = 0
    percent: float = 0.0
    unknown: bool = False
    """A late policy applies, but there is no time to apply it to."""
    held: str = ""
    """Why the total must wait, when the work may be late but no penalty can be worked out."""


@dataclass(frozen=True)
class StudentGrade:
    student: str
    name: str
    status: Status
    out_of: float
    questions: list[QuestionMark] = field(default_factory=list)
    result: Result = field(default_factory=Result)
    """The results of all the notebooks as one."""
    lateness: Lateness = Lateness()
    attention: list[str] = field(default_factory=list)
    results: dict[str, Result] = field(default_factory=dict)
    """Each notebook's result, by its name."""
    adjustments: list[Adjustment] = field(default_factory=list)

    @property
    def label(self) -> str:
        """How a message to staff names this student."""
        return f"{self.name} ({self.student})" if self.name else self.student

    @property
    def is_current(self) -> bool:
        """Whether it was marked from today's files under today's master, and that master is sound."""
        stale = (Status.ABSENT, Status.NOT_MARKED, Status.OUT_OF_DATE, Status.MASTER_FAILS)
        return self.status not in stale

    @property
    def so_far(self) -> float:
        return round(sum(question.score or 0.0 for question in self.questions), 6)

    def score_in(self, notebook: str) -> float:
        return sum(question.score or 0.0 for question in self.questions if question.notebook == notebook)

    @property
    def penalty(self) -> float:
        return round(self.so_far * self.lateness.percent / 100, 2)

    @property
    def after_penalty(self) -> float:
        return round(self.so_far - self.penalty, 2)

    @property
    def total(self) -> float | None:
        """The final mark, once there is one. gradebook/final.py decides when that is."""
        return self.after_penalty if self.status is Status.MARKED else None
