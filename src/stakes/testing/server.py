"""Serves a script on 127.0.0.1, from a thread of its own."""

import asyncio
import inspect
import json
import re
import socket
import threading
from dataclasses import replace
from typing import Self

from aiohttp import web

from stakes.testing import dialects, turns
from stakes.testing.batches import Answer, BatchFaults, BatchService
from stakes.testing.bots import BOTS, Conversations, open_session
from stakes.testing.dialects import Dialect
from stakes.testing.script import Fail, Protocol, Request, Say, Script, words

DIALECTS: dict[Protocol, type[Dialect]] = {**dialects.DIALECTS, **BOTS}
_ROUTES: dict[Protocol, re.Pattern[str]] = {
    "openai": re.compile(r"/chat/completions$"),
    "responses": re.compile(r"/responses$"),
    "embeddings": re.compile(r"/embeddings$"),
    "anthropic": re.compile(r"/v1/messages$"),
    "gemini": re.compile(r"/models/(.+):(generateContent|streamGenerateContent)$"),
}
_KEEP_ALIVE_SECONDS = 0.05
_UNFINISHED = Say("This reply is never finished")


class ScriptedServer:
    """A stand-in for a provider that speaks the OpenAI, Anthropic and Gemini protocols.

    The script is a string, a `Say` or a `Fail`, or a function (sync or async) from a `Request`
    to one of those. If it raises, the client gets a 500, and the exception is raised again
    when the `with` block ends. With a `port`, a later server can resume this one's run.
    `batch_faults` may return a `Fail` for any step of a batch.
    """

    def __init__(
        self, script: Script, *, port: int = 0, batch_faults: BatchFaults | None = None
    ) -> None:
        if not (callable(script) or isinstance(script, str | Say | Fail)):
            raise TypeError("a script is a string, a Say, a Fail, or a function that returns one")
        self.requests: list[Request] = []
        self.peak = 0  # the most requests in flight at once
        self._script = script
        self._conversations = Conversations()
        self._batches = BatchService(self._answer_line, batch_faults)
        self._in_flight = 0
        self._wanted_port = port
        self._port = 0
        self._script_error: BaseException | None = None

    @property
    def url(self) -> str:
        """The base URL, for any of the protocols."""
        if not self._port:
            raise RuntimeError("the server has not started: use it in a with block")
        return f"http://127.0.0.1:{self._port}"

    def model(self, name: str = "scripted", protocol: Protocol = "openai") -> str:
        """The MODEL string that reaches this server."""
        if protocol not in DIALECTS:
            raise ValueError(f"protocol must be one of {', '.join(DIALECTS)}, not {protocol!r}")
        if protocol in ("responses", "embeddings"):
            return f"openai/{name}@{self.url}/v1/{protocol}"
        if protocol in BOTS:
            return f"{protocol}/{name}@{self.url}{BOTS[protocol].base}"
        return f"{protocol}/{name}@{self.url}{'/v1' if protocol == 'openai' else ''}"

    def __enter__(self) -> Self:
        # Clients can connect from here on, and wait in the backlog until the thread is up.
        listener = socket.create_server(("127.0.0.1", self._wanted_port), backlog=4096)
        self._port = listener.getsockname()[1]
        self._loop = asyncio.new_event_loop()
        self._stop = asyncio.Event()
        self._thread = threading.Thread(
            target=self._run, args=(listener,), name="stakes-scripted-server", daemon=True
        )
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join(timeout=10)
        error, self._script_error = self._script_error, None
        if error:
            raise error

    def _run(self, listener: socket.socket) -> None:
        with listener, asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve(listener))

    async def _serve(self, listener: socket.socket) -> None:
        server = web.Server(self._handle, handler_cancellation=True, access_log=None)
        runner = web.ServerRunner(server, shutdown_timeout=0.01)
        await runner.setup()
        await web.SockSite(runner, listener, backlog=4096).start()
        await self._stop.wait()
        await runner.cleanup()

    async def _handle(self, http: web.BaseRequest) -> web.StreamResponse:
        try:
            content = await http.content.read()
            if (response := await self._batches.handle(http, content)) is not None:
                return response
            request = self._parse(http, content)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            return _error(400, f"not a valid request: {error!r}")
        if request is None:
            if (opened := open_session(http)) is not None:
                return opened
            return _error(404, f"nothing is served at {http.method} {http.path}")
        self.requests.append(request)
        self._in_flight += 1
        self.peak = max(self.peak, self._in_flight)
        try:
            step = await self._step(request)
            if isinstance(step, Say):
                self._conversations.answer(request, step.text)
                return await _say(http, DIALECTS[request.protocol](request, step))
            return await _fail(http, DIALECTS[request.protocol](request, _UNFINISHED), step)
        except ConnectionError:
            return web.Response()  # the client has gone
        finally:
            self._in_flight -= 1

    async def _answer_line(
        self, http: web.BaseRequest, path: str, body: bytes, batch: int
    ) -> Answer | None:
        try:
            request = self._parse(http, body, path)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            return 400, {"error": {"message": f"not a valid request: {error!r}"}}
        if request is None:
            return 404, {"error": {"message": f"nothing is served at {path}"}}
        self.requests.append(request := replace(request, batch=batch))
        step = await self._step(request)
        await asyncio.sleep(step.delay)
        if isinstance(step, Say):
            return 200, DIALECTS[request.protocol](request, step).whole()
        failed = DIALECTS[request.protocol](request, _UNFINISHED).error(step)
        return None if step.how == "hang" else (step.status, failed)

    def _parse(self, http: web.BaseRequest, content: bytes, path: str = "") -> Request | None:
        if to_a_bot := self._conversations.hear(http, content, len(self.requests)):
            return to_a_bot
        for protocol, route in _ROUTES.items():
            if http.method == "POST" and (match := route.search(path or http.path)):
                body, gemini = json.loads(content), protocol == "gemini"
                return Request(
                    number=len(self.requests),
                    protocol=protocol,
                    model=match[1] if gemini else body.get("model", ""),
                    messages=turns.messages_in(protocol, body),
                    tools=tuple(turns.tools_in(protocol, body)),
                    stream=match[2].startswith("stream") if gemini else bool(body.get("stream")),
                    path=path or http.path_qs,
                    body=body,
                    headers=http.headers,
                )
        return None

    async def _step(self, request: Request) -> Say | Fail:
        try:
            step = self._script(request) if callable(self._script) else self._script
            if inspect.isawaitable(step):
                step = await step
            if not isinstance(step, str | Say | Fail):
                raise TypeError(f"a script must return a string, a Say or a Fail, not {step!r}")
        except asyncio.CancelledError:
            raise
        except BaseException as error:  # pytest's own failures are not Exceptions
            self._script_error = self._script_error or error
            return Fail(500, f"the script raised {error!r}")
        return Say(step) if isinstance(step, str) else step


