"""Why no more calls are sent, to one model or to any."""

import asyncio

from stakes.models.base import Notify
from stakes.text import Text

_EVERY_MODEL = ""


class Stopped(BaseException):
    """The call will not be made. A BaseException, so that a suite's own `except` lets it by."""


class Stops:
    def __init__(self, notify: Notify) -> None:
        self._notify = notify
        self._stopped: set[str] = set()
        # The model's name, for each call that is waiting and has cost nothing yet.
        self.unsent: dict[asyncio.Task[object], str] = {}

    def applies_to(self, model: str) -> bool:
        return _EVERY_MODEL in self._stopped or model in self._stopped

    def stop(self, why: Text, model: str = _EVERY_MODEL) -> Stopped:
        """Cancel the calls that are waiting. Those in flight are paid for, and still finish."""
        if not self.applies_to(model):
            self._stopped.add(model)
            self._notify(why)
        for task, name in self.unsent.items():
            if model in (_EVERY_MODEL, name) and task is not asyncio.current_task():
                task.cancel()
        return Stopped()
