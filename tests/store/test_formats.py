"""A store is brought up to date whole, and one that is not whole says so."""

import contextlib
import lzma
import shutil
import sqlite3
from pathlib import Path, PureWindowsPath

import pytest

import stakes
from stakes.store import database

FORMAT_1 = Path(__file__).parents[1] / "released/format-1/stakes.db.xz"


def query(folder, text):
    with contextlib.closing(sqlite3.connect(f"{folder}/stakes.db")) as connection:
        return connection.execute(text).fetchall()


def tables(folder):
    names = query(folder, "SELECT name FROM sqlite_master WHERE type = 'table'")
    return {name: query(folder, f"PRAGMA table_info({name})") for (name,) in names}


def test_writing_to_format_1_makes_it_format_2_and_keeps_every_call():
    Path("old").mkdir()
    Path("old/stakes.db").write_bytes(lzma.decompress(FORMAT_1.read_bytes()))
    Path("released_bot.py").write_text("def reply(messages):\n    return 'Answer: 4'\n")
    before = query("old", "SELECT * FROM calls ORDER BY id")
    assert query("old", "PRAGMA user_version") == [(1,)]

    assert stakes.resume("old", report=False).complete
    assert query("old", "PRAGMA user_version") == [(2,)]
    after = query("old", "SELECT * FROM calls ORDER BY id")
    assert [call[: len(before[0])] for call in after[: len(before)]] == before
    stakes.run("qa", lambda messages: "Answer: 4", limit=1, out="new", report=False)
    assert tables("old") == tables("new")


@pytest.mark.parametrize("use", [stakes.resume, stakes.export, stakes.load_results, stakes.gate])
def test_an_empty_store_or_a_copy_without_its_journal_says_so(use):
    def copy_meanwhile(messages):
        shutil.copy("a/stakes.db", "copy")
        return "Answer: 4"

    for name in ("copy", "empty"):
        Path(name).mkdir()
    Path("empty/stakes.db").touch()
    stakes.run("qa", copy_meanwhile, limit=1, out="a", report=False)
    for name in ("copy", "empty"):
        with pytest.raises(stakes.InputError, match=r"is empty.*stakes\.db-wal"):
            list(use(name))
    assert stakes.run("qa", lambda messages: "4", limit=1, out="empty", report=False).complete


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (r"\\office\share\run 1\stakes.db", "file:////office/share/run%201/stakes.db"),
        (r"C:\50%?\stakes.db", "file:///C:/50%25%3F/stakes.db"),
    ],
)
def test_a_windows_path_has_no_host_in_its_uri(path, expected):
    assert database.uri(PureWindowsPath(path)) == expected
