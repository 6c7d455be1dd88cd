"""What the module for each LMS provides, and the values that it returns."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from coursework.archive import Member
from coursework.errors import CourseworkError
from coursework.lms.people import Match, People, Person
from coursework.lms.store import Origin
from coursework.lms.table import Column, Row, Table


@dataclass(frozen=True)
class Expected:
    """What the course knows already, which helps to take a file's name apart."""

    notebooks: Sequence[str]
    known_ids: Collection[str] = ()
    people: People = field(default_factory=lambda: People([]))


@dataclass
class Upload:
    """What one student or team handed in at one time."""

    id: str
    name: str
    files: list[tuple[str, Member]] = field(default_factory=list)
    """Each file, under the name that the student gave it."""
    order: int | None = None
    """Greater for a later upload, in any download from this LMS."""
    local_time: datetime | None = None
    late: bool | None = None
    comment: str = ""


@dataclass(frozen=True)
class Feedback:
    """One submission's feedback, as a web page and as markdown."""

    page: str
    markdown: str


class System:
    """One LMS. The defaults suit a source that has no sheet and takes nothing back."""

    name: str
    sheet_help = ""
    """Where to click to upload the filled sheet."""
    feedback_help = ""
    """Where to click to upload the zip of feedback. It is empty if the LMS takes none."""
    comment_help = ""
    """How to get a sheet with a column for comments, if that is the only way to return feedback."""
    ids_last = True
    """Whether a person's id is the same in every assignment. If not, only the sheet says whose work is whose."""
    ids_in_sheet = True
    """Whether the sheet has the ids that the download uses."""
    skips_zero = False
    """Whether its import may pass over a mark of 0."""
    files_in_upload_order = False
    """Whether the later of two files in one upload is the newer."""
    uploads_add_up = False
    """Whether an upload adds to the earlier ones, instead of replacing them."""
    line_break = "\n"
    """How a comment in the sheet starts a new line."""

    def uploads(self, members: Sequence[Member], expected: Expected) -> list[Upload]:
        """The uploads among the files that are named as this LMS names them, each student's oldest first."""
        raise NotImplementedError

    def is_header(self, row: Row) -> bool:
        return False

    def people(self, table: Table) -> list[tuple[Person, Row]]:
        return []

    def columns(self, table: Table) -> list[Column]:
        return []

    def owners(self, origin: Origin, people: People) -> Match | None:
        """Whose work this is. None leaves it to be looked up as a username."""
        return None

    def feedback_files(
        self, origin: Origin | None, owners: Sequence[Person], feedback: Feedback
    ) -> dict[str, bytes]:
        """The entries of the feedback zip that reach this work's owners, and nobody else."""
        return {}

    def require_one(self, assignments: Collection[str]) -> None:
        """Refuse a download whose files are from several of the LMS's assignments."""
        if len(assignments) > 1:
            raise CourseworkError(
                f"The download mixes several {self.name} assignments: {', '.join(sorted(assignments))}. "
                "Collect each one's own zip or folder."
            )
