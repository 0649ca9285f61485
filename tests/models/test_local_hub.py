"""Downloads and interruptions, against a stand-in for the hub on loopback."""

import hashlib
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from models.test_local_kit import ask, local, one_thread, request, write_model  # noqa: F401

from stakes.errors import InputError

COMMIT = "ab" * 20
NAME = "acme/tiny"
QUESTION = [request("Hello", max_tokens=5)]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, file = self.server, self.path.rpartition("/")[2]
        hub.seen.append((self.command, self.path, self.headers["User-Agent"]))
        path = hub.folder / file
        if hub.refusal or not path.is_file():
            status, code = hub.refusal or (404, "EntryNotFound")
            return self.begin(status, {"X-Error-Code": code, "Content-Length": 0})
        body, is_weights = path.read_bytes(), file.endswith(".safetensors")
        size = (is_weights and hub.claimed_size) or len(body)
        self.begin(200, {"ETag": hashlib.sha256(body).hexdigest(), "Content-Length": size})
        if self.command == "HEAD":
            return None
        if is_weights and hub.stall:
            hub.stall = False
            self.wfile.write(body[:1000])
            hub.stalled.set()
            return self.rfile.read()  # until the client has gone
        return self.wfile.write(body)

    do_HEAD = do_GET  # noqa: N815

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in {"X-Repo-Commit": COMMIT, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *arguments):
        pass


class Hub(ThreadingHTTPServer):
    refusal, claimed_size, stall = None, 0, False

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.seen, self.stalled = folder, [], threading.Event()

    @property
    def downloads(self):
        return [path.rpartition("/")[2] for method, path, _ in self.seen if method == "GET"]


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with Hub(write_model(tmp_path / "hub")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        monkeypatch.setenv("STAKES_CACHE", str(tmp_path / "cache"))
        monkeypatch.delenv("HF_TOKEN", raising=False)
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        yield server
        server.shutdown()


def test_only_the_needed_files_are_fetched_and_only_once(hub, tmp_path, capfd):
    (hub.folder / "model.safetensors").unlink()
    write_model(hub.folder, shards=2)
    model, lines = local(NAME), []
    assert "revision" not in model.describe()
    assert not hub.seen
    replies = ask(model, QUESTION, notify=lines.append)
    assert sorted(hub.downloads) == sorted(path.name for path in hub.folder.iterdir())
    assert all(f"/{NAME}/resolve/{COMMIT}/" in path for _, path, _ in hub.seen[1:])
    assert not any("agent/" in agent or "torch" in agent for _, _, agent in hub.seen)
    assert lines[0].startswith(f"Downloading {NAME}")
    assert lines[-1] == f"Converting {NAME}: 100%"
    assert not list((tmp_path / "cache").rglob("*.safetensors"))

    hub.seen.clear()
    assert local(NAME).describe()["revision"] == COMMIT
    assert ask(local(NAME), QUESTION, notify=pytest.fail) == replies
    assert not hub.seen
    assert capfd.readouterr() == ("", "")


def test_two_at_once_download_once_and_a_damaged_cache_is_rebuilt(hub, tmp_path):
    with ThreadPoolExecutor() as pool:  # each model prepares in a process of its own
        first, second = pool.map(lambda _: ask(local(NAME), QUESTION), range(2))
    assert first == second
    assert hub.downloads.count("model.safetensors") == 1
    next(tmp_path.rglob("model.bin")).write_bytes(b"cut short")
    assert ask(local(NAME), QUESTION) == first


@pytest.mark.parametrize(
    ("refusal", "words"),
    [
        ((401, "RepoNotFound"), "has no model acme/tiny"),
        ((403, "GatedRepo"), "gated.*HF_TOKEN"),
        ((404, "EntryNotFound"), "not a transformers model"),
        ((503, ""), "HTTP 503.*HF_ENDPOINT"),
    ],
)
def test_a_refusal_is_one_line(hub, capfd, refusal, words):
    hub.refusal = refusal
    with pytest.raises(InputError, match=words) as caught:
        ask(local(NAME))
    assert "\n" not in str(caught.value)
    assert capfd.readouterr() == ("", "")


def test_no_network(hub):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(InputError, match=r"Could not download.*check the network"):
        ask(local(NAME))


@pytest.mark.parametrize(
    ("changes", "size", "words"),
    [({"model_type": "gpt2"}, 0, "'gpt2'"), ({}, 10**17, "GB of disk.*STAKES_CACHE")],
)
def test_useless_weights_are_not_downloaded(hub, changes, size, words):
    write_model(hub.folder, **changes)
    hub.claimed_size = size
    with pytest.raises(InputError, match=words):
        ask(local(NAME))
    assert "model.safetensors" not in hub.downloads


SCRIPT = """
import asyncio, sys
from stakes.messages import Message
from stakes.models.base import ModelRequest
from stakes.models.local import LocalModel
from stakes.models.settings import ModelSpec, Sampling

async def main():
    model = LocalModel(sys.argv[1], ModelSpec("local"))
    await model.open(lambda line: None)
    await model.complete(ModelRequest((Message("user", "a"),), Sampling(max_tokens=1)))
    asyncio.get_running_loop().call_later(0.3, lambda: print("busy", flush=True))
    await model.complete(ModelRequest((Message("user", "a"),), Sampling(max_tokens=10**6)))

try:
    asyncio.run(main())
except KeyboardInterrupt:
    sys.exit(130)
"""


def start(name):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", SCRIPT, str(name)], **pipes)


def end(process, how):
    """The worker shares the standard error, so its end is awaited too."""
    process.send_signal(getattr(signal, how))
    assert process.communicate(timeout=60)[1] == b""
    assert process.returncode == (130 if how == "SIGINT" else -9)


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
class TestInterruption:
    def test_of_a_download(self, hub, tmp_path, how):
        hub.stall = True
        process = start(NAME)
        assert hub.stalled.wait(60)
        end(process, how)
        [[reply]] = ask(local(NAME), QUESTION)
        assert reply.usage.output == 5
        assert hub.downloads.count("tokenizer.json") == 1
        assert not list(tmp_path.rglob("*.incomplete"))

    def test_of_an_endless_batch(self, hub, tmp_path, how):
        folder = write_model(tmp_path / "m", max_position_embeddings=10**6, eos_token_id=259)
        # With every logit 0, the first token always wins and the reply never ends.
        weights = (folder / "model.safetensors").read_bytes()
        header = 8 + int.from_bytes(weights[:8], "little")
        (folder / "model.safetensors").write_bytes(weights[:header].ljust(len(weights), b"\0"))
        process = start(folder)
        assert process.stdout.readline() == b"busy\n"
        end(process, how)
