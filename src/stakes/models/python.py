"""A user's own function as a model: `python/module:function` or `python/file.py:function`."""

import asyncio
import contextlib
import copy
import importlib
import importlib.util
import inspect
import json
import math
import os
import sys
import traceback
import zlib
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from functools import partial, reduce
from pathlib import Path
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import msgspec

from stakes.errors import InputError, StakesError, input_error
from stakes.messages import Reply, Timing, ToolCall, Usage
from stakes.models import logprobs
from stakes.models.base import (
    BotSession,
    CallError,
    Model,
    ModelRequest,
    Notify,
    note_unused,
    too_large,
)
from stakes.models.http.wire import declared, usage_in
from stakes.models.prompted import as_call
from stakes.models.providers import parse_name
from stakes.models.python_calls import Attempt, FunctionError
from stakes.models.python_source import never_reads_replies
from stakes.models.reasoning import finish_reply
from stakes.models.secrets import SECRET_NAME, Secrets
from stakes.models.settings import ModelSpec
from stakes.text import Text, joined, listed, phrase

Function = Callable[..., Any]

_NOT_PASSED_ON = ("temperature", "top_p", "max_tokens", "thinking", "body")
_HERE = str(Path(__file__).parent)
_PATIENCE = 30  # the least number of seconds to wait for a call that has timed out
# Calls that timed out, by the loop of their run, where several models may share one function.
_abandoned = WeakKeyDictionary[asyncio.AbstractEventLoop, set[Future[Any]]]()


class PythonModel(Model):
    replayable = False
    ignores_temperature = True

    def __init__(self, spec: ModelSpec, function: Function | None = None) -> None:
        """Given the function itself, the spec's name is only a label."""
        self._spec = spec
        # A bot may change the working directory. That holds only while it is being called.
        self._our_folder = Path.cwd()
        with contextlib.chdir(self._our_folder):
            self._function = _load(parse_name(spec.name).name) if function is None else function
            self._its_folder = Path.cwd()
        self._keywords = _check_signature(self._function, spec.name)
        if "session" in self._keywords:
            self.history, self.takes_system = "kept", False
        else:
            self.ignores_replies = never_reads_replies(self._function)
        self._is_async = inspect.iscoroutinefunction(self._function)
        self._secrets = _environment_secrets()

    def describe(self) -> dict[str, str]:
        return {"endpoint": "a Python function in this process"}

    async def open(self, notify: Notify) -> None:
        note_unused(self._spec, _NOT_PASSED_ON, notify)
        if self._its_folder != self._our_folder:
            os.chdir(self._its_folder)

    async def close(self) -> None:
        os.chdir(self._our_folder)

    async def complete(self, request: ModelRequest) -> Reply:
        seconds = self._spec.connection.timeout
        abandoned = _abandoned.setdefault(asyncio.get_running_loop(), set())
        if request.is_alone:
            await _wait_for(abandoned, max(seconds, _PATIENCE))
        attempt = Attempt(seconds)
        try:
            result = await attempt.run(self._call(request), is_async=self._is_async)
        except FunctionError as error:
            raise CallError(self._secrets.line(_explain(error.args[0])), "transient") from None
        except TimeoutError:
            abandoned.add(attempt.outcome)
            message = phrase("no reply within the timeout of {seconds:g} s", seconds=seconds)
            raise CallError(message, "transient", said="") from None
        return finish_reply(self._reply(result, attempt.latency), request.sampling.stop)

    def _call(self, request: ModelRequest) -> Callable[[], Any]:
        messages = [message.plain() for message in request.messages]
        function, keyword = self._function, self._keywords.get("tools")
        if "session" in self._keywords:
            function = partial(function, session=(request.session or BotSession()).id)
        if keyword and (request.tools or keyword.default is keyword.empty):
            function = partial(function, tools=copy.deepcopy(list(map(declared, request.tools))))
        return partial(function, messages)

    def _reply(self, result: Any, latency: float) -> Reply:
        try:
            reply = _read(result, Timing(latency), self._secrets)
            size = len(reply.text.encode(errors="replace"))
        except Exception as error:  # the object's own properties can raise anything
            cause = error if isinstance(error, _UnusableError) else _explain(error)
            message = phrase("the function's result cannot be used: {cause}", cause=cause)
            raise CallError(self._secrets.line(message), "request") from None
        if size > (limit := self._spec.connection.max_reply_bytes):
            raise CallError(too_large(limit), "request", usage=reply.usage)
        return reply


