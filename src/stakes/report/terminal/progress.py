"""The progress bar, and messages and questions during a run. All go to standard error."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import timedelta

from rich.console import RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from stakes.report.console import console, safe
from stakes.report.figures import dollars
from stakes.runner.watch import Tally, Watcher
from stakes.text import Text, phrase, plural, shown

SECONDS_BETWEEN_LOG_LINES = 30


def working(what: Text) -> AbstractContextManager[object]:
    """A spinner, on a terminal."""
    screen = console(stderr=True)
    return screen.status(safe(what)) if screen.is_interactive else nullcontext()


class Progress(Watcher):
    def __init__(self) -> None:
        self._console = console(stderr=True)
        self._said: set[str] = set()
        self._live: Live | None = None
        self._started = time.monotonic()

    def notify(self, line: Text) -> None:
        if shown(line) not in self._said:
            self._said.add(shown(line))
            self._console.print(safe(line), soft_wrap=True)

    def confirm(self, expected: Text) -> bool:
        if not (sys.stdin and sys.stdin.isatty()):
            return False
        self._console.print(safe(phrase("{expected} Go on? [y/N] ", expected=expected)), end="")
        return sys.stdin.readline().strip().lower() in ("y", "yes", shown(phrase("yes")))

    @contextmanager
    def showing(self, tally: Tally) -> Iterator[None]:
        self._started = time.monotonic()
        if not self._console.is_interactive:
            with self._logging(tally):
                yield
            return
        self._live = Live(
            get_renderable=lambda: self._bar(tally), console=self._console, transient=True
        )
        with self._live:
            yield

    @contextmanager
    def paused(self) -> Iterator[None]:
        began = time.monotonic()
        if self._live:
            self._live.stop()
        try:
            yield
        finally:
            self._started += time.monotonic() - began
            if self._live:
                self._live.start()

    @contextmanager
    def _logging(self, tally: Tally) -> Iterator[None]:
        over = threading.Event()

        def log() -> None:
            while not over.wait(SECONDS_BETWEEN_LOG_LINES):
                self._console.print(self._status(tally), soft_wrap=True)

        threading.Thread(target=log, daemon=True).start()
        try:
            yield
        finally:
            over.set()

    def _bar(self, tally: Tally) -> RenderableType:
        line = Table.grid(padding=(0, 1))
        line.add_row(ProgressBar(max(1, tally.episodes), tally.done, 24), self._status(tally))
        return line

    def _status(self, tally: Tally) -> str:
        parts = [
            f"{tally.done:,}/{tally.episodes:,}",
            plural("{n:,} call", "{n:,} calls", tally.calls),
            phrase("{n:,} failed", n=tally.failures),
        ]
        if tally.retries:
            parts.append(plural("{n:,} retry", "{n:,} retries", tally.retries))
        if tally.dollars:
            parts.append(dollars(tally.dollars))
        if batches := list(tally.batches.values()):
            done, lines = map(sum, zip(*batches, strict=True))
            parts.append(
                plural(
                    "waiting for {n:,} batch ({done:,}/{lines:,})",
                    "waiting for {n:,} batches ({done:,}/{lines:,})",
                    len(batches),
                    done=done,
                    lines=lines,
                )
            )
        elif tally.done:
            seconds = (time.monotonic() - self._started) * (tally.episodes / tally.done - 1)
            parts.append(phrase("{time} left", time=timedelta(seconds=round(seconds))))
        return ", ".join(map(shown, parts))
