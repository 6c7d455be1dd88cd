"""Running a rebuilt notebook against its tests. Start at mark.py. Nothing here knows the gradebook."""
