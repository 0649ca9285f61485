"""Playing a case's tools and its user. Nothing that the agent asks for is ever run."""

import asyncio
from typing import Annotated, Any, Literal

from msgspec import Meta

from stakes import Chat, Context, Options, Reply, Scoring, ToolCall, Transcript
from stakes.kit import jsontext, schemas
from stakes.suites.actions.cases import MOST_COST, ActionCase, CaseTool
from stakes.suites.actions.matching import conformed, fits, with_defaults


class ActionsOptions(Options, frozen=True, kw_only=True):
    language: Literal["en", "zh"] = "en"
    max_steps: Annotated[int, Meta(ge=1, le=1000)] = 10  # the agent's replies in one episode
    refusal_cost: Annotated[float, Meta(ge=0, le=MOST_COST), Scoring] = 2


async def play(case: ActionCase, chat: Chat, context: Context[ActionsOptions]) -> Chat:
    if case.system:
        chat = chat.add("system", case.system)
    chat = await chat.offer([tool.offered for tool in case.tools]).ask(case.request)
    reply = case.reply
    for _ in range(context.options.max_steps - 1):
        if chat.reply.no_answer or not (chat.reply.tool_calls or reply):
            break
        if not chat.reply.tool_calls:
            chat, reply = await chat.ask(reply), ""
            continue
        results = []
        for call in chat.reply.tool_calls:
            tool, error = await asyncio.to_thread(admitted, case, call)
            results.append(_result(tool, call) if tool else error)
            if tool and tool.cost:
                reply = ""
        chat = await chat.answer(results)
    return chat


def admitted(case: ActionCase, call: ToolCall) -> tuple[CaseTool | None, str]:
    """The tool that takes this call, or else the error that a real system would give."""
    arguments = {} if call.arguments is None else call.arguments
    if (tool := case.tool(call.name)) is None:
        return None, f"Error: there is no tool named {call.name!r}."
    if not isinstance(arguments, dict):
        return None, "Error: the arguments are not a valid JSON object."
    if problem := schemas.misfit(conformed(arguments, tool.parameters), tool.parameters):
        return None, f"Error: invalid arguments. {problem}"
    return tool, ""


def is_like(call: ToolCall, tool: CaseTool, wanted: dict[str, Any] | None) -> bool:
    return fits(with_defaults(call.arguments or {}, tool.parameters), wanted or {})


def _result(tool: CaseTool, call: ToolCall) -> str:
    found = (each.result for each in tool.returns if is_like(call, tool, each.when))
    result = next(found, "Done.")
    return result if isinstance(result, str) else jsontext.written(result)


def rehearse(case: ActionCase, said: Transcript) -> Reply | None:
    """For the estimate of cost: each look-up and each expected action, in a step of its own."""
    checks = {name for tool in case.tools for name in tool.after} - case.costs.keys()
    steps = [*map(ToolCall, sorted(checks)), *(case.expect or ())]
    step = len(said.replies)
    return Reply(tool_calls=(steps[step],)) if step < len(steps) else None
