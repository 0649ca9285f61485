"""Running one of a suite's own tool functions for a model."""

import asyncio
import copy
import inspect
import json
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from functools import partial
from typing import Any

from stakes.messages import ToolCall


async def result_of(call: ToolCall, functions: Mapping[str, Callable[..., Any]]) -> str:
    """The text that the model gets. A call that cannot work gets an error, as from a real tool."""
    arguments = {} if call.arguments is None else call.arguments
    if call.name not in functions:
        return f"Error: there is no tool named {call.name!r}."
    if not isinstance(arguments, dict):
        return "Error: the arguments are not a valid JSON object."
    # A copy, so that the function cannot change what the transcript holds.
    bound = partial(functions[call.name], **copy.deepcopy(arguments))
    try:
        result = await _on_daemon_thread(bound)
        if inspect.isawaitable(result):
            result = await result
        if not isinstance(result, str):
            result = json.dumps(result, ensure_ascii=False, default=str)
    except Exception as error:
        result = f"Error: {type(error).__name__}: {error}"
    return str(result).encode(errors="replace").decode()


async def _on_daemon_thread(function: Callable[[], Any]) -> Any:
    """An executor would wait at exit for a tool that hangs."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(function())
        except (StopIteration, SystemExit) as error:  # which an event loop cannot pass on
            future.set_exception(RuntimeError(repr(error)))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=work, name="stakes-tool", daemon=True).start()
    return await asyncio.wrap_future(future)