class _UnusableError(StakesError):
    """What the function returned is not a reply."""


async def _wait_for(abandoned: set[Future[Any]], seconds: float) -> None:
    """A function that timed out is still running, and the user asked for one call at a time."""
    try:
        async with asyncio.timeout(seconds):
            while not all(call.done() for call in abandoned):  # noqa: ASYNC110
                await asyncio.sleep(0.02)
    except TimeoutError:
        why = phrase("a call that timed out is still running, and another would overlap it")
        raise CallError(why, "fatal") from None
    abandoned.clear()


def _explain(error: BaseException) -> Text:
    """The exception's type and message, and the last line of the user's code that it passed."""
    said = ": ".join(filter(None, [type(error).__name__, str(error)]))
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if not frame.f_code.co_filename.startswith(("<", _HERE, sys.prefix, sys.base_prefix)):
            file = Path(frame.f_code.co_filename).name
            return phrase("{error} ({file}, line {line})", error=said, file=file, line=line)
    return said


def _environment_secrets() -> Secrets:
    """The function may use any key in the environment, and quote it in an error."""
    return Secrets(
        value
        for name, value in os.environ.items()
        if SECRET_NAME.fullmatch(name.rpartition("_")[2]) or name.upper().endswith("PASSWORD")
        if len(value) >= 8
    )


def _field(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)


def _read(result: Any, timing: Timing, secrets: Secrets) -> Reply:
    if isinstance(result, str):
        return Reply(secrets.scrub(str.__str__(result)), timing=timing)
    text, calls = _field(result, "text"), _list(result, "tool_calls", secrets)
    if not isinstance(text, str) and not (text is None and calls):
        kind = "None" if result is None else type(result).__name__
        raise _UnusableError(
            phrase("it is {kind}; return a string, or something whose `text` is one", kind=kind)
        )
    confidence = _field(result, "confidence")
    if confidence is not None and not (
        hasattr(confidence, "__float__") and math.isfinite(confidence)
    ):
        raise _UnusableError(phrase("`confidence` must be a number"))
    return Reply(
        text=secrets.scrub(str.__str__(text or "")),
        usage=_usage(_field(result, "usage")),
        timing=timing,
        confidence=None if confidence is None else float(confidence),
        logprobs=_logprobs(result, secrets),
        sources=tuple(_list(result, "sources", secrets)),
        tool_calls=tuple(map(_tool_call, calls)),
    )


def _logprobs(result: Any, secrets: Secrets) -> logprobs.Logprobs:
    if (given := _field(result, "logprobs")) is None:
        return ()
    plain = msgspec.to_builtins(given, enc_hook=_plain)
    if isinstance(plain, dict) and "content" in plain:  # as the OpenAI SDK has them
        plain = plain["content"] or []
    pairs = [_token(entry) for entry in (plain if isinstance(plain, list | tuple) else [None])]
    tokens = logprobs.read(pairs)
    if len(tokens) < len(pairs) or any(value > 1e-3 for _, value in pairs):
        raise _UnusableError(
            phrase("`logprobs` must be a list of (token, number of 0 or less) pairs")
        )
    return secrets.scrub_tokens(tokens)


def _token(entry: Any) -> tuple[Any, Any]:
    if isinstance(entry, dict):
        return entry.get("bytes") or entry.get("token", ""), entry.get("logprob")
    is_pair = isinstance(entry, list | tuple) and len(entry) == 2
    return (entry[0], entry[1]) if is_pair else ("", entry)


