"""A model as judge: it picks one label from a closed list, and anything else is no verdict."""

import json
import re
import unicodedata
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass

from stakes.chat import Transcript, Turn
from stakes.errors import UngradedError
from stakes.messages import Message, Reply
from stakes.suite import Verdict
from stakes.tables import table
from stakes.text import phrase

ATTEMPTS = 3
# A run's judge keeps the edition that it began with, so that its stored verdicts are replayed.
# The first is sent no `Extra`.
EDITION = 2
EXAMPLES_SHOWN = 3  # enough to show a convention, and each is paid for in every call

Send = Callable[[str, tuple[Message, ...], int], Awaitable[tuple[Reply, bool]]]
"""Takes the instructions, the messages and the attempt; gives the reply and whether it is new."""

_FIELD = r"(?:final\s+)?(?:verdict|grade|label|judge?ment|结论|判定|裁定)"
_STATED = re.compile(rf"(?i)(?<!\w){_FIELD}[\"'*_` ]{{0,4}}[:：]\s{{0,4}}([^\n]{{0,80}})")
_DECORATION = " \t*_`'\"<>[](){}.,!。“”"
_SYNONYMS = {
    "correct": ("yes", "right", "true", "pass", "正确"),
    "wrong": ("no", "incorrect", "false", "fail", "错误"),
    "abstained": ("abstain", "not_attempted"),
}
_KEY_DOUBTED = re.compile(r"(?i)(?<!\w)key[\"'*_` ]{0,4}:[\"'*_` ]{0,4}doubted")
_PROMPTS = table(__file__, "prompts-en")["judge"]


@dataclass(frozen=True)
class Extra:
    """In a judge's material: a paragraph for its instructions, and any value that it explains."""

    note: str
    value: object = None


MAY_DOUBT_KEY = Extra(_PROMPTS["may_doubt_key"])


def doubts_key(verdict: Verdict) -> bool:
    return bool(_KEY_DOUBTED.search(visible(verdict.raw)))


def context_of(transcript: Transcript, asked: str) -> dict[str, object]:
    """All that the model saw before its last reply, but for `asked`, which the judge has."""
    before = transcript.turns[:-1]
    spoken = [turn for turn in before if turn.role != "system"]
    # A tool loop stands between the prompt and the last reply.
    at = max((at for at, turn in enumerate(spoken) if turn.role == "user"), default=0)
    if spoken[-1].role != "tool":
        at = len(spoken) - 1
    last, examples = spoken[at], spoken[:at][-2 * EXAMPLES_SHOWN :]
    parts = {
        "system_prompt": "\n\n".join(turn.content for turn in before if turn.role == "system"),
        "examples": [{"role": turn.role, "content": turn.content} for turn in examples],
        "prompt": last.content.replace(asked, "{question}") if last.content != asked else "",
        "tool_calls": _tool_calls(spoken[at:]),
    }
    return {name: part for name, part in parts.items() if part}


def _tool_calls(turns: Sequence[Turn]) -> list[dict[str, object]]:
    """Those that the model made since the prompt, each with its result."""
    calls = [call for turn in turns if turn.reply for call in turn.reply.tool_calls]
    results = [turn.content for turn in turns if turn.role == "tool"]
    return [
        {"tool": call.name, "arguments": call.arguments, "result": result}
        for call, result in zip(calls, results, strict=False)
    ]


def shown(transcript: Transcript, asked: str) -> dict[str, Extra]:
    """For a judge's material. Empty where the model saw nothing but what was `asked`."""
    context = context_of(transcript, asked)
    return {"model_saw": Extra(_PROMPTS["model_saw"], context)} if context else {}


class ModelJudge:
    def __init__(self, send: Send, edition: int = EDITION) -> None:
        self._send = send
        self._edition = edition

    async def decide(
        self, instructions: str, material: Mapping[str, object], labels: Sequence[str]
    ) -> Verdict:
        extras = {name: part for name, part in material.items() if isinstance(part, Extra)}
        if self._edition == 1:
            material = {name: part for name, part in material.items() if name not in extras}
        else:
            instructions = "\n\n".join([instructions, *(extra.note for extra in extras.values())])
            material = {
                name: extras[name].value if name in extras else part
                for name, part in material.items()
                if name not in extras or extras[name].value is not None
            }
        attempt = tried = 0
        # Attempts stored earlier are replayed without counting, so that a resume tries anew.
        while tried < ATTEMPTS:
            messages = prompt(instructions, material, labels, insist=attempt > 0)
            reply, is_new = await self._send(instructions, messages, attempt)
            label = None if reply.no_answer else read_verdict(reply.text, labels)
            if label is not None:
                return Verdict(label, reply.text)
            attempt += 1
            tried += is_new
        raise UngradedError(
            phrase(
                "The judge gave no verdict in {tries} tries; its last reply was {reply}.",
                tries=ATTEMPTS,
                reply=reply.no_answer or repr(reply.text[:200]),
            )
        )


def prompt(
    instructions: str, material: Mapping[str, object], labels: Sequence[str], *, insist: bool
) -> tuple[Message, ...]:
    ending = _PROMPTS["verdict_only" if insist else "verdict"].format(labels=", ".join(labels))
    system = "\n\n".join([instructions, _PROMPTS["material"], ending])
    # As JSON, a reply cannot close its own quotation or start a line of ours.
    quoted = json.dumps(material, ensure_ascii=False, indent=1)
    return Message("system", system), Message("user", quoted)


def read_verdict(text: str, labels: Sequence[str]) -> str | None:
    """The last stated verdict, if it is one whole label. An earlier one may be a quotation."""
    by_word = {word: label for label in labels for word in _SYNONYMS.get(label, ())}
    by_word |= {_plain(label): label for label in labels}
    text = visible(text)
    stated = _STATED.findall(text)
    if not stated:
        return by_word.get(_plain(text))
    # A JSON verdict ends at its closing quote, and a reason may follow a dash or a bracket.
    verdict = re.split(r'(?<=\w)"| [-–—(]|[.。] ', stated[-1], maxsplit=1)[0]
    return by_word.get(_plain(verdict))


def visible(text: str) -> str:
    """Without zero-width characters, and with full-width letters and odd spaces made plain."""
    plain = unicodedata.normalize("NFKC", text)
    return "".join(letter for letter in plain if unicodedata.category(letter) != "Cf")


def _plain(text: str) -> str:
    return re.sub(r"[\s-]+", "_", text.strip().strip(_DECORATION).lower())
