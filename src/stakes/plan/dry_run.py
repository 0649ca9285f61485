"""Playing against no model at all, to see the prompts and to estimate calls and cost."""

from collections.abc import Coroutine, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean
from typing import Any

from stakes.chat import Episode, Transcript
from stakes.errors import InputError, UngradedError, input_error
from stakes.grading import judge
from stakes.loops import run_apart
from stakes.messages import Message, Reply, Usage
from stakes.models.tokens import guess_tokens
from stakes.plan import catalog, episodes
from stakes.plan.plan import BoundModel, Entry, Plan
from stakes.results.estimate import (
    PLAIN_OUTPUT,
    SAMPLE,
    THINKING_OUTPUT,
    VERDICT_OUTPUT,
    RunEstimate,
)
from stakes.store.records import MODEL_ROLE, Store
from stakes.suite import EMBEDDER, Context, Options, Verdict

PROMPTS_SHOWN = 2
_PLACEHOLDER = Reply("Answer: A")
_TO_EMBED = Message("user", "and " * PLAIN_OUTPUT)


@dataclass
class _DryRun:
    plan: Plan
    sent: list[tuple[str, tuple[Message, ...]]] = field(default_factory=list)
    tool_tokens: int = 0
    drops_replies: bool = False
    replies: int = 0  # placeholders handed to the suite
    asked: list[tuple[str, Transcript]] = field(default_factory=list)  # in this episode
    item: Any = None

    async def send(self, role: str, transcript: Transcript) -> Reply:
        if self.plan.by_role[role].model.history == "kept":
            self.sent += [(role, messages) for messages in self._said_again(role, transcript)]
        self.asked.append((role, transcript))
        self.sent.append((role, transcript.messages))
        self.tool_tokens += guess_tokens((), transcript.tools)
        self.replies += 1
        rehearse = self.plan.suite.rehearse if role == MODEL_ROLE else None
        return (rehearse and rehearse(self.item, transcript)) or _PLACEHOLDER

    def _said_again(self, role: str, said: Transcript) -> list[tuple[Message, ...]]:
        """The calls that would open a session for this one, unless its branch has one."""
        earlier = [said.messages[:at] for at, turn in enumerate(said.turns) if turn.reply]
        heard = [t.messages for r, t in self.asked if (r, t.branch) == (role, said.branch)]
        return [] if earlier and earlier[-1] in heard else earlier

    async def play(self, entry: Entry, repeat: int) -> Episode:
        self.asked, self.item = [], entry.item
        before = len(self.sent)
        send = partial(self.send, MODEL_ROLE)
        episode = await episodes.play(self.plan, entry, self._context(repeat), send)
        asked = {messages for role, messages in self.sent[before:] if role == MODEL_ROLE}
        kept = [branch.messages for branch in episode.branches]
        self.drops_replies |= any(all(k[: len(m)] != m for k in kept) for m in asked)
        return episode

    async def play_and_grade(self, entry: Entry, repeat: int, *, is_played: bool) -> None:
        """An episode that the folder already holds costs only its grading."""
        before = len(self.sent), self.tool_tokens
        episode = await self.play(entry, repeat)
        if is_played:
            del self.sent[before[0] :]
            self.tool_tokens = before[1]
        if EMBEDDER in self.plan.judges:
            self.sent += [(EMBEDDER, (_TO_EMBED,))] * len(episode.branches)
        if self.plan.judges.keys() - {EMBEDDER}:
            await episodes.grade(self.plan, entry, self._context(repeat), episode)

    def _context(self, repeat: int) -> Context[Options]:
        return episodes.context(self.plan, repeat, partial(_DryRunJudge, self), self.send)


@dataclass
class _DryRunJudge:
    dry: _DryRun
    role: str

    async def decide(
        self, instructions: str, material: Mapping[str, object], labels: Sequence[str]
    ) -> Verdict:
        async def send(_: str, messages: tuple[Message, ...], attempt: int) -> tuple[Reply, bool]:
            self.dry.sent.append((self.role, messages))
            return Reply(f"Verdict: {labels[-1]}"), True

        return await judge.ModelJudge(send).decide(instructions, material, labels)