def _error(status: int, message: str) -> web.Response:
    return web.json_response({"error": {"message": message}}, status=status)


async def _begin(http: web.BaseRequest, stream: bool, **headers: str) -> web.StreamResponse:
    response = web.StreamResponse(headers=headers)
    response.content_type = "text/event-stream" if stream else "application/json"
    await response.prepare(http)
    return response


async def _say(http: web.BaseRequest, dialect: Dialect) -> web.StreamResponse:
    say = dialect.say
    pieces = [(word, True) for word in words(say.reasoning)]
    pieces += [(word, False) for word in words(say.text)]
    if not dialect.request.stream:
        await asyncio.sleep(say.delay + say.pace * max(0, len(pieces) - 1))
        return web.json_response(dialect.whole())
    response = await _begin(http, True)
    await response.write(dialect.opening())
    loop = asyncio.get_running_loop()
    first = loop.time() + say.delay
    await asyncio.sleep(say.delay)
    unsent = bytearray()
    for position, (word, thought) in enumerate(pieces):
        if say.pace and position:
            await response.write(bytes(unsent))
            unsent.clear()
            await asyncio.sleep(first + position * say.pace - loop.time())  # so as not to drift
        unsent += dialect.word(word, thought=thought)
    await response.write_eof(bytes(unsent) + dialect.closing())
    return response


async def _fail(http: web.BaseRequest, dialect: Dialect, fail: Fail) -> web.StreamResponse:
    await asyncio.sleep(fail.delay)
    headers = dict(fail.headers)
    if fail.retry_after is not None:
        headers["Retry-After"] = f"{fail.retry_after:g}"
    if fail.body is not None:
        body = fail.body.encode() if isinstance(fail.body, str) else fail.body
        return web.Response(status=fail.status, body=body, headers=headers)
    stream = dialect.request.stream
    if fail.how == "status" or (fail.how == "inside" and not stream):
        status = fail.status if fail.how == "status" else 200
        return web.json_response(dialect.error(fail), status=status, headers=headers)
    response = await _begin(http, stream, **headers)
    while fail.how == "hang":
        await response.write(b": keep-alive\n\n" if stream else b"\n")
        await asyncio.sleep(_KEEP_ALIVE_SECONDS)
    if stream:
        await response.write(dialect.opening() + dialect.word(dialect.say.text, thought=False))
    else:
        await response.write(json.dumps(dialect.whole()).encode()[:40])
    if fail.how == "inside":
        await response.write_eof(dialect.event(dialect.error(fail)))
    elif http.transport:
        http.transport.close()
    return response
