"""Evaluate language models by how they behave when being wrong has a price.

The names in `__init__.pyi`, `stakes.views` and `stakes.testing` are the public interface.
`stakes.kit` has further helpers for suites. All else is private.
"""

import importlib
import re
from pathlib import Path
from typing import Any

# Each is imported on first use, so that `stakes --help` loads none of them.
_LISTED = Path(__file__).with_suffix(".pyi").read_text(encoding="utf-8")
_HOMES = {name: module for module, name in re.findall(r"(?m)^from (\S+) import (\w+)", _LISTED)}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'stakes' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
