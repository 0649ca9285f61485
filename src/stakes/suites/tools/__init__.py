"""Tool use: the right tool with the right arguments, or rightly none. No tool is ever run."""

import asyncio
from collections.abc import Sequence
from typing import Literal

from msgspec.structs import asdict, replace

from stakes import Chat, Context, Episode, Grade, Options, Outcome, Source, Suite, ToolCall
from stakes.kit import (
    RowError,
    Text,
    input_error,
    jsontext,
    listed,
    located,
    phrase,
    prompted,
    quoted,
    schemas,
)
from stakes.suites.common.calls import read_tools
from stakes.suites.tools.items import ToolItem, pack
from stakes.suites.tools.measures import GLOSSARY, ToolDetail, measure, views
from stakes.suites.tools.misses import miss


class ToolsOptions(Options, frozen=True, kw_only=True):
    language: Literal["en", "zh"] = "en"
    tools: str | None = None  # for rows that have none
    calling: Literal["native", "prompt"] = "native"


def load(options: ToolsOptions, seed: int, source: Source) -> Sequence[ToolItem]:
    items = source.read(source.data, ToolItem) if source.data else pack(options.language)
    if options.tools is None:
        return items
    try:
        tools = read_tools(options.tools)
        for tool in tools:
            if fault := schemas.fault_in(tool.parameters):
                raise RowError(located("tools", located(tool.name, fault)))
    except ValueError as error:
        raise input_error(
            "Bad setting {error}. Give JSON, or a file as {key}=@FILE.", error=error, key="tools"
        ) from None
    return [replace(item, tools=item.tools or tools) for item in items]


def check(item: ToolItem, options: ToolsOptions) -> Text | None:
    if not item.tools:
        return phrase(
            "no tools: give them in a tools column, or for all rows with --set tools=@FILE"
        )
    offered = {tool.name: tool.parameters for tool in item.tools}
    # A call with no arguments checks the tool's schema alone.
    for call in [*map(ToolCall, offered), *(item.calls or ())]:
        if call.name not in offered:
            name, known = quoted(call.name), listed(offered)
            return phrase("{name} is not among the tools: {known}", name=name, known=known)
        if cause := schemas.cannot_use(offered[call.name], call.arguments):
            return located(call.name, cause)
    return None


async def play(item: ToolItem, chat: Chat, context: Context[ToolsOptions]) -> Chat:
    if context.options.calling == "native":
        return await chat.offer(item.tools).ask(item.question)
    described = prompted.describe(item.tools, item.question)
    return await chat.add("system", described).ask(item.question)


async def grade(item: ToolItem, episode: Episode, context: Context[ToolsOptions]) -> Grade:
    reply, made = episode.reply, episode.reply.tool_calls
    if reply.no_answer:
        return Grade(reply.no_answer)
    in_text = () if made else await asyncio.to_thread(prompted.calls_in, reply.text, item.tools)
    if in_text and context.options.calling == "native":
        kind, particulars = "call_as_text", ""
    else:
        made = made or in_text
        kind, particulars = await asyncio.to_thread(miss, made, item.calls or (), item.tools)
    return Grade(
        Outcome.WRONG if kind else Outcome.CORRECT,
        jsontext.written([replace(call, id="") for call in made]) if made else "",
        "text" if in_text else "tool_calls",
        detail=asdict(ToolDetail(kind, particulars)),
        labels=(kind,) if kind else (),
    )


suite: Suite[ToolItem, ToolsOptions] = Suite(
    **GLOSSARY.introduction(),
    item=ToolItem,
    options=ToolsOptions,
    play=play,
    grade=grade,
    measure=measure,
    views=views,
    load=load,
    check=check,
    judges=(),
    condition=lambda options: {"calling": options.calling},
    baselines={"never_call": phrase("never calling")},
)
