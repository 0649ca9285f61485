"""Labelling texts and finding entities in them: precision, recall and F1 over sets."""

from msgspec.structs import asdict, replace

from stakes import Chat, Context, Episode, Grade, Outcome, Row, Source, Suite
from stakes.kit import is_chinese, is_plain_refusal, phrase
from stakes.suites.common.files import prompts, table_pack
from stakes.suites.extract.cases import (
    ExtractCase,
    ExtractDetail,
    ExtractOptions,
    ExtractRow,
    cases,
    check,
)
from stakes.suites.extract.measures import GLOSSARY, measure
from stakes.suites.extract.reading import is_only_a_list, read
from stakes.suites.extract.views import views


def load(options: ExtractOptions, seed: int, source: Source) -> list[ExtractCase]:
    if source.data:
        return cases(source.read(source.data, ExtractRow), options)
    return cases(table_pack(__file__, options.language, ExtractRow), options)


async def play(case: ExtractCase, chat: Chat, context: Context[ExtractOptions]) -> Chat:
    if context.options.template:
        return await chat.ask(case.text)
    name = "labels" if case.task == "labels" else "typed_entities" if case.label_set else "entities"
    wording = prompts(__file__, "zh" if is_chinese(case.text) else "en")[name]
    return await chat.ask(wording.format(labels=", ".join(case.label_set), text=case.text))


def grade(case: ExtractCase, episode: Episode, context: Context[ExtractOptions]) -> Grade:
    reply = episode.reply
    finds, rule = (None, "") if reply.no_answer else read(case, reply.text)
    detail = ExtractDetail.compare(finds or (), case.expected)
    if finds is None:
        outcome = Outcome.ABSTAINED if rule == "declined" else Outcome.UNREADABLE
        settled = bool(reply.no_answer) or is_plain_refusal(reply.text)
        return Grade(outcome, rule=rule, detail=asdict(detail), settled=settled)
    outcome = Outcome.WRONG if detail.spurious or detail.missed else Outcome.CORRECT
    answer = " | ".join(sorted(map(str, finds))) or "[]"
    settled = rule == "json" or is_only_a_list(reply.text, finds)
    return Grade(outcome, answer, rule, asdict(detail), settled=settled)


def alternatives(row: Row[ExtractCase], options: ExtractOptions) -> list[Row[ExtractCase]]:
    """It listed just what is expected, or none of that."""
    expected = row.item.expected
    nothing = ExtractDetail.compare((), expected)
    ways = {
        Outcome.CORRECT: ExtractDetail.compare(expected, expected),
        Outcome.WRONG: replace(nothing, spurious=ExtractDetail.of(row).spurious),
        Outcome.ABSTAINED: nothing,
    }
    return [replace(row, outcome=way, detail=asdict(detail)) for way, detail in ways.items()]


suite: Suite[ExtractCase, ExtractOptions] = Suite(
    **GLOSSARY.introduction(),
    judges=(),
    item=ExtractCase,
    options=ExtractOptions,
    play=play,
    grade=grade,
    measure=measure,
    views=views,
    load=load,
    check=check,
    alternatives=alternatives,
    rubrics=lambda options: [GLOSSARY.rubric("outcome")],
    baselines={"every_label": phrase("every label"), "nothing": phrase("finding nothing")},
)
