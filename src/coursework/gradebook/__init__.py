"""The gradebook: its rows, marks by people, the log of changes, lateness and the class list."""
