"""The course folder: its settings, its masters, their releases, and the check for leaks."""
