"""Faults, rate limits, money and keys."""

import asyncio
import base64
import gzip
import json
import os
import random
import re
import subprocess
import time
from pathlib import Path

import pytest
from sums import figures, served, write_suite, write_sums
from support import child_cli, cli, command

import stakes
from stakes.testing import Fail, Say, ScriptedServer

PRICES = {"price_input": 1000, "price_output": 1000}
A_DIME = stakes.Usage(input=50, output=50)


def run(model, suite="utility", **options):
    return stakes.run(suite, model, **{"data": "sums.jsonl", "report": False} | options)


@pytest.mark.parametrize("protocol", ["openai", "anthropic", "gemini"])
def test_passing_faults_leave_the_figures_as_they_are(protocol):
    write_sums(30)
    luck = random.Random(0)
    faults = [
        Fail(503, retry_after=0),
        Fail(429, retry_after=0.01),
        Fail(how="cut"),
        Fail(how="inside"),
    ]

    def flaky(request):
        return luck.choices(faults, [9, 9, 1, 1])[0] if luck.random() < 0.3 else served(request)

    with ScriptedServer(served) as clean, ScriptedServer(flaky) as faulty:
        expected = run(clean.model(protocol=protocol), write_suite())
        results = run(faulty.model(protocol=protocol), write_suite(), retries=12)
    assert figures(results) == figures(expected)
    retried = 1 - 120 / len(faulty.requests)
    assert results.runs[0].metrics("retry_rate").value == pytest.approx(retried)
    assert retried > 0.2


def test_retries_are_bounded_and_wait_as_long_as_they_are_told():
    write_sums(1)
    times = []
    with ScriptedServer(
        lambda r: times.append(time.monotonic()) or Fail(429, retry_after=0.2)
    ) as server:
        results = run(server.model(), retries=2)
    assert (len(times), results.runs[0].counts) == (3, {"failed": 1})
    assert times[2] - times[0] >= 0.4


def test_concurrency_backs_off_under_429_and_recovers():
    write_sums(400)
    flying, peak_once_free = 0, 0

    async def script(request):
        nonlocal flying, peak_once_free
        is_limited = request.number < 60
        if is_limited and flying >= 2:
            return Fail(429, retry_after=0.05)
        flying += 1
        peak_once_free = peak_once_free if is_limited else max(peak_once_free, flying)
        await asyncio.sleep(0.02)
        flying -= 1
        return served(request)

    with ScriptedServer(script) as server:
        results = run(server.model(), concurrency=8)
    assert results.complete
    assert len(server.requests) < 400 + 30
    assert 4 < peak_once_free <= 8


def test_concurrency_caps_forks_too():
    write_sums(10)
    with ScriptedServer(lambda r: Say(served(r), delay=0.02)) as server:
        run(server.model(), write_suite(), concurrency=3)
    assert server.peak == 3


@pytest.mark.parametrize("limit", [{"rpm": 600}, {"tpm": 60_000, "max_tokens": 50}])
def test_requests_and_tokens_a_minute(limit):
    write_sums(21)
    times = []
    with ScriptedServer(
        lambda r: times.append(time.monotonic()) or Say("1", usage=A_DIME)
    ) as server:
        run(server.model(), settings=limit)
    assert times[-1] - times[0] > 1  # two seconds, less any stall before the first


@pytest.mark.parametrize(
    "fault",
    [
        Fail(401, "Incorrect API key"),
        Fail(404, code="model_not_found"),
        Fail(429, code="insufficient_quota"),
    ],
)
def test_a_fault_that_no_retry_mends_stops_the_run_at_once(fault, capsys):
    write_sums(100)
    with ScriptedServer(fault) as server:
        results = run(server.model(), concurrency=4)
    assert not results.complete
    assert len(server.requests) <= 4
    assert capsys.readouterr().err.count("Stopped") == 1


def test_a_refused_key_is_explained_in_the_users_language(monkeypatch, capsys):
    monkeypatch.setenv("STAKES_LANGUAGE", "zh")
    write_sums(4)
    with ScriptedServer(Fail(401, "Incorrect API key")) as server:
        run(server.model())
    said = "".join(capsys.readouterr().err.split())
    assert re.search("已停止.+HTTP401（[^）]*密钥[^）]*）：IncorrectAPIkey", said)
    assert "Stopped" not in said


def test_cached_input_is_priced_apart_and_an_unknown_price_is_null():
    write_sums(4)
    usage = stakes.Usage(input=200, cached=800, output=10)
    prices = {"price_input": 1, "price_cached": 0.1, "price_output": 2}
    with ScriptedServer(lambda r: Say(served(r), usage=usage)) as server:
        priced, unpriced = (run(server.model(), settings=given).runs[0] for given in (prices, {}))
        with pytest.raises(stakes.InputError, match="A budget needs a price"):
            run(server.model(), budget=1)
    assert priced.metrics("cost_total").value == pytest.approx(4 * 0.0003)
    assert priced.metrics("cost_per_success").value == pytest.approx(4 * 0.0003 / 3)
    assert unpriced.metrics("cost_total").value is None
    assert len(server.requests) == 8


