"""The error that a lecturer sees in place of a traceback."""


class CourseworkError(Exception):
    """Something the user can mend. The message names the cause and the remedy."""


class MasterFails(CourseworkError):
    """The master cannot be run or does not pass its own tests, so no mark made with it could be trusted."""

    def __init__(self, message: str, marks_lost: float = 0.0) -> None:
        super().__init__(message)
        self.marks_lost = marks_lost
