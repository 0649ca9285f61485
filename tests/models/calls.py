"""Single attempts, and raw replies, for the tests of models."""

import asyncio
import json

import pytest

from stakes.messages import Message
from stakes.models import make_model
from stakes.models.base import CallError, ModelRequest
from stakes.models.settings import Connection, ModelSpec, Sampling
from stakes.testing import Fail, ScriptedServer

PROTOCOLS = ["openai", "responses", "anthropic", "gemini"]
KEY = "sk-test-4f9a1c77e2b0d3"

every_protocol = pytest.mark.parametrize("protocol", PROTOCOLS)
streamed_or_not = pytest.mark.parametrize("stream", [True, False], ids=["streamed", "whole"])


def spec(name, **settings):
    sampling = {k: settings.pop(k) for k in Sampling.__struct_fields__ if k in settings}
    return ModelSpec(name, Sampling(**sampling), Connection(**settings))


async def attempt(model, sampling=None, messages=None, tools=()):
    messages = messages or (Message("user", "What is 2 + 2?"),)
    request = ModelRequest(messages, sampling or Sampling(), tools=tools)
    try:
        return await model.complete(request)
    except CallError as error:
        return error


def ask(name, messages=None, times=None, tools=(), **settings):
    """The Reply or the CallError of one attempt, or a list of so many made at once."""
    described = spec(name, **settings)
    model = make_model(described)

    async def session():
        await model.open(print)
        try:
            calls = [attempt(model, described.sampling, messages, tools) for _ in range(times or 1)]
            return await asyncio.gather(*calls)
        finally:
            await model.close()

    results = asyncio.run(session())
    return results if times else results[0]


def served(step, provider="openai", **settings):
    """The result of one attempt on a server that takes this step."""
    with ScriptedServer(step) as server:
        if provider == "responses":
            return ask(server.model(protocol=provider), **settings)
        return ask(f"{provider}/scripted@{server.url}", **settings)


def raw(document, status=200, **headers):
    return Fail(status, body=json.dumps(document), headers=headers)


def events(*documents):
    lines = (d if isinstance(d, str) else "data: " + json.dumps(d) for d in documents)
    return Fail(200, body="".join(line + "\n\n" for line in lines))


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def completion(finish="stop", usage=None, **fields):
    return {"choices": [{"message": fields, "finish_reason": finish}], "usage": usage}
