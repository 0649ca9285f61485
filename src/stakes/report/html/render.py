"""Rendering a page that holds its own style and script, and may load nothing else."""

import base64
import hashlib
import re
from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, cast

import jinja2
from markupsafe import Markup, escape

from stakes.text import Text, phrase, plural, say

_COMMAND = re.compile(
    r"`([^`\n]+)`|(?<!\S)((?:stakes \w+ DIR )?--[a-z][a-z-]+(?: [A-Z]{2,}| [\w.]+=\w+)?)", re.ASCII
)


def asset(name: str) -> str:
    return files("stakes.report.html").joinpath("templates", name).read_text(encoding="utf-8")


@cache
def _environment(package: str) -> jinja2.Environment:
    folders = jinja2.PackageLoader(package, ""), jinja2.FunctionLoader(asset)
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(folders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["with_code"] = _with_code
    return environment


def _with_code(text: str) -> Markup:
    """A command is set as code, in backticks or not."""
    return Markup(_COMMAND.sub(r"<code>\1\2</code>", str(escape(text))))


def render(
    template: str,
    language: str,
    *,
    script: str | Sequence[str] = (),
    package: str = "stakes.report.html",
    **values: Any,
) -> str:
    """In a template, `phrase`, `plural` and `t(text)` give the reader's language.

    The template is in the `package`, or else among the report's own, which it may extend.
    """

    def in_language(make: Callable[..., Text]) -> Callable[..., str]:
        return lambda *message, **named: say(make(*message, **named), language)

    environment, names = _environment(package), [script] if isinstance(script, str) else script
    read = cast(jinja2.BaseLoader, environment.loader).get_source
    code = "".join(read(environment, name)[0] for name in names)
    # Only this very script may run, whatever else finds its way into the page.
    fingerprint = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    page = environment.get_template(template)
    return page.render(
        t=lambda text: say(text, language),
        phrase=in_language(phrase),
        plural=in_language(plural),
        language=language,
        style=Markup(asset("style.css")),
        script=Markup(code),
        script_hash=Markup(f"'sha256-{fingerprint}'"),
        **values,
    )
