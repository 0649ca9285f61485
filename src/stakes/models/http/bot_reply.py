"""A bot's reply: JMESPath expressions, tried on the whole of it or on each event of a stream."""

import json
from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise
from typing import Any

import jmespath
from jmespath import functions
from jmespath.exceptions import JMESPathError, JMESPathTypeError

from stakes.errors import error_at, unknown_name
from stakes.messages import Usage
from stakes.models.http.wire import Draft, ReportedError, decode, given, usage_in
from stakes.models.providers import ModelName
from stakes.text import phrase

TEXT_PATHS = ("reply", "replace", "completed")
_PATHS = (
    *TEXT_PATHS,
    "deltas",
    "reasoning",
    "session",
    "sources",
    "usage",
    "error",
    "end",
    "truncated",
)
_EVENTS_SHOWN = 20
# "1" and then "10" may be two deltas. Longer pieces do not begin with each other by chance.
_BY_CHANCE = 3


class _Functions(functions.Functions):  # type: ignore[misc]
    event = ""

    @functions.signature()  # type: ignore[untyped-decorator]
    def _func_event(self) -> str:
        return self.event

    @functions.signature({"types": []})  # type: ignore[untyped-decorator]
    def _func_from_json(self, value: Any) -> Any:
        with suppress(TypeError, ValueError, RecursionError):
            return json.loads(value)
        return value


def compile_paths(paths: Mapping[str, str], named: ModelName) -> dict[str, Any]:
    compiled = {}
    options = jmespath.Options(custom_functions=_Functions())
    for name, text in paths.items():
        if name not in _PATHS:
            raise error_at(
                named, unknown_name(f"paths.{name}", [f"paths.{each}" for each in _PATHS])
            )
        try:
            if text:
                compiled[name] = jmespath.compile(text)
                with suppress(JMESPathTypeError):
                    compiled[name].search({}, options)  # finds an unknown function
        except JMESPathError:
            why = phrase(
                "paths.{name} is not valid JMESPath: {path}. A path reads like data.items[0].text,"
                ' with any other name in double quotes: "my-field".',
                name=name,
                path=text,
            )
            raise error_at(named, why) from None
    if not compiled.keys() & set(TEXT_PATHS):
        why = phrase("say where its JSON holds the reply, as in --set paths.reply=data.answer.")
        raise error_at(named, why)
    return compiled


class BotReply:
    """What the paths have found so far."""

    def __init__(self, paths: Mapping[str, Any]) -> None:
        self._paths = paths
        self._functions = _Functions()
        self._options = jmespath.Options(custom_functions=self._functions)
        self._replacement = ""
        self._pieces: list[str] = []
        self._completed: list[str] = []
        self._events: list[Any] = []
        self.found: set[str] = set()
        self.is_done = False  # [DONE] has come, which more may follow
        self.session: str | int | None = None
        self.sources: list[Any] = []
        self.usage: Usage | None = None

    @property
    def text(self) -> str:
        pieces = self._pieces
        grows = all(later.startswith(earlier) for earlier, later in pairwise(pieces))
        seems_whole = grows and sum(map(len, pieces[:-1])) > _BY_CHANCE
        mark = self._paths.get("deltas")
        is_always_deltas = mark and mark.expression == "`true`"
        if (mark and "deltas" not in self.found) or (seems_whole and not is_always_deltas):
            pieces = pieces[-1:]  # each is the whole text so far
        return "\n\n".join(self._completed) or self._replacement + "".join(pieces)

    @property
    def shown(self) -> str:
        return " ".join(json.dumps(event, ensure_ascii=False) for event in self._events)

    def read(self, data: bytes, draft: Draft) -> None:
        if data == b"[DONE]":
            self.is_done = True
            return
        self._functions.event = draft.event.decode(errors="replace")
        try:
            events = [decode(data, object)]
        except ValueError:
            if draft.streamed and not data.startswith((b"{", b"[")):
                return  # a keep-alive in plain words
            events = [decode(line, object) for line in data.splitlines() if line.strip()]
        for event in events:
            if len(self._events) < _EVENTS_SHOWN:
                self._events.append(event)
            self._add(event, draft)

    def _add(self, event: Any, draft: Draft) -> None:
        if error := self._search("error", event):
            raise ReportedError(event if error is True else error)
        draft.think(self._text("reasoning", event))
        if piece := self._text("reply", event):
            self._pieces.append(piece)
        if whole := self._text("replace", event):
            self._replacement, self._pieces = whole, []
        if message := self._text("completed", event):
            self._completed.append(message)
        draft.say(piece or whole)  # for its timing
        session = self._search("session", event)
        if type(session) in (str, int) and session != "":
            self.found.add("session")
            self.session = session
        if (sources := self._search("sources", event)) not in (None, False):
            self.found.add("sources")
            listed = sources if isinstance(sources, list) else [sources]
            # An event may list the sources again, or list more.
            self.sources += [source for source in listed if source not in self.sources]
        counts = self._search("usage", event)
        if isinstance(counts, dict) and (usage := usage_in(given(**counts))):
            self.found.add("usage")
            if usage != Usage():  # zeros stand for counts that are not known, or not yet
                self.usage = usage
        self.found |= {name for name in ("deltas", "truncated") if self._search(name, event)}
        if self._search("end", event):
            draft.finish, draft.ended = "stop", True

    def _text(self, name: str, event: Any) -> str:
        value = self._search(name, event)
        parts = value if isinstance(value, list) and value else [value]
        if not all(isinstance(part, str) for part in parts):
            return ""
        self.found.add(name)
        return "\n\n".join(parts)

    def _search(self, name: str, event: Any) -> Any:
        try:
            return self._paths[name].search(event, self._options) if name in self._paths else None
        except (JMESPathError, TypeError):
            return None  # an event of another shape
