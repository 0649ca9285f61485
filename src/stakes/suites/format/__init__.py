"""Structured output: whether it parses, fits its JSON Schema, and has the right fields."""

import asyncio
import json
from collections.abc import Sequence
from typing import Literal

from msgspec import to_builtins
from msgspec.structs import replace

from stakes import Chat, Context, Episode, Grade, Options, Outcome, Row, Source, Suite
from stakes.kit import (
    RowError,
    Text,
    fields,
    input_error,
    is_chinese,
    jsontext,
    located,
    phrase,
    schemas,
)
from stakes.suites.common.files import prompts
from stakes.suites.format.items import FormatTask, pack, schema_text
from stakes.suites.format.measures import GLOSSARY, FormatDetail, detail_of, measure, views


class FormatOptions(Options, frozen=True, kw_only=True):
    language: Literal["en", "zh"] = "en"
    schema: str | None = None  # for rows that have none


def load(options: FormatOptions, seed: int, source: Source) -> Sequence[FormatTask]:
    items = source.read(source.data, FormatTask) if source.data else pack(options.language)
    if options.schema is None:
        return items
    try:
        schema = schema_text(options.schema)
        if fault := schemas.fault_in(json.loads(schema)):
            raise RowError(located("schema", fault))
    except ValueError as error:
        raise input_error(
            "Bad setting {error}. Give JSON, or a file as {key}=@FILE.", error=error, key="schema"
        ) from None
    return [replace(item, schema=item.schema or schema) for item in items]


def check(item: FormatTask, options: FormatOptions) -> Text | None:
    return schemas.cannot_use(json.loads(item.schema), item.answer) if item.schema else None


async def play(item: FormatTask, chat: Chat, context: Context[FormatOptions]) -> Chat:
    if context.options.template is not None:
        return await chat.ask(item.question)
    words = prompts(__file__, "zh" if is_chinese(item.question) else "en")
    if item.schema:
        return await chat.ask(words["must_fit"].format(schema=item.schema, question=item.question))
    return await chat.ask(f"{item.question}\n\n{words['json_only']}")


async def grade(item: FormatTask, episode: Episode, context: Context[FormatOptions]) -> Grade:
    return await asyncio.to_thread(_grade, item, episode)


def _grade(item: FormatTask, episode: Episode) -> Grade:
    reply, schema = episode.reply, json.loads(item.schema or "{}")
    detail = FormatDetail(not schemas.misfit({}, schema) if item.schema else None)
    found = None if reply.no_answer else jsontext.find(reply.text)
    if found is None:
        return Grade(reply.no_answer or Outcome.UNREADABLE, detail=to_builtins(detail))
    misfit = schemas.misfit(found.value, schema) if item.schema else None
    compared = () if item.answer is None else fields.compare(found.value, item.answer)
    wrong = [path for path, is_right in compared if not is_right]
    faults = {"breaks_schema": misfit, "wrong_field": wrong}
    return Grade(
        Outcome.WRONG if misfit or wrong else Outcome.CORRECT,
        jsontext.written(found.value),
        found.place,
        to_builtins(replace(detail, schema_error=misfit or "", wrong_fields=wrong)),
        labels=tuple(label for label, applies in faults.items() if applies),
        # Among several values in one reply, the one that was taken may be only an example.
        settled=not (misfit or wrong) or len(jsontext.find_all(reply.text)) == 1,
    )


def alternatives(row: Row[FormatTask], options: FormatOptions) -> list[Row[FormatTask]]:
    faultless = to_builtins(replace(detail_of(row), schema_error="", wrong_fields=[]))
    return [row, replace(row, outcome=Outcome.CORRECT, detail=faultless)]


suite: Suite[FormatTask, FormatOptions] = Suite(
    **GLOSSARY.introduction(),
    item=FormatTask,
    options=FormatOptions,
    play=play,
    grade=grade,
    measure=measure,
    views=views,
    load=load,
    check=check,
    alternatives=alternatives,
    judges=(),
    baselines={"empty_object": phrase("an empty object")},
)
