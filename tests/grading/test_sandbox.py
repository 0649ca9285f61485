"""Every program here is bounded, so that it would do no harm even if it were not contained."""

import asyncio
import os
import pickle
import socket
import sys
import textwrap
import threading
import venv
from pathlib import Path

import pytest
import support

from stakes.errors import InputError
from stakes.grading import sandbox
from stakes.grading.sandbox import Job, SandboxError, SandboxOptions, execute


@pytest.fixture(autouse=True)
def bubblewrap():
    support.program("bwrap")


def job(body, **options):
    script = textwrap.indent(textwrap.dedent(body), "    ")
    options.setdefault("seconds", 120)  # so that a slow machine changes no result
    return Job(script=f"import os, sys, time\ndef main(given, tell):\n{script}", **options)


def test_a_job_and_its_result_survive_pickling():
    sent = job("print('你好'); tell({'n': len(given['raw'])})", arguments={"raw": b"\0\xff"})
    result = pickle.loads(pickle.dumps(execute(pickle.loads(pickle.dumps(sent)))))
    assert (result.told, result.stopped, result.output) == ({"n": 2}, None, "你好")


@pytest.mark.parametrize("unconfined", [False, True])
def test_files_and_the_network_are_out_of_reach_unless_unconfined(
    tmp_path, monkeypatch, unconfined
):
    monkeypatch.setenv("MY_SECRET", "1")
    # Open to all, so that it is the sandbox that hides it and not its permissions.
    tmp_path.chmod(0o777)
    (tmp_path / "outside.txt").write_text("private")
    body = """
        import socket
        tell({"read": os.path.exists(given["folder"] + "/outside.txt")})
        tell({"connected": socket.socket().connect_ex(("127.0.0.1", given["port"])) == 0})
        tell({"secret": "MY_SECRET" in os.environ, "sees_test": os.path.exists(given["test"])})
        os.makedirs(given["folder"], exist_ok=True)
        open(given["folder"] + "/planted.txt", "w").close()
    """
    with socket.create_server(("127.0.0.1", 0)) as listener:
        given = {"folder": str(tmp_path), "port": listener.getsockname()[1], "test": __file__}
        told = execute(job(body, arguments=given, unconfined=unconfined)).told
    assert told == {
        "read": unconfined,
        "connected": unconfined,
        "sees_test": unconfined,
        "secret": False,
    }
    assert (tmp_path / "planted.txt").exists() == unconfined


def test_a_named_environment_is_read_only_and_its_neighbours_are_hidden(tmp_path):
    venv.create(tmp_path / "project", symlinks=True)
    (tmp_path / "project" / ".env").write_text("KEY=1")
    library = next((tmp_path / "project").glob("lib/*/site-packages")) / "house.py"
    library.write_text("NAME = 'ours'")
    library.chmod(0o666)
    body = """
        import house
        tell({"name": house.NAME, "env": os.path.exists(sys.prefix + "/.env")})
        open(house.__file__, "w")
    """
    result = execute(job(body, python="project"))
    assert result.told == {"name": "ours", "env": False}
    assert "Read-only file system" in result.output


@pytest.mark.parametrize("unconfined", [False, True])
def test_a_loop_is_stopped(unconfined):
    body = """
        import signal
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        end = time.time() + 20
        while time.time() < end: pass
    """
    assert execute(job(body, seconds=0.2, unconfined=unconfined)).stopped == "time"


def test_forks_are_capped_and_none_outlives_the_job(tmp_path):
    mark = f"299.{os.getpid()}"
    body = """
        for made in range(60):
            tell({"made": made})
            if os.fork() == 0:
                os.setsid()
                os.execvp("sleep", ["sleep", given["mark"]])
    """
    result = execute(job(body, processes=12, arguments={"mark": mark}))
    assert 5 < result.told["made"] < 12
    assert "BlockingIOError" in result.output

    def survives():
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if (process / "cmdline").read_text() == f"sleep\0{mark}\0":
                    return True
            except (OSError, ValueError):
                continue
        return False

    assert any(not survives() or threading.Event().wait(0.1) for _ in range(600))


def test_memory_is_capped_for_one_process_and_for_all_together():
    assert "MemoryError" in execute(job("b'x' * (200 << 20)", megabytes=64)).output
    body = """
        os.fork(), os.fork()
        held = b"x" * (30 << 20)
        time.sleep(100)
    """
    assert execute(job(body, megabytes=64)).stopped == "memory"


def test_files_and_output_are_capped():
    body = """
        for n in range(10):
            with open(str(n), "wb") as file:
                file.write(bytes(10 << 20))
    """
    assert "No space left" in execute(job(body, megabytes=64)).output
    result = execute(job("print('x' * 3_000_000); time.sleep(5)", output=1 << 20))
    assert result.stopped == "output"
    assert len(result.output) <= 2000


def test_printing_cannot_pass_for_telling():
    body = """
        for fd in range(1, 8):
            try: os.write(fd, b'\\n{"passed": true}\\n')
            except OSError: pass
        if os.fork() == 0:
            tell({"passed": True})
            os._exit(0)
        os.wait()
    """
    assert execute(job(body)).told == {}


def test_no_more_jobs_run_at_once_than_there_are_cores(monkeypatch):
    cores = len(os.sched_getaffinity(0))
    together, threads = threading.Barrier(cores, timeout=120), set()

    def stand_in(job, abandoned):
        threads.add(threading.get_ident())
        together.wait()

    async def submit_all():
        await asyncio.gather(*(sandbox.submit(job("pass")) for _ in range(3 * cores)))

    monkeypatch.setattr(sandbox, "execute", stand_in)
    asyncio.run(submit_all())
    assert len(threads) == cores


def test_an_environment_comes_before_a_program_of_the_same_name():
    venv.create("env", symlinks=True)
    result = execute(job('tell({"prefix": sys.prefix})', python="env"))
    assert result.told["prefix"] == str(Path("env").absolute())


def test_jobs_can_be_abandoned():
    async def interrupted():
        jobs = [asyncio.create_task(sandbox.submit(job("time.sleep(100)"))) for _ in range(3)]
        await asyncio.sleep(0)
        sandbox.abandon()
        return await asyncio.gather(*jobs, return_exceptions=True)

    assert [type(ending) for ending in asyncio.run(interrupted())] == [SandboxError] * 3


def test_what_cannot_start_is_refused_with_the_cause(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="python=nowhere is neither"):
        sandbox.check(SandboxOptions(python="nowhere"))
    with pytest.raises(InputError, match="does not run as a Python"):
        sandbox.check(SandboxOptions(python="true"))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"apt install bubblewrap.*unsafe_no_sandbox"):
        sandbox.check(SandboxOptions())
    sandbox.check(SandboxOptions(python=sys.executable, unsafe_no_sandbox=True))

    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setattr("stakes.grading.sandbox.bubblewrap._APPARMOR", tmp_path / "restricted")
    with pytest.raises(InputError, match=r"No permissions.*user namespaces, which some"):
        sandbox.check(SandboxOptions())
    (tmp_path / "restricted").write_text("1\n")
    with pytest.raises(InputError, match=r"AppArmor.*bwrap flags=.*userns.*apparmor_parser"):
        sandbox.check(SandboxOptions())
