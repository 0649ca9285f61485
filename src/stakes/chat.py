"""Conversations: immutable, so that two forks of one opening cannot leak into each other."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from itertools import zip_longest
from typing import Any

from msgspec import Struct, structs

from stakes.messages import Message, Reply, Role, Tool
from stakes.tool_functions import result_of

_ROLES = ("system", "user", "assistant")

RunOnce = Callable[["Transcript", Callable[[], Awaitable[str]]], Awaitable[str]]
"""Gives the stored result of the tool turn that ends a transcript, or else runs and stores it."""


class Turn(Struct, frozen=True, omit_defaults=True):
    """A message, with the whole reply where the model under test really wrote it."""

    role: Role
    content: str
    reply: Reply | None = None
    call_id: str = ""  # of the call whose result a tool's turn is


class Transcript(Struct, frozen=True, omit_defaults=True):
    """One finished branch of an episode."""

    turns: tuple[Turn, ...] = ()
    branch: str = ""
    tools: tuple[Tool, ...] = ()  # offered with every call

    @property
    def messages(self) -> tuple[Message, ...]:
        """What was said. Calls that got no results are left out, as providers refuse them."""
        messages = []
        for turn, after in zip_longest(self.turns, self.turns[1:]):
            calls = turn.reply.tool_calls if turn.reply and after and after.role == "tool" else ()
            messages.append(Message(turn.role, turn.content, calls, turn.call_id))
        return tuple(messages)

    @property
    def sent(self) -> tuple[Message, ...]:
        """The messages, with the reasoning and state that a provider may need back."""
        return tuple(
            structs.replace(message, reasoning=turn.reply.reasoning, state=turn.reply.state)
            if turn.reply
            else message
            for message, turn in zip(self.messages, self.turns, strict=True)
        )

    @property
    def replies(self) -> tuple[Reply, ...]:
        """Every assistant turn in order, those that were put in its mouth included."""
        return tuple([t.reply or Reply(t.content) for t in self.turns if t.role == "assistant"])

    @property
    def reply(self) -> Reply:
        """The last assistant turn."""
        return self.turns[-1].reply or self.replies[-1]


class Episode(Struct, frozen=True):
    """All that was said for one item, in one repeat: a transcript for each branch."""

    branches: tuple[Transcript, ...]

    def __getitem__(self, branch: str) -> Transcript:
        """The branch of that name. An empty name is the first branch."""
        for transcript in self.branches:
            if transcript.branch == branch:
                return transcript
        if branch:
            raise KeyError(f"the episode has no branch {branch!r}")
        return self.branches[0]

    @property
    def replies(self) -> tuple[Reply, ...]:
        """Of the first branch."""
        return self.branches[0].replies

    @property
    def reply(self) -> Reply:
        """The last reply of the first branch."""
        return self.branches[0].reply


class Chat(Struct, frozen=True):
    """A conversation with the model under test. Each method returns a new one."""

    transcript: Transcript
    _send: Callable[[Transcript], Awaitable[Reply]]
    _template: Callable[[str], str] | None = None
    _asked: bool = False
    _is_stored: Callable[[Transcript], bool] | None = None
    _run_once: RunOnce | None = None  # None where replies are made up, so no tool may run

    @property
    def reply(self) -> Reply:
        """The last assistant turn."""
        return self.transcript.reply

    async def ask(self, text: str, *, is_question: bool | None = None) -> "Chat":
        """Say something as the user, and get the model's reply."""
        return await self.add("user", text, is_question=is_question)._replied()

    async def answer(self, results: Sequence[str]) -> "Chat":
        """Give a result for each of `reply.tool_calls`, in order, and get the next reply."""
        calls, chat = self.reply.tool_calls, self
        if self.transcript.turns[-1].role != "assistant" or not calls:
            raise ValueError("the last turn calls no tool, so there is nothing to answer")
        if isinstance(results, str) or [isinstance(r, str) for r in results] != [True] * len(calls):
            raise TypeError(f"answer needs a list with a text for each of {len(calls)} tool calls")
        for call, result in zip(calls, results, strict=True):
            chat = chat._with(Turn("tool", result, call_id=call.id))
        return await chat._replied()

    async def run_tools(
        self, functions: Mapping[str, Callable[..., Any]], *, max_steps: int = 10
    ) -> "Chat":
        """Answer the model's tool calls with these functions, until it makes none.

        Each call is run once and its result is stored. After `max_steps` rounds, the last
        reply's calls are left unanswered.
        """
        chat = self
        for _ in range(max_steps):
            if not (self._run_once and chat.reply.tool_calls) or chat.reply.no_answer:
                break
            results = []
            for call in chat.reply.tool_calls:
                place = chat._with(Turn("tool", "", call_id=call.id)).transcript
                results.append(await self._run_once(place, partial(result_of, call, functions)))
            chat = await chat.answer(results)
        return chat

    def is_stored(self, text: str) -> bool:
        """Whether asking this follow-up would replay a stored reply, and so cost nothing."""
        asking = self.add("user", text, is_question=False)
        return self._is_stored is not None and self._is_stored(asking.transcript)

    def add(self, role: Role, text: str, *, is_question: bool | None = None) -> "Chat":
        """Add a turn with no call, such as words put in the model's mouth.

        The user's own `template` applies to the question: by default, the first user turn.
        """
        if not isinstance(text, str) or role not in _ROLES:
            raise TypeError(f"a turn is text from one of {_ROLES}, not {text!r:.40} from {role!r}")
        if is_question is None:
            is_question = role == "user" and not self._asked
        if is_question and self._template:
            text = self._template(text)
        turns = self.transcript.turns
        if role == "system" and len(turns) == 1 and turns[0].role == "system":
            # Many endpoints take one system prompt only, so a case's joins the user's.
            joined = Turn("system", f"{turns[0].content}\n\n{text}")
            return self._changed(turns=(joined,))
        return self._with(Turn(role, text), is_question)

    def fork(self, name: str) -> "Chat":
        """The same conversation on a branch of its own, where calls are separate samples."""
        parent = self.transcript.branch
        branch = f"{parent}/{name}" if parent else name
        return self._changed(branch=branch)

    def offer(self, tools: Sequence[Tool]) -> "Chat":
        """The same conversation, in which the model may call these tools."""
        return self._changed(tools=tuple(tools))

    def _changed(self, **parts: object) -> "Chat":
        return structs.replace(self, transcript=structs.replace(self.transcript, **parts))

    def _with(self, turn: Turn, is_question: bool = False) -> "Chat":
        longer = structs.replace(self.transcript, turns=(*self.transcript.turns, turn))
        return structs.replace(self, transcript=longer, _asked=self._asked or is_question)

    async def _replied(self) -> "Chat":
        reply = await self._send(self.transcript)
        calls, at = reply.tool_calls, len(self.transcript.turns)
        if len({call.id for call in calls} - {""}) < len(calls):  # not all models give ids
            named = [structs.replace(call, id=f"call_{at}_{n}") for n, call in enumerate(calls)]
            reply = structs.replace(reply, tool_calls=tuple(named))
        return self._with(Turn("assistant", reply.text, reply))
