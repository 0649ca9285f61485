"""A model behind an HTTP endpoint, over any of the wire protocols."""

import json
import re
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from stakes.errors import input_error
from stakes.messages import Reply, Timing
from stakes.models import logprobs
from stakes.models.base import CallError, Fault, Model, ModelRequest, Notify, no_tools
from stakes.models.endpoint import Endpoint
from stakes.models.http import faults
from stakes.models.http.anthropic import Messages
from stakes.models.http.gemini import GenerateContent
from stakes.models.http.network import proxy_for, tls_context
from stakes.models.http.openai import ChatCompletions
from stakes.models.http.wire import Draft, Protocol, ReportedError, merged, tool_call
from stakes.models.providers import PROVIDERS, ModelName, provider_at
from stakes.models.reasoning import encodable, finish_reply
from stakes.models.secrets import Secrets
from stakes.models.settings import ModelSpec, Sampling
from stakes.text import Text, phrase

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
        protocol = _PROTOCOLS[self._provider.protocol]
        self._protocol = protocol(named.name, self._provider, endpoint.host)
        self._owner = provider_at(endpoint.host) or self._provider
        self._proxy = proxy_for(endpoint.url)
        schemes = (endpoint.url.scheme, self._proxy.url.partition(":")[0] if self._proxy else "")
        self._tls = tls_context() if "https" in schemes else None
        self._secrets = Secrets([*endpoint.secrets, *(self._proxy.secrets if self._proxy else ())])
        self._transport: Transport | None = None
        try:
            _encode(self._body(ModelRequest((), spec.sampling)))
        except CallError as error:
            raise input_error("{model}: {error}.", model=named, error=error) from None
        except TypeError as error:
            raise input_error(
                "{model}: body is not JSON: {error}.", model=named, error=error
            ) from None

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
            message = phrase(
                "{protocol} has no log-probabilities: leave out logprobs",
                protocol=self._protocol.title,
            )
            raise CallError(message, "parameter", parameter="logprobs")
        body = self._body(request)
        while True:
            draft = Draft()
            problem = await self._send(body, draft)
            if problem is None:
                return self._reply(draft, request.sampling)
            # A refusal of our own choice of dialect is not billed, and is not the user's concern.
            complaint = f"{problem.parameter} {problem.message}"
            if draft.status in (400, 422) and self._protocol.adapt(body, complaint):
                refused, body = body, self._body(request)
                if body != refused:
                    continue
            if request.tools and faults.refuses_tools(problem):
                why = phrase("it cannot take tools: {cause}", cause=problem.message.rstrip(". \n"))
                raise CallError(no_tools(self._secrets.line(why)), "fatal")
            verdict = faults.classify(problem, self._owner.codes)
            if verdict != "blocked" and verdict != "truncated":
                raise self._failure(problem, verdict, draft, request.sampling)
            draft.finish = verdict
            return self._reply(draft, request.sampling)

    def _body(self, request: ModelRequest) -> dict[str, Any]:
        body = self._protocol.body(request, stream=self._connection.stream)
        return merged(merged(body, self._protocol.switch(request.sampling)), request.sampling.body)

    async def _send(self, body: dict[str, Any], draft: Draft) -> faults.ErrorBody | None:
        """None if a whole reply came, else what the endpoint said was wrong."""
        try:
            await self._connect().post(_encode(body), self._protocol.read, draft)
        except CallError as error:
            raise self._error(error.wording, error.fault, draft) from None
        except ReportedError as error:
            (reported,) = error.args
            read = faults.problem_in_body if isinstance(reported, bytes) else faults.problem_in
            return read(None, reported)
        except ValueError:
            # What follows the finish is only the bill, and not worth paying again for.
            return None if draft.finish else self._unreadable(draft)
        if draft.status >= 300:
            return faults.problem_in_body(draft.status, draft.body)
        if draft.finish is not None:
            return None
        if draft.streamed:
            message = phrase("the stream ended before the reply did")
            raise self._error(message, "transient", draft)
        return self._unreadable(draft)

    def _unreadable(self, draft: Draft) -> faults.ErrorBody:
        problem = faults.problem_in_body(None, draft.body)
        if problem.status or self._owner.codes.keys() & set(problem.codes):
            return problem  # an error after all, though not where the protocol puts one
        body = problem.message or phrase("an empty body")
        message = phrase(
            "not a reply in {protocol}: {body}", protocol=self._protocol.title, body=body
        )
        raise self._error(message, "transient", draft)

    def _reply(self, draft: Draft, sampling: Sampling) -> Reply:
        scrub, tokens = self._secrets.scrub, draft.logprobs
        usage = self._protocol.usage(draft.counts)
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
            logprobs=self._secrets.scrub_tokens(logprobs.read(tokens)) if tokens else (),
            tool_calls=tuple(calls),
        )
        reply = finish_reply(reply, sampling.stop)
        if not draft.streamed:
            return replace(reply, timing=Timing(draft.now))
        timing = draft.timing(reply.text, usage, saw_reasoning=bool(reply.reasoning))
        return replace(reply, timing=timing)

    def _failure(
        self, problem: faults.ErrorBody, fault: Fault, draft: Draft, sampling: Sampling
    ) -> CallError:
        parameter = ""
        sent = self._fields_sent(sampling)
        if fault == "request" and not faults.is_too_long(problem):
            parameter = faults.refused_field(problem, sent, self._protocol.model)
        elif draft.status == 403 and "logprobs" in sent:  # as OpenAI's reasoning models refuse
            only = {"logprobs": sent["logprobs"]}
            parameter = faults.refused_field(problem, only, self._protocol.model)
        advice = draft.headers.get("x-should-retry")
        if parameter:
            fault = "parameter"
        elif (fault, advice) in (("transient", "false"), ("request", "true")):
            fault = "transient" if advice == "true" else "request"
        message: Text = f"HTTP {draft.status}"
        if draft.status < 300:
            message = phrase("an error in the reply")
        if hint := self._hint(draft, parameter):
            message = phrase("{error} ({hint})", error=message, hint=hint)
        if problem.message:
            message = phrase("{error}: {cause}", error=message, cause=problem.message)
        error = self._error(message, fault, draft)
        error.parameter = parameter
        error.retry_after = faults.retry_after(draft.headers, problem)
        return error

    def _fields_sent(self, sampling: Sampling) -> dict[str, str]:
        sent = {name: re.escape(name) + r"\b" for name in sampling.body}
        for field, words in faults.SETTING_WORDS.items():
            # Anthropic's protocol always has an output limit.
            always = field == "max_tokens" and self._provider.protocol == "anthropic"
            if always or getattr(sampling, field) is not None:
                sent[field] = words
        return sent

    def _hint(self, draft: Draft, parameter: str) -> Text:
        if 300 <= draft.status < 400:
            return phrase(
                "a redirect to {url}, which is never followed; name the final URL",
                url=draft.headers.get("location", "elsewhere").partition("?")[0],
            )
        if draft.status == 401:
            if self._endpoint.key_variable:
                return phrase("check the key in {name}", name=self._endpoint.key_variable)
            return phrase("no key is set in {name}", name=self._provider.key_variables[0])
        if draft.status == 404:
            if self._provider.protocol == "openai" and not self._endpoint.url.path:
                return phrase("check the model's name and URL, which may need /v1")
            return phrase("check the model's name and URL")
        if parameter == "stream":
            return phrase("try stream={value}", value=str(not self._connection.stream).lower())
        return ""

    def _error(self, message: Text, fault: Fault, draft: Draft) -> CallError:
        usage = self._protocol.usage(draft.counts)
        return CallError(self._secrets.line(message), fault, usage=usage)


def _encode(body: dict[str, Any]) -> bytes:
    try:
        return msgspec.json.encode(body)
    except UnicodeEncodeError:
        return encodable(json.dumps(msgspec.to_builtins(body), ensure_ascii=False)).encode()
