"""Flat records as JSONL or CSV, in UTF-8 whatever the locale."""

import contextlib
import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO

import msgspec

from stakes.data import write_csv
from stakes.errors import input_error
from stakes.report.console import printable


def write_records(
    records: Callable[[], Iterable[dict[str, Any]]], form: str, stream: BinaryIO
) -> None:
    """`records` is called twice for CSV, whose header must know every column."""
    if form == "csv":
        columns = dict.fromkeys(name for record in records() for name in record)
        write_csv(records(), list(columns), stream)
    else:
        encoder = msgspec.json.Encoder()
        for record in records():
            stream.write(encoder.encode(record) + b"\n")
    stream.flush()


@contextlib.contextmanager
def standard_output() -> Iterator[BinaryIO]:
    """A file or a pipe gets the very bytes. A terminal gets none that it would act on."""
    stream = io.BytesIO() if sys.stdout.isatty() else sys.stdout.buffer
    try:
        yield stream
        if isinstance(stream, io.BytesIO) and stream is not sys.stdout.buffer:
            text = stream.getvalue().decode("utf-8-sig").replace("\r\n", "\n")
            sys.stdout.write(printable(text))
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        # What is still buffered would fail once more as Python exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise input_error("Cannot write the output: {cause}.", cause=error.strerror) from None
