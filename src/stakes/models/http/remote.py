"""A model behind an HTTP endpoint, over any of the wire protocols."""

import json
import re
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from stakes.errors import InputError
from stakes.messages import Reply, Timing
from stakes.models import logprobs
from stakes.models.base import CallError, Fault, Model, ModelRequest, Notify, no_tools
from stakes.models.endpoint import Endpoint
from stakes.models.http import faults
from stakes.models.http.anthropic import Messages
from stakes.models.http.gemini import GenerateContent
from stakes.models.http.network import proxy_for, tls_context
from stakes.models.http.openai import ChatCompletions
from stakes.models.http.wire import Exchange, Protocol, ReportedError, merged, tool_call
from stakes.models.providers import PROVIDERS, ModelName, provider_at
from stakes.models.reasoning import encodable, finish_reply
from stakes.models.secrets import Secrets
from stakes.models.settings import ModelSpec, Sampling

if TYPE_CHECKING:  # aiohttp is slow to import, and a dry run or a replay never needs it
    from stakes.models.http.transport import Transport

_PROTOCOLS: dict[str, type[Protocol]] = {
    "openai": ChatCompletions,
    "anthropic": Messages,
    "gemini": GenerateContent,
}


class RemoteModel(Model):
    def __init__(self, named: ModelName, spec: ModelSpec) -> None:
        self._provider = PROVIDERS[named.provider]
        self._connection = spec.connection
        self._endpoint = endpoint = Endpoint(named, spec.connection)
        self._protocol = _PROTOCOLS[self._provider.protocol](
            named.name, self._provider, endpoint.host
        )
        self._owner = provider_at(endpoint.host) or self._provider
        self._proxy = proxy_for(endpoint.url)
        schemes = (endpoint.url.scheme, self._proxy.url.partition(":")[0] if self._proxy else "")
        self._tls = tls_context() if "https" in schemes else None
        self._secrets = Secrets([*endpoint.secrets, *(self._proxy.secrets if self._proxy else ())])
        self._transport: Transport | None = None
        try:
            _encode(self._body(ModelRequest((), spec.sampling)))
        except CallError as error:
            raise InputError(f"{named.provider}/{named.name}: {error}.") from None
        except TypeError as error:
            raise InputError(f"{named.provider}/{named.name}: body is not JSON: {error}.") from None

    def describe(self) -> dict[str, str]:
        facts = {"endpoint": self._secrets.scrub(self._endpoint.url.geturl())}
        if region := self._owner.hosts.get(self._endpoint.host):
            facts["region"] = region
        return facts | self._protocol.describe()

    async def open(self, notify: Notify) -> None:
        self._connect()

    def _connect(self) -> "Transport":
        if self._transport is None:
            from stakes.models.http.transport import Transport

            base = self._endpoint.url
            target = self._protocol.target(base.path, stream=self._connection.stream)
            path, _, query = target.partition("?")
            url = base._replace(path=path, query="&".join(filter(None, [query, base.query])))
            headers = {"content-type": "application/json", "user-agent": "stakes"}
            headers |= self._protocol.headers | self._endpoint.headers
            self._transport = Transport(
                url.geturl(), headers, self._connection, self._proxy, self._tls
            )
        return self._transport

    async def close(self) -> None:
        transport, self._transport = self._transport, None
        if transport:
            await transport.close()

    async def complete(self, request: ModelRequest) -> Reply:
        if request.sampling.logprobs and not self._protocol.has_logprobs:
            message = f"{self._protocol.title} has no log-probabilities: leave out logprobs"
            raise CallError(message, "parameter", parameter="logprobs")
        body = self._body(request)
        while True:
            exchange = Exchange()
            problem = await self._send(body, exchange)
            if problem is None:
                return self._reply(exchange, request.sampling)
            # A refusal of our own choice of dialect is not billed, and is not the user's concern.
            complaint = f"{problem.parameter} {problem.message}"
            if exchange.status in (400, 422) and self._protocol.adapt(body, complaint):
                refused, body = body, self._body(request)
                if body != refused:
                    continue
            if request.tools and faults.refuses_tools(problem):
                raise no_tools(self._secrets.line(f"it cannot take tools: {problem.message}"))
            verdict = faults.judge(problem, self._owner.codes)
            if verdict != "blocked" and verdict != "truncated":
                raise self._failure(problem, verdict, exchange, request.sampling)
            exchange.draft.finish = verdict
            return self._reply(exchange, request.sampling)

    def _body(self, request: ModelRequest) -> dict[str, Any]:
        sampling = request.sampling
        body = self._protocol.body(request.messages, sampling, stream=self._connection.stream)
        if request.tools:
            body["tools"] = self._protocol.tools(request.tools)
        for extra in (self._protocol.switch(sampling), sampling.body):
            if extra:
                body = merged(body, extra)
        return body

    async def _send(self, body: dict[str, Any], exchange: Exchange) -> faults.ErrorBody | None:
        """None if a whole reply came, else what the endpoint said was wrong."""
        try:
            await self._connect().post(_encode(body), self._protocol.read, exchange)
        except CallError as error:
            raise self._error(str(error), error.fault, exchange) from None
        except ReportedError as error:
            (reported,) = error.args
            read = faults.problem_in_body if isinstance(reported, bytes) else faults.problem_in
            return read(None, reported)
        except ValueError:
            # What follows the finish is only the bill, and not worth paying again for.
            return None if exchange.draft.finish else self._unreadable(exchange)
        if exchange.status >= 300:
            return faults.problem_in_body(exchange.status, exchange.body)
        if exchange.draft.finish is not None:
            return None
        if exchange.draft.streamed:
            raise self._error("the stream ended before the reply did", "transient", exchange)
        return self._unreadable(exchange)

    def _unreadable(self, exchange: Exchange) -> faults.ErrorBody:
        problem = faults.problem_in_body(None, exchange.body)
        if problem.status or self._owner.codes.keys() & set(problem.codes):
            return problem  # an error after all, though not where the protocol puts one
        what = problem.message or "an empty body"
        raise self._error(f"not a reply in {self._protocol.title}: {what}", "transient", exchange)

    def _reply(self, exchange: Exchange, sampling: Sampling) -> Reply:
        draft, scrub = exchange.draft, self._secrets.scrub
        usage = self._protocol.usage(draft.counts)
        tokens = logprobs.read(draft.logprobs) if draft.logprobs else ()
        if tokens and scrub(spelt := "".join(token for token, _ in tokens)) != spelt:
            tokens = ()  # they spell out a key
        calls = [
            tool_call(scrub(name), scrub("".join(arguments)))
            for name, *arguments in draft.tools.values()
        ]
        reply = Reply(
            text=scrub("".join(draft.text)),
            reasoning=scrub("".join(draft.reasoning)),
            finish=draft.finish or "stop",
            usage=usage,
            served=scrub(encodable(draft.served)),
            logprobs=tokens,
            tool_calls=tuple(calls),
        )
        reply = finish_reply(reply, sampling.stop)
        if not draft.streamed:
            return replace(reply, timing=Timing(draft.now))
        timing = draft.timing(reply.text, usage, saw_reasoning=bool(reply.reasoning))
        return replace(reply, timing=timing)

    def _failure(
        self, problem: faults.ErrorBody, fault: Fault, exchange: Exchange, sampling: Sampling
    ) -> CallError:
        parameter = ""
        sent = self._fields_sent(sampling)
        if fault == "request" and not faults.is_too_long(problem):
            parameter = faults.refused_field(problem, sent, self._protocol.model)
        elif exchange.status == 403 and "logprobs" in sent:  # as OpenAI's reasoning models refuse
            only = {"logprobs": sent["logprobs"]}
            parameter = faults.refused_field(problem, only, self._protocol.model)
        advice = exchange.headers.get("x-should-retry")
        if parameter:
            fault = "parameter"
        elif (fault, advice) in (("transient", "false"), ("request", "true")):
            fault = "transient" if advice == "true" else "request"
        where = f"HTTP {exchange.status}" if exchange.status >= 300 else "an error in the reply"
        hint = self._hint(exchange, parameter)
        message = where + (f" ({hint})" if hint else "")
        error = self._error(": ".join(filter(None, [message, problem.message])), fault, exchange)
        error.parameter = parameter
        error.retry_after = faults.retry_after(exchange.headers, problem)
        return error

    def _fields_sent(self, sampling: Sampling) -> dict[str, str]:
        sent = {name: re.escape(name) + r"\b" for name in sampling.body}
        for field, words in self._protocol.field_words:
            # Anthropic's protocol always has an output limit.
            always = field == "max_tokens" and self._provider.protocol == "anthropic"
            if always or getattr(sampling, field) is not None:
                sent[field] = words
        return sent

    def _hint(self, exchange: Exchange, parameter: str) -> str:
        if 300 <= exchange.status < 400:
            place = exchange.headers.get("location", "elsewhere").partition("?")[0]
            return f"a redirect to {place}, which is never followed; name the final URL"
        if exchange.status == 401:
            if self._endpoint.key_variable:
                return f"check the key in {self._endpoint.key_variable}"
            return f"no key is set in {self._provider.key_variables[0]}"
        if exchange.status == 404:
            bare = self._provider.protocol == "openai" and not self._endpoint.url.path
            return "check the model's name and URL" + (", which may need /v1" if bare else "")
        if parameter == "stream":
            return f"try stream={str(not self._connection.stream).lower()}"
        return ""

    def _error(self, message: str, fault: Fault, exchange: Exchange) -> CallError:
        usage = self._protocol.usage(exchange.draft.counts)
        return CallError(self._secrets.line(message), fault, usage=usage)


def _encode(body: dict[str, Any]) -> bytes:
    try:
        return msgspec.json.encode(body)
    except UnicodeEncodeError:
        return encodable(json.dumps(msgspec.to_builtins(body), ensure_ascii=False)).encode()
