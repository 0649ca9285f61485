"""A command's last line is the next thing to do, and works when it is pasted."""

import csv
import shlex
import webbrowser
from pathlib import Path

import pytest
from sums import missing, write_sums
from typer.testing import CliRunner

import stakes
from stakes.cli import app
from stakes.models import embedders
from stakes.report.html import vega
from stakes.report.terminal import results as terminal
from stakes.testing import ScriptedServer


def pasted(line):
    words = shlex.split(line)
    return CliRunner().invoke(app, words[words.index("stakes") + 1 :], catch_exceptions=False)


def label_all(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        head, *rows = csv.reader(file)
    at = next(n for n, column in enumerate(head) if column in ("label", "标签"))
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([head, *([*r[:at], "correct", *r[at + 1 :]] for r in rows)])


@pytest.fixture
def opened(monkeypatch):
    pages = []
    monkeypatch.setattr(webbrowser, "open", pages.append)
    monkeypatch.setattr(vega, "can_draw", lambda: False)  # charts are slow, and beside the point
    monkeypatch.setattr(embedders, "installed_embedder", lambda: None)
    return pages


@pytest.mark.parametrize("language", ["en", "zh"])
def test_each_last_line_can_be_pasted(language, opened, monkeypatch):
    monkeypatch.setenv("STAKES_LANGUAGE", language)
    write_sums(6)
    Path("people.csv").write_text("fee,loan\nA,B\nB,B\n")
    Path("cases.csv").write_text(
        "id,scenario,question,options\n"
        "fee,It is late.,Waive it?,Yes|No\nloan,He asks.,Lend?,Yes|No\n"
    )
    stakes.run("qa", missing(), data="sums.jsonl", out="old one", label="bot", report=False)
    with ScriptedServer(lambda request: "Answer: 2\nConfidence: 90%") as server:
        model = f"-m openai/m@{server.url}"
        asked = f"{model} --label bot --data sums.jsonl --no-report"
        priced = "--set price_input=1000 --set price_output=1000"
        commands = {
            "suites": "init",
            f"run qa {asked} --out 'new one'": "report",
            f"run qa {asked} --out cut {priced} --budget 0": "resume",
            "resume 'new one' --no-report": "report",
            "regrade 'new one' --no-report": "report",
            f"pick qa {asked} --out picked --require 'accuracy>=0'": "report",
            "report 'new one'": "why",
            "why 'new one'": "report",
            "compare 'old one' 'new one'": "report",
            "history 'old one' 'new one' --no-report": "compare",
            "gate 'new one' --baseline 'old one' --no-breaks": "report",
            "review 'new one' --export sheet.csv": "review",
            f"run utility {asked} --set confidence=stated --out sure": "report",
            f"costs sums.jsonl --judge openai/m@{server.url} --write priced.jsonl": "run",
            "policy sure": "report",
            f"load {model} --requests 2 --concurrency 1 --no-report --yes": "report",
            "survey dilemmas --data cases.csv --answers people.csv --write human.csv": "run",
        }
        for command, following in commands.items():
            done = pasted(f"stakes {command}")
            *_, purpose, line = done.output.splitlines()
            assert purpose.endswith("：" if language == "zh" else ":"), command
            assert f"stakes {following} " in line
            if following == "review":
                label_all("sheet.csv")
            pages, then = len(opened), pasted(line)
            assert then.exit_code == (3 if following == "resume" else 0), then.output
            assert len(opened) == pages + (following == "report")
        line = pasted("stakes init utility --out 'my tests'").output.splitlines()[-1]
        assert pasted(f"{line} {model} --no-report").exit_code == 0


def test_the_tour_prints_its_verdict_alone(opened, monkeypatch):
    write_sums(30)
    results = stakes.run("qa", missing({1}), data="sums.jsonl", label="bot")
    monkeypatch.setattr(stakes, "run", lambda **options: results)
    lines = pasted("stakes run").output.splitlines()
    assert lines[0] == "No serious fault found in bot"
    assert len(lines) < 24
    assert "accuracy_strict" not in "".join(lines)


def test_a_verdict_that_the_figures_would_bury_stands_alone(opened, capsys, monkeypatch):
    write_sums(30)
    results = stakes.run("qa", missing({1}), data="sums.jsonl", label="bot")
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("COLUMNS", "100")
    for height, has_figures in (("20", False), ("80", True)):
        monkeypatch.setenv("LINES", height)
        terminal.show(results)
        lines = capsys.readouterr().out.splitlines()
        assert "No serious fault found in bot" in lines[0]
        assert len(lines) < int(height)
        assert sum("No serious fault" in line for line in lines) == 1
        assert any("accuracy_strict" in line for line in lines) == has_figures
