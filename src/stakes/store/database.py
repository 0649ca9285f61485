"""The SQLite file of a run folder: its schema, its format version and its single writer."""

import contextlib
import sqlite3
from pathlib import Path

from filelock import FileLock, Timeout

from stakes.errors import InputError

FILE_NAME = "stakes.db"
# Ids come in no order, so the default of 2 MB would read a page from the file for every item.
_CACHE = "PRAGMA cache_size = -65536"

# One script for each format, applied in order. A released script is never edited.
MIGRATIONS = (
    """
    CREATE TABLE folder (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE runs (
        id INTEGER PRIMARY KEY,
        trial INTEGER,  -- the run whose episodes this one grades: itself, unless it is a regrade
        retired INTEGER NOT NULL DEFAULT 0,
        manifest TEXT NOT NULL,
        summary TEXT
    );
    CREATE TABLE items (
        run INTEGER NOT NULL, position INTEGER NOT NULL, id TEXT NOT NULL, unit TEXT NOT NULL,
        repeats INTEGER NOT NULL, digest TEXT NOT NULL, item TEXT NOT NULL, extra TEXT NOT NULL,
        weight REAL NOT NULL, selected INTEGER NOT NULL,
        PRIMARY KEY (run, id)
    );
    CREATE TABLE calls (
        id INTEGER PRIMARY KEY, run INTEGER NOT NULL, role TEXT NOT NULL, key TEXT NOT NULL,
        item TEXT NOT NULL, repeat INTEGER NOT NULL, at REAL NOT NULL,
        attempt INTEGER NOT NULL, reply TEXT, error TEXT, usage TEXT, cost REAL,
        shared INTEGER NOT NULL DEFAULT 0  -- a copy of a call that another run paid for
    );
    CREATE TABLE episodes (
        run INTEGER NOT NULL, item TEXT NOT NULL, repeat INTEGER NOT NULL, episode TEXT NOT NULL,
        PRIMARY KEY (run, item, repeat)
    );
    CREATE TABLE rows (
        run INTEGER NOT NULL, item TEXT NOT NULL, repeat INTEGER NOT NULL,
        scored INTEGER NOT NULL, grades TEXT NOT NULL,
        PRIMARY KEY (run, item, repeat)
    ) WITHOUT ROWID;
    CREATE TABLE estimators (run INTEGER PRIMARY KEY, estimators TEXT NOT NULL);
    CREATE TABLE columns (
        run INTEGER NOT NULL, number INTEGER NOT NULL, type TEXT NOT NULL, entries TEXT NOT NULL,
        PRIMARY KEY (run, number)
    );
    CREATE TABLE labels (  -- a person's. They belong to the trial, and so outlive a regrade
        trial INTEGER NOT NULL, item TEXT NOT NULL, repeat INTEGER NOT NULL, branch TEXT NOT NULL,
        turn INTEGER NOT NULL, rubric TEXT NOT NULL,
        sampled INTEGER NOT NULL,  -- drawn at random, rather than picked by the grader's label
        label TEXT NOT NULL, at REAL NOT NULL,
        PRIMARY KEY (trial, item, repeat, branch, turn, rubric, sampled)
    );
    """,
)
FORMAT = len(MIGRATIONS)


def exists(folder: Path) -> bool:
    return (folder / FILE_NAME).is_file()


def require(folder: Path) -> None:
    if not exists(folder):
        raise InputError(f"{folder} is not a run folder: it holds no {FILE_NAME}.")


def open_reader(folder: Path) -> sqlite3.Connection:
    require(folder)
    address = f"{(folder / FILE_NAME).resolve().as_uri()}?mode=ro"
    try:
        connection = sqlite3.connect(address, uri=True, check_same_thread=False)
        if _format(connection, folder) == FORMAT:
            connection.execute(_CACHE)
            return connection
        # Reading must not change the folder, so an older one is brought up to date in memory.
        copy = sqlite3.connect(":memory:", check_same_thread=False)
        with contextlib.closing(connection):
            connection.backup(copy)
        _migrate(copy, folder)
    except sqlite3.Error as error:
        raise InputError(f"{folder / FILE_NAME} cannot be read: {error}.") from None
    return copy


def open_writer(folder: Path) -> tuple[sqlite3.Connection, FileLock]:
    # The system releases this lock when a process dies, so a crash never leaves it stuck.
    lock = FileLock(folder / ".lock", thread_local=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"{folder} is in use by another Stakes process. Wait for it, or choose another --out."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
    try:
        connection = sqlite3.connect(folder / FILE_NAME, timeout=60, check_same_thread=False)
        _migrate(connection, folder)
        # A commit then survives kill -9 without waiting for the disk, and readers never block it.
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
        connection.execute(_CACHE)
    except sqlite3.Error as error:
        lock.release()
        raise InputError(f"{folder / FILE_NAME} cannot be written: {error}.") from None
    except InputError:
        lock.release()
        raise
    return connection, lock


def close_writer(connection: sqlite3.Connection, lock: FileLock) -> None:
    # Leave one plain file, which also opens from a read-only place. A reader or a full disk can
    # prevent that, and then the journal stays beside it, whole.
    with contextlib.suppress(sqlite3.Error):
        connection.rollback()
        connection.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE;")
    connection.close()
    lock.release()


def _format(connection: sqlite3.Connection, folder: Path) -> int:
    version = int(connection.execute("PRAGMA user_version").fetchone()[0])
    if version > FORMAT:
        raise InputError(
            f"{folder} is in format {version}, and this Stakes reads up to {FORMAT}."
            " Upgrade Stakes."
        )
    return version


def _migrate(connection: sqlite3.Connection, folder: Path) -> None:
    for version in range(_format(connection, folder), FORMAT):
        connection.executescript(
            f"BEGIN; {MIGRATIONS[version]} PRAGMA user_version = {version + 1}; COMMIT;"
        )
