"""Shows how far a download or conversion is: a bar on a terminal, and a few lines elsewhere."""

import contextlib
import sys
from collections.abc import Callable, Iterator

from msgspec import Struct

from stakes.models.base import Notify


class ProgressStep(Struct, frozen=True):
    label: str
    done: float | None = None  # a fraction, where one is known


Report = Callable[[ProgressStep], None]


@contextlib.contextmanager
def show_progress(notify: Notify) -> Iterator[Report]:
    if sys.stderr is not None and sys.stderr.isatty():
        with _bars() as report:
            yield report
        return
    shown: dict[str, int] = {}

    def say(step: ProgressStep) -> None:
        quarters = int(4 * (step.done or 0))
        if quarters > shown.get(step.label, -1):
            shown[step.label] = quarters
            notify(f"{step.label}: {25 * quarters}%" if quarters else step.label)

    yield say


@contextlib.contextmanager
def _bars() -> Iterator[Report]:
    from rich import progress
    from rich.console import Console

    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        redirect_stdout=False,
    )
    tasks: dict[str, progress.TaskID] = {}

    def draw(step: ProgressStep) -> None:
        if step.label not in tasks:
            tasks[step.label] = bars.add_task(step.label, total=None if step.done is None else 1)
        bars.update(tasks[step.label], completed=step.done)

    with bars:
        yield draw
