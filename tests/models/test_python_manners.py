"""Functions that block, outstay their timeout, change the folder or start noisy children."""

import asyncio
import json
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest
from support import child_cli, command, write_jsonl

import stakes


@pytest.fixture(autouse=True)
def questions():
    write_jsonl("q.jsonl", [{"question": f"Say {n}.", "answer": "4"} for n in range(6)])


def run(function, **options):
    return stakes.run("qa", function, data="q.jsonl", report=False, **options)


@pytest.mark.parametrize("waits_first", [False, True])
def test_an_async_function_that_blocks_is_not_charged_for_its_neighbours(waits_first):
    own = []

    async def bot(messages):
        began = time.perf_counter()
        if waits_first:
            await asyncio.sleep(0.01)
        blocked = time.perf_counter()
        time.sleep(0.2)  # noqa: ASYNC251
        own.append(time.perf_counter() - blocked + min(0.01, blocked - began))
        return "4"

    (only,) = run(bot, retries=0, settings={"timeout": 0.9}).runs
    assert only.counts == {"correct": 6}
    latency = {metric.id: metric.value for metric in only.metrics}["latency_p50"]
    assert min(own) - 0.02 <= latency < 2 * max(own)


def test_an_async_function_that_blocks_for_ever_times_out_alone():
    released = threading.Event()

    async def bot(messages):
        if "Say 2." in messages[-1]["content"]:
            released.wait()
        return "4"

    try:
        assert run(bot, retries=0, settings={"timeout": 0.5}).runs[0].counts == {
            "correct": 5,
            "failed": 1,
        }
    finally:
        released.set()


def test_async_calls_share_one_loop():
    loops = set()

    async def bot(messages):
        loops.add(asyncio.get_running_loop())
        await asyncio.sleep(0.01)
        return "4"

    run(bot)
    assert len(loops) == 1


def test_ctrl_c_stops_an_async_function_that_blocks():
    Path("bot.py").write_text(
        "import time\nasync def reply(messages):\n"
        "    print('asked', flush=True)\n    time.sleep(600)\n"
    )
    line = command("run", "qa", "-m", "python/bot:reply", "--data", "q.jsonl")
    with subprocess.Popen(
        line, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True
    ) as process:
        try:
            for awaited in ("asked", "Interrupted"):
                next(said for said in process.stderr if awaited in said)
                process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()


@pytest.mark.parametrize("is_async", [False, True])
def test_one_call_at_a_time_holds_after_a_timeout(is_async):
    busy, calls = threading.Lock(), []

    def bot(messages):
        if not busy.acquire(blocking=False):
            return "5"
        calls.append(messages)
        time.sleep(0.8 if len(calls) == 1 else 0)
        busy.release()
        return "4"

    async def blocking(messages):
        return bot(messages)

    results = run(
        blocking if is_async else bot, concurrency=1, retries=0, settings={"timeout": 0.3}
    )
    assert results.runs[0].counts == {"correct": 5, "failed": 1}


def test_a_call_that_never_ends_stops_a_run_of_one_at_a_time(monkeypatch, capsys):
    monkeypatch.setattr("stakes.models.python._PATIENCE", 0)
    released, calls = threading.Event(), []
    run(
        lambda messages: calls.append(1) or released.wait(),
        concurrency=1,
        settings={"timeout": 0.1},
    )
    released.set()
    assert len(calls) == 1
    assert "still running" in " ".join(capsys.readouterr().err.split())


def test_a_bot_may_change_folder_and_start_a_child_that_prints():
    Path("app/deeper").mkdir(parents=True)
    Path("app/answer.txt").write_text("4")
    Path("bot.py").write_text(
        "import os, subprocess\n"
        "os.chdir('app')\n"
        "HOME = os.getcwd()\n"
        "def reply(messages):\n"
        "    answer = open('answer.txt' if os.getcwd() == HOME else '../answer.txt').read()\n"
        "    os.chdir(HOME + '/deeper')\n"
        "    subprocess.run(['echo', 'noise'])\n"
        "    return answer\n"
    )
    flags = ["--data", "q.jsonl", "--out", "run", "--json", "--no-report", "--concurrency", 1]
    done = child_cli("run", "qa", "-m", "python/bot:reply", *flags)
    assert json.loads(done.stdout)["runs"][0]["counts"] == {"correct": 6}
    assert "noise" in done.stderr
    assert Path("run/stakes.db").is_file()
