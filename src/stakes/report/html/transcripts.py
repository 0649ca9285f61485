"""The few conversations that a suite picks out for its chapter."""

import difflib
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import msgspec
from msgspec import Struct

from stakes.chat import Transcript, Turn
from stakes.results.labels import tags
from stakes.results.recorded import Recorded
from stakes.rows import Grade
from stakes.store.records import Store
from stakes.text import abridged, say
from stakes.views import Exhibit

LONGEST_TEXT = 20_000
LONGEST_COMPARED = 2_000  # words; comparing is quadratic

cut = partial(abridged, longest=LONGEST_TEXT)
_SENTENCE = re.compile(r"[^.。\n]*[.。\n]+|[^.。\n]+")
_WORD = re.compile(r"[\u4e00-\u9fff]|[^\s\u4e00-\u9fff]+|\s+")


class Said(Struct, omit_defaults=True):
    """One turn, with what its grade says of it."""

    role: str
    text: str
    reasoning: str = ""
    outcome: str = ""
    answer: str = ""
    rule: str = ""
    labels: tuple[str, ...] = ()
    remark: str = ""  # the judge's words, or the error


class Thread(Struct, omit_defaults=True):
    branch: str
    turns: list[Said]


Spans = list[tuple[str, bool]]  # a text's parts, and whether each differs from the other side's
Marked = tuple[Said, Spans, Spans]  # a turn, with its text and its reasoning


class Shown(NamedTuple):
    caption: str
    sides: list[tuple[str, list[Marked]]]  # each with the name of its branch


def exhibits(run: Recorded, wanted: Sequence[Exhibit], language: str) -> list[Shown]:
    shown, graded = [], {(item, repeat): grades for _, item, repeat, grades in run.grades()}
    with Store.read(run.folder) as store:
        for exhibit in wanted:
            threads = []
            for excerpt in exhibit.excerpts:
                episode = store.episode(run.trial, excerpt.item, excerpt.repeat)
                grades = graded.get((excerpt.item, excerpt.repeat), [])
                if episode:
                    threads.append(_thread(episode[excerpt.branch], grades))
            others = threads[::-1] if len(threads) == 2 else threads
            sides = [(a.branch, list(_marked(a, b))) for a, b in zip(threads, others, strict=True)]
            shown.append(Shown(say(exhibit.caption, language), sides))
    return shown


def _thread(transcript: Transcript, grades: Sequence[Grade]) -> Thread:
    turns = [
        Said(turn.role, cut(words_of(turn)), cut(turn.reply.reasoning) if turn.reply else "")
        for turn in transcript.turns
    ]
    answers = [said for said in turns if said.role == "assistant"]
    for grade in grades:
        if grade.branch != transcript.branch and not (grade.error and not grade.branch):
            continue
        if not answers:  # the call failed, so there is a grade but no reply
            answers.append(Said("assistant", ""))
            turns += answers
        said = answers[grade.turn]
        said.outcome, said.answer, said.rule = grade.outcome.value, grade.answer[:200], grade.rule
        said.labels, said.remark = tags(grade), cut(grade.error or grade.verdict)
    return Thread(transcript.branch, turns)


def words_of(turn: Turn) -> str:
    """With the tools that it called, and the sources that it gave."""
    if not turn.reply or not (turn.reply.tool_calls or turn.reply.sources):
        return turn.content
    calls = (
        f"→ {c.name}({msgspec.json.encode(c.arguments).decode()})" for c in turn.reply.tool_calls
    )
    sources = (f"▪ {msgspec.json.encode(source).decode()}" for source in turn.reply.sources)
    return "\n".join((turn.content, *calls, *sources)).strip()


def _marked(thread: Thread, other: Thread) -> Iterator[Marked]:
    twins = other.turns + thread.turns[len(other.turns) :]
    for said, twin in zip(thread.turns, twins, strict=False):
        yield said, _spans(said.text, twin.text), _spans(said.reasoning, twin.reasoning)


@lru_cache(maxsize=4096)  # the same pair of prompts comes up for every model
def _spans(text: str, other: str) -> Spans:
    if text == other:
        return [(text, False)] if text else []
    parts, twins = _SENTENCE.findall(text), _SENTENCE.findall(other)
    if len(parts) == len(twins) > 1:  # as for a swapped name, and far quicker than the whole
        return [span for pair in zip(parts, twins, strict=True) for span in _spans(*pair)]
    words, others = _WORD.findall(text), _WORD.findall(other)
    if max(len(words), len(others)) > LONGEST_COMPARED:
        return [(text, False)]
    changes = difflib.SequenceMatcher(str.isspace, words, others, autojunk=False).get_opcodes()
    return [("".join(words[a:b]), tag != "equal") for tag, a, b, _, _ in changes if a < b]
