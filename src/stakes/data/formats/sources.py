"""From a path or a hub address to a table, by what the file holds rather than its name."""

import gc
import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from stakes.data import limits
from stakes.data.formats.archives import ZipReader
from stakes.data.formats.csv_files import read_delimited
from stakes.data.formats.encoding import decode
from stakes.data.formats.hub import read_hub
from stakes.data.formats.inspect_logs import is_log, read_log
from stakes.data.formats.json_files import looks_like_json, read_json
from stakes.data.formats.memory import InMemory
from stakes.data.formats.parquet import read_parquet
from stakes.data.formats.toml_files import read_toml
from stakes.data.formats.workbooks import Wanted, read_workbook
from stakes.data.formats.write import is_guarded
from stakes.data.problems import refuse_rows
from stakes.data.table import DataTable, header_key
from stakes.errors import input_error

_FENCE = re.compile(r"\s*```\w*[ \t]*(?=[\r\n])")
_JSON_NAME = re.compile(r"\.(json|jsonl|ndjson)(\.gz)?$", re.IGNORECASE)


def read_table(
    source: str | Path, *, sheet: str = "", expect: Iterable[str] = (), setting: str = "sheet"
) -> DataTable:
    """A file's rows as they are written, with their places.

    `expect` names headers that the table may have, which helps to find it among titles and sheets.
    `setting` is the one that a note advises for choosing another sheet.
    """
    with collector_paused():
        table = load(source, sheet, expect, setting)
    if table.problems:
        refuse_rows(table.problems)
    return table


@contextmanager
def collector_paused() -> Iterator[None]:
    """Rows hold no cycles, and searching them for some takes a third of a large file's time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def load(source: str | Path, sheet: str, expect: Iterable[str], setting: str) -> DataTable:
    """The table, with its unreadable rows listed and not yet refused."""
    # A single letter is as likely to be a cell as a header.
    keys = frozenset(key for key in map(header_key, expect) if len(key) > 1 or not key.isascii())
    wanted = Wanted(keys, sheet, setting)
    if isinstance(source, InMemory):
        table = source.table
    elif re.match(r"hf:[/\\]", str(source)):
        table = read_hub(str(source), lambda path, name: _read_file(path, name, wanted))
    elif re.match(r"https?:[/\\]", str(source)):
        raise input_error(
            "{name} is a web address. Download the file, or name a data set as hf://owner/name.",
            name=source,
        )
    else:
        path = Path(source)
        table = _read_file(path, limits.safe_text(path.name or str(path)), wanted)
    limits.check_rows(len(table.records), table.name)
    if not table.records and not table.problems:
        raise input_error("{name} has no rows of data.", name=table.name)
    return table


def _read_file(path: Path, name: str, wanted: Wanted) -> DataTable:
    data = read_bytes(path)
    if data.startswith(b"\x1f\x8b"):
        data = _gunzipped(data, name)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        return read_workbook(name, data, None, wanted)
    if data.startswith(b"PK\x03\x04"):
        archive = ZipReader(name, data)
        return read_log(archive) if is_log(archive) else read_workbook(name, data, archive, wanted)
    if wanted.sheet:
        raise input_error(
            "{name} is not a workbook, so it has no sheet {sheet!r}.", name=name, sheet=wanted.sheet
        )
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or name.lower().endswith(".parquet")):
        return read_parquet(name, data)
    text, notes = decode(data, name)
    if (fence := _FENCE.match(text)) and text.rstrip().endswith("```"):
        text = text.rstrip()[fence.end() : -3]
    if re.match(r"\s*<(!doctype|html|\?xml|table)", text, re.IGNORECASE):
        raise input_error(
            "{name} is a web page or XML, not a table. Save it as CSV or xlsx.", name=name
        )
    if text.startswith("version https://git-lfs"):
        raise input_error(
            "{name} is a Git LFS pointer, not the data. Run `git lfs pull`.", name=name
        )
    if name.lower().removesuffix(".gz").endswith(".toml"):
        return read_toml(name, text, wanted.headers, notes)
    if _JSON_NAME.search(name) or looks_like_json(text):
        return read_json(name, text, wanted.headers, notes)
    return read_delimited(name, text, wanted.headers, notes, guarded=is_guarded(data))


def read_bytes(path: Path) -> bytes:
    label = limits.safe_text(str(path))
    try:
        path = path.expanduser()
        if path.is_dir():
            raise input_error("{name} is a folder. Name a file in it.", name=label)
        limits.check_size(path.stat().st_size, label)
        content = io.BytesIO()
        with path.open("rb") as stream:  # a pipe or a device has no size to go by
            while content.write(stream.read(1 << 22)):
                limits.check_size(content.tell(), label)
        return content.getvalue()
    except FileNotFoundError:
        raise input_error("{name} does not exist.", name=label) from None
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise input_error("{name} cannot be read: {cause}.", name=label, cause=cause) from None


def _gunzipped(data: bytes, name: str) -> bytes:
    try:
        with gzip.open(io.BytesIO(data)) as stream:
            # Measured first, so that a file which is too large never takes the memory.
            limits.check_size(stream.seek(limits.MAX_BYTES + 1), name)
            stream.seek(0)
            return stream.read()
    except (OSError, EOFError, zlib.error):
        raise input_error("{name} is a damaged or unfinished gzip file.", name=name) from None
