"""Guessing token counts without a model's tokenizer."""

from collections.abc import Iterable, Sequence

from msgspec import json

from stakes.messages import Message, Reply, Tool, Usage
from stakes.models.base import ModelRequest


def guess_tokens(messages: Iterable[Message], tools: Sequence[Tool] = ()) -> int:
    """Counted by bytes, so that one ratio suits both English and Chinese."""
    texts = [*(_written(message) for message in messages), *map(json.encode, tools)]
    return sum(4 + round(len(text) / 3.5) for text in texts)


def _written(message: Message) -> bytes:
    calls = json.encode(message.tool_calls) if message.tool_calls else b""
    return message.content.encode(errors="replace") + calls


def guess_usage(request: ModelRequest, reply: Reply) -> Usage:
    said = Message("assistant", reply.reasoning + reply.text, reply.tool_calls)
    return Usage(guess_tokens(request.messages, request.tools), output=guess_tokens([said]))
