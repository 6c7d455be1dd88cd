"""Leaving out the slow imports that nbgrader makes and no command needs. This halves the time to start."""

import importlib
import importlib.util
import sys
from types import ModuleType
from typing import Any

ARCHIVES = "setuptools.archive_util"


def skip_unused_imports() -> None:
    # nbformat loads jsonschema, which would spend most of a second on a URL grammar that notebooks never use.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    if "nbgrader" in sys.modules or not (spec := importlib.util.find_spec("nbgrader")):
        return
    # nbgrader's `__init__` only loads its Jupyter server extensions, so the package is registered without it.
    package = sys.modules["nbgrader"] = importlib.util.module_from_spec(spec)
    vars(package)["__version__"] = importlib.import_module("nbgrader._version").__version__
    if ARCHIVES not in sys.modules:
        # nbgrader.utils takes three functions from setuptools, which is loaded only if one of them is called.
        stand_in = sys.modules[ARCHIVES] = ModuleType(ARCHIVES)
        vars(stand_in).update(
            {f"unpack_{kind}": _deferred(kind) for kind in ("archive", "tarfile", "zipfile")}
        )
        try:
            importlib.import_module("nbgrader.utils")
        finally:
            del sys.modules[ARCHIVES]


def _deferred(kind: str) -> Any:
    return lambda *args, **options: getattr(importlib.import_module(ARCHIVES), f"unpack_{kind}")(
        *args, **options
    )
