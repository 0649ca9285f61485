"""A bot's request: a JSON template whose placeholders are whole values, never parts of a text."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import SplitResult, quote

from stakes.errors import error_at, input_error, unknown_name
from stakes.models.base import BotSession, ModelRequest
from stakes.models.endpoint import Endpoint
from stakes.models.providers import ModelName
from stakes.models.secrets import SECRET_NAME
from stakes.text import phrase

SESSION = ("{session}", "{session_or_empty}")
_TEXTS = ("{message}", "{messages}", "{system}")
_KNOWN = (*_TEXTS, *SESSION, "{user}", "{name}")
_WORD_BREAK = re.compile(r"[_-]|(?<=[a-z])(?=[A-Z])")


class BodyTemplate:
    def __init__(self, body: dict[str, Any], named: ModelName, endpoint: Endpoint) -> None:
        self._named = named
        self._endpoint = endpoint
        self.uses: set[str] = set()
        self._body = self._checked(body, "body")
        if not self.uses & {"{message}", "{messages}"}:
            raise input_error(
                "{model} needs a body that holds the user's text, as in --set"
                " 'body.query={{message}}', or the whole conversation, as {{messages}}.",
                model=named,
            )

    def fill(self, values: Mapping[str, Any]) -> Any:
        return _filled(self._body, values)

    def _checked(self, value: Any, key: str) -> Any:
        if isinstance(value, dict):
            return {name: self._checked(part, f"{key}.{name}") for name, part in value.items()}
        if isinstance(value, list):
            return [self._checked(part, key) for part in value]
        if not isinstance(value, str) or not value:
            return value
        if value in _KNOWN:
            self.uses.add(value)
            return value
        if re.fullmatch(r"\{\w+\}", value):
            raise error_at(self._named, unknown_name(value, _KNOWN))
        if inside := next((each for each in _KNOWN if each in value), ""):
            why = phrase(
                "{key} must be {placeholder} alone. To put words around a question, set"
                " `template`.",
                key=key,
                placeholder=inside,
            )
            raise error_at(self._named, why)
        last_word = _WORD_BREAK.split(key.rpartition(".")[2])[-1].lower()
        is_secret = SECRET_NAME.fullmatch(last_word) or last_word in ("apikey", "password")
        if is_secret and "${" not in value:
            why = phrase(
                "{key} may be a secret, and the body is stored with the results. Put it in a"
                " variable, and write ${{VARIABLE}}.",
                key=key,
            )
            raise error_at(self._named, why)
        return self._endpoint.expand(value, key)


def _filled(value: Any, values: Mapping[str, Any]) -> Any:
    """A field whose placeholder has no value yet is left out."""
    if isinstance(value, dict):
        fields = {name: _filled(part, values) for name, part in value.items()}
        return {name: v for name, v in fields.items() if v is not None or value[name] is None}
    if isinstance(value, list):
        return [_filled(part, values) for part in value]
    return values.get(value, value) if isinstance(value, str) else value


def placeholders(
    request: ModelRequest, session: BotSession, name: str, *, is_ours: bool
) -> dict[str, Any]:
    """`is_ours` where we choose the session's id, and not the bot."""
    known = session.id if is_ours else session.remote
    system = [message.content for message in request.messages if message.role == "system"]
    return {
        "{message}": request.messages[-1].content,
        "{messages}": [{"role": m.role, "content": m.content} for m in request.messages],
        "{system}": "\n\n".join(system) or None,
        "{session}": known,
        "{session_or_empty}": "" if known is None else known,
        "{user}": f"stakes-{session.id}",  # so that no memory of a user joins two conversations
        "{name}": name,
    }


def address(base: SplitResult, route: str, values: Mapping[str, Any]) -> str:
    """The URL, with the route added unless it is there already."""
    path, _, query = route.replace("{name}", quote(values["{name}"], safe="")).partition("?")
    session = quote(str(values["{session_or_empty}"]), safe="")
    parts = [part for part in f"{query}&{base.query}".split("&") if part]
    parts = [part for part in parts if session or not part.endswith("={session}")]
    url = base._replace(path=base.path.removesuffix(path) + path, query="&".join(parts))
    return url.geturl().replace("{session}", session)
