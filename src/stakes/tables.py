"""The TOML files that lie beside the code: prompts, packs, word lists and glossaries."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any


@cache
def table(beside: str, name: str) -> dict[str, Any]:
    """It is read once and shared, so it must not be changed."""
    return tomllib.loads(Path(beside).with_name(f"{name}.toml").read_text(encoding="utf-8"))
