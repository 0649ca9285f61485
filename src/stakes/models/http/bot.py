"""A team's bot behind a JSON API: `http/NAME@URL`, and the platforms in `bots.toml`."""

import json
import re
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from stakes.errors import error_at
from stakes.messages import Reply, Timing
from stakes.models.base import (
    BotSession,
    CallError,
    Fault,
    Model,
    ModelRequest,
    Notify,
    note_unused,
)
from stakes.models.endpoint import Endpoint
from stakes.models.http import faults
from stakes.models.http.bot_reply import TEXT_PATHS, BotReply, compile_paths
from stakes.models.http.bot_request import SESSION, BodyTemplate, address, placeholders
from stakes.models.http.link import Link
from stakes.models.http.wire import Draft, ReportedError, merged
from stakes.models.providers import PLATFORMS, ModelName
from stakes.models.reasoning import encodable, finish_reply
from stakes.models.secrets import Secrets, is_plain_header
from stakes.models.settings import ModelSpec
from stakes.text import Text, phrase

if TYPE_CHECKING:
    from stakes.models.http.transport import Transport

_NO_ROUTE = re.compile(r"40[45]:? (?:Not Found|Method Not Allowed)")
_LENGTH_OF_A_KEY = 16


class HttpBot(Model):
    replayable = False  # its prompts and documents change behind the same name
    takes_tools = False
    ignores_temperature = True

    def __init__(self, named: ModelName, spec: ModelSpec) -> None:
        self._named, self._spec = named, spec
        self._platform = platform = PLATFORMS[named.provider]
        self._endpoint = endpoint = Endpoint(named, spec.connection)
        body = merged(platform.body, {} if spec.connection.stream else platform.unstreamed)
        body = merged(body, msgspec.to_builtins(spec.sampling.body))
        self._template = BodyTemplate(body, named, endpoint)
        self._paths = compile_paths(platform.paths | spec.sampling.paths, named)
        self._proven: set[str] = set()  # the paths that have found something in some reply
        self._is_older = False
        uses = self._template.uses
        elsewhere = [platform.route, named.url, *endpoint.headers.values()]
        if uses.intersection(SESSION) or any("{session}" in text for text in elsewhere):
            self.history = "kept"
        elif spec.sampling.paths.get("session"):
            why = phrase(
                "paths.session is set, so send that id back: put {{session}} in the body, a header"
                " or the URL."
            )
            raise error_at(named, why)
        elif "{messages}" not in uses:
            self.history = "none"
        self.takes_system = self.history == "given" or "{system}" in uses
        self._link = Link(endpoint, spec.connection)
        self._transport: Transport | None = None
        # Any header may hold a key. A short value is left in replies, where it may be a word.
        typed = [v for k, v in spec.connection.headers.items() if not is_plain_header(k, v)]
        words = [word for value in typed for word in re.split(r"[\s;=]+", value)]
        known = self._link.secrets
        self._in_errors = Secrets([*known, *words])
        self._in_replies = Secrets([*known, *(w for w in words if len(w) >= _LENGTH_OF_A_KEY)])

    def describe(self) -> dict[str, str]:
        facts = {"endpoint": self._in_replies.scrub(self._endpoint.url.geturl())}
        if region := self._platform.hosts.get(self._endpoint.host):
            facts["region"] = region
        return facts

    async def open(self, notify: Notify) -> None:
        note_unused(self._spec, ("temperature", "top_p", "max_tokens", "thinking"), notify)

    async def close(self) -> None:
        transport, self._transport = self._transport, None
        if transport:
            await transport.close()

    async def complete(self, request: ModelRequest) -> Reply:
        session, older = request.session or BotSession(), self._platform.older
        was_older = self._is_older
        try:
            if was_older and session.remote is None:
                # Asked a question outside a session, that route would reply with its greeting.
                paths = {"reply": older["session"], "error": self._platform.paths["error"]}
                values = self._values(request, session)
                opened = BotReply(compile_paths(paths, self._named))
                await self._post(older["opening"], {"name": values["{user}"]}, values, opened)
                session.remote = opened.text
            return await self._say(
                request, session, older["route"] if was_older else self._platform.route
            )
        except _RefusedError as refusal:
            reply: Reply = refusal.args[0]
            return reply
        except _NoRouteError:
            if was_older:
                raise
            self._is_older = True
            return await self.complete(request)

    def _values(self, request: ModelRequest, session: BotSession) -> dict[str, Any]:
        return placeholders(
            request, session, self._named.name, is_ours="session" not in self._paths
        )

    async def _say(self, request: ModelRequest, session: BotSession, route: str) -> Reply:
        values, got = self._values(request, session), BotReply(self._paths)
        draft = await self._post(route, self._template.fill(values), values, got)
        has_ended = bool(draft.finish or got.is_done)
        if draft.streamed and "end" in self._paths and not has_ended:
            raise self._error(phrase("the stream ended before the reply did"), "transient", got)
        if got.session is not None:
            session.remote = got.session
        self._check_paths(got, session, has_ended=has_ended)
        scrub, sources = self._in_replies.scrub, got.sources
        if form := self._platform.source_id:
            sources = [
                {"id": form.format(n), **s} if isinstance(s, dict) else s
                for n, s in enumerate(sources)
            ]
        reply = Reply(
            text=scrub(got.text),
            reasoning=scrub("".join(draft.reasoning)),
            finish="truncated" if "truncated" in got.found else "stop",
            usage=got.usage,
            sources=tuple(self._in_replies.scrub_json(sources)),
        )
        reply = finish_reply(reply, request.sampling.stop)
        if not draft.streamed:
            return replace(reply, timing=Timing(draft.now))
        timing = draft.timing(reply.text, got.usage, saw_reasoning=bool(reply.reasoning))
        return replace(reply, timing=timing)

    def _check_paths(self, got: BotReply, session: BotSession, *, has_ended: bool) -> None:
        """A path that has never found anything is wrong. For one that has, the call is retried."""
        own = [name for name in self._spec.sampling.paths if name in self._paths]
        self._proven |= got.found
        missing = [
            name for name in own if name in ("sources", "usage") and name not in self._proven
        ]
        if self.history == "kept" and "session" in self._paths and session.remote is None:
            missing.insert(0, "session")
        # A stream may end with no text, and that is an empty reply.
        is_trusted = not set(own).difference(self._proven).intersection(TEXT_PATHS)
        if not got.found.intersection(TEXT_PATHS) and not (has_ended and is_trusted):
            missing.insert(0, next(name for name in TEXT_PATHS if name in self._paths))
        for name in missing:
            why = phrase(
                "paths.{name} finds nothing that it can use; correct it, and start a new run. The"
                " reply: {reply}",
                name=name,
                reply=got.shown or phrase("an empty body"),
            )
            raise self._error(why, "transient" if name in self._proven else "fatal", got)

    async def _post(self, route: str, body: Any, values: dict[str, Any], got: BotReply) -> Draft:
        draft = Draft()
        draft.ends_at_done = False
        session = str(values["{session_or_empty}"])
        headers = {
            name: value.replace("{session}", session)
            for name, value in self._endpoint.headers.items()
            if session or value != "{session}"
        }
        payload = encodable(json.dumps(body, ensure_ascii=False)).encode()
        url = address(self._endpoint.url, route, values)
        self._transport = self._transport or self._link.transport(url, {})
        try:
            await self._transport.post(payload, got.read, draft, url=url, headers=headers)
        except CallError as error:
            failure = self._error(error.wording, error.fault, got)
            if failure.said is None and not got.usage:
                failure.said = error.said  # a bot that timed out goes on without us
            raise failure from None
        except ReportedError as error:
            raise self._failure(faults.problem_in(None, error.args[0]), draft, got) from None
        except ValueError:
            said = faults.problem_in_body(None, draft.body).message
            why = phrase("the reply is not JSON: {reply}", reply=said)
            fault: Fault = "transient" if self._proven or draft.streamed else "fatal"
            raise self._error(why, fault, got) from None
        if draft.status >= 300:
            raise self._failure(faults.problem_in_body(draft.status, draft.body), draft, got)
        return draft

    def _failure(self, problem: faults.ErrorBody, draft: Draft, got: BotReply) -> Exception:
        fault = faults.classify(problem, self._platform.codes)
        if fault == "blocked" or fault == "truncated":
            return _RefusedError(Reply(finish=fault, usage=got.usage, timing=Timing(draft.now)))
        why = self._link.explain(draft, problem)
        is_missing = draft.status in (404, 405) or _NO_ROUTE.search(problem.message)
        if is_missing and self._platform.older and (self._is_older or not self._proven):
            return _NoRouteError(self._in_errors.line(why), "fatal")
        if draft.status == 404 and self._proven:  # the bot has lost the session
            fault = "transient"
        error = self._error(why, fault, got)
        error.retry_after = faults.retry_after(draft.headers, problem)
        return error

    def _error(self, message: Text, fault: Fault, got: BotReply) -> CallError:
        unbilled = got.text if got.found and not got.usage else None
        return CallError(self._in_errors.line(message), fault, usage=got.usage, said=unbilled)


class _NoRouteError(CallError):
    """The server may be of a version that has the older route."""


class _RefusedError(Exception):
    """An error that is an outcome, such as a content filter's. Its argument is the reply."""
