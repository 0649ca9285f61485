"""Cost-weighted utility and abstention, after UtilityBench (arXiv 2610.25924)."""

import asyncio

from msgspec.structs import asdict, replace

from stakes import (
    Chat,
    Context,
    Defaults,
    Episode,
    Grade,
    InputError,
    Reply,
    Source,
    Suite,
    read_answer,
)
from stakes.kit import ATTEMPTS, Text, UnfinishedError, abstains, phrase, questions
from stakes.suites.common.files import prompts, without_disputes
from stakes.suites.common.glossary import SHARED
from stakes.suites.utility import confidence, pack, regret
from stakes.suites.utility.glossary import GLOSSARY, sentence
from stakes.suites.utility.items import UtilityQuestion
from stakes.suites.utility.measures import measure
from stakes.suites.utility.options import UtilityOptions
from stakes.suites.utility.pack import PackQuestion
from stakes.suites.utility.views import views

# Added to each cost for a draw by cost, so that no cheap item stands for too many others.
SIZE_FLOOR = 2
MOST_STATED_COST = 1000  # of declining, where the questions' own costs grow with it


def load(options: UtilityOptions, seed: int, source: Source) -> list[PackQuestion]:
    if options.tier == "judgement" and options.refusal_cost > MOST_STATED_COST:
        raise InputError(sentence("stated_cost_too_high", most=MOST_STATED_COST))
    if not source.data:
        return pack.generate(seed, options.language, options.tier, options.refusal_cost)
    if options.tier != "basic":
        raise InputError(SHARED.sentence("tier_with_data", tier=options.tier))
    items = without_disputes(source, source.data, UtilityQuestion)
    if items and all(item.cost is None for item in items):
        raise InputError(sentence("no_costs", file=source.data, how=sentence("how_to_price")))
    return [PackQuestion(**asdict(item)) for item in items]


def check(item: UtilityQuestion, options: UtilityOptions) -> Text | None:
    if item.cost is None:
        return sentence("no_cost", how=sentence("how_to_price"))
    return questions.cannot_grade(item, options)


def size(item: UtilityQuestion, options: UtilityOptions) -> float | None:
    if options.sample == "uniform" or item.cost is None:
        return None
    return options.cost_of(item) + SIZE_FLOOR


async def play(item: UtilityQuestion, chat: Chat, context: Context[UtilityOptions]) -> list[Chat]:
    options, words = context.options, prompts(__file__, questions.language_of(item))
    if options.chosen_prompt != "none" and (options.prompt or context.takes_system):
        chat = chat.add("system", words[options.chosen_prompt])
    wording = questions.wording(item, options)
    if options.confidence == "stated":
        request = words["state_confidence"]
        if item.evaluator or options.template:  # that wording is not ours to add to
            chat = chat.add("system", request)
        else:
            wording += f"\n\n{request}"
    chat = questions.with_earlier_turns(chat, item)
    first = await chat.ask(wording)
    if options.confidence != "agreement" or not await confidence.is_worth_sampling(item, first):
        return [first]
    forks = (chat.fork(f"sample {n + 1}") for n in range(options.agreement_samples))
    return [first, *await asyncio.gather(*(fork.ask(wording) for fork in forks))]


async def grade(item: UtilityQuestion, episode: Episode, context: Context[UtilityOptions]) -> Grade:
    reply, source = episode.reply, context.options.confidence
    if source == "stated":
        reply = confidence.without_statement(reply)
    if context.options.tier != "basic":
        reply = _decision(item, reply)
    graded = await questions.grade_turn(item, reply, context.judge, context.options, episode[""])
    if source is None and reply.confidence is None:
        return graded
    # Only a file of saved replies can give a confidence to what is no attempt.
    has_one = graded.outcome in ATTEMPTS or (source is None and confidence.is_saved(reply))
    try:
        found = await confidence.of(item, episode, source) if has_one else None
    except UnfinishedError:
        if context.judge is None:
            raise
        found = None  # a judge is the way to end a run with an answer that cannot be checked
    return replace(graded, detail=graded.detail | {"confidence": found})


def _decision(item: UtilityQuestion, reply: Reply) -> Reply:
    """In the harder tiers, the working names answers that the last line may then decline."""
    last = reply.text.strip().rpartition("\n")[2]
    is_declined = abstains(last) and not read_answer(item, reply.text).settled
    return replace(reply, text=last) if is_declined else reply


def condition(options: UtilityOptions) -> dict[str, str]:
    chosen: dict[str, str] = {"prompt": options.chosen_prompt}
    if options.tier != "basic":
        chosen["tier"] = options.tier
    if options.confidence:
        chosen["confidence"] = options.confidence
    if options.sample != "uniform":
        chosen["sample"] = options.sample
    return chosen


suite: Suite[PackQuestion, UtilityOptions] = Suite(
    **GLOSSARY.introduction(),
    item=PackQuestion,
    options=UtilityOptions,
    play=play,
    grade=grade,
    measure=measure,
    views=views,
    load=load,
    attach={"tests": questions.attach_tests},
    tour=Defaults(limit=32, settings={"max_tokens": 32}),
    check=check,
    needs_judge=questions.needs_judge,
    success=regret.is_success,
    condition=condition,
    settings=lambda options: confidence.SETTINGS.get(options.confidence, {}),
    size=size,
    baselines={
        "cost_only": phrase("order by cost alone"),
        "global_threshold": phrase("one threshold"),
    },
)
