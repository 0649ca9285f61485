"""The embedded model with tools: as a server would, we put them in its prompt and read its text."""

from msgspec.structs import replace

from stakes.messages import Message, Reply
from stakes.models import prompted
from stakes.models.base import ModelRequest, Notify
from stakes.models.http.wire import split_system
from stakes.models.local.model import LocalModel


class EmbeddedModel(LocalModel):
    async def open(self, notify: Notify) -> None:
        self._tell = notify
        await super().open(notify)

    async def complete(self, request: ModelRequest) -> Reply:
        if not request.tools:
            return await super().complete(request)
        self._tell("The embedded model has no field for tools, so its prompt describes them.")
        own, turns = split_system(request.messages)
        system = f"{own}\n\n{prompted.describe(request.tools, turns[-1].content)}".lstrip()
        messages = (Message("system", system), *turns)
        reply = await super().complete(replace(request, messages=messages, tools=()))
        return replace(reply, tool_calls=prompted.calls_in(reply.text, request.tools))