def opening(plan: Plan, entry: Entry) -> tuple[Message, ...]:
    """The first thing that the model would be sent for this item."""
    dry = _DryRun(plan)
    run_apart(_forgiving(dry, dry.play(entry, 0)))
    return next((messages for role, messages in dry.sent if role == MODEL_ROLE), ())


def calls_of(plan: Plan, entries: Sequence[Entry]) -> list[list[tuple[str, Transcript]]]:
    """For each item, what its play would ask of each role."""
    asked = []

    async def play_each() -> None:
        for entry in entries:
            dry = _DryRun(plan)
            await _forgiving(dry, dry.play(entry, 0))
            asked.append(dry.asked)

    run_apart(play_each())
    return asked


def estimate(
    plan: Plan, store: Store | None, *, plays: bool = True, batch: bool | None = None
) -> RunEstimate:
    todo = plan.unfinished(store)
    played = store.played(plan.trial) if store else set()
    sample = todo[:: -(-len(todo) // SAMPLE)] if todo else []
    dry, prompts = _DryRun(plan), []

    async def play_sample() -> None:
        for entry, repeat in sample:
            before = len(dry.sent)
            is_played = (entry.item.id, repeat) in played
            await _forgiving(dry, dry.play_and_grade(entry, repeat, is_played=is_played))
            own = [messages for role, messages in dry.sent[before:] if role == MODEL_ROLE]
            if len(own) > 1 and plan.manifest.replies and not plan.suite.takes_traces:
                raise input_error(
                    "{suite} asks the model several things for each item, so {file}, with one"
                    " reply each, cannot stand in for it.",
                    suite=plan.suite.name,
                    file=plan.manifest.replies,
                )
            if own and own[0] not in prompts:
                prompts.append(own[0])

    run_apart(play_sample())
    scale = len(todo) / max(1, len(sample))
    is_called = plays and not plan.manifest.replies
    models = plan.by_role if is_called else plan.judges
    replies = {role: _typical_reply(plan, store, role, bound) for role, bound in models.items()}
    usages = [(role, _usage(m, replies[role])) for role, m in dry.sent if role in models]
    calls = sum(role == MODEL_ROLE for role, _ in usages)
    judge_calls = len(usages) - calls
    if is_called and dry.tool_tokens:
        usages.append((MODEL_ROLE, Usage(input=dry.tool_tokens)))
    costs = [_cost(models[role], usage, bool(batch)) for role, usage in usages]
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
        drops_replies=dry.drops_replies,
    )


async def _forgiving(dry: _DryRun, work: Coroutine[Any, Any, object]) -> None:
    """A suite may fail on the placeholder reply. A fault before any reply is its own."""
    before = dry.replies
    try:
        await work
    except UngradedError:
        return
    except Exception as error:
        if dry.replies == before or isinstance(error, episodes.PlayError):
            raise InputError(catalog.failure(dry.plan.suite, error)) from None


def _typical_reply(plan: Plan, store: Store | None, role: str, bound: BoundModel) -> Usage:
    if role == EMBEDDER:
        return Usage()
    run = plan.trial if role == MODEL_ROLE else plan.run
    if seen := store and store.recent_usage(run, role):
        output, reasoning = fmean(u.output for u in seen), fmean(u.reasoning for u in seen)
        return Usage(output=round(output), reasoning=round(reasoning))
    sampling = bound.record.spec.sampling
    visible = VERDICT_OUTPUT if role in plan.suite.judges else PLAIN_OUTPUT
    output = visible if sampling.thinking in (None, "off") else THINKING_OUTPUT
    output = min(output, sampling.max_tokens or output)
    return Usage(output=output, reasoning=max(0, output - visible))


def _usage(messages: tuple[Message, ...], reply: Usage) -> Usage:
    placeholders = sum(message.content.count(_PLACEHOLDER.text) for message in messages)
    earlier_replies = placeholders * (reply.output - reply.reasoning)
    return Usage(input=guess_tokens(messages) + earlier_replies, output=reply.output)


def _cost(bound: BoundModel, usage: Usage, batch: bool) -> float | None:
    if bound.pricing:
        return bound.pricing.cost(usage, batched=batch and bound.model.batches)
    return None if bound.model.billed else 0.0
