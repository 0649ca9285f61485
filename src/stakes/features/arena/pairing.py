"""From stored runs to battles: every two models' replies to each item that they share."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import msgspec

from stakes.api.arguments import AnyModel
from stakes.chat import Episode
from stakes.comparison import pairs
from stakes.errors import InputError, input_error
from stakes.features.arena.glossary import sentence
from stakes.messages import Message, Reply
from stakes.outcomes import OUTCOMES, Outcome
from stakes.report.console import tell
from stakes.report.lineup import names
from stakes.store.manifest import digest
from stakes.store.records import Store
from stakes.store.values import StoredItem
from stakes.suites.arena.battles import Battle, Origin
from stakes.text import all_of, listed, phrase

_NO_CONTESTANTS = ("arena", "costs")  # their model is a judge


class _Said(NamedTuple):
    asked: tuple[Message, ...]
    text: str
    gap: Outcome | None  # why there is nothing to compare


@dataclass(eq=False)
class Contestant:
    name: str
    side: pairs.Side

    @cached_property
    def replies(self) -> dict[tuple[str, int], _Said]:
        run = self.side.run
        with Store.read(run.folder) as store:
            return {
                (item.id, repeat): _opening(store.episode(run.trial, item.id, repeat))
                for item in self.side.items
                for repeat in range(item.repeats)
            }

    @property
    def described(self) -> str:
        run = self.side.run
        return f"{run.manifest.suite.name} on {self.name}, {run.manifest.created[:10]}"


def contestants(wanted: Sequence[str]) -> list[list[Contestant]]:
    """The runs of each suite that has several. One name in several suites is one model."""
    sides = {(s.run.folder.resolve(), s.run.id): s for each in wanted for s in pairs.pick(each)}
    by_suite: dict[str, list[pairs.Side]] = {}
    for side in sides.values():
        if side.run.manifest.suite.name not in _NO_CONTESTANTS:
            by_suite.setdefault(side.run.manifest.suite.name, []).append(side)
    alone = [
        phrase("{suite} on {model}", suite=suite, model=runs[0].name)
        for suite, runs in by_suite.items()
        if len(runs) == 1
    ]
    if len(alone) == len(by_suite):
        raise InputError(sentence("too_few_runs", runs=listed(alone) or phrase("none")))
    for run in alone:
        tell(sentence("left_out", run=run))
    return [
        list(map(Contestant, names([side.run for side in runs]), runs))
        for runs in by_suite.values()
        if len(runs) > 1
    ]


def battles(fields: Sequence[Sequence[Contestant]]) -> tuple[list[Battle], Origin]:
    made: list[Battle] = []
    gaps: dict[tuple[Contestant, str, int], Outcome] = {}
    for field in fields:
        # In order of name, so that the order of the arguments changes no battle.
        for left, right in itertools.combinations(sorted(field, key=lambda each: each.name), 2):
            for item, repeat in _shared(left, right):
                key = item.id, repeat
                own = {(c, *key): gap for c in (left, right) if (gap := c.replies[key].gap)}
                gaps |= own
                if not own:
                    made.append(_battle(left, right, item, repeat))
    left_out: dict[str, Counter[str]] = {}
    for (contestant, *_), gap in gaps.items():
        left_out.setdefault(contestant.name, Counter())[gap.value] += 1
    if not (made or gaps):
        raise InputError(sentence("nothing_shared"))
    if not made:
        why = listed(
            phrase("{name} has {n:,} {outcome}", name=name, n=count, outcome=OUTCOMES[gap])
            for name in left_out
            for gap, count in left_out[name].items()
        )
        raise input_error("No item has a whole reply from two models: {why}.", why=why)
    runs = tuple(sorted(each.described for field in fields for each in field))
    return made, Origin(runs, left_out={name: dict(count) for name, count in left_out.items()})


def warn_of_self_preference(judge: AnyModel, fields: Sequence[Sequence[Contestant]]) -> None:
    name = judge.partition("@http")[0] if isinstance(judge, str) else None
    specs = (each.side.run.manifest.model.spec for field in fields for each in field)
    if any(spec.name.partition("@http")[0] == name for spec in specs):
        tell(sentence("self_preference", name=name), "yellow")


def _shared(left: Contestant, right: Contestant) -> Iterator[tuple[StoredItem, int]]:
    pair = pairs.Pair(left.side, right.side)
    shared = [] if pair.is_translation else pair.shared
    most, who = max(len(left.side.items), len(right.side.items)), all_of([left.name, right.name])
    if not shared:
        tell(sentence("none_shared", models=who))
    elif (n := len(shared)) < most:
        tell(sentence("some_shared", models=who, n=n, most=most))
    for one, other in shared:
        for repeat in range(min(one.repeats, other.repeats)):
            yield one, repeat


def _battle(left: Contestant, right: Contestant, item: StoredItem, repeat: int) -> Battle:
    one, other = (each.replies[item.id, repeat] for each in (left, right))
    # A system prompt or template that only one had would give it away, and judge the other by it.
    conversation = tuple(message for message in one.asked if message in other.asked)
    if not conversation or one.asked[-1] != other.asked[-1]:
        question = msgspec.json.decode(item.item).get("question")
        own = (Message("user", question),) if isinstance(question, str) else one.asked[-1:]
        conversation += own
    suite = left.side.run.manifest.suite.name
    content = suite, repeat, left.name, right.name, conversation, one.text, other.text
    return Battle(
        id=f"{item.id}-{digest(content)[:10]}",
        left=left.name,
        right=right.name,
        prompt=item.unit,
        conversation=conversation,
        left_reply=one.text,
        right_reply=other.text,
    )


def _opening(episode: Episode | None) -> _Said:
    """The model's first reply: after it, the two conversations are no longer the same."""
    turns = episode.branches[0].turns if episode else ()
    answers = [index for index, turn in enumerate(turns) if turn.role == "assistant"]
    if not answers:
        return _Said((), "", Outcome.FAILED)
    at = next((index for index in answers if turns[index].reply), answers[-1])
    reply = turns[at].reply or Reply(turns[at].content)
    calls = (f"{c.name}({msgspec.json.encode(c.arguments).decode()})" for c in reply.tool_calls)
    asked = tuple(Message(turn.role, turn.content) for turn in turns[:at])
    return _Said(asked, "\n".join((reply.text, *calls)).strip(), reply.no_answer)
