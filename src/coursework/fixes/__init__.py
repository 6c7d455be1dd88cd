"""The smallest fix: a vocabulary of edits, and the search for the fewest that pass the tests."""
