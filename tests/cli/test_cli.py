"""The command line's own surface. Run with `STAKES_REWRITE=1`, this renews its page."""

import inspect
import os
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from support import cli
from typer.testing import CliRunner

import stakes
from stakes.cli import app

PAGE = Path(__file__).resolve().parents[2] / "docs" / "cli.md"


def commands():
    return typer.main.get_command(app).commands


def reference():
    parts = ["# Command reference\n\nThis page is generated from `stakes COMMAND --help`."]
    for name in commands():
        shown = CliRunner().invoke(app, [name, "--help"], prog_name="stakes", terminal_width=100)
        lines = [line for line in shown.stdout.splitlines() if "-h, --help" not in line]
        text = "\n".join(lines).removesuffix("Options:").strip()
        parts.append(f"## stakes {name}\n\n```text\n{text}\n```")
    return "\n\n".join(parts) + "\n"


def test_the_reference_is_current():
    if os.environ.get("STAKES_REWRITE"):
        PAGE.write_text(reference(), encoding="utf-8")
    assert PAGE.read_text(encoding="utf-8") == reference()


def test_every_command_is_a_function_that_takes_its_options_by_name():
    renamed = {"report": "write_report", "suites": "list_suites"}
    of_the_terminal = {"as_json", "no_report", "everything", "results", "form"}
    for name, command in commands().items():
        taken = inspect.signature(getattr(stakes, renamed.get(name, name))).parameters
        assert {each.name for each in command.params} - of_the_terminal <= taken.keys()


def test_help_cuts_no_line_short_and_loads_nothing_heavy():
    assert "..." not in cli("--help").stdout.partition("Commands:")[2]
    probe = "import sys, stakes.cli; print({'numpy', 'aiohttp', 'msgspec'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "set()\n"


def test_version_and_suites():
    assert cli("--version").stdout.startswith("stakes 0.")
    listed = cli("suites").stdout
    assert all(f"\n{suite.name} " in f"\n{listed}" for suite in stakes.list_suites())
    assert " \n" not in listed


@pytest.mark.parametrize(
    ("words", "chinese"),
    [
        ("rn", "错误：没有 'rn' 这个命令。"),
        ("run --jugde x", "错误：没有这个选项：--jugde"),
        ("resume", "错误：缺少参数 'DIR'。"),
        ("run --limit x", "错误：'--limit' 的值无效："),
    ],
)
def test_a_mistyped_command_is_explained_in_chinese(words, chinese, monkeypatch):
    monkeypatch.setenv("STAKES_LANGUAGE", "zh")
    done = cli(*words.split())
    assert done.returncode == 2
    assert chinese in done.stderr
    assert "查看帮助" in done.stderr
