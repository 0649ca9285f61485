"""A paid call is paid once."""

import asyncio
import itertools
import json
import os
import random
import signal
import sqlite3
import subprocess
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from sums import figures, missing, number_in, served, write_suite, write_sums
from support import cli, command

import stakes
from stakes.testing import Fail, Say, ScriptedServer

posix = pytest.mark.skipif(os.name != "posix", reason="sends signals")


def run(model, suite="utility", **options):
    return stakes.run(suite, model, **{"data": "sums.jsonl", "out": "a", "report": False} | options)


def start(server, *more):
    arguments = "run", "recheck.py", "-m", server.model(), "--data", "sums.jsonl", "--out", "a"
    return subprocess.Popen(
        command(*arguments, "--no-report", *more),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )


def wait_for(server, requests, process):
    while len(server.requests) < requests:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.001)


@posix
def test_twenty_kills_lose_nothing_but_the_calls_in_flight(monkeypatch):
    write_sums(150)
    write_suite()
    moments = random.Random(0)
    with ScriptedServer(served) as server:
        whole = run(server.model(), "recheck.py", out="whole")
    with ScriptedServer(lambda r: Say(served(r), delay=moments.random() / 100)) as server:
        for life in range(20):
            monkeypatch.setenv("OPENAI_API_KEY", f"life-{life}")  # tells whose request it is
            with start(server, "--concurrency", 4) as process:
                wait_for(server, len(server.requests) + moments.randint(1, 25), process)
                process.kill()
        assert not stakes.load_results("a").complete
        monkeypatch.setenv("OPENAI_API_KEY", "last")
        resumed = stakes.resume("a", report=False)
    assert figures(resumed) == figures(whole)
    assert list(stakes.export("a")) == list(stakes.export("whole"))
    senders = defaultdict(list)
    for request in server.requests:
        senders[repr(request.messages)].append(request.headers["authorization"])
    wasted = Counter(life for lives in senders.values() for life in lives[:-1])
    assert len(senders) == 600
    assert 0 < max(wasted.values()) <= 4


def test_grades_are_stored_while_a_slow_call_is_still_awaited():
    write_sums(3)

    async def model(messages):
        if number_in(messages) < 2:
            return "quick"
        for _ in range(600):
            if len(list(stakes.export("a"))) == 2:
                return "saw both"
            await asyncio.sleep(0.1)
        return "gave up"

    run(model)
    assert [row["response"] for row in stakes.export("a")] == ["quick", "quick", "saw both"]


@posix
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_waits_for_calls_in_flight_and_a_second_process_is_refused(stop):
    write_sums(40)
    write_suite()
    pace = [0.2]
    with ScriptedServer(lambda r: Say(served(r), delay=pace[0])) as server:
        with start(server, "--concurrency", 2) as process:
            wait_for(server, 5, process)
            with pytest.raises(stakes.InputError, match="in use by another"):
                stakes.resume("a")
            process.send_signal(stop)
            said = process.stderr.read()
        assert process.returncode == 130
        assert "stakes resume a" in said
        assert "Traceback" not in said
        pace[0] = 0
        assert stakes.resume("a", report=False).complete
    assert len(server.requests) == 160


@posix
def test_a_full_disk_stops_the_run_and_loses_only_what_was_in_flight():
    write_sums(60)
    # The system refuses writes beyond this size as it would on a full disk.
    limited = (
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000));"
        "from stakes.cli import main; main()"
    )
    with ScriptedServer(lambda r: f"{'Hm. ' * 2000}Answer: {served(r)}") as server:
        arguments = "run", "utility", "-m", server.model(), "--data", "sums.jsonl", "--out", "a"
        done = subprocess.run(
            [sys.executable, "-B", "-c", limited, *arguments, "--concurrency", "2", "--no-report"],
            capture_output=True,
            text=True,
        )
        assert done.returncode == 3
        assert "Is the disk full?" in done.stderr
        assert "Traceback" not in done.stderr
        assert 2 < len(server.requests) < 60
        assert stakes.resume("a", report=False).runs[0].counts == {"correct": 45, "wrong": 15}
    assert len(server.requests) <= 62


def test_resume_sends_only_what_failed_and_counts_every_token():
    write_sums(10)
    down = {3, 7}

    def script(request):
        if number_in(request.messages) in down:
            return Fail(503)
        return Say(served(request), usage=stakes.Usage(input=100))

    with ScriptedServer(script) as server:
        first = run(server.model(), retries=0, settings={"price_input": 1, "price_output": 1})
        down.clear()
        Path("sums.jsonl").unlink()
        done = cli("resume", "a", "--json", "--no-report")
    assert (first.complete, done.returncode, len(server.requests)) == (False, 0, 12)
    assert stakes.load_results("a").runs[0].metrics("cost_total").value == pytest.approx(0.001)


