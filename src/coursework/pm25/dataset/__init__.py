"""The measurements: fetched, verified, and placed beside each master that reads them.

Every command passes through here, so pandas, NumPy and pooch are imported only when there is work to do.
"""

from coursework.pm25.dataset.derived import is_read_in, is_stand_in, provide, remove_stand_in
from coursework.pm25.dataset.store import fetch

__all__ = ["fetch", "is_read_in", "is_stand_in", "provide", "remove_stand_in"]
