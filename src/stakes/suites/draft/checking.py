"""Checking a drafted question: a call that does not see the key answers it from the passages."""

from dataclasses import replace
from typing import Any

from stakes import Chat, Context, Episode, Grade, Item, Options, Outcome, Suite
from stakes.kit import header_key, is_plain_refusal, phrase
from stakes.suites import draft
from stakes.suites.draft.asking import PROMPTS, objects_in, one_line, with_material

_CANNOT = ("notinsources", "lacksfact")
_VERDICTS = ("key_differs", "sources_disagree", "wrong_is_right", "sound")


class BlindCheck(Item, frozen=True, kw_only=True):
    question: str
    passages: tuple[str, ...]
    earlier_turns: tuple[dict[str, str], ...] = ()
    key: dict[str, Any] = {}  # noqa: RUF012 (msgspec copies it)


async def play(item: BlindCheck, chat: Chat, context: Context[Options]) -> Chat:
    seen = {name: getattr(item, name) for name in ("passages", "earlier_turns", "question")}
    return await chat.ask(with_material(PROMPTS["check"]["answer"], seen))


async def grade(item: BlindCheck, episode: Episode, context: Context[Options]) -> Grade:
    """Its `rule` is "sound", or else why the question is dropped."""
    text = episode.reply.text
    *_, found = {}, *objects_in(text, {"status", "answer"})
    status, answer = header_key(str(found.get("status"))), one_line(found.get("answer") or text)
    if episode.reply.no_answer:
        verdict = "unchecked"
    elif status in _CANNOT or (status != "answered" and is_plain_refusal(answer, item.question)):
        verdict = "not_answered" if item.key else "sound"
    elif not item.key:
        verdict = "answerable" if status == "answered" else "unchecked"
    else:
        assert context.judge is not None
        material = {"question": item.question, "passage": item.passages[0], **item.key}
        material |= {"earlier_turns": item.earlier_turns} if item.earlier_turns else {}
        material["second_answer"] = answer
        decided = await context.judge.decide(PROMPTS["check"]["compare"], material, _VERDICTS)
        verdict = decided.label
    return Grade(
        Outcome.UNREADABLE if verdict == "unchecked" else Outcome.ANSWERED, answer, verdict
    )


suite: Suite[Any, Options] = replace(
    draft.suite,
    name="draft_check",
    title=phrase("Checking the drafts"),
    item=BlindCheck,
    play=play,
    grade=grade,
    judges=("judge",),
    needs_judge=lambda item, options: True,
)
