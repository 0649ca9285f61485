"""The command line's own surface. Run with `STAKES_REWRITE=1`, this renews its page."""

import inspect
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
import typer
from support import child_cli, cli
from typer.testing import CliRunner

import stakes
from stakes.cli import app

PAGE = Path(__file__).resolve().parents[2] / "docs" / "cli.md"


def commands():
    return typer.main.get_command(app).commands


def entries(name):
    """What `--help` says of each argument and option of a command, by its flag."""
    shown = CliRunner().invoke(app, [name, "--help"], prog_name="stakes", terminal_width=300)
    listed = re.findall(r"(?m)^  (\S.*?)  +(\S.*)$", shown.stdout)
    return [(flag, " ".join(text.split())) for flag, text in listed if flag != "-h, --help"]


def listing(options):
    return "```text\n" + "".join(f"{flag:<26} {text}\n" for flag, text in options) + "```"


def reference():
    taken = {name: entries(name) for name in commands()}
    uses = Counter(entry for each in taken.values() for entry in each if entry[0][0] == "-")
    shared = [entry for entry, count in uses.items() if count > 1]
    parts = [
        "# Command reference",
        "This page is generated from `stakes COMMAND --help`.",
        "## Shared options",
        listing(shared),
    ]
    for name, command in commands().items():
        parts += [f"## stakes {name}", command.help]
        own = [entry for entry in taken[name] if entry not in shared]
        if own:
            parts.append(listing((re.sub(r" <(list|str|path).*", "", f), text) for f, text in own))
        flags = [re.search(r"--[\w-]+", entry[0])[0] for entry in taken[name] if entry in shared]
        if flags:
            parts.append(f"Shared options: `{' '.join(flags)}`")
    return "\n\n".join(parts) + "\n"


def test_the_reference_is_current():
    if os.environ.get("STAKES_REWRITE"):
        PAGE.write_text(reference(), encoding="utf-8")
    assert PAGE.read_text(encoding="utf-8") == reference()


def test_every_command_is_a_function_that_takes_its_options_by_name():
    renamed = {"report": "write_report", "suites": "list_suites"}
    of_the_terminal = {"as_json", "no_report", "everything", "results", "form", "in_browser"}
    for name, command in commands().items():
        taken = inspect.signature(getattr(stakes, renamed.get(name, name))).parameters
        assert {each.name for each in command.params} - of_the_terminal <= taken.keys()


def test_help_cuts_no_line_short_and_loads_nothing_heavy():
    listing = CliRunner().invoke(app, ["--help"]).stdout.partition("Start here:")[2]
    assert "..." not in listing
    names = re.findall(r"^  (\w+) ", listing, re.M)
    assert names[:4] == ["example", "init", "run", "report"]
    assert sorted(names) == sorted(commands())
    probe = "import sys, stakes.cli; print({'numpy', 'aiohttp', 'msgspec'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "set()\n"


def test_version_and_suites():
    assert child_cli("--version").stdout.startswith("stakes 0.")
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
