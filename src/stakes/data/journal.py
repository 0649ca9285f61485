"""What people answer on a local page, in a JSONL file that is whole after every answer."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import msgspec
from filelock import FileLock

from stakes.data.amend import replace_file
from stakes.errors import cannot_read, input_error

T = TypeVar("T")


@dataclass(frozen=True)
class Journal(Generic[T]):
    path: Path
    kind: type[T]
    key: Callable[[T], Hashable]  # an answer takes the place of an earlier one with its key

    def read(self) -> list[T]:
        return list({self.key(entry): entry for entry in read_lines(self.path, self.kind)}.values())

    def save(self, entry: T) -> None:
        # Several people may be answering in one folder.
        with FileLock(self.path.with_name(f".{self.path.name}.lock")):
            entries = {self.key(each): each for each in [*self.read(), entry]}
            replace_file(self.path, msgspec.json.Encoder().encode_lines(entries.values()))


def read_lines(path: Path, kind: type[T]) -> list[T]:
    """The entries of a JSONL file of our own. A line that a crash cut short is left out."""
    try:
        lines = path.read_bytes().splitlines() if path.exists() else []
    except OSError as error:
        raise cannot_read(path, error) from None
    entries = []
    for number, line in enumerate(lines, 1):
        try:
            entries.append(msgspec.json.decode(line.rstrip(b"\0"), type=kind))
        except (msgspec.DecodeError, UnicodeError) as error:
            if "truncated" not in str(error):
                raise input_error(
                    "{path}, line {line} is damaged: {error}. Choose another --out.",
                    path=path,
                    line=number,
                    error=error,
                ) from None
    return entries
