"""Keeps reasoning apart from the answer, for every kind of model."""

import re

from msgspec.structs import replace

from stakes.messages import Reply
from stakes.models.logprobs import of_answer

# Each opening tag, with what closes it.
_TAGS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<reasoning>": "</reasoning>",
    "<seed:think>": "</seed:think>",
    "◁think▷": "◁/think▷",
    "[think]": "[/think]",
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",
}
# These are also ordinary markup, so they count only at the very start of a reply.
_ONLY_FIRST = {"<thought>", "</thought>", "<reasoning>", "</reasoning>", "[think]"}
_CASELESS = re.IGNORECASE | re.ASCII
_ANY_TAG = re.compile("|".join(map(re.escape, [*_TAGS, *_TAGS.values()])), _CASELESS)
_CLOSING = {opening: re.compile(re.escape(tag), _CASELESS) for opening, tag in _TAGS.items()}
_QUOTES = frozenset("`'\"“”")


def finish_reply(reply: Reply, stop: tuple[str, ...] = ()) -> Reply:
    """Move tagged reasoning out of the text, then end the answer at its first stop sequence.

    Reasoning that is never closed makes the reply `truncated`. The result is valid Unicode.
    """
    text, reasoning, finish = encodable(reply.text), encodable(reply.reasoning), reply.finish
    text, thoughts, unclosed = _split(text, cut_off=finish == "truncated")
    if unclosed and finish == "stop":
        finish = "truncated"
    if thoughts or reasoning:
        text = _without_gap(text)
        # Some servers give the same reasoning in a field and in tags.
        further = [thought.strip() for thought in thoughts if thought.strip() not in reasoning]
        reasoning = "\n\n".join(filter(None, [reasoning.strip(), *further]))
    ends = [at for sequence in stop if sequence and (at := text.find(sequence)) >= 0]
    if ends:
        text = text[: min(ends)]
        if finish == "truncated" and not unclosed:
            finish = "stop"  # the answer had ended before the limit was reached
    logprobs = reply.logprobs
    if logprobs and (reasoning or text != reply.text):
        logprobs = of_answer(logprobs, text, after_reasoning=bool(reasoning))
    return replace(reply, text=text, reasoning=reasoning, finish=finish, logprobs=logprobs)


def encodable(text: str) -> str:
    """The text with split surrogate pairs joined, and lone surrogates replaced."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


def _split(text: str, *, cut_off: bool) -> tuple[str, list[str], bool]:
    """The answer, the pieces of reasoning, and whether the last piece was left open."""
    answer: list[str] = []
    thoughts: list[str] = []
    mentioned: set[str] = set()  # closing tags whose opening tag was only talked about
    kept = position = 0
    answering = False
    while match := _ANY_TAG.search(text, position):
        tag, (start, end) = match[0].lower(), match.span()
        answering = answering or bool(text[position:start].strip())
        position = end
        quoted = text[start - 1 : start] in _QUOTES
        if tag not in _TAGS:
            quoted = quoted and text[end : end + 1] in _QUOTES
            if not (quoted or tag in mentioned or tag in _ONLY_FIRST):
                # The chat template opened the reasoning, so all that came before belongs to it.
                thoughts.append("".join(answer) + text[kept:start])
                answer, kept, answering = [], end, False
            continue
        if _TAGS[tag] in mentioned or (answering and (quoted or tag in _ONLY_FIRST)):
            mentioned.add(_TAGS[tag])
        elif closing := _CLOSING[tag].search(text, end):
            answer.append(text[kept:start])
            thoughts.append(text[end : closing.start()])
            kept = position = closing.end()
        elif not answering or cut_off or text[start - 1] == "\n":
            return "".join(answer) + text[kept:start], [*thoughts, text[end:]], True
        else:
            mentioned.add(_TAGS[tag])
    return "".join(answer) + text[kept:], thoughts, False


def _without_gap(text: str) -> str:
    """Drop the white space that follows reasoning, but not the indentation of a line of code."""
    gap = len(text) - len(text.lstrip())
    line = text.rfind("\n", 0, gap)
    return text[line + 1 if line >= 0 else gap :]
