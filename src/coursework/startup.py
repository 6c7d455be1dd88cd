"""Leaving out the slow imports that nbgrader makes and no command needs. They would double the time to start."""

import importlib
import importlib.util
import sys
from collections.abc import Callable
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
    # nbgrader.utils takes three functions from setuptools, which is loaded only if one of them is called.
    stand_in = ModuleType(ARCHIVES)
    for name in ("unpack_archive", "unpack_tarfile", "unpack_zipfile"):
        setattr(stand_in, name, _deferred(stand_in, name))
    sys.modules.setdefault(ARCHIVES, stand_in)


def _deferred(stand_in: ModuleType, name: str) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        if sys.modules.get(ARCHIVES) is stand_in:
            del sys.modules[ARCHIVES]
        return getattr(importlib.import_module(ARCHIVES), name)(*arguments, **options)

    return call
