"""Real schedulers and workers, each a process of its own on 127.0.0.1."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest
import support
from dask import config
from distributed import Client
from extras import install_command
from models.test_local_kit import SMALL, one_thread, write_model  # noqa: F401

import stakes
from stakes.cluster import connect, driver, local
from stakes.errors import InputError

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
HOLD = "sleep 600"
ENDINGS = ["return n", "return -n", "raise KeyError(n)", "return n", "exit(0)", "return n"]


def until(condition):
    for _ in range(6000):
        if found := condition():
            return found
        time.sleep(0.02)
    raise TimeoutError


class Dask:
    def __init__(self, folder):
        self.folder, self.workers = folder, []
        file = folder / "scheduler.json"
        (folder / "stakes.py").write_text("raise ImportError('a scheduler needs no Stakes')")
        scheduler = ("scheduler", "--port", "0", "--scheduler-file", file)
        # Without stealing, a task runs on the worker that it was first given to.
        settled = {"DASK_DISTRIBUTED__SCHEDULER__WORK_STEALING": "False"}
        self.scheduler = self._start(*scheduler, PYTHONPATH=str(folder), **settled)
        until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def _start(self, *arguments, **variables):
        return subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *LOOPBACK],
            env=os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self.folder)} | variables,
            stderr=subprocess.DEVNULL,
            cwd=self.folder.parent,
        )

    def add(self, count, **variables):
        worker = ("worker", self.address, "--no-nanny", "--nthreads", "1")
        self.workers += [self._start(*worker, **variables) for _ in range(count)]
        self.settle()

    def settle(self):
        """Wait until the scheduler knows of every start and death."""
        with Client(self.address, set_as_default=False, timeout=120) as client:
            until(lambda: len(client.nthreads()) == len(self.workers))

    def remove(self, *workers):
        for worker in workers:
            worker.kill()
            worker.wait()
            self.workers.remove(worker)


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(connect, "WAIT", 120)


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    dask = Dask(tmp_path_factory.mktemp("dask"))
    yield dask
    dask.scheduler.kill()
    dask.scheduler.wait()


@pytest.fixture
def dask(scheduler):
    yield scheduler
    scheduler.remove(*scheduler.workers)
    scheduler.settle()


def is_busy(process, with_program=""):
    with contextlib.suppress(psutil.Error):
        family = psutil.Process(process.pid).children(recursive=True)
        return any(with_program in " ".join(each.cmdline()) for each in family)


@contextlib.contextmanager
def meanwhile(condition, action):
    thread = threading.Thread(target=lambda: until(condition) and action(), daemon=True)
    thread.start()
    yield
    thread.join(120)
    assert not thread.is_alive()


@contextlib.contextmanager
def releasing(after=lambda: True):
    """Let the held jobs go on, once `after` holds. Only this test's own processes are seen."""
    ended = threading.Event()

    def release():
        with contextlib.suppress(psutil.Error):
            for each in psutil.Process().children(recursive=True) if after() else ():
                with contextlib.suppress(psutil.Error):
                    if each.cmdline() == HOLD.split():
                        each.kill()
        return ended.is_set()

    with meanwhile(release, lambda: None):
        try:
            yield
        finally:
            ended.set()


def code():
    """What runs `code` on saved replies whose tests each wait to be released."""
    support.program("bwrap")
    # A sleep by name, so that a job under way can be told from the empty one that checks a worker.
    test = f"import os; os.system('{HOLD}')\nassert same(3) == 3"
    tasks = [{"id": n, "prompt": f"Write same(n). {n}", "test": test} for n in range(len(ENDINGS))]
    replies = [
        {"id": n, "response": f"```python\ndef same(n):\n    {ending}\n```"}
        for n, ending in enumerate(ENDINGS)
    ]
    return {
        "data": support.write_jsonl("tasks.jsonl", tasks),
        "replies": support.write_jsonl("replies.jsonl", replies),
        "settings": {"test_timeout": 900},
        "report": False,
    }


def rows(results):
    return list(stakes.export(results.folder))


def outcomes(results):
    return [row["outcome"] for row in rows(results)]


