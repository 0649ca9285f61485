"""Replies that were saved earlier, to be graded in place of a model's."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from stakes.data.items.dataset import Dataset, read_items
from stakes.data.problems import listed, row_error, shown
from stakes.data.questions import QUESTION_HEADERS
from stakes.data.table import header_key
from stakes.data.words import HEADERS, meanings
from stakes.errors import input_error
from stakes.items import Column, Item
from stakes.text import phrase

_FINISHES = {header_key(word): finish for word, finish in meanings("finishes").items()}


class SavedReply(Item, frozen=True, kw_only=True):
    """Its id is that of the item that it answers, and is empty where the file gives none."""

    id: Annotated[str, Column(*HEADERS["reply_id"])] = ""
    question: Annotated[str, Column(*QUESTION_HEADERS, *HEADERS["asked"])] = ""
    response: Annotated[str, Column(*HEADERS["response"], exact=True)]
    confidence: Annotated[float | None, Column(*HEADERS["confidence"])] = None
    finish: Annotated[
        Literal["stop", "truncated", "blocked"], Column("finish_reason", "stop_reason")
    ] = "stop"
    reasoning: Annotated[str, Column("reasoning_content")] = ""
    tool_calls: Any = None  # read only by a suite that offers tools
    failed: bool = False  # the call failed, so there is no reply to grade

    other_columns: ClassVar[Mapping[str, Column]] = {
        "model": Column("model_name_or_path"),
        **{name: Column() for name in ("outcome", "error", "suite", "repeat")},
    }

    @classmethod
    def reshape(cls, record: dict[str, Any]) -> dict[str, Any]:
        for name in ("suite", "model", "repeat", "target", "choices", "earlier_turns"):
            record.pop(name, None)
        # An exported outcome says how the call ended; any verdict in it is for the grader to reach.
        outcome = str(record.pop("outcome", "")).strip().lower()
        ending = record.pop("finish", outcome if outcome in ("truncated", "blocked") else "stop")
        finish = _FINISHES.get(header_key(str(ending).rpartition(".")[2]))
        if finish is None:
            raise row_error(
                "finish_reason: {cell} is not one of stop, length, content_filter, error",
                cell=shown(ending),
            )
        if "tool_calls" in record:
            record.setdefault("response", "")
        errored = record.pop("error", None) and not record.get("response")
        if errored or "failed" in (finish, outcome):
            record["failed"] = True
            record.setdefault("response", "")
        if finish != "failed":
            record["finish"] = finish
        if isinstance(question := record.get("question"), str):
            record["question"] = question.strip()
        elif isinstance(question, list | dict):
            del record["question"]  # a conversation, which can be matched by its id alone
        return record


class SavedTrace(SavedReply, frozen=True, kw_only=True):
    """An agent's whole conversation."""

    messages: Annotated[Any, Column("trace", "trajectory", "conversation", "对话")]
    system: Any = None
    response: Any = ""  # the last reply, where the messages end before it

    @classmethod
    def reshape(cls, record: dict[str, Any]) -> dict[str, Any]:
        record = super().reshape(record)
        return {"messages": []} | record if record.get("failed") else record


def read_traces(
    source: str | Path, *, columns: Mapping[str, str] = {}, sheet: str = ""
) -> Dataset[SavedTrace]:
    traces = read_items(source, SavedTrace, columns=columns, sheet=sheet, identify=False)
    if header := traces.headers.get("model"):
        _check_one(traces, "model", header)
    return traces


def read_replies(
    source: str | Path, *, columns: Mapping[str, str] = {}, sheet: str = ""
) -> Dataset[SavedReply]:
    """The replies in a file or an Inspect log, in order. Several for one item are its repeats."""
    replies = read_items(source, SavedReply, columns=columns, sheet=sheet, identify=False)
    for name in ("model", "suite"):
        if header := replies.headers.get(name):
            _check_one(replies, name, header)
    if not any(reply.response.strip() or reply.tool_calls for reply in replies.items):
        note = phrase("{name}: every reply is empty.", name=replies.name)
        return replace(replies, notes=(*replies.notes, note))
    return replies


def _check_one(replies: Dataset[SavedReply], name: str, header: str) -> None:
    """Two models' replies to one item must not pass for one model's repeats."""
    first: dict[str, str] = {}
    for reply, record, place in zip(replies.items, replies.records, replies.places, strict=True):
        value = str(record.get(header) or "").strip()
        if value and (earlier := first.setdefault(reply.id or reply.question, value)) != value:
            raise input_error(
                "{place}: this item has replies from more than one {column} ({values}). Put the"
                " replies of each in a file of its own.",
                place=place,
                column=name,
                values=listed([earlier, value]),
            )
