"""Files that came by no LMS, named `<notebook name>_<username>.ipynb` and `<module>_<username>.py`."""

import re
from collections.abc import Sequence

from coursework.archive import Member
from coursework.lms.system import Expected, System, Upload

_COPY = r" *(?:\((?P<copy>\d{1,4})\) *)?"
_MODULE = re.compile(rf"(?P<stem>.+?){_COPY}\.py")


class Plain(System):
    name = "plain"
    uploads_add_up = True

    def uploads(self, members: Sequence[Member], expected: Expected) -> list[Upload]:
        """Each notebook is an upload. A browser's `(2)` comes after `(1)`, and the file's date breaks a tie."""
        notebooks = "|".join(map(re.escape, sorted(expected.notebooks, key=len, reverse=True)))
        pattern = re.compile(rf"(?:{notebooks})_ *(?P<user>\S.*?){_COPY}(?:\.ipynb)+", re.I)
        found = [(match, member) for member in members if (match := pattern.fullmatch(member.name))]
        found.sort(key=lambda pair: (int(pair[0]["copy"] or 0), pair[1].modified))
        uploads = [Upload(match["user"], "", [(member.name, member)]) for match, member in found]
        latest = {upload.id: upload for upload in uploads}
        for member in members:
            if match := _MODULE.fullmatch(member.name):
                # Both a module's name and a username can hold `_`, so the split has to end in a known username.
                stem = match["stem"]
                splits = [(stem[:at], stem[at + 1 :]) for at, sign in enumerate(stem) if sign == "_"]
                if len(splits := [split for split in splits if split[1] in latest]) == 1:
                    ((module, user),) = splits
                    copy = f" ({match['copy']})" if match["copy"] else ""
                    latest[user].files.append((f"{module}{copy}.py", member))
        return uploads