def test_code_gives_the_same_rows_also_when_a_worker_is_killed(dask, monkeypatch):
    job = code()
    with releasing():
        here = stakes.run("code", out="here", **job)
    assert outcomes(here) == ["correct", "wrong", "wrong", "correct", "wrong", "correct"]
    dask.add(2)
    monkeypatch.setenv("PATH", "")  # so the sandbox cannot start here
    with releasing():
        assert rows(stakes.run("code", cluster=dask.address, **job)) == rows(here)

    victim = dask.workers[0]
    with (
        meanwhile(lambda: is_busy(victim, HOLD), lambda: dask.remove(victim)),
        releasing(after=lambda: victim not in dask.workers),
    ):
        assert rows(stakes.run("code", cluster=dask.address, **job)) == rows(here)
    with releasing():
        regraded = stakes.regrade("here", cluster=dask.address, report=False)
    assert outcomes(regraded) == ["correct", "wrong", "wrong", "correct", "wrong", "correct"]


def test_the_embedded_model_gives_the_same_rows_also_when_a_worker_is_killed(dask):
    things = ("a river", "a fruit", "a city", "a colour")
    support.write_jsonl("qa.jsonl", [{"question": f"Name {x}.", "answer": "Nile"} for x in things])
    study = f"""
        suites = ["qa"]
        models = ["local/{SMALL}"]
        data = "qa.jsonl"
        cluster = "{dask.address}"
        set.max_tokens = 10
        conditions.temperature = [1.5, 0]
    """
    Path("study.toml").write_text(study)
    here = rows(stakes.run("study.toml", cluster="", report=False))
    assert len(here) == 8
    assert len({row["response"] for row in here}) > 4

    dask.add(2)
    loaded = [set(), set()]

    def note_children():
        for worker, pids in zip(dask.workers, loaded, strict=True):
            pids |= {child.pid for child in psutil.Process(worker.pid).children()}
        return ended.is_set()

    ended = threading.Event()
    with meanwhile(note_children, lambda: None):
        assert rows(stakes.run("study.toml", report=False)) == here
        ended.set()
    assert [len(pids) for pids in loaded] == [2, 2]  # one process on each, for each of two runs
    until(lambda: not any(map(is_busy, dask.workers)))

    victim = dask.workers[0]
    with meanwhile(lambda: is_busy(victim), lambda: dask.remove(victim)):
        sampled = stakes.run("study.toml", settings={"temperature": 1.5}, report=False)
    assert rows(sampled) == here[:4]


def test_a_sandbox_killed_from_outside_is_no_verdict():
    def kill():
        for child in psutil.Process().children():
            with contextlib.suppress(psutil.NoSuchProcess):
                if child.name() == "bwrap":
                    child.kill()

    with meanwhile(lambda: is_busy(psutil.Process(), HOLD), kill):
        results = stakes.run("code", **code(), limit=1)
    assert outcomes(results) == ["ungraded"]


@pytest.mark.parametrize(
    ("lost", "cause"), [("worker", "No worker answered"), ("scheduler", "The scheduler is gone")]
)
def test_a_lost_cluster_leaves_replies_ungraded_and_the_run_resumes_without_it(
    tmp_path, monkeypatch, capsys, lost, cause
):
    def lose():
        if lost == "worker":  # only now, or a slow answer before would pass for the loss
            monkeypatch.setattr(driver, "PATIENCE", 1)
        (worker if lost == "worker" else own.scheduler).kill()

    monkeypatch.setattr(connect, "WAIT", 10)  # Dask tries for so long to find its scheduler again
    job, own = code(), Dask(tmp_path)
    try:
        own.add(1)
        [worker] = own.workers
        with meanwhile(lambda: is_busy(worker, HOLD), lose):
            results = stakes.run("code", cluster=own.address, **job)
    finally:
        own.remove(*own.workers)
        own.scheduler.kill()
        own.scheduler.wait()
    assert not results.complete
    assert "ungraded" in outcomes(results)
    assert any(cause in row.get("error", "") for row in rows(results))
    assert "Traceback" not in capsys.readouterr().err
    with releasing():
        resumed = stakes.resume(results.folder, report=False)
    assert outcomes(resumed) == ["correct", "wrong", "wrong", "correct", "wrong", "correct"]


