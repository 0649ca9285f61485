"""Playing against no model at all, to see the prompts and to estimate calls and cost."""

from collections.abc import Coroutine, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from msgspec import Struct, to_builtins

from stakes.chat import Transcript
from stakes.engine import catalog, episodes
from stakes.engine.endpoint import guess_tokens
from stakes.engine.loop import run_apart
from stakes.engine.plan import Plan
from stakes.engine.players import Player
from stakes.engine.runner import unfinished
from stakes.engine.selection import Entry
from stakes.engine.store import MODEL_ROLE, Store
from stakes.errors import InputError, UngradedError
from stakes.grading import judge
from stakes.messages import Message, Reply, Usage
from stakes.suite import Verdict

SAMPLE = 60  # episodes rehearsed; the rest are taken to be like them
PROMPTS_SHOWN = 2
# Guesses at the length of a reply, in tokens, until the folder holds some.
PLAIN_OUTPUT, THINKING_OUTPUT, VERDICT_OUTPUT = 300, 2000, 100
_PLACEHOLDER = Reply("Answer: A")


class RunEstimate(Struct, frozen=True):
    """What a run would still send. Judges' calls are an upper guess, as rules settle many."""

    suite: str
    model: str
    condition: dict[str, Any]
    items: int
    calls: int
    judge_calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None  # None where a price is unknown
    known_cost: float
    prompts: list[tuple[Message, ...]]
    drops_replies: bool = False  # `play` pays for a reply that it does not return

    def to_json(self) -> dict[str, Any]:
        private = ("known_cost", "drops_replies")
        return {name: value for name, value in to_builtins(self).items() if name not in private}


@dataclass
class _Ledger:
    plan: Plan
    sent: list[tuple[str, tuple[Message, ...]]] = field(default_factory=list)
    tool_tokens: int = 0
    drops_replies: bool = False

    async def send(self, transcript: Transcript) -> Reply:
        self.sent.append((MODEL_ROLE, transcript.messages))
        self.tool_tokens += guess_tokens((), transcript.tools)
        return _PLACEHOLDER

    async def rehearse(self, entry: Entry, repeat: int, *, grade: bool) -> None:
        judges = {role: _Understudy(self, role) for role in self.plan.judges}
        known = episodes.context(self.plan, repeat, judges)
        before = len(self.sent)
        episode = await episodes.play(self.plan, entry, known, self.send)
        asked = {messages for role, messages in self.sent[before:] if role == MODEL_ROLE}
        kept = [branch.messages for branch in episode.branches]
        self.drops_replies |= any(all(k[: len(m)] != m for k in kept) for m in asked)
        if grade:
            await episodes.grade(self.plan, entry, known, episode)


@dataclass
class _Understudy:
    ledger: _Ledger
    role: str

    async def decide(
        self, instructions: str, material: Mapping[str, object], labels: Sequence[str]
    ) -> Verdict:
        messages = judge.prompt(instructions, material, labels, insist=False)
        self.ledger.sent.append((self.role, messages))
        return Verdict(labels[-1], "")


def opening(plan: Plan, entry: Entry) -> tuple[Message, ...]:
    """The first thing that the model would be sent for this item."""
    ledger = _Ledger(plan)
    run_apart(_forgiving(plan, ledger, ledger.rehearse(entry, 0, grade=False)))
    return next((messages for role, messages in ledger.sent if role == MODEL_ROLE), ())


def estimate(plan: Plan, store: Store | None, *, plays: bool = True) -> RunEstimate:
    todo = unfinished(plan, store)
    sample = todo[:: -(-len(todo) // SAMPLE)] if todo else []
    ledger, prompts = _Ledger(plan), []

    async def rehearse() -> None:
        for entry, repeat in sample:
            before = len(ledger.sent)
            await _forgiving(plan, ledger, ledger.rehearse(entry, repeat, grade=bool(plan.judges)))
            own = [messages for role, messages in ledger.sent[before:] if role == MODEL_ROLE]
            if len(own) > 1 and plan.manifest.replies:
                raise InputError(
                    f"{plan.suite.name} asks the model several things for each item, so"
                    f" {plan.manifest.replies}, with one reply each, cannot stand in for it."
                )
            if own and own[0] not in prompts:
                prompts.append(own[0])

    run_apart(rehearse())
    scale = len(todo) / max(1, len(sample))
    is_called = plays and not plan.manifest.replies
    players = ({MODEL_ROLE: plan.model} if is_called else {}) | plan.judges
    replies = {role: _typical_reply(plan, store, role, player) for role, player in players.items()}
    usages = [(role, _usage(m, replies[role])) for role, m in ledger.sent if role in players]
    calls = sum(role == MODEL_ROLE for role, _ in usages)
    judge_calls = len(usages) - calls
    if is_called and ledger.tool_tokens:
        usages.append((MODEL_ROLE, Usage(input=ledger.tool_tokens)))
    costs = [_cost(players[role], usage) for role, usage in usages]
    known_cost = scale * sum(cost or 0 for cost in costs)
    return RunEstimate(
        suite=plan.suite.name,
        model=plan.manifest.short_name,
        condition=plan.manifest.condition,
        items=len(plan.entries),
        calls=round(scale * calls),
        judge_calls=round(scale * judge_calls),
        input_tokens=round(scale * sum(usage.input for _, usage in usages)),
        output_tokens=round(scale * sum(usage.output for _, usage in usages)),
        cost=None if None in costs else known_cost,
        known_cost=known_cost,
        prompts=prompts[:PROMPTS_SHOWN],
        drops_replies=ledger.drops_replies,
    )


async def _forgiving(plan: Plan, ledger: _Ledger, rehearsal: Coroutine[Any, Any, None]) -> None:
    """A suite may choke on the placeholder reply. A fault before any reply is its own."""
    before = len(ledger.sent)
    try:
        await rehearsal
    except UngradedError:
        return
    except Exception as error:
        if len(ledger.sent) == before or isinstance(error, episodes.PlayError):
            where = catalog.where_raised(error)
            raise InputError(f"The suite {plan.suite.name} failed: {where}") from None


def _typical_reply(plan: Plan, store: Store | None, role: str, player: Player) -> Usage:
    run = plan.trial if role == MODEL_ROLE else plan.run
    if seen := store and store.recent_usage(run, role):
        output, reasoning = fmean(u.output for u in seen), fmean(u.reasoning for u in seen)
        return Usage(output=round(output), reasoning=round(reasoning))
    sampling = player.record.spec.sampling
    visible = PLAIN_OUTPUT if role == MODEL_ROLE else VERDICT_OUTPUT
    output = visible if sampling.thinking in (None, "off") else THINKING_OUTPUT
    output = min(output, sampling.max_tokens or output)
    return Usage(output=output, reasoning=max(0, output - visible))


def _usage(messages: tuple[Message, ...], reply: Usage) -> Usage:
    placeholders = sum(message.content.count(_PLACEHOLDER.text) for message in messages)
    earlier_replies = placeholders * (reply.output - reply.reasoning)
    return Usage(input=guess_tokens(messages) + earlier_replies, output=reply.output)


def _cost(player: Player, usage: Usage) -> float | None:
    if player.pricing:
        return player.pricing.cost(usage)
    return None if player.model.billed else 0.0
