"""Conversations: immutable, so that two forks of one opening cannot leak into each other."""

from collections.abc import Awaitable, Callable, Sequence
from typing import get_args

from msgspec import Struct, structs

from stakes.messages import Message, Reply, Role, Tool

_ROLES = get_args(Role)


class Turn(Struct, frozen=True, omit_defaults=True):
    """A message, with the whole reply where the model under test really wrote it."""

    role: Role
    content: str
    reply: Reply | None = None


class Transcript(Struct, frozen=True, omit_defaults=True):
    """One finished branch of an episode."""

    turns: tuple[Turn, ...] = ()
    branch: str = ""
    tools: tuple[Tool, ...] = ()  # offered with every call

    @property
    def messages(self) -> tuple[Message, ...]:
        return tuple([Message(turn.role, turn.content) for turn in self.turns])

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

    @property
    def reply(self) -> Reply:
        """The last assistant turn."""
        return self.transcript.reply

    async def ask(self, text: str, *, is_question: bool | None = None) -> "Chat":
        """Say something as the user, and get the model's reply."""
        asking = self.add("user", text, is_question=is_question)
        reply = await self._send(asking.transcript)
        return asking._with(Turn("assistant", reply.text, reply))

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
        """The same conversation, in which the model may call these tools. We never run them."""
        return self._changed(tools=tuple(tools))

    def _changed(self, **parts: object) -> "Chat":
        return structs.replace(self, transcript=structs.replace(self.transcript, **parts))

    def _with(self, turn: Turn, is_question: bool = False) -> "Chat":
        longer = structs.replace(self.transcript, turns=(*self.transcript.turns, turn))
        return Chat(longer, self._send, self._template, self._asked or is_question, self._is_stored)
