"""The SQLite file of a run folder: its schema, its format version and its single writer."""

import contextlib
import os
import sqlite3
from pathlib import Path, PurePath
from urllib.parse import quote

from filelock import FileLock, Timeout

from stakes.errors import InputError, cannot_write, input_error

FILE_NAME = "stakes.db"
# Ids come in no order, so the default of 2 MB would read a page from the file for every item.
_CACHE = "PRAGMA cache_size = -65536"
# A reply of a few KB leaves much of a 4 KB page empty. Checkpoints stay 4 MB apart.
_PAGES = "PRAGMA page_size = 1024; PRAGMA wal_autocheckpoint = 4000;"

# One script for each format, applied in order. A released script is never edited.
_SCRIPTS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
FORMAT = len(_SCRIPTS)


def exists(folder: Path) -> bool:
    """Whether there is a store with something in it, even if that is damaged."""
    if not (folder / FILE_NAME).is_file():
        return False
    try:
        with contextlib.closing(_read_only(folder)) as connection:
            if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                return False
            return connection.execute("SELECT 1 FROM runs").fetchone() is not None
    except sqlite3.Error:
        return True


def require(folder: Path) -> None:
    if not (folder / FILE_NAME).is_file():
        raise input_error("{folder} is not a run folder: it holds no stakes.db.", folder=folder)
    if not exists(folder):
        raise input_error(
            "{file} is empty. If it is a copy, copy the whole folder again: a run that was killed,"
            " or is still going, keeps its calls in stakes.db-wal.",
            file=folder / FILE_NAME,
        )


def lacks_journal(folder: Path) -> bool:
    """Whether it was left open, and the file that would hold its last calls is gone."""
    with contextlib.suppress(OSError), (folder / FILE_NAME).open("rb") as file:
        return file.read(19)[18:] == b"\2" and not (folder / f"{FILE_NAME}-wal").exists()
    return False


def uri(file: PurePath) -> str:
    """SQLite refuses a host in a URI, so that of a Windows share goes into the path."""
    path = file.as_posix()
    return f"file://{quote(os.fsencode(path if path.startswith('/') else f'/{path}'), safe='/:')}"


def _read_only(folder: Path) -> sqlite3.Connection:
    address = f"{uri((folder / FILE_NAME).resolve())}?mode=ro"
    return sqlite3.connect(address, uri=True, check_same_thread=False)


def unusable(folder: Path, error: BaseException) -> InputError:
    return input_error("{file} cannot be used: {error}.", file=folder / FILE_NAME, error=error)


def open_reader(folder: Path) -> sqlite3.Connection:
    require(folder)
    try:
        connection = _read_only(folder)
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


def open_writer(folder: Path, wait: float = 0) -> tuple[sqlite3.Connection, FileLock]:
    # The system releases this lock when a process dies, so a crash never leaves it stuck.
    lock = FileLock(folder / ".lock", thread_local=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=wait)
    except Timeout:
        raise input_error(
            "{folder} is in use by another Stakes process. Wait for it, or choose another --out.",
            folder=folder,
        ) from None
    except OSError as error:
        raise cannot_write(folder, error) from None
    try:
        connection = sqlite3.connect(folder / FILE_NAME, timeout=60, check_same_thread=False)
        connection.executescript(_PAGES)
        _migrate(connection, folder)
        # With WAL, a commit survives kill -9 with no wait for the disk, and no reader blocks it.
        # It needs shared memory, which machines that reach one Windows share do not have.
        journal = "TRUNCATE" if folder.resolve().drive.startswith("\\\\") else "WAL"
        connection.executescript(f"PRAGMA journal_mode = {journal}; PRAGMA synchronous = NORMAL;")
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
