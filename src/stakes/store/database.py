"""The SQLite file of a run folder: its schema, its format version and its single writer."""

import contextlib
import sqlite3
from pathlib import Path

from filelock import FileLock, Timeout

from stakes.errors import InputError, cannot_write, input_error

FILE_NAME = "stakes.db"
# Ids come in no order, so the default of 2 MB would read a page from the file for every item.
_CACHE = "PRAGMA cache_size = -65536"

# One script for each format, applied in order. A released script is never edited.
_SCRIPTS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
FORMAT = len(_SCRIPTS)


def exists(folder: Path) -> bool:
    return (folder / FILE_NAME).is_file()


def require(folder: Path) -> None:
    if not exists(folder):
        raise input_error("{folder} is not a run folder: it holds no stakes.db.", folder=folder)


def unusable(folder: Path, error: BaseException) -> InputError:
    return input_error("{file} cannot be used: {error}.", file=folder / FILE_NAME, error=error)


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
        raise unusable(folder, error) from None
    return copy


def open_writer(folder: Path) -> tuple[sqlite3.Connection, FileLock]:
    # The system releases this lock when a process dies, so a crash never leaves it stuck.
    lock = FileLock(folder / ".lock", thread_local=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout:
        raise input_error(
            "{folder} is in use by another Stakes process. Wait for it, or choose another --out.",
            folder=folder,
        ) from None
    except OSError as error:
        raise cannot_write(folder, error) from None
    try:
        connection = sqlite3.connect(folder / FILE_NAME, timeout=60, check_same_thread=False)
        _migrate(connection, folder)
        # A commit then survives kill -9 without waiting for the disk, and readers never block it.
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
        connection.execute(_CACHE)
    except sqlite3.Error as error:
        lock.release()
        raise unusable(folder, error) from None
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
        raise input_error(
            "{folder} is in format {version}, and this Stakes reads up to {newest}. Upgrade"
            " Stakes.",
            folder=folder,
            version=version,
            newest=FORMAT,
        )
    return version


def _migrate(connection: sqlite3.Connection, folder: Path) -> None:
    for version in range(_format(connection, folder), FORMAT):
        script = _SCRIPTS[version].read_text(encoding="utf-8")
        connection.executescript(f"BEGIN; {script} PRAGMA user_version = {version + 1}; COMMIT;")
