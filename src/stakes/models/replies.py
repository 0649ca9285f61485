"""Saved replies standing in for a model."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from msgspec import structs

from stakes.chat import Transcript
from stakes.data import Dataset, refuse_rows
from stakes.data.cells import structure
from stakes.data.problems import cause_of
from stakes.data.replies import SavedReply, SavedTrace
from stakes.errors import input_error
from stakes.items import Item
from stakes.messages import Reply, ToolCall
from stakes.models.base import CallError, Model, ModelRequest, Notify, no_tools
from stakes.models.prompted import as_call
from stakes.models.reasoning import finish_reply
from stakes.models.traces import transcript_of
from stakes.text import phrase, plural


class SavedReplies(Model):
    replayable = False
    billed = False
    timed = False
    concurrency = 32

    def __init__(self, saved: Dataset[SavedReply], items: Sequence[Item], notify: Notify) -> None:
        self._name = saved.name
        self._has_calls = any(reply.tool_calls is not None for reply in saved.items)
        self._replies = _match(saved, items, notify)

    def count(self, item: str) -> int:
        return len(self._replies.get(item, ()))

    async def complete(self, request: ModelRequest) -> Reply:
        if any(message.role == "assistant" for message in request.messages):
            why = phrase("Saved replies hold one turn each, and this suite needs more.")
            raise CallError(why, "fatal")
        if request.tools and not self._has_calls:
            why = phrase("{file} has no tool_calls column", file=self._name)
            raise CallError(no_tools(why), "fatal")
        if request.repeat >= self.count(request.item):
            why = phrase("{file} has no reply for this item.", file=self._name)
            raise CallError(why, "request")
        saved = self._replies[request.item][request.repeat]
        if saved.failed:
            why = phrase("{file} records a failed call for this item.", file=self._name)
            raise CallError(why, "request")
        reply = Reply(
            saved.response,
            saved.reasoning,
            saved.finish,
            confidence=saved.confidence,
            tool_calls=self._calls(saved) if request.tools and saved.tool_calls else (),
        )
        return finish_reply(reply, request.sampling.stop)

    def _calls(self, saved: SavedReply) -> tuple[ToolCall, ...]:
        try:
            given = structure("tool_calls", saved.tool_calls)
        except ValueError as error:
            why = phrase("{file}, {error}.", file=self._name, error=error)
            raise CallError(why, "request") from None
        calls = [as_call(entry) for entry in (given if isinstance(given, list) else [given])]
        if None in calls:
            why = phrase("{file} has a tool call with no name for this item.", file=self._name)
            raise CallError(why, "request")
        return tuple(filter(None, calls))


class SavedTraces(SavedReplies):
    """Only a conversation that is missing or failed is played, and so gets its error."""

    def __init__(self, saved: Dataset[SavedTrace], items: Sequence[Item], notify: Notify) -> None:
        ids = {item.id for item in items}
        asking = Counter(_plain(getattr(item, "question", "")) for item in items)
        read, problems = [], []
        for trace, place in zip(saved.items, saved.places, strict=True):
            try:
                said = Transcript() if trace.failed else transcript_of(trace)
            except ValueError as error:
                problems.append((place, cause_of(error)))
                continue
            opening = next((turn.content for turn in said.turns if turn.role == "user"), "")
            question = "" if trace.id in ids else trace.question or opening
            if asking[_plain(question)] > 1:
                why = phrase("several cases have this request, so it needs the id of its own case")
                problems.append((place, why))
            read.append(structs.replace(trace, question=question, messages=said))
        if problems:
            refuse_rows(problems)
        super().__init__(replace(saved, items=tuple(read)), items, notify)
        self._has_calls = True

    def trace(self, item: str, repeat: int) -> Transcript | None:
        saved: Any = self._replies[item][repeat] if repeat < self.count(item) else None
        return saved.messages if saved and not saved.failed else None


def _match(
    saved: Dataset[SavedReply], items: Sequence[Item], notify: Notify
) -> dict[str, list[SavedReply]]:
    """By id, or else by question. Items with one question take its replies in turn."""
    ids = {item.id for item in items}
    asking: dict[str, list[str]] = defaultdict(list)
    for item in items:
        asking[_plain(getattr(item, "question", ""))].append(item.id)
    asking.pop("", None)

    matched: dict[str, list[SavedReply]] = defaultdict(list)
    strays = []
    for index, reply in enumerate(saved.items):
        candidates = asking.get(_plain(reply.question), [])
        if reply.id in ids:
            if candidates and reply.id not in candidates:
                raise input_error(
                    "{place}: the reply has the id {id}, but its question is that of item"
                    " {other}. Mend the ids, or remove that column.",
                    place=saved.place(index),
                    id=reply.id,
                    other=candidates[0],
                )
            matched[reply.id].append(reply)
        elif candidates:
            matched[min(candidates, key=lambda item: len(matched[item]))].append(reply)
        else:
            strays.append(index)
    if len(strays) == len(saved.items):
        raise input_error(
            "No reply in {file} matches an item, by id or by question. Is --data the file that"
            " they answer?",
            file=saved.name,
        )
    if strays:
        notify(
            plural(
                "Left out {n:,} reply that matches no item, at {place}.",
                "Left out {n:,} replies that match no item, the first at {place}.",
                len(strays),
                place=saved.place(strays[0]),
            )
        )
    return matched


def _plain(question: object) -> str:
    return " ".join(str(question).split())
