"""Calls to a bot that keeps the history: a session for each conversation and branch.

Sessions are known to this process alone. So one that a crash left in doubt is never used again.
"""

from collections import Counter

from msgspec.structs import replace

from stakes.chat import Transcript, Turn
from stakes.messages import Reply
from stakes.models.base import BotSession
from stakes.runner.cache import call_key
from stakes.runner.call_log import Outgoing
from stakes.runner.sender import Sender, SessionInDoubtError
from stakes.store.values import said_again_key


class BotSessions:
    def __init__(self, sender: Sender) -> None:
        self._sender = sender
        # By the conversation so far: the session that heard it, and its replies there, by position.
        self._open: dict[str, tuple[BotSession, dict[int, str]]] = {}

    async def send(self, job: Outgoing, said: Transcript) -> tuple[Reply, int]:
        """As `Sender.send`. A new session is first told the earlier turns, each in a paid call."""
        earlier = [at for at, turn in enumerate(said.turns) if turn.reply]
        so_far = said.turns[: earlier[-1] + 1] if earlier else ()
        session, replies = self._open.pop(_key(job, said, so_far), (BotSession(), {}))
        messages, failures = job.request.messages, Counter[int]()
        while True:
            end = next((at for at in earlier if at not in replies), len(messages))
            call = replace(job.call, attempt=failures[end])
            if end < len(messages):
                call = replace(call, key=said_again_key(messages[end].content))
            heard = [
                replace(m, content=replies.get(at, m.content)) for at, m in enumerate(messages)
            ]
            request = replace(job.request, messages=tuple(heard[:end]), session=session)
            try:
                reply, call_id = await self._sender.send(job._replace(request=request, call=call))
            except SessionInDoubtError:
                failures[end] += 1
                session, replies = BotSession(), {}
                continue
            replies[end] = reply.text
            if end == len(messages):
                turns = (*said.turns, Turn("assistant", reply.text, reply))
                self._open[_key(job, said, turns)] = session, replies
                return reply, call_id


def _key(job: Outgoing, said: Transcript, turns: tuple[Turn, ...]) -> str:
    suite, call = job.plan.suite.name, job.call
    return call_key(suite, call.item, call.repeat, Transcript(turns, said.branch), job.bound)