def test_repeats_are_separate_samples_and_are_replayed_aloud(capsys):
    write_sums(1)
    counter = itertools.count(1)
    with ScriptedServer(lambda request: str(next(counter))) as server:
        for _ in range(2):
            run(server.model(), repeats=3)
    assert sorted(row["response"] for row in stakes.export("a")) == ["1", "2", "3"]
    assert len(server.requests) == 3
    assert "Replayed 3 stored calls" in capsys.readouterr().err


def test_a_pilot_grows_in_its_folder_and_pays_only_for_what_is_new():
    write_sums(30)
    with ScriptedServer(served) as server:
        one, other = server.model("one"), server.model("other")
        for models, limit, repeats, calls in [
            (one, 5, 1, 5),
            (one, 20, 1, 20),
            (one, 20, 2, 40),
            (other, 20, 2, 80),
            ([one, other], None, 2, 120),
        ]:
            grown = run(models, limit=limit, repeats=repeats)
            assert len(server.requests) == calls
        at_once = run([one, other], repeats=2, out="b")
        write_sums(31)
        run(one, repeats=2)
    assert figures(grown) == figures(at_once)
    assert len(server.requests) == 242


def test_other_data_or_settings_never_mix_and_fresh_deletes_nothing():
    sums = write_sums(4)
    with ScriptedServer(served) as server:
        run(server.model())
        with pytest.raises(stakes.InputError, match=r"temperature was unset, now 1\.0.*--fresh"):
            run(server.model(), settings={"temperature": 1})
        with pytest.raises(stakes.InputError, match="stakes regrade"):
            run(server.model(), settings={"refusal_cost": 1})
        sums.write_text(sums.read_text().replace("What is 2", "Tell me: What is 2"))
        with pytest.raises(stakes.InputError, match="1 item changed or went, such as 2"):
            run(server.model())
        assert len(server.requests) == 4
        run(server.model(), fresh=True)
    assert len(server.requests) == 8
    assert (len(list(stakes.export("a"))), len(list(stakes.export("a", history=True)))) == (4, 8)


def test_a_finished_run_of_a_python_model_is_not_replayed():
    write_sums(4)
    assert run(missing()).runs[0].counts == {"correct": 4}
    (again,) = run(missing([1])).runs
    assert again.counts == {"correct": 3, "wrong": 1}
    with pytest.raises(stakes.InputError, match="another experiment"):
        run(missing(), data=write_sums(2, "other.jsonl"))


def test_a_damaged_or_newer_folder_is_refused_in_words():
    write_sums(2)
    run(missing())
    connection = sqlite3.connect("a/stakes.db")
    manifest = connection.execute("SELECT manifest FROM runs").fetchone()[0]
    assert json.loads(manifest)["suite"]["name"] == "utility"
    connection.execute("PRAGMA user_version = 999")
    connection.close()
    with pytest.raises(stakes.InputError, match="Upgrade Stakes"):
        stakes.load_results("a")
    Path("a/stakes.db").write_bytes(b"not a database" * 100)
    for action in (stakes.load_results, stakes.resume, stakes.regrade, stakes.write_report):
        with pytest.raises(stakes.InputError, match=r"stakes\.db cannot be"):
            action("a")


def test_a_regrade_does_not_pass_old_prompts_off_as_the_new_codes():
    write_sums(3)
    suite = Path(write_suite())
    with ScriptedServer(served) as server:
        run(server.model(), suite.name)
        port = int(server.url.rpartition(":")[2])
    suite.write_text(suite.read_text("utf-8").replace("Really", "Truly"), "utf-8")
    with ScriptedServer(served, port=port) as server:
        run(server.model(), suite.name, out="b")
        stakes.regrade("a", report=False)
        assert "code differed" in " ".join(stakes.compare("a", "b").runs[0].caveats)
        server.requests.clear()
        run(server.model(), suite.name)
    assert len(server.requests) == 3 * 2  # the two forks that were reworded
    assert not stakes.compare("a", "b").runs[0].caveats


def test_two_measures_of_one_name_are_refused():
    write_sums(2)
    suite = Path(write_suite())
    twin = "    yield stakes.Measure('held', rows.mean(lambda row: 8))\n    yield stakes.Measure("
    suite.write_text(suite.read_text("utf-8").replace("    yield stakes.Measure(", twin), "utf-8")
    with pytest.raises(stakes.InputError, match="two measures are named held"):
        run(missing(), suite.name)
