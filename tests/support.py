"""Helpers that many tests share."""

import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "reference"


def reference(name):
    """A file of outside data with known results, which is not part of the project."""
    path = REFERENCE / name
    if not path.exists():
        pytest.skip(f"the reference data {name} is not beside this checkout")
    return path


def program(name):
    """The path of a system program. Its absence skips the test, except in CI."""
    path = shutil.which(name)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


def command(*arguments):
    return [sys.executable, "-m", "stakes", *map(str, arguments)]


def cli(*arguments, env=None):
    """Run the command in this process, which has its imports and its chart engine ready."""
    from stakes.cli import main

    words = ["stakes", *map(str, arguments)]
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with (
        mock.patch.dict(os.environ, env or {}),
        mock.patch.multiple(sys, argv=words, stdin=io.StringIO(), stdout=out, stderr=err),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    printed = (stream.buffer.getvalue().decode() for stream in (out, err))
    return subprocess.CompletedProcess(words, ended.value.code or 0, *printed)


def child_cli(*arguments, env=None, **options):
    """Run the command in a process of its own, where its streams, locale or limits matter."""
    return subprocess.run(
        command(*arguments),
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        timeout=300,
        **options,
    )


def write_jsonl(path, records):
    lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    Path(path).write_text("".join(lines), encoding="utf-8")
    return Path(path)
