"""Prints pip constraints that hold each dependency at the lowest version that we state."""

import re
import sys
import tomllib
from itertools import chain
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
extras = [needs for name, needs in project["optional-dependencies"].items() if name != "dev"]
for requirement in sorted({*project["dependencies"], *chain(*extras)}):
    if not (floor := re.match(r"([\w.-]+)(?:\[.*\])?[>~]=([\w.]+)", requirement)):
        sys.exit(f"{requirement} states no lowest version.")
    print(f"{floor[1]}=={floor[2]}")
