"""What a run tells whoever is watching."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from stakes.text import Text


@dataclass
class Tally:
    episodes: int = 0
    done: int = 0
    calls: int = 0
    failures: int = 0
    retries: int = 0
    dollars: float | None = None
    in_flight: int = 0
    busy: int = 0  # live calls and tools, which a batch waits for, as they may lead to more lines
    # The lines done and in all, of each batch under way. Replaced whole, as a thread reads it.
    batches: dict[str, tuple[int, int]] = field(default_factory=dict)


class Watcher:
    """Hears nothing. The terminal's progress bar overrides it."""

    def notify(self, line: Text) -> None:
        """Tell the user one line."""

    @contextmanager
    def showing(self, tally: Tally) -> Iterator[None]:
        """Follow a tally, which the run keeps up to date, for the length of the block."""
        yield

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leave the terminal to a model that shows its own download."""
        yield
