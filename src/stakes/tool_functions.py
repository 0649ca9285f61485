"""Running one of a suite's own tool functions for a model."""

import asyncio
import inspect
import json
from collections.abc import Callable, Mapping
from typing import Any

from stakes.messages import ToolCall


async def result_of(call: ToolCall, functions: Mapping[str, Callable[..., Any]]) -> str:
    """The text that the model gets. A call that cannot work gets an error, as from a real tool."""
    arguments = {} if call.arguments is None else call.arguments
    if call.name not in functions:
        return f"Error: there is no tool named {call.name!r}."
    if not isinstance(arguments, dict):
        return "Error: the arguments are not a valid JSON object."
    try:
        # A copy, so that the function cannot change what the transcript holds.
        result = await asyncio.to_thread(functions[call.name], **json.loads(json.dumps(arguments)))
        if inspect.isawaitable(result):
            result = await result
        if not isinstance(result, str):
            result = json.dumps(result, ensure_ascii=False, default=str)
    except Exception as error:
        result = f"Error: {type(error).__name__}: {error}"
    return str(result).encode(errors="replace").decode()
