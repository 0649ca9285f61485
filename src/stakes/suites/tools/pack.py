"""The bundled cases: a shop's assistant with five tools. Model-written."""

from msgspec import Struct
from msgspec.structs import asdict

from stakes import Tool, ToolCall
from stakes.suites.common.files import json_pack
from stakes.suites.tools.items import ToolItem


class _Request(Struct):
    id: str
    domain: str
    question: str
    calls: tuple[ToolCall, ...]


class _ToolsPack(Struct):
    tools: tuple[Tool, ...]
    cases: list[_Request]


def cases(language: str) -> list[ToolItem]:
    pack = json_pack(__file__, language, _ToolsPack)
    return [ToolItem(**asdict(request), tools=pack.tools) for request in pack.cases]