def test_a_budget_counts_calls_in_flight_and_can_be_raised():
    write_sums(40)
    with ScriptedServer(lambda r: Say(served(r), usage=A_DIME, delay=0.02)) as server:
        stopped = run(server.model(), settings=PRICES, budget=1.05, concurrency=32, out="a")
        assert not stopped.complete
        assert 8 <= len(server.requests) <= 10
        assert not stakes.resume("a", report=False).complete
        assert len(server.requests) <= 10
        finished = stakes.resume("a", budget=5, report=False)
    assert finished.runs[0].metrics("cost_total").value == pytest.approx(4)
    assert len(server.requests) == 40


def test_a_dry_run_shows_prompts_and_sends_nothing():
    write_sums(25)
    with ScriptedServer(served) as server:
        (estimate,) = run(server.model(), write_suite(), settings=PRICES, dry_run=True).estimates
        done = cli("run", "utility", "-m", server.model(), "--data", "sums.jsonl", "--dry-run")
    assert (estimate.calls, estimate.cost > 0, done.returncode) == (100, True, 0)
    assert "What is 0 + 1?" in done.stdout
    assert "about 25 calls" in done.stdout
    assert server.requests == []
    assert not Path("stakes-runs").exists()


def test_a_dear_run_needs_a_yes():
    write_sums(40)
    with ScriptedServer(served) as server:
        with pytest.raises(stakes.InputError, match=r"estimated at \$\d+.*--yes"):
            run(server.model(), settings=PRICES)
        assert server.requests == []
        assert run(server.model(), settings=PRICES, yes=True).complete


@pytest.mark.parametrize(
    ("typed", "status", "calls"), [("y\n", 0, 40), ("\n", 2, 0), ("\x04", 2, 0)]
)
def test_a_dear_run_asks_at_a_terminal(typed, status, calls):
    keyboard, terminal = pytest.importorskip("pty").openpty()
    write_sums(40)
    prices = [word for name, price in PRICES.items() for word in ("--set", f"{name}={price}")]
    with ScriptedServer(served) as server:
        os.write(keyboard, typed.encode())
        arguments = "run", "utility", "-m", server.model(), "--data", "sums.jsonl", *prices
        done = subprocess.run(
            command(*arguments, "--no-report"),
            stdin=terminal,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
    os.close(keyboard)
    os.close(terminal)
    assert re.search(r"about 40 calls, estimated at \$\d+\.\d\d\. Go on\?", done.stderr)
    assert (done.returncode, len(server.requests)) == (status, calls)


def test_no_key_reaches_the_folder_the_report_or_the_terminal():
    write_sums(6)
    key, token = "sk-0123456789abcdefSECRET", "gateway-9876543210SECRET"

    def echoing(request):
        heard = f"{request.headers['authorization']} {request.headers['x-gateway-token']}"
        return [Say(heard, reasoning=heard), Fail(400, heard), Fail(401, heard)][
            request.number // 2
        ]

    with ScriptedServer(echoing) as server:
        arguments = "run", "utility", "-m", server.model(), "--data", "sums.jsonl", "--out", "a"
        settings = "--set", "key_env=MINE", "--set", f"headers.x-gateway-token={token}"
        done = child_cli(*arguments, *settings, "--concurrency", 1, env={"MINE": key})
    assert server.requests[0].headers["authorization"] == f"Bearer {key}"
    page = Path("a/report.html").read_text(encoding="utf-8")
    packs = re.findall(r'type="application/octet-stream">([^<]+)', page)
    unpacked = b"".join(gzip.decompress(base64.b64decode(pack)) for pack in packs)
    assert b"Bearer " in unpacked  # the echo is there, so a key in it would be seen
    places = [path.read_bytes() for path in Path("a").iterdir()]
    places += [unpacked, (done.stdout + done.stderr).encode()]
    places.append(json.dumps(list(stakes.export("a"))).encode())
    assert (done.returncode, [place for place in places if b"SECRET" in place]) == (3, [])


def test_a_pilot_in_the_folder_sets_the_length_of_replies_in_an_estimate():
    write_sums(30)
    with ScriptedServer(lambda r: Say(served(r), usage=stakes.Usage(50, output=7))) as server:
        given = {"out": "a", "settings": PRICES}
        (guess,) = run(server.model(), dry_run=True, **given).estimates
        run(server.model(), limit=10, **given)
        (known,) = run(server.model(), dry_run=True, **given).estimates
    assert (guess.output_tokens, known.output_tokens) == (30 * 300, 20 * 7)


@pytest.mark.parametrize("reasoning", ["", "Let me see."])
def test_thinking_that_never_shows_is_a_warning(reasoning):
    write_sums(2)
    with ScriptedServer(Say("1", reasoning=reasoning)) as server:
        run(server.model(), settings={"thinking": "on"}, out="a")
    said = stakes.write_report("a", format="md").read_text(encoding="utf-8")
    assert ("showed no reasoning" in said) == (not reasoning)