def test_unfit_workers_are_refused_before_any_call(dask, tmp_path, monkeypatch):
    job = code()
    with monkeypatch.context() as patch:
        patch.setattr(connect, "WAIT_FOR_WORKER", 0.2)
        with pytest.raises(InputError, match="has no workers"):
            stakes.run("code", cluster=dask.address, **job)

    dask.add(1, PATH="", STAKES_CACHE=str(tmp_path / "theirs"))
    with pytest.raises(
        InputError, match=r"worker tcp://127\.0\.0\.1:\d+: .*bwrap is not installed"
    ):
        stakes.run("code", cluster=dask.address, **job)
    assert not Path("stakes-runs").exists()

    monkeypatch.setenv("STAKES_CACHE", str(tmp_path / "ours"))
    tiny = {"model": f"local/{write_model(tmp_path / 'tiny')}", "settings": {"max_tokens": 2}}
    assert stakes.run("utility", **tiny, limit=1, cluster=dask.address, report=False).complete
    # As if the worker had downloaded the model on another day.
    [card] = tmp_path.glob("theirs/**/stakes.json")
    card.write_text(json.dumps(json.loads(card.read_text()) | {"revision": "older"}))
    with pytest.raises(InputError, match="at revision older on a worker"):
        stakes.run("utility", **tiny, limit=1, cluster=dask.address, report=False)

    (other := tmp_path / "site" / "stakes-0.0.1.dist-info").mkdir(parents=True)
    (other / "METADATA").write_text("Name: stakes\nVersion: 0.0.1\n")
    dask.add(1, PYTHONPATH=str(other.parent))
    with pytest.raises(InputError, match=r"has stakes 0\.0\.1, and this machine has"):
        stakes.run("code", cluster=dask.address, **job)


@pytest.mark.parametrize("listens", [False, True])
def test_an_address_with_no_scheduler_is_refused(monkeypatch, listens):
    monkeypatch.setattr(connect, "WAIT", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listens:
            silent.listen()
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(InputError, match=f"Cannot reach a Dask scheduler at {address}"):
            stakes.run("code", cluster=address)
        with pytest.raises(InputError, match="needs certificates"):
            stakes.run("code", cluster=f"tls://{address}")
        with (
            config.set({f"distributed.comm.tls.{n}": "no.pem" for n in ("ca-file", "client.cert")}),
            pytest.raises(InputError, match="TLS settings cannot be read"),
        ):
            stakes.run("code", cluster=f"tls://{address}")


@pytest.mark.parametrize("address", ["Local", "127.0.0.1", "127.0.0.1:99999", "http://127.0.0.1:1"])
def test_a_malformed_address_is_refused(address):
    with pytest.raises(InputError, match="takes `local`, or a scheduler's address"):
        stakes.run("code", cluster=address)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=install_command("cluster")):
        stakes.run("code", cluster="local")


def test_dask_is_imported_only_for_a_cluster():
    script = "import sys, stakes.api.runs; sys.exit('dask' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_local_workers_share_the_cores():
    assert [local.shares(n) for n in (1, 2, 7, 20)] == [[1], [1, 1], [4, 3], [7, 7, 6]]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_local_cluster_gets_no_keys_and_leaves_no_process(ending):
    job = code()
    files = ("--data", job["data"], "--replies", job["replies"], "--set", "test_timeout=900")
    with subprocess.Popen(
        support.command("run", "code", *files, "--cluster", "local", "--out", "out"),
        env=os.environ | {"LANGSMITH_API_KEY": "not-for-workers"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as run:
        try:
            until(lambda: is_busy(run, HOLD))
            started = psutil.Process(run.pid).children()
            family = psutil.Process(run.pid).children(recursive=True)
            assert not any("not-for-workers" in each.environ().values() for each in started)
            sockets = [each for process in started for each in process.net_connections()]
            assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
            run.send_signal(ending)
            said = run.communicate(timeout=60)[1]
        finally:
            run.kill()

    def is_gone(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    until(lambda: all(map(is_gone, family)))
    assert "Traceback" not in said
    if ending == signal.SIGINT:
        assert run.returncode == 130
        assert {row["outcome"] for row in stakes.export("out")} == {"ungraded"}