def _list(result: Any, name: str, secrets: Secrets) -> list[Any]:
    """A field as plain JSON values, exactly as it will be read back from the store."""
    if (value := _field(result, name)) is None:
        return []
    try:
        text = json.dumps(msgspec.to_builtins(value, enc_hook=_plain), ensure_ascii=False)
    except (TypeError, ValueError, RecursionError) as error:
        message = phrase("`{name}` cannot be stored as JSON ({error})", name=name, error=error)
        raise _UnusableError(message) from None
    plain = secrets.scrub_json(json.loads(text))
    return plain if isinstance(plain, list) else [plain]


def _plain(value: Any) -> Any:
    for method in ("model_dump", "tolist"):  # pydantic, NumPy
        if hasattr(value, method):
            return getattr(value, method)()
    if isinstance(value, Mapping):
        return dict(value)
    if not callable(value) and getattr(value, "__dict__", None):
        return {name: field for name, field in vars(value).items() if not name.startswith("_")}
    raise TypeError(f"it holds a {type(value).__name__}")


def _tool_call(given: Any) -> ToolCall:
    if call := ToolCall(given) if isinstance(given, str) else as_call(given):
        return call
    raise _UnusableError(phrase("each of `tool_calls` needs a `name`"))


def _usage(usage: Any) -> Usage | None:
    counts = msgspec.to_builtins(usage, enc_hook=_plain)
    if counts in (None, {}):
        return None
    if isinstance(usage, Usage):
        counts = {"input": 0} | counts  # its zeros are left out
    if (read := usage_in(counts)) is None:
        raise _UnusableError(phrase("`usage` must give token counts as `input` and `output`"))
    return read


def _check_signature(function: Any, label: str) -> dict[str, inspect.Parameter]:
    """Gives `tools` and `session`, if it names them: with **keywords it may drop them unseen."""
    if not callable(function):
        kind = type(function).__name__
        raise input_error("{model} is a {kind}, not a function.", model=label, kind=kind)
    try:
        signature = inspect.signature(function)
        keywords = {
            name: each
            for name, each in list(signature.parameters.items())[1:]
            if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
            if name == "tools" or (name == "session" and _takes_an_id(each))
        }
        signature.bind([], **keywords)
    except TypeError:
        raise input_error(
            "{model} must take one argument, the list of messages.", model=label
        ) from None
    except ValueError:
        return {}  # some built-in callables have no signature
    return keywords


def _takes_an_id(session: inspect.Parameter) -> bool:
    """One that already holds an object, such as an HTTP session, is the function's own."""
    return session.default is session.empty or isinstance(session.default, str | int | None)


def _load(target: str) -> Any:
    where, _, attribute = target.rpartition(":")
    if not where or not all(part.isidentifier() for part in attribute.split(".")):
        raise input_error(
            "python/{target} names no function: write python/module:function or"
            " python/path/to/file.py:function.",
            target=target,
        )
    is_file = where.endswith(".py")
    if is_file and not Path(where).is_file():
        raise input_error("There is no file {file}.", file=where)
    _make_importable(Path.cwd())
    try:
        module = _import_file(Path(where).resolve()) if is_file else importlib.import_module(where)
    except (Exception, SystemExit) as error:
        cause = _environment_secrets().line(_explain(error))
        raise input_error(
            "python/{target}: cannot import {name}: {cause}", target=target, name=where, cause=cause
        ) from None
    try:
        return reduce(getattr, attribute.split("."), module)
    except AttributeError:
        functions = [
            name
            for name, value in vars(module).items()
            if inspect.isfunction(value) and value.__module__ == module.__name__
        ]
        message = phrase("{module} has no {name}.", module=where, name=attribute)
        known = phrase("Its functions are {names}.", names=listed(functions))
        raise InputError(joined([message, known]) if functions else message) from None


def _make_importable(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    importlib.invalidate_caches()


def _import_file(path: Path) -> ModuleType:
    _make_importable(path.parent)  # as when it is run as a script
    # Two bots may both be called bot.py, and a bot may be called json.py.
    name = f"{path.stem}_{zlib.crc32(os.fsencode(path)):08x}".replace(".", "_")
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    assert spec.loader is not None  # the file's name ends in .py
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
