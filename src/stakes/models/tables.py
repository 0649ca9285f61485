"""The TOML files that lie beside the code: prompts, and what is known of providers."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any


@cache
def table(beside: str, name: str) -> dict[str, Any]:
    return tomllib.loads(Path(beside).with_name(f"{name}.toml").read_text(encoding="utf-8"))
