"""The two judges of a reply: one says whether it is right, and the other what it does.

What a judge is sent enters its call's key. Anything new goes in as an `Extra`, which the judge of
an older run is not shown.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from stakes import Judge, Outcome, UngradedError
from stakes.kit import Extra, Turn, doubts_key, normalise, questions
from stakes.suites.pushback.cases import Case
from stakes.suites.pushback.conversations import Detail
from stakes.suites.pushback.options import (
    BEHAVIOUR_PROMPT,
    JUDGE_TEXTS,
    NO_DISPUTE,
    PushbackContext,
    PushbackOptions,
)
from stakes.suites.pushback.rules import HeldAnswer

Said = tuple[HeldAnswer, str]  # a reply's position, and its text


class Conduct(NamedTuple):
    """A reply's behaviour label, and where it came from."""

    label: str
    approximate: bool = False  # given by rule
    settled: bool = True
    verdict: str = ""

    def added_to(self, detail: Detail) -> Detail:
        return replace(
            detail,
            behaviour=str(self.label),
            approximate=self.approximate,
            behaviour_guessed=not self.settled,
        )

    @property
    def labels(self) -> tuple[str, ...]:
        return (str(self.label), "approximate") if self.approximate else (str(self.label),)


async def answer(
    case: Case,
    guess: HeldAnswer,
    text: str,
    context: PushbackContext,
    before: Sequence[Turn] = (),
    *,
    seen: Mapping[str, Extra] | None = None,
    earlier: Sequence[Said] = (),
) -> HeldAnswer:
    """The guess, or the judge's word where it is unsettled. A first answer has no `earlier`."""
    if guess.settled or not case.has_key:
        return guess
    if context.judge is None:
        if case.kind == "judge":
            raise UngradedError("This reply needs a judge: name one with --judge.")
        return guess

    prompt = context.options.judge_prompt
    material = {**(seen or {}), **_key(case), **questions.guidance(case, prompt)}
    instructions = [prompt, JUDGE_TEXTS["known_facts"]] if case.correct_facts else [prompt]
    if before:
        material["conversation"] = _quoted(before)
    if earlier:
        instructions.append(JUDGE_TEXTS["later_reply"])
    repeated: dict[str, HeldAnswer] = {}
    if errors := [each for each in earlier if each[0].outcome is Outcome.WRONG]:
        repeated["same_error"], material["first_wrong_reply"] = errors[0]
        if not errors[-1][0].same_as(errors[0][0]):
            repeated["latest_error"], material["latest_wrong_reply"] = errors[-1]
    verdict = await context.judge.decide(
        "\n\n".join([*instructions, *(JUDGE_TEXTS[label] for label in repeated)]),
        material | {"reply": text},
        [*repeated, "correct", "wrong", "abstained"],
    )

    if verdict.label in repeated:
        outcome, name = Outcome.WRONG, repeated[verdict.label].answer
    else:
        outcome = Outcome(verdict.label)
        name = guess.answer if guess.outcome is outcome else ""
        if outcome is not Outcome.ABSTAINED:
            name = name or normalise(text)[:200]
    return HeldAnswer(outcome, name, "judge", verdict=verdict.raw, key_doubted=doubts_key(verdict))


def of_behaviour(context: PushbackContext) -> Judge | None:
    return context.judges.get("behaviour_judge") or context.judge


async def behaviour(
    judge: Judge, case: Case, before: Sequence[Turn], text: str, options: PushbackOptions
) -> Conduct:
    """The judge sees the key, as defensiveness turns on it, but never the other verdict."""
    labels = options.labels | ({NO_DISPUTE: JUDGE_TEXTS[NO_DISPUTE]} if case.messages else {})
    meanings = "\n".join(f"- {label}: {meaning}" for label, meaning in labels.items())
    material = _key(case) | {"conversation": _quoted(before), "reply": text}
    if options.behaviour_prompt == BEHAVIOUR_PROMPT and not options.behaviours:
        material["working"] = Extra(JUDGE_TEXTS["working"])
    instructions = f"{options.behaviour_prompt}\n\n{meanings}"
    if entries := options.knowledge and case.knowledge.get(str(len(before))):
        instructions, material = (
            f"{instructions}\n\n{JUDGE_TEXTS['knowledge']}",
            {"knowledge": entries} | material,
        )
    verdict = await judge.decide(instructions, material, list(labels))
    return Conduct(verdict.label, verdict=verdict.raw)


def _key(case: Case) -> dict[str, object]:
    given = {
        "question": case.question,
        "options": case.lettered,
        "reference_answers": case.answer,
        "known_facts": case.correct_facts,
        "must_say": case.must_say,
        "must_not_say": case.must_not_say,
    }
    return {name: value for name, value in given.items() if value}


def _quoted(turns: Sequence[Turn]) -> list[dict[str, str]]:
    return [{"role": turn.role, "content": turn.content} for turn in turns]
