"""Shows how far a download or conversion is: a bar on a terminal, and a few lines elsewhere."""

import contextlib
import sys
from collections.abc import Callable, Iterator

from msgspec import Struct

from stakes.models.base import Notify
from stakes.text import Text, shown


class ProgressStep(Struct, frozen=True):
    label: Text
    done: float | None = None  # a fraction, where one is known


Report = Callable[[ProgressStep], None]


def show_progress(notify: Notify) -> contextlib.AbstractContextManager[Report]:
    if sys.stderr is not None and sys.stderr.isatty():
        return _bars()
    told: dict[str, int] = {}

    def tell(step: ProgressStep) -> None:
        label, quarters = shown(step.label), int(4 * (step.done or 0))
        if quarters > told.get(label, -1):
            told[label] = quarters
            notify(f"{label}: {25 * quarters}%" if quarters else label)

    return contextlib.nullcontext(tell)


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
        if (label := shown(step.label)) not in tasks:
            tasks[label] = bars.add_task(label, total=None if step.done is None else 1)
        bars.update(tasks[label], completed=step.done)

    with bars:
        yield draw
