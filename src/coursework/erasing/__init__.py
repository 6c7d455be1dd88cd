"""Finding and removing every trace of a student from a course folder."""
