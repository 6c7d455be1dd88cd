"""Marking many submissions at once, and deciding which need marking again."""
