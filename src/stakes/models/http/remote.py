"""A model behind an HTTP endpoint, over any of the wire protocols."""

import itertools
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
from stakes.models.http.link import Link
from stakes.models.http.openai import ChatCompletions
from stakes.models.http.responses import ResponsesApi
from stakes.models.http.wire import Draft, Protocol, ReportedError, merged, tool_call
from stakes.models.providers import PROVIDERS, ModelName, provider_at
from stakes.models.reasoning import encodable, finish_reply
from stakes.models.secrets import Secrets
from stakes.models.settings import ModelSpec, Sampling
from stakes.models.tokens import guess_tokens
from stakes.text import Text, phrase

if TYPE_CHECKING:
    from stakes.models.http.transport import Transport

QUEUE_FULL = "token_limit_exceeded"  # the code of a batch that does not fit beside the others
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
        self._responses = ResponsesApi(named.name, self._provider, endpoint.host)
        # By whether tools are offered, the protocol that the endpoint has sent us to.
        self._sent_to: dict[bool, Protocol] = {}
        self._sampling = spec.sampling
        self._notify: Notify = lambda _: None
        self.marks_cache = bool(self._protocol.cache)
        ignored = self._protocol.quirks.ignores_temperature
        thinks = spec.sampling.thinking != "off"
        self.ignores_temperature = ignored == "always" or (ignored == "thinking" and thinks)
        if spec.sampling.api and self._provider.protocol != "openai":
            raise input_error("{model} has one protocol only: leave out api.", model=named)
        self._owner = provider_at(endpoint.host) or self._provider
        self.batch_limits = self._owner.batch if self._provider.batch else None
        self.batches = self.batch_limits is not None
        self._link = Link(endpoint, spec.connection)
        self._secrets = Secrets(self._link.secrets)
        self._transports: dict[Protocol, Transport] = {}
        try:
            encoded(self.body(ModelRequest((), spec.sampling), stream=False))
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
        plain, with_tools = (self._wire(self._sampling, has_tools=has) for has in (False, True))
        facts |= plain.describe()
        if with_tools is not plain:
            facts["protocol"] += f" ({with_tools.title} where tools are offered)"
        return facts

    async def open(self, notify: Notify) -> None:
        self._notify = notify
        self._connect(self._wire(self._sampling, has_tools=False))

    def _connect(self, wire: Protocol) -> "Transport":
        if wire not in self._transports:
            target = wire.target(self._endpoint.url.path, stream=self._connection.stream)
            self._transports[wire] = self._transport(wire, target)
        return self._transports[wire]

    def _transport(self, wire: Protocol, target: str) -> "Transport":
        base, (path, _, query) = self._endpoint.url, target.partition("?")
        url = base._replace(path=path, query="&".join(filter(None, [query, base.query])))
        return self._link.transport(url.geturl(), wire.headers | self._endpoint.headers)

    async def close(self) -> None:
        while self._transports:
            await self._transports.popitem()[1].close()

    def wire(self, request: ModelRequest) -> Protocol:
        """The protocol that this request goes by."""
        return self._wire(request.sampling, has_tools=bool(request.tools))

    def _wire(self, sampling: Sampling, *, has_tools: bool) -> Protocol:
        api = sampling.api or (
            "responses" if self._endpoint.url.path.endswith("/responses") else ""
        )
        if api or self._provider.protocol != "openai":
            return self._responses if api == "responses" else self._protocol
        when = self._protocol.quirks.responses
        is_off = sampling.thinking == "off" or sampling.body.get("reasoning_effort") == "none"
        is_needed = sampling.thinking == "max" or (has_tools and not is_off)
        by_name = when == "always" or (when == "tools" and is_needed)
        return self._sent_to.get(has_tools, self._responses if by_name else self._protocol)

    def body(self, request: ModelRequest, *, stream: bool) -> dict[str, Any]:
        wire = self.wire(request)
        body = wire.body(request, stream=stream)
        return merged(merged(body, wire.switch(request.sampling)), request.sampling.body)

    def _check(self, request: ModelRequest) -> None:
        if request.sampling.logprobs and not self._protocol.has_logprobs:
            message = phrase(
                "{protocol} has no log-probabilities: leave out logprobs",
                protocol=self._protocol.title,
            )
            raise CallError(message, "parameter", parameter="logprobs")

    async def complete(self, request: ModelRequest) -> Reply:
        self._check(request)
        stream = self._connection.stream
        body, refused = self.body(request, stream=stream), []
        while True:
            wire, draft = self.wire(request), Draft()
            try:
                await self._connect(wire).post(encoded(body), wire.read, draft)
                problem = self._problem(wire, draft, None)
            except (ReportedError, ValueError) as error:
                problem = self._problem(wire, draft, error)
            except CallError as error:
                began = error.said is not None
                raise self._error(error.wording, error.fault, wire, draft, began=began) from None
            # A refusal of our own choice of dialect is not billed, and is not the user's concern.
            if problem and draft.status in (400, 404, 422, 500):
                refused.append(body)
                self._adapt(wire, request, body, problem)
                if (body := self.body(request, stream=stream)) not in refused:
                    continue
            return self._outcome(wire, request, draft, problem)

    def line(self, request: ModelRequest) -> tuple[str, bytes]:
        """The path and the body, for a batch."""
        self._check(request)
        target = self.wire(request).target(self._endpoint.url.path, stream=False)
        return target, encoded(self.body(request, stream=False))

    async def fetch(self, target: str, data: bytes | None = None, kind: str = "") -> bytes:
        """One request about a batch. They are far apart, so each has a connection of its own."""
        wire, draft = self._protocol, Draft()
        try:
            await self._transport(wire, target).fetch_once(data, kind, draft)
        except CallError as error:
            raise self._error(error.wording, error.fault, wire, draft) from None
        return self._body_of(draft)

    def _body_of(self, draft: Draft) -> bytes:
        """For a request that is no chat, where every refusal is an error."""
        if draft.status < 300:
            return draft.body
        problem = faults.problem_in_body(draft.status, draft.body)
        verdict = faults.classify(problem, self._owner.codes)
        fault = "fatal" if verdict == "blocked" or verdict == "truncated" else verdict
        failure = self._failure(problem, fault, self._protocol, draft, Sampling())
        failure.status = 413 if QUEUE_FULL in problem.codes else draft.status
        raise failure

    def read(self, request: ModelRequest, status: int, body: bytes) -> Reply:
        """The reply in a whole response that came some other way, or else its CallError."""
        wire, draft, raised = self.wire(request), Draft(), None
        draft.status, draft.body = status, body
        try:
            if status < 300:
                wire.read(body, draft)
        except (ReportedError, ValueError) as error:
            raised = error
        if problem := self._problem(wire, draft, raised):
            self._adapt(wire, request, self.body(request, stream=False), problem)
        return replace(self._outcome(wire, request, draft, problem), timing=None)

    def _adapt(
        self, wire: Protocol, request: ModelRequest, sent: dict[str, Any], problem: faults.ErrorBody
    ) -> None:
        wire.adapt(sent, f"{problem.parameter} {problem.message}")
        if wire.name == "openai" and faults.needs_responses(problem):
            self._sent_to[bool(request.tools)] = self._responses
        elif wire.name == "responses" and problem.status == 404:  # a gateway may have no such route
            self._sent_to[bool(request.tools)] = self._protocol

    def _problem(
        self, wire: Protocol, draft: Draft, raised: Exception | None
    ) -> faults.ErrorBody | None:
        """None if a whole reply came, else what the endpoint said was wrong."""
        if isinstance(raised, ReportedError):
            return faults.problem_in(None, raised.args[0])
        if draft.status >= 300:
            return faults.problem_in_body(draft.status, draft.body)
        if draft.finish:  # what follows it is only the bill, and not worth paying again for
            return None
        if draft.streamed and not raised:
            message = phrase("the stream ended before the reply did")
            raise self._error(message, "transient", wire, draft, began=True)
        problem = faults.problem_in_body(None, draft.body)
        if problem.status or self._owner.codes.keys() & set(problem.codes):
            return problem  # an error after all, though not where the protocol puts one
        body = problem.message or phrase("an empty body")
        message = phrase("not a reply in {protocol}: {body}", protocol=wire.title, body=body)
        raise self._error(message, "transient", wire, draft)

    def _outcome(
        self, wire: Protocol, request: ModelRequest, draft: Draft, problem: faults.ErrorBody | None
    ) -> Reply:
        if problem:
            if request.tools and faults.refuses_tools(problem):
                why = phrase("it cannot take tools: {cause}", cause=problem.message.rstrip(". \n"))
                raise CallError(no_tools(self._secrets.line(why)), "fatal")
            verdict = faults.classify(problem, self._owner.codes)
            if wire.name == "openai" and faults.needs_responses(problem):
                verdict = "fatal"
            if verdict != "blocked" and verdict != "truncated":
                raise self._failure(problem, verdict, wire, draft, request.sampling)
            draft.finish = verdict
        elif draft.failure:
            fault, reason = draft.failure
            message = phrase("the reply ended with the finish reason {reason}", reason=reason)
            raise self._error(message, fault, wire, draft)
        reply = self._reply(wire, request, draft)
        if limit := wire.quirks.cuts_prompt_at:
            read = reply.usage.input + reply.usage.cached if reply.usage else 0
            if read <= limit < 0.75 * guess_tokens(request.messages, request.tools):
                self._notify(
                    phrase(
                        "{name} seems to have cut a prompt at its context of {limit:,} tokens."
                        " Start the server with a larger OLLAMA_CONTEXT_LENGTH, and run again with"
                        " --fresh.",
                        name=wire.model,
                        limit=limit,
                    )
                )
        return reply

    def _reply(self, wire: Protocol, request: ModelRequest, draft: Draft) -> Reply:
        scrub, tokens = self._secrets.scrub, draft.logprobs
        usage = wire.usage(draft.counts)
        limit = request.sampling.max_tokens
        if wire is self._responses and usage and limit and usage.output >= limit:
            wire.finish(draft, "max_output_tokens")  # llama.cpp calls such a reply completed
        calls = [
            tool_call(scrub(name), scrub("".join(arguments)), scrub(draft.ids.get(which, "")))
            for which, (name, *arguments) in draft.tools.items()
        ]
        whole = Reply(
            text=scrub("".join(draft.text) if draft.answer is None else draft.answer),
            reasoning=scrub("".join(draft.reasoning)),
            finish=draft.finish or "stop",
            usage=usage,
            served=scrub(encodable(draft.served)),
            logprobs=self._secrets.scrub_tokens(logprobs.read(tokens)) if tokens else (),
            tool_calls=tuple(calls),
        )
        reply = finish_reply(whole, request.sampling.stop)
        # A reply that was cut, by the server or at a stop sequence, goes back as plain text.
        is_whole = whole.finish == "stop" and (calls or reply.text.strip() == whole.text.strip())
        if draft.signed and is_whole and (request.tools or wire is self._responses):
            state = {"protocol": wire.name, "calls": len(calls), "parts": [*draft.parts.items()]}
            reply = replace(reply, state=self._secrets.scrub_json(json.loads(encoded(state))))
        if not draft.streamed:
            return replace(reply, timing=Timing(draft.now))
        timing = draft.timing(reply.text, usage, saw_reasoning=bool(reply.reasoning))
        return replace(reply, timing=timing)

    def _failure(
        self,
        problem: faults.ErrorBody,
        fault: Fault,
        wire: Protocol,
        draft: Draft,
        sampling: Sampling,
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
        message = self._link.explain(draft, problem, self._hint(draft, parameter))
        error = self._error(message, fault, wire, draft)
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
        if draft.status == 404:
            if self._provider.protocol == "openai" and not self._endpoint.url.path:
                return phrase("check the model's name and URL, which may need /v1")
            return phrase("check the model's name and URL")
        if parameter == "stream":
            return phrase("try stream={value}", value=str(not self._connection.stream).lower())
        return ""

    def _error(
        self, message: Text, fault: Fault, wire: Protocol, draft: Draft, *, began: bool = False
    ) -> CallError:
        usage = wire.usage(draft.counts)
        said = "".join(itertools.chain(draft.reasoning, draft.text, *draft.tools.values()))
        # A stream's usage is a running total until its end.
        is_billed = bool(usage and (draft.failure or not draft.streamed))
        unbilled = said if (said or began) and not is_billed else None
        return CallError(self._secrets.line(message), fault, usage=usage, said=unbilled)


def encoded(body: dict[str, Any]) -> bytes:
    try:
        return msgspec.json.encode(body)
    except UnicodeEncodeError:
        return encodable(json.dumps(msgspec.to_builtins(body), ensure_ascii=False)).encode()
