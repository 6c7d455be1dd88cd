"""The course's only configuration. Both `coursework` and `nbgrader` read it."""

from coursework.config import plug_in

c = get_config()

# Deadlines. A time is in the course's zone, unless it carries its own offset ("2027-03-01 12:00+08:00").
# c.Coursework.timezone = "Europe/London"
# c.Coursework.deadlines = {"part1": "2027-03-01 12:00"}
# c.Coursework.extensions = {"part1": {"STUDENT_ID": "2027-03-08 12:00"}}
# c.Coursework.received = {"part1": {"STUDENT_ID": "2027-03-02 09:30"}}  # Where the LMS gives no time.

# Late policy: none unless set. A day or part of one costs this share of the final mark.
# c.Coursework.late_percent_per_day = 5
# c.Coursework.late_cutoff_days = 5  # Later than this earns nothing.

# A total that extra credit takes past the maximum is held back, unless you allow it.
# c.Coursework.allow_above_maximum = True

# Limits on a student's notebook. `coursework release` publishes them in it.
c.Coursework.cpu_seconds = 20  # For each cell, tests included.
c.Coursework.wall_seconds = 60  # The same for time spent waiting, as in `time.sleep`.
c.Coursework.memory_mb = 1024
c.Coursework.output_kb = 100
c.Coursework.disk_mb = 100
c.Coursework.processes = 16

# Only nbgrader's exchange uses these two. The formgrader warns if they are not set.
c.CourseDirectory.course_id = "coursework"
c.Exchange.root = "exchange"

# This gives nbgrader's own commands and the formgrader the same engine, feedback and marks.
plug_in(c)
