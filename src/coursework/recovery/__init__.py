"""From the files that a student handed in to blocks of code, each with a role and a question."""
