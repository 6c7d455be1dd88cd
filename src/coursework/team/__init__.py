"""Marking by people: the rubric, each marker's share of the answers, and the files that their marks come in."""
