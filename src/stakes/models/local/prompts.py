"""Messages to tokens through the model's own chat template, and tokens back to text."""

import json
import re
import secrets
from collections.abc import Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, NoReturn

from jinja2 import Template, TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Tokenizer

from stakes.messages import Message
from stakes.models.base import CallError
from stakes.models.local.checkpoint import TOKENIZER, ChatFormat, unsupported
from stakes.models.local.jobs import shared_length
from stakes.text import phrase


class Prompter:
    def __init__(self, folder: Path, chat: ChatFormat, name: str) -> None:
        try:
            self._tokenizer = AnyTokenizer(folder / TOKENIZER)
        except Exception as error:  # before version 1, tokenizers raises nothing narrower
            why = phrase(
                "The tokenizer.json of {name} cannot be read ({cause})",
                name=name,
                cause=_line(error),
            )
            raise unsupported(why) from None
        try:
            self._template = _compile(chat.template)
        except Exception as error:
            why = phrase(
                "The chat template of {name} cannot be read ({cause})",
                name=name,
                cause=_line(error),
            )
            raise unsupported(why) from None
        self._named_tokens = chat.named_tokens
        self._special = {
            token.content: number
            for number, token in self._tokenizer.added_tokens.items()
            if token.special or token.content in chat.named_tokens.values()
        }
        longest_first = sorted(self._special, key=len, reverse=True)
        self._special_pattern = re.compile(f"({'|'.join(map(re.escape, longest_first)) or '(?!)'})")
        end = self._special.get(chat.named_tokens.get("eos_token", ""))
        self.end_ids = tuple(sorted({*chat.end_ids, *([] if end is None else [end])}))

    def encode(self, messages: Sequence[Message], thinking_off: bool = False) -> list[int]:
        """The prompt. A special token that is spelt out in a message stays ordinary text."""
        mask = secrets.token_hex(16)

        def hide(found: re.Match[str]) -> str:
            return found[0][0] + mask + found[0][1:]

        masked = [
            {"role": message.role, "content": self._special_pattern.sub(hide, message.content)}
            for message in messages
        ]
        switches = {"enable_thinking": False} if thinking_off else {}
        try:
            text = self._template.render(
                messages=masked, add_generation_prompt=True, **self._named_tokens, **switches
            )
        except Exception as error:  # a template is a program, and can fail in any way
            message = phrase(
                "the model's chat template refuses this conversation: {cause}", cause=_line(error)
            )
            raise CallError(message, "request") from None
        text = re.sub("[\ud800-\udfff]", "\ufffd", text)
        if mask not in text:
            return self._tokenizer.encode(text, literal=False)
        tokens = []
        for part in self._special_pattern.split(text):
            if part in self._special:
                tokens.append(self._special[part])
            else:
                tokens += self._tokenizer.encode(part.replace(mask, ""), literal=True)
        return tokens

    def decode(self, tokens: Sequence[int]) -> str:
        return self._tokenizer.decode([token for token in tokens if token not in self.end_ids])

    def spell(self, tokens: Sequence[int]) -> list[str]:
        """The text of each token. A character of several tokens belongs to the last of them."""
        text = self.decode(tokens)
        openings = (self.decode(tokens[: count + 1]) for count in range(len(tokens)))
        ends = accumulate((shared_length(text, each) for each in openings), max, initial=0)
        return [text[start:end] for start, end in pairwise(ends)]


class AnyTokenizer:
    """One face for tokenizers 1 and for the versions before it, which transformers requires."""

    def __init__(self, path: Path) -> None:
        tokenizer: Any = Tokenizer.from_file(str(path))
        self._compiled = hasattr(tokenizer, "compile")
        if self._compiled:
            tokenizer.padding = tokenizer.truncation = None
            tokenizer = tokenizer.compile()
            self.added_tokens = tokenizer.added_tokens
        else:
            tokenizer.no_padding()
            tokenizer.no_truncation()
            self.added_tokens = tokenizer.get_added_tokens_decoder()
        self._tokenizer = tokenizer

    def encode(self, text: str, literal: bool) -> list[int]:
        options = {"add_special_tokens": False}
        if self._compiled:
            options["encode_special_tokens"] = literal
        else:
            self._tokenizer.encode_special_tokens = literal
        return list(self._tokenizer.encode(text, **options).ids)

    def decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens))


def _compile(template: str) -> Template:
    """Set Jinja up as chat templates expect, but with no clock: a prompt must not vary by day."""
    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    environment.globals["raise_exception"] = _refuse
    environment.filters["tojson"] = lambda value, **options: json.dumps(
        value, **{"ensure_ascii": False, **options}
    )
    # {% generation %} only marks the assistant's words for training.
    template = re.sub(r"({%[-+]?\s*)generation(\s*[-+]?%})", r"\1if true\2", template)
    template = re.sub(r"({%[-+]?\s*)endgeneration(\s*[-+]?%})", r"\1endif\2", template)
    return environment.from_string(template)


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)


def _line(error: Exception) -> str:
    return " ".join(str(error).split())[:200]
