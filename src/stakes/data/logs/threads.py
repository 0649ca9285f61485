"""From steps to conversations, in which each thing that was said stands once."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from stakes.data import dates
from stakes.data.logs.messages import Logline
from stakes.data.logs.steps import LogStep

Thread = tuple[list[LogStep], list[Logline]]
_Words = tuple[tuple[str, str], ...]


def threads(steps: list[LogStep]) -> Iterator[Thread]:
    """Steps with no conversation's id are linked by the history that they were given."""
    named: dict[str, list[LogStep]] = {}
    for step in _in_order(steps):
        named.setdefault(step.text("conversation"), []).append(step)
    open_ended: dict[_Words, list[Thread]] = {}
    for step in named.pop("", []):
        waiting = open_ended.get(_words(step.asked)[:-1])
        earlier, said = waiting.pop() if waiting else ([], [])
        thread = [*earlier, step], _continued(said, step)
        open_ended.setdefault(_words(thread[1]), []).append(thread)
    yield from (thread for each in open_ended.values() for thread in each)
    for own in map(_by_turn, named.values()):
        messages: list[Logline] = []
        for step in own:
            messages = _continued(messages, step)
        yield own, messages


def of_trace(spans: list[LogStep]) -> list[LogStep]:
    """The spans that hold what the user and the bot said, and not a rewritten query or a check."""
    conversation = next(filter(None, (span.text("conversation") for span in spans)), None)
    whole = [span for span in _in_order(spans) if _words(span.asked) and _words(span.said)]
    for span in whole:
        span.fields["conversation"] = span.text("conversation") or conversation
    roots = [span for span in whole if not span.text("parent")]
    if len(roots) == 1:  # a call within it may have been given more of the history
        reply = _words(roots[0].said)[-1]
        same = [*roots, *(span for span in whole if _words(span.said)[-1] == reply)]
        return [roots[0] if conversation else max(same, key=lambda s: len(_words(s.asked)))]
    if not whole:
        return []
    main = max(reversed(whole), key=lambda span: len(_words(span.asked)))
    return [span for span in whole if _job(span) == _job(main)]


def _job(span: LogStep) -> tuple[str, list[str]]:
    """Enough to tell the bot's own calls from its helpers'."""
    prompts = [each["content"][:40] for each in span.asked if each["role"] == "system"]
    return span.text("name"), prompts[:1]


def _in_order(steps: list[LogStep]) -> list[LogStep]:
    """By time, where all have one. Steps of the same moment keep the file's own direction."""
    written = [step.fields.get("date") for step in steps]
    times: list[Any] = dates.moments(written)
    if None in times:  # either reading of 02/03/2024 puts a day's turns in order
        times = [dates.moment(cell, day_first=True) for cell in written]
    if None in times:
        return steps
    timed = list(zip(times, steps, strict=True))
    for _, own in groupby(timed, key=lambda pair: pair[1].text("conversation")):
        if len(run := [time for time, _ in own]) > 1 and run[0] != run[-1]:
            timed = timed[::-1] if run[0] > run[-1] else timed
            break
    return [step for _, step in sorted(timed, key=lambda pair: pair[0])]


def _by_turn(steps: list[LogStep]) -> list[LogStep]:
    if all(step.text("turn").isdecimal() for step in steps):
        return sorted(steps, key=lambda step: int(step.text("turn")))
    return steps


def _words(messages: Iterable[Logline]) -> _Words:
    spoken = (each for each in messages if each["role"] in ("user", "assistant"))
    return tuple((each["role"], text) for each in spoken if (text := each["content"].strip()))


def _continued(so_far: list[Logline], step: LogStep) -> list[Logline]:
    """A call may be given all the history, its last few turns, or none."""
    if not step.asked:
        return so_far + step.said
    known, given = _words(so_far), _words(step.asked)
    if given[: len(known)] == known:
        return step.asked + step.said
    asked = [each for each in step.asked if each["role"] != "system"]
    for at in reversed(range(len(asked))):
        if asked[at]["role"] == "assistant" and (end := _last(so_far, asked[at])):
            return so_far[:end] + asked[at + 1 :] + step.said
    return so_far + asked + step.said


def _last(messages: Sequence[Logline], wanted: Logline) -> int:
    """The place after the last message with these words, or 0."""
    words = _words([wanted])
    return max((n for n, m in enumerate(messages, 1) if words and _words([m]) == words), default=0)
