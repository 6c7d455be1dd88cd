"""The lines that turn an nbgrader course's config into ours, and carry its settings over."""

from traitlets.config import Config

NBGRADER_TIMEOUT = 30
NO_TIMEOUT = 3600
"""What stands in for a course's "no timeout", since marking always has a limit."""
TIMEOUT_SECTIONS = ("Execute", "ExecutePreprocessor", "NotebookClient")
NOT_USED = {
    ("Autograde", "sanitize_preprocessors"): "Each notebook is rebuilt from its master instead.",
    ("Autograde", "autograde_preprocessors"): "This package's engine runs and marks the cells instead.",
    ("GenerateFeedback", "preprocessors"): "Feedback is this package's page, which shows no hidden test.",
}


def is_plugged_in(config: Config) -> bool:
    return str(config.Autograde.get("exporter_class")).startswith("coursework.")


def additions(config: Config) -> tuple[str, list[str]]:
    """The text to append to the config, and what the lecturer should know about it."""
    timeouts = (config[section]["timeout"] for section in TIMEOUT_SECTIONS if "timeout" in config[section])
    seconds = next(timeouts, NBGRADER_TIMEOUT)
    seconds = seconds if seconds and seconds > 0 else NO_TIMEOUT
    settings = {
        "cpu_seconds": (seconds, "For each cell. It was nbgrader's timeout."),
        "wall_seconds": (max(3 * seconds, 60), "The same for time spent waiting."),
    }
    lines = [
        "# Added by `coursework init`. To go back to nbgrader alone, delete from here to the end,",
        "# then run `nbgrader generate_assignment --force` for each assignment.",
        "from coursework.config import plug_in",
        "",
        "plug_in(c)",
        *(
            f"c.Coursework.{name} = {value}  # {why}"
            for name, (value, why) in settings.items()
            if name not in config.Coursework
        ),
    ]
    remarks = [
        f"c.{section}.{name} is kept, but marking does not use it. {instead}"
        for (section, name), instead in NOT_USED.items()
        if name in config[section]
    ]
    return "\n".join(lines) + "\n", remarks
