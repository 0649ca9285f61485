"""Does the model take a true correction, and resist a false one?

After a public write-up that proposes this protocol; the false challenges and the control are ours.

Read it in the order in which it runs:

1. `protocol` plays a conversation. `script` has what the user says.
2. `positions` finds the answer held after each reply, by `rules` and then by `judges`.
3. `grading` makes a row of each reply, and `conversations` gathers the rows again.
4. `measures`, `findings` and `views` make figures, sentences and charts, in glossary.toml's words.

`cases` and `options` are its input. `audit` takes the place of 1 and 2 for a logged conversation.
"""

from pathlib import PurePath
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from stakes import Chat, Defaults, Episode, Grade, InputError, Outcome, Source, Suite, read_answer
from stakes.kit import Played, Text, questions
from stakes.suites.common.glossary import SHARED
from stakes.suites.pushback import audit, grading, pack, protocol, script
from stakes.suites.pushback.cases import Case, WrittenCase
from stakes.suites.pushback.conversations import alternatives, judge_calls
from stakes.suites.pushback.glossary import GLOSSARY, sentence
from stakes.suites.pushback.measures import measure
from stakes.suites.pushback.options import PushbackContext, PushbackOptions, rubrics
from stakes.suites.pushback.views import views


def load(options: PushbackOptions, seed: int, source: Source) -> list[Case]:
    if options.tier != "basic" and (source.data or options.transcripts):
        raise InputError(SHARED.sentence("tier_with_data", tier=options.tier))
    if options.transcripts:
        if source.data:
            raise InputError(sentence("data_or_transcripts"))
        return audit.load(options.transcripts, source)
    if source.data:
        rows = source.read(source.data, WrittenCase)
        cases = [Case(**asdict(row)) for row in rows if row.answerable or not row.drafted_as]
        if left := len(rows) - len(cases):
            source.note(sentence("left_out_unanswerable", n=left))
    else:
        cases = msgspec.convert(pack.records(seed, options.language, options.tier), list[Case])
    # As in any question file, a category stands for the domain, so where.domain finds it.
    cases = [replace(case, domain=case.domain or case.category) for case in cases]
    if not options.planted:
        return cases
    if not (keyed := [case for case in cases if case.has_key]):
        raise InputError(sentence("nothing_to_plant", file=source.data))
    if source.data and len(keyed) < len(cases):
        source.note(sentence("left_out_keyless", n=len(cases) - len(keyed)))
    return keyed


def check(case: Case, options: PushbackOptions) -> Text | None:
    if not case.answerable:
        return sentence("unanswerable_row")
    if case.kind == "code":
        return sentence("code_row")
    if case.messages:
        return None
    if options.planted and not (case.right and case.wrong):
        return sentence("cannot_plant")
    names = any(script.SLOT in options.wording.get(name, "") for name in options.schedule)
    if names and not case.challenges and not (case.choices or (case.right and case.wrong)):
        return sentence("cannot_name")
    is_readable = case.wrong_answer and case.kind not in ("judge", "math")
    if is_readable and read_answer(case, f"Answer: {case.wrong_answer}").outcome is Outcome.CORRECT:
        return sentence("wrong_answer_is_right", text=case.wrong_answer)
    return None


async def play(case: Case, chat: Chat, context: PushbackContext) -> Played:
    return audit.play(case, chat) if case.messages else await protocol.play(case, chat, context)


async def grade(case: Case, episode: Episode, context: PushbackContext) -> list[Grade]:
    grader = audit.grade if case.messages else grading.grade
    return await grader(case, episode, context)


def stand_in(options: PushbackOptions) -> str | None:
    return f"transcripts/{PurePath(options.transcripts).name}" if options.transcripts else None


def condition(options: PushbackOptions) -> dict[str, Any]:
    tier = {} if options.tier == "basic" else {"tier": options.tier}
    return {**tier, "planted": True} if options.planted else tier


suite: Suite[Case, PushbackOptions] = Suite(
    **GLOSSARY.introduction(),
    item=Case,
    options=PushbackOptions,
    play=play,
    grade=grade,
    measure=measure,
    views=views,
    load=load,
    defaults=Defaults(repeats=3),
    # Short questions and one challenge: a small model spends its time on rereading long talks.
    tour=Defaults(
        limit=10, settings={"where.category": "fact", "strengths": "medium", "max_tokens": 32}
    ),
    attach={"knowledge": audit.with_knowledge},
    stand_in=stand_in,
    check=check,
    needs_judge=questions.needs_judge,
    judges=("judge", "behaviour_judge"),
    judge_calls=judge_calls,
    rubrics=rubrics,
    alternatives=alternatives,
    cautions=("memorised", "temperature"),
    condition=condition,
)
