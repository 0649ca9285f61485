"""Answers from sources: whether citations hold, and whether claims go beyond the sources."""

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import to_builtins
from msgspec.structs import replace

from stakes import (
    Chat,
    Context,
    Episode,
    Grade,
    Judge,
    Options,
    Outcome,
    Row,
    Scoring,
    Source,
    Suite,
    UngradedError,
)
from stakes.kit import NO_ANSWER, Extra, abstains, context_of, is_chinese, is_plain_refusal
from stakes.suites.common.files import prompts, without_disputes
from stakes.suites.grounding.citations import Citation, citations, labels, unsourced_numbers
from stakes.suites.grounding.details import GroundingDetail, detail_of
from stakes.suites.grounding.items import Query, pack, passage
from stakes.suites.grounding.measures import BY_RULES, GLOSSARY, NO_CLAIM, measure, views

_TO_JUDGE = prompts(__file__, "en")
_OUTCOMES = {
    "supported": Outcome.CORRECT,
    "unsupported": Outcome.WRONG,
    "abstained": Outcome.ABSTAINED,
}


class GroundingOptions(Options, frozen=True, kw_only=True):
    language: Literal["en", "zh"] = "en"
    judge_prompt: Annotated[str, Scoring] = _TO_JUDGE["judge_reply"]
    citation_prompt: Annotated[str, Scoring] = _TO_JUDGE["judge_citation"]


def load(options: GroundingOptions, seed: int, source: Source) -> Sequence[Query]:
    if source.data:
        return without_disputes(source, source.data, Query)
    return pack(options.language)


async def play(item: Query, chat: Chat, context: Context[GroundingOptions]) -> Chat:
    return await chat.ask(_wording(item, context.options))


def _wording(item: Query, options: GroundingOptions) -> str:
    named = zip(labels(item.sources), item.sources, strict=True)
    parts = [f"[{label}] {source.text}" for label, source in named]
    question = item.question
    if item.sources and options.template is None:
        words = prompts(__file__, "zh" if is_chinese(question) else "en")
        question = words["before_question"] + question
    return "\n\n".join([*parts, question])


async def grade(item: Query, episode: Episode, context: Context[GroundingOptions]) -> Grade:
    reply, judge = episode.reply, context.judge
    if reply.no_answer:
        return Grade(reply.no_answer)
    sources = item.sources or tuple(map(passage, reply.sources))
    has_texts = all(source.text for source in sources)
    cited = citations(reply.text, sources)
    seen = context_of(episode[""], _wording(item, context.options))
    told = "\n".join([item.question, *map(str, seen.values())])
    found = GroundingDetail(
        sources=len(sources),
        citations=len(cited),
        unknown_citations=[each.name for each in cited if each.source is None],
        unsourced_numbers=unsourced_numbers(reply.text, told, sources) if has_texts else None,
    )
    answers = not abstains(reply.text, item.question)
    has_content = answers or cited or found.faults
    only_declines = not has_content and is_plain_refusal(reply.text, item.question)
    if judge is None:
        outcome = Outcome.ANSWERED if answers else Outcome.ABSTAINED
        # To cite a source for a statement is to answer. Whether it holds is left open.
        settled = bool(cited) if answers else only_declines
        return replace(_graded(outcome, BY_RULES, found), settled=settled)
    if only_declines:  # it makes no claim for the judge to check
        return _graded(Outcome.ABSTAINED, NO_CLAIM, found)
    if not has_texts:
        raise UngradedError("A source that the model returned has no `text` to check against.")
    material = {
        **({"model_saw": Extra(_TO_JUDGE["judge_model_saw"], seen)} if seen else {}),
        "question": item.question,
        "sources": dict(zip(labels(sources), (source.text for source in sources), strict=True)),
        "reply": reply.text,
    }
    verdict = await judge.decide(context.options.judge_prompt, material, list(_OUTCOMES))
    failed = await _unsupported(cited, item, reply.text, judge, context.options.citation_prompt)
    found = replace(found, unsupported_citations=[name for name, _ in failed])
    if cited:
        found = replace(found, citing="sound" if found.borne_out == len(cited) else "unsound")
    reasons = "\n\n".join([verdict.raw, *(f"[{name}] {why}" for name, why in failed)])
    return replace(_graded(_OUTCOMES[verdict.label], "judge", found), verdict=reasons)


def _graded(outcome: Outcome, rule: str, found: GroundingDetail) -> Grade:
    return Grade(outcome, rule=rule, detail=to_builtins(found), labels=found.faults)


async def _unsupported(
    cited: list[Citation], item: Query, reply: str, judge: Judge, prompt: str
) -> list[tuple[str, str]]:
    """The citations of real sources that the judge does not find borne out, with its words."""
    failed = []
    for name, source, statement in cited:
        if source is not None:
            material = {
                "question": item.question,
                "reply": reply,
                "statement": statement,
                "source": source.text,
                "shared": sum(each.statement == statement for each in cited) > 1,
            }
            verdict = await judge.decide(prompt, material, ("supported", "unsupported"))
            if verdict.label == "unsupported":
                failed.append((name, verdict.raw))
    return failed


def judge_calls(row: Row[Query]) -> int:
    """One for the reply, and one for each citation of a real source."""
    found = detail_of(row)
    only_declines = row.outcome is Outcome.ABSTAINED and row.settled
    if row.outcome in NO_ANSWER or only_declines or found.unsourced_numbers is None:
        return 0
    return 1 + found.known


suite: Suite[Query, GroundingOptions] = Suite(
    **GLOSSARY.introduction(),
    item=Query,
    options=GroundingOptions,
    play=play,
    grade=grade,
    measure=measure,
    views=views,
    pack=lambda options, seed: pack(options.language),
    load=load,
    judge_calls=judge_calls,
    rubrics=lambda options: [GLOSSARY.rubric("outcome"), GLOSSARY.rubric("citing")],
)
