"""`hf://` addresses, against a stand-in for the hub on loopback."""

import hashlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from stakes.data import Question, read_items
from stakes.errors import InputError

COMMIT = "a" * 40
CARD = {
    "configs": [
        {"config_name": "main", "default": True, "data_files": [{"split": "test", "path": "x/*"}]},
        {"config_name": "top", "data_files": "*.csv"},
        {"config_name": "within", "data_dir": "x", "data_files": "deep/*.csv"},
        {"config_name": "folder", "data_dir": "y"},
    ]
}
REPOS = {
    "me/plain": [
        "README.md",
        "data/test-00000-of-00002.csv",
        "data/test-00001-of-00002.csv",
        "data/train-00000-of-00001.csv",
    ],
    "me/subjects": ["test/law.csv", "test/art.csv", "dev/law.csv"],
    "me/carded": ["x/one.csv", "x/deep/two.csv", "y/test.csv", "y/train.csv", "other.csv"],
    "me/plain/revision/refs%2Fconvert%2Fparquet": [
        "en/partial-test/0000.parquet",
        "en/train/0000.parquet",
    ],
}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        path = urlsplit(self.path).path
        self.server.paths.append(path)
        repo = path.removeprefix("/api/datasets/")
        if repo in REPOS:
            siblings = [{"rfilename": name, "size": 50} for name in REPOS[repo]]
            card = CARD if repo == "me/carded" else None
            body = json.dumps({"id": repo, "sha": COMMIT, "siblings": siblings, "cardData": card})
        elif COMMIT in path:
            body = f"question,answer\n{path.partition(COMMIT + '/')[2]},1\n"
        else:
            body = ""
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha1(body.encode()).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body.encode())

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    from huggingface_hub import constants

    resolve = socket.getaddrinfo

    def loopback_only(host, *arguments, **options):
        if host != "127.0.0.1":
            pytest.fail(f"a request was about to go to {host}")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.paths = []
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("HF_ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("address", "files"),
    [
        ("hf://me/plain", REPOS["me/plain"][1:3]),
        ("hf://me/plain?split=train", REPOS["me/plain"][3:]),
        ("hf://datasets/me/subjects/dev/law.csv", ["dev/law.csv"]),
        ("hf://me/subjects?config=law", ["test/law.csv"]),
        ("hf://me/carded?config=top", ["other.csv"]),
        ("hf://me/carded?config=within", ["x/deep/two.csv"]),
        ("hf://me/carded?config=folder", ["y/test.csv"]),
        ("hf://me/carded/y/*.csv", ["y/test.csv", "y/train.csv"]),
        ("hf://me/plain@refs/convert/parquet?config=en", ["en/partial-test/0000.parquet"]),
        ("hf://me/carded", ["x/one.csv"]),
    ],
)
def test_the_right_files_are_read_and_nothing_else_is_asked(hub, address, files):
    data = read_items(address, Question)
    assert [item.question for item in data.items] == files
    assert str(data.place(0)).endswith(f"/{files[0]}, row 2")
    assert all("/datasets/me/" in path for path in hub.paths)


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("hf://me/absent", "does not exist"),
        ("hf://me/subjects", "more than one config.*“law”"),
        ("hf://me/plain?split=dev", "no split “dev”.*“test”, “train”"),
        ("hf://me/plain/no.csv", "no file"),
        ("hf://me", "not of the form"),
    ],
)
def test_a_wrong_address_is_explained(address, message):
    with pytest.raises(InputError, match=message):
        read_items(address, Question)
