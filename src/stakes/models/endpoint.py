"""Where a model is served and with which key, from its name, its settings and the environment."""

import os
import re
from functools import cached_property, reduce
from io import StringIO
from pathlib import Path
from urllib.parse import SplitResult, parse_qsl, urlsplit

from stakes.errors import cannot_read, error_at, input_error
from stakes.models.providers import SERVED, ModelName
from stakes.models.secrets import SECRET_NAME
from stakes.models.settings import Connection
from stakes.text import Text, phrase

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_SET_BY_HTTP = ("content-length", "transfer-encoding")


class Variables:
    """The environment, and behind it `.env` in the working directory."""

    def get(self, name: str) -> str:
        return os.environ.get(name, "").strip() or (self._file.get(name) or "").strip()

    def first(self, names: tuple[str, ...]) -> tuple[str, str]:
        """The first of these that is set, and its value."""
        return next(((name, value) for name in names if (value := self.get(name))), ("", ""))

    @cached_property
    def _file(self) -> dict[str, str | None]:
        path = Path(".env")
        if not path.is_file():
            return {}
        from dotenv import dotenv_values

        try:
            content = path.read_bytes()
        except OSError as error:
            raise cannot_read(path, error) from None
        # PowerShell writes UTF-16, and Notepad a byte-order mark.
        encoding = "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        return dotenv_values(stream=StringIO(content.decode(encoding, "replace"), newline=None))


class Endpoint:
    """A checked base URL, with the headers to send there and the secrets among them."""

    def __init__(self, named: ModelName, connection: Connection) -> None:
        self.provider = SERVED[named.provider]
        self._named = named
        self._variables = Variables()
        self.url = base_url(named, self._variables)
        self.host = self.url.hostname or ""
        self.secrets: list[str] = []
        self.key_variable = ""  # where the key came from, if there is one
        own = {name.lower(): self._header(name, text) for name, text in connection.headers.items()}
        key_header = self.provider.key_header.lower()
        signed = key_header in own or "authorization" in own
        needs_key = not (named.url or signed) and self.host in self.provider.hosts
        self.headers: dict[str, str] = {}
        if key := self._key(connection.key_env, required=needs_key):
            self.headers[key_header] = f"Bearer {key}" if key_header == "authorization" else key
        self.headers |= own

    def _key(self, key_env: str, *, required: bool) -> str:
        names = (key_env,) if key_env else self.provider.key_variables
        self.key_variable, key = self._variables.first(names)
        if key_env and not key and not re.fullmatch(r"[A-Z_][A-Z0-9_]*|[a-z_]+", key_env):
            # Not repeated, as it may be the key itself.
            why = phrase("key_env names no variable that is set: give its name, not the key.")
            raise error_at(self._named, why)
        if not key and (required or key_env):
            first: Text = names[0]
            raise input_error(
                "{model} needs a key: set {name}, in the environment or in a .env file in this"
                " folder.",
                model=self._named,
                name=reduce(_either, names[1:], first),
            )
        self._check_sendable(key, self.key_variable)
        self.secrets.append(key)
        return key

    def _header(self, name: str, template: str) -> str:
        if not _HEADER_NAME.fullmatch(name):
            why = phrase("a header's name may hold only ASCII letters, digits and dashes.")
            raise error_at(self._named, why)
        if name.lower() in _SET_BY_HTTP:
            raise error_at(self._named, phrase("the header {name} cannot be set.", name=name))

        value = self.expand(template, phrase("the header {name}", name=name))
        self._check_sendable(value, name)
        if SECRET_NAME.search(name):
            self.secrets += [value, *value.split()[-1:]]  # with and without "Bearer"
        return value

    def expand(self, template: str, place: Text) -> str:
        """The text with each ${VARIABLE} filled in. Their values count as secrets."""

        def value_of(match: re.Match[str]) -> str:
            if not (value := self._variables.get(match[1])):
                why = phrase("{place} needs {key}, which is not set.", place=place, key=match[1])
                raise error_at(self._named, why)
            self.secrets.append(value)
            return value

        return _VARIABLE.sub(value_of, template)

    def _check_sendable(self, value: str, name: str) -> None:
        if not (value.isascii() and value.isprintable()):
            why = phrase(
                "{name} holds a line break, or a character that is not ASCII text.", name=name
            )
            raise error_at(self._named, why)


def _either(first: Text, second: Text) -> Text:
    return phrase("{first} or {second}", context="names", first=first, second=second)


def base_url(named: ModelName, variables: Variables) -> SplitResult:
    """The URL in the name, else the one in the provider's variable, else the provider's own."""
    provider = SERVED[named.provider]
    variable, text = ("", named.url) if named.url else variables.first(provider.url_variables)
    if not (text := text or provider.url):
        if not provider.url_variables:
            raise input_error("{model} needs an endpoint: add @URL to its name.", model=named)
        raise input_error(
            "{model} needs an endpoint: set {name}, or add @URL to its name.",
            model=named,
            name=provider.url_variables[0],
        )
    url = _checked(text, variable or str(named))
    path = url.path if named.provider == "http" else url.path.rstrip("/")
    return url._replace(path=path or provider.bare_path, fragment="")


def _checked(text: str, source: str) -> SplitResult:
    try:
        url = urlsplit(text)
        (url.hostname or "").encode("idna")
        valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        valid = False
    if not valid or not text.isprintable() or re.search(r"[\s\\]", text):
        raise input_error(
            "The URL in {source} is not valid: it should read like http://127.0.0.1:8000/v1.",
            source=source,
        )
    if "@" in url.netloc or any(SECRET_NAME.search(name) for name, _ in parse_qsl(url.query)):
        raise input_error(
            "The URL in {source} holds credentials, which would be stored and shown with the"
            " results. Put them in a variable, and name that in key_env or in headers.",
            source=source,
        )
    return url
