"""`stakes load` against scripted servers. Times are checked only against bounds that must hold."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from statistics import median

import pytest
from support import cli, command

import stakes
from stakes.features.load.findings import SAMPLES_NEEDED
from stakes.measure.refresh import read_folders
from stakes.testing import Fail, Say, ScriptedServer
from stakes.text import say
from stakes.views import Finding, Lines

PRICES = {"price_input": 0, "price_output": 1_000_000}  # a dollar a word


def load(model, **options):
    defaults = {"requests": 10, "concurrency": None if "rate" in options else 2, "report": False}
    return stakes.load(model, **defaults | options)


def views(results, kind):
    return [v for v in read_folders([results.folder])[0].summary.views if isinstance(v, kind)]


def said(results):
    return " ".join(say(finding.text) for finding in views(results, Finding))


@pytest.mark.parametrize("protocol", ["openai", "anthropic", "gemini"])
def test_the_clock_runs_past_the_opening_and_stops_at_reasoning(protocol):
    reply = Say("a b", reasoning="c d e", delay=0.05, pace=0.03)
    with ScriptedServer(reply) as server:
        (run,) = load(server.model(protocol=protocol), requests=4, concurrency=4, warmup=0).runs
    assert (run.suite, run.complete, run.counts) == ("load", True, {"answered": 4})
    assert all(request.stream for request in server.requests)
    ttft, ttfa, latency = (run.metrics(f"{n}_p50").value for n in ("ttft", "ttfa", "latency"))
    assert 0.045 <= ttft <= ttfa <= latency
    assert ttfa >= 0.135
    assert latency >= 0.165
    assert run.metrics("ttft_p50", concurrency=4).value == ttft
    assert run.metrics("token_throughput").value == pytest.approx(
        5 * run.metrics("throughput").value
    )


def test_nothing_is_replayed_and_no_two_prompts_begin_alike():
    with ScriptedServer("ok") as server:
        for _ in range(2):
            results = load(server.model(), concurrency=[3, 1], input_tokens=100, out="run")
    assert len(server.requests) == 2 * (10 + 2 + 10 + 4)
    assert len({request.prompt[:10] for request in server.requests}) == len(server.requests)
    assert all(85 <= len(request.prompt.split()) <= 100 for request in server.requests)
    assert {request.body["max_tokens"] for request in server.requests} == {128}
    (run,) = results.runs
    assert run.counts == {"answered": 20}
    assert list(run.metrics.sliced("latency_p99", "concurrency")) == ["1", "3"]
    assert {m.id for m in run.metrics if not m.slice} == {"error_rate", "cost_total"}


@pytest.mark.parametrize("level", [{"concurrency": 150}, {"rate": 5000}])
def test_no_pool_caps_the_load(level):
    everyone = asyncio.Event()

    async def script(request):
        if request.number == 149:
            everyone.set()
        await everyone.wait()
        return "ok"

    with ScriptedServer(script) as server:
        results = load(server.model(), requests=150, warmup=0, settings={"timeout": 30}, **level)
    assert server.peak == 150
    assert results.runs[0].counts == {"answered": 150}


def test_a_closed_loop_never_passes_its_level():
    with ScriptedServer(Say("ok", delay=0.01)) as server:
        results = load(server.model(), requests=20, concurrency=3)
    assert server.peak <= 3
    throughput = results.runs[0].metrics("throughput")
    assert 0 < throughput.low <= throughput.value <= 3 / 0.009


def test_errors_are_a_result_and_never_count_as_speed():
    steps = [Fail(429, retry_after=0), Fail(how="cut"), Say(""), *[Say("ok", delay=0.02)] * 7]
    with ScriptedServer(lambda request: steps[request.number]) as server:
        results = load(server.model(), warmup=0, target="latency<=60s")
    (run,) = results.runs
    assert len(server.requests) == 10
    assert (run.complete, run.counts) == (True, {"answered": 7, "empty": 1, "failed": 2})
    assert run.metrics("error_rate").value == pytest.approx(0.3)
    assert run.metrics("within_target").value == pytest.approx(0.7)
    assert run.metrics("latency_p50").n == 7
    assert "did not serve 3 of 10" in said(results)


@pytest.mark.parametrize(
    ("reply", "target", "share"),
    [
        (Say("a b", delay=0.02), ["ttft<=10ms", "60"], 0),
        (Say("a b", finish="truncated"), "ttft ≤ 60, ttfa=60", 1),
        (Say(reasoning="a b", finish="truncated"), "ttfa<60", 0),
        (Say("a"), "tps>=1", None),
    ],
)
def test_targets(reply, target, share):
    with ScriptedServer(reply) as server:
        metrics = load(server.model(), target=target).runs[0].metrics
    assert metrics("within_target").value == share
    assert metrics("error_rate").value == 0


def test_a_late_start_counts_and_our_own_stall_is_named(monkeypatch):
    calls = []

    async def stalling(self, request):
        if not calls:
            time.sleep(0.4)  # noqa: ASYNC251 (it stalls the loop that sends the requests)
        calls.append(request)
        return stakes.Reply("ok")

    monkeypatch.setattr("stakes.models.python.PythonModel.complete", stalling)
    results = load(lambda messages: "ok", rate=100, warmup=0, settings={"arrivals": "even"})
    assert results.runs[0].metrics("latency_p50").value >= 0.3
    assert "Stakes itself was a bottleneck" in said(results)


def test_a_bot_s_stream_has_a_first_token_time():
    with ScriptedServer(Say("one two", delay=0.02)) as server:
        assert load(server.model("b", "dify")).runs[0].metrics("ttft_p50").value >= 0.02


def test_an_open_loop_keeps_its_rate_and_tells_of_a_backlog():
    door = asyncio.Lock()

    async def script(request):
        async with door:
            await asyncio.sleep(0.05)
        return "ok"

    with ScriptedServer(script) as server:
        slow = load(server.model(), rate=10, requests=3, warmup=0)
        fast = load(server.model(), rate=1000, requests=32, warmup=0)
    assert slow.runs[0].metrics("throughput").value <= 3 / 0.245
    assert "fell behind" not in said(slow)
    assert "fell behind at rate 1000/s" in said(fast)


@pytest.mark.parametrize(("percent", "needed"), SAMPLES_NEEDED.items())
def test_a_percentile_is_named_for_as_long_as_it_has_no_interval(percent, needed):
    async def bot(messages):
        return "ok"

    for count in (needed - 1, needed):
        results = load(bot, requests=count)
        is_short = results.runs[0].metrics(f"latency_p{percent}").high is None
        assert is_short == (count < needed) == (f"p{percent} needs" in said(results))


def test_own_prompts():
    Path("问题.csv").write_text("问题,备注\n你好吗？,x\n几点了？,y\n", encoding="gb18030")
    with ScriptedServer("好") as server:
        load(server.model(), data="问题.csv", warmup=0, settings={"system": "简短"})
    texts = sorted(request.prompt.partition("\n")[2] for request in server.requests)
    assert texts == ["你好吗？"] * 5 + ["几点了？"] * 5
    assert len({request.prompt for request in server.requests}) == 10
    assert all(r.messages[0].content == "简短" for r in server.requests)
    assert "max_tokens" not in server.requests[0].body


def test_a_rejected_key_stops_at_once_and_the_next_model_goes_on():
    with ScriptedServer(lambda r: Fail(401) if r.model == "bad" else "ok") as server:
        models = [part for name in ("bad", "good") for part in ("-m", server.model(name))]
        done = cli("load", *models, "--requests", 4, "--concurrency", 2, "--no-report", "--json")
    assert done.returncode == 3
    assert [request.model for request in server.requests].count("bad") == 1
    bad, good = json.loads(done.stdout)["runs"]
    assert (bad["complete"], good["complete"], good["suite"]) == (False, True, "load")
    overall = {metric["id"] for metric in good["metrics"] if not metric["slice"]}
    assert {"ttft_p50", "ttfa_p95", "tps_p50", "latency_p99", "throughput"} <= overall
    assert "HTTP 401" in done.stderr


def test_an_endpoint_that_never_answers_is_not_loaded_further():
    with ScriptedServer(Fail(503)) as server:
        (run,) = load(server.model(), concurrency="1,4", warmup=0).runs
    assert (len(server.requests), run.complete) == (10, False)
    assert run.metrics("error_rate").value == 1
    assert run.metrics("latency_p50", concurrency=1).value is None


def test_money():
    with ScriptedServer("one two") as server:
        options = {"output_tokens": 2, "settings": PRICES, "concurrency": [1, 2], "requests": 4}
        (estimate,) = load(server.model(), dry_run=True, **options).estimates
        with pytest.raises(stakes.InputError, match="--yes"):
            load(server.model(), **options)
        assert not server.requests
        assert not Path("stakes-runs").exists()
        (whole,) = load(server.model(), yes=True, **options).runs
        assert estimate.calls == len(server.requests) == 13
        assert estimate.cost == whole.metrics("cost_total").value == 26
        (cut,) = load(server.model(), budget=21, **options).runs
    assert not cut.complete
    assert cut.metrics("cost_total").value == 2 * (len(server.requests) - 13) == 20
    assert list(cut.metrics.sliced("throughput", "concurrency")) == ["1"]


@pytest.mark.skipif(os.name == "nt", reason="needs a signal")
def test_ctrl_c_keeps_the_finished_levels():
    hanging = threading.Event()

    def script(request):
        if request.number < 4:
            return "ok"
        hanging.set()
        return Fail(how="hang")

    with ScriptedServer(script) as server:
        flags = "--requests", 4, "--concurrency", "1,2", "--warmup", 0, "--out", "run"
        with subprocess.Popen(
            command("load", "-m", server.model(), *flags, "--set", "timeout=60"),
            stdout=subprocess.PIPE,
            encoding="utf-8",
        ) as process:
            assert hanging.wait(120)
            process.send_signal(signal.SIGTERM)  # a background job may ignore SIGINT
            printed = " ".join(process.communicate()[0].split())
    assert process.returncode == 130
    assert "95% interval concurrency 1" in printed
    assert "no figures for concurrency 2" in printed
    (run,) = stakes.load_results("run").runs
    assert not run.complete
    assert run.metrics("latency_p50", concurrency=1).n == 4


@pytest.mark.skipif(os.name == "nt", reason="needs a limit on open files")
@pytest.mark.parametrize(("hard", "status"), [(1024, 0), (64, 3)])
def test_a_low_limit_on_open_files_is_raised_or_named(hard, status):
    start = f"import resource as r; r.setrlimit(r.RLIMIT_NOFILE, (64, {hard})); "
    start += "from stakes.cli import main; main()"
    with ScriptedServer(Say("ok", delay=1)) as server:
        flags = ["--concurrency", "100", "--requests", "100", "--warmup", "0", "--no-report"]
        arguments = [sys.executable, "-c", start, "load", "-m", server.model(), *flags]
        done = subprocess.run(arguments, capture_output=True, encoding="utf-8", timeout=120)
    assert done.returncode == status
    assert ("ulimit -n" in done.stderr) == bool(status)
    assert "did not serve" not in done.stdout


def test_the_folder_is_an_ordinary_one():
    Path("q.csv").write_text("question,answer\n2 + 2?,4\n")
    with ScriptedServer(lambda r: Fail() if r.model == "b" and r.number % 2 else "4") as server:
        options = {"concurrency": [1, 2], "requests": 20}
        first = load(server.model("a"), out="a", **options)
        load(server.model("b"), out="b", input_tokens=50, **options)
        stakes.run("qa", server.model("a"), data="q.csv", out="a", report=False)
        sent = len(server.requests)
        for again in (stakes.resume, stakes.regrade):
            with pytest.raises(stakes.InputError, match="load"):
                again("b")
        assert len(server.requests) == sent

    (compared,) = stakes.compare("a", "b").runs
    assert compared.metrics("error_rate").value == 0.5
    assert compared.metrics("error_rate", concurrency=2).verdict == "worse"
    assert compared.metrics("throughput", concurrency=2).low is not None
    assert compared.caveats == ["input_tokens differs: 256 in A, 50 in B."]
    assert stakes.gate("a", require=["error_rate<=0", "load.latency_p50[concurrency=2]<60"])
    assert not stakes.gate("b", no_worse="error_rate", baseline="a")

    rows = [row for row in stakes.export("a") if row.get("concurrency") == 2]
    middle = first.runs[0].metrics("latency_p50", concurrency=2).value
    assert median(row["latency"] for row in rows) == pytest.approx(middle)
    chart = views(first, Lines)[0]
    assert (chart.lines[0].x, chart.lines[0].y[1].value) == ([1, 2], middle)
    page = stakes.write_report(["a", "b"], language="zh").read_text(encoding="utf-8")
    assert "延迟与并发数" in page


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"concurrency": "1,0"}, "whole numbers"),
        ({"concurrency": 1.5}, "whole numbers"),
        ({"rate": "nan"}, "above 0"),
        ({"rate": 1, "concurrency": 1}, "not both"),
        ({"requests": 0}, "--requests"),
        ({"requests": 10**9}, "at most"),
        ({"output_tokens": 0}, "--output-tokens"),
        ({"output_tokens": 5, "settings": {"max_tokens": 9}}, "not both"),
        ({"data": "none.csv"}, "none.csv"),
        ({"data": "none.csv", "input_tokens": 9}, "not both"),
        ({"target": "tps<=20"}, "Cannot read the target"),
        ({"settings": {"rpm": 60}}, "--rate"),
        ({"settings": {"temprature": 1}}, "temperature"),
        ({"budget": 1}, "needs a price"),
    ],
)
def test_bad_input_is_refused_before_any_call(options, words):
    with ScriptedServer("ok") as server, pytest.raises(stakes.InputError, match=words):
        load(server.model(), **options)
    assert not server.requests
    assert not Path("stakes-runs").exists()


def test_a_level_that_is_mostly_ramp_says_that_throughput_is_understated():
    with ScriptedServer(Say("ok", delay=0.3)) as server:
        results = load(server.model(), requests=9, concurrency=8, warmup=0)
    assert "throughput there is understated" in said(results)
