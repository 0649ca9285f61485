"""What was not reported is still counted, and a dry run says what a budget would buy."""

import os
import re
import signal

import pytest
from support import write_jsonl

import stakes
from stakes.runner import play
from stakes.testing import Fail, Say, ScriptedServer

PRICES = {"price_input": 100, "price_output": 1000}
USAGE = stakes.Usage(input=500, output=50)  # ten cents


def run(model, **more):
    data = write_jsonl("items.jsonl", [{"question": f"Q{n}?", "answer": "4"} for n in range(200)])
    return stakes.run("qa", model, data=data, settings=PRICES, **more)


@pytest.mark.parametrize("protocol", ["openai", "anthropic", "gemini"])
def test_streams_that_break_before_their_usage_count_toward_the_budget(protocol):
    def script(request):
        return Fail(how="cut") if request.number % 3 else Say("4", usage=USAGE)

    with ScriptedServer(script) as server:
        results = run(server.model(protocol=protocol), budget=3, retries=0, concurrency=1)
    counted = results.runs[0].metrics("cost_total").value
    assert 2.8 < counted <= 3
    if protocol == "openai":  # the others report a prompt's size first, here as a token a word
        assert counted == pytest.approx(0.1 * len(server.requests), rel=0.01)
    assert "counted as an estimate" in results.report.read_text("utf-8")


def test_a_call_that_ctrl_c_drops_is_counted(monkeypatch):
    def script(request):
        if request.number:
            os.kill(os.getpid(), signal.SIGINT)
        return Say("4", usage=USAGE, delay=60 * request.number)

    monkeypatch.setattr(play, "GRACE_UNATTENDED", 0)
    with ScriptedServer(script) as server, pytest.raises(KeyboardInterrupt) as stop:
        run(server.model(), limit=2, concurrency=1)
    assert stop.value.results.runs[0].metrics("cost_total").value == pytest.approx(0.2, rel=0.01)


def test_a_refused_call_costs_nothing():
    with ScriptedServer(lambda r: Fail(500) if r.number else Say("4", usage=USAGE)) as server:
        results = run(server.model(), limit=5, retries=0, report=False)
    assert results.runs[0].metrics("cost_total").value == pytest.approx(0.1)


def test_a_dry_run_names_a_limit_that_fits_the_budget():
    def dry_run(**more):
        return run("openai/m@http://127.0.0.1:1/v1", dry_run=True, **more)

    limit = int(re.search(r"--limit (\d+)", str(dry_run(budget=20).budget_advice))[1])
    assert dry_run(limit=limit).estimates[0].cost <= 20 < dry_run(limit=limit + 2).estimates[0].cost
    assert "fits the budget" in str(dry_run(budget=20, limit=limit).budget_advice)
    assert "even with --limit 1" in str(dry_run(budget=0.01).budget_advice)
