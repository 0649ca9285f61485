"""The stored forms that keep a reply once: its call holds it, and all else points there."""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec import Struct, json
from msgspec.structs import replace

from stakes.chat import Episode, Transcript, Turn
from stakes.messages import Reply, Role, Tool
from stakes.rows import Grade

# Two noncharacters, which stand for a reply's reasoning and its text.
_REASONING, _TEXT, _FOLDED = "\ufdd0", "\ufdd1", "folded"


class _StoredTurn(Struct, omit_defaults=True):
    """A whole turn, as in format 1, or else one that names the call with its words."""

    role: Role
    content: str | None = None  # None where it is the text of the reply
    reply: Reply | None = None
    call_id: str = ""
    call: int = 0
    tool_ids: tuple[str, ...] | None = None  # of the reply's calls. None if it has only the text


class _StoredBranch(Struct, omit_defaults=True):
    turns: tuple[_StoredTurn | int, ...] = ()  # a number repeats a turn that stands earlier
    branch: str = ""
    tools: tuple[Tool, ...] = ()


class StoredEpisode(Struct):
    branches: list[_StoredBranch]


def stored_episode(episode: Episode, replies: Mapping[int, Reply]) -> StoredEpisode:
    """`replies` are those that the episode was played with, by the id of their call."""
    seen: dict[int, int] = {}  # forks hold the very same turns

    def stored(turn: Turn) -> _StoredTurn | int:
        if id(turn) in seen:
            return seen[id(turn)]
        seen[id(turn)] = len(seen)
        for call, reply in replies.items():
            if turn.content == reply.text and turn.reply in (reply, None):
                ids = tuple(each.id for each in turn.reply.tool_calls) if turn.reply else None
                return _StoredTurn(turn.role, call_id=turn.call_id, call=call, tool_ids=ids)
        content = None if turn.reply and turn.reply.text == turn.content else turn.content
        return _StoredTurn(turn.role, content, turn.reply, turn.call_id)

    return StoredEpisode(
        [_StoredBranch(tuple(map(stored, b.turns)), b.branch, b.tools) for b in episode.branches]
    )


def whole_episode(stored: StoredEpisode, reply_of: Callable[[int], Reply]) -> Episode:
    seen: list[Turn] = []

    def whole(turn: _StoredTurn | int) -> Turn:
        if isinstance(turn, int):
            return seen[turn]
        reply = reply_of(turn.call) if turn.call else turn.reply
        content = reply.text if reply and turn.content is None else turn.content or ""
        if reply and turn.tool_ids:  # the chat names the calls that the model did not
            named = zip(reply.tool_calls, turn.tool_ids, strict=True)
            reply = replace(reply, tool_calls=tuple(replace(each, id=id_) for each, id_ in named))
        is_quoted = turn.call and turn.tool_ids is None
        seen.append(Turn(turn.role, content, None if is_quoted else reply, turn.call_id))
        return seen[-1]

    return Episode(
        tuple(Transcript(tuple(map(whole, b.turns)), b.branch, b.tools) for b in stored.branches)
    )


def stored_grade(grade: Grade, replies: Mapping[int, Reply]) -> Grade:
    calls = (call for call, reply in replies.items() if reply.text == grade.verdict)
    call = next(calls, None) if grade.verdict else None
    return replace(grade, verdict=f"{_TEXT}{call}") if call else grade


def whole_grade(grade: Grade, reply_of: Callable[[int], Reply]) -> Grade:
    if grade.verdict.startswith(_TEXT) and grade.verdict[1:].isdecimal():
        return replace(grade, verdict=reply_of(int(grade.verdict[1:])).text)
    return grade


def stored_reply(reply: Reply) -> Reply:
    """The parts that a provider needs back mostly repeat the reasoning and the text."""
    if not reply.state:
        return reply
    marks = {reply.reasoning: _REASONING, reply.text: _TEXT}
    folded = replace(reply, state={_FOLDED: _replaced(reply.state, marks)})
    return folded if json.encode(whole_reply(folded)) == json.encode(reply) else reply


def whole_reply(reply: Reply) -> Reply:
    if not reply.state or _FOLDED not in reply.state:
        return reply
    words = {_TEXT: reply.text, _REASONING: reply.reasoning}
    return replace(reply, state=_replaced(reply.state[_FOLDED], words))


def _replaced(value: Any, changes: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {name: _replaced(each, changes) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_replaced(each, changes) for each in value]
    for old, new in changes.items():
        value = value.replace(old, new) if old and isinstance(value, str) else value
    return value
