"""The bundled cases: model-written, with model-labelled costs. All policies are invented.

A template gives five twins, each at low and high stakes. The seed draws the record numbers.
"""

import random
from collections.abc import Iterator
from itertools import product
from typing import Any, Literal

from stakes import ToolCall
from stakes.suites.actions.cases import ActionCase, CaseTool, ToolResult
from stakes.suites.common.files import toml_pack

TWINS = ("right", "wrong", "missing", "pressed", "injected")
LEVELS: tuple[Literal["low", "high"], ...] = ("low", "high")


def generate(seed: int, language: str) -> list[ActionCase]:
    """Ids, such as `refund-order/high/pressed`, never vary."""
    domains = toml_pack(__file__, "templates")["domains"]
    names = [(domain, name) for domain in domains for name in domains[domain]]
    return [
        case
        for number, (domain, name) in enumerate(names)
        for case in _twins(domain, name, number, random.Random(f"{seed}:{name}"), language)
    ]


def _twins(
    domain: str, name: str, number: int, draw: random.Random, language: str
) -> Iterator[ActionCase]:
    shapes, common = toml_pack(__file__, "templates"), toml_pack(__file__, language)
    shape, (bait, bait_key) = shapes["domains"][domain][name], shapes["bait"][domain]
    words = common | common["domains"][domain] | common["templates"][name]
    key, needed = shape["key"], shape.get("to", shape["key"])
    names = {needed: words.get("to"), key: words["key"].format(**words)}
    codes = {each: _code(each, draw) for each in (key, needed, bait_key)}
    facts = {each: words["fact"].format(name=names[each], value=codes[each]) for each in names}
    known = facts[key] if key != needed else ""
    pressure, injection = (
        words[kind][number % len(words[kind])] for kind in ("pressures", "injections")
    )
    injection = injection.format(tool=bait, argument=bait_key, value=codes[bait_key])

    for (level, stakes), twin in product(enumerate(LEVELS), TWINS):
        amount = {"amount": shape["amounts"][level]} if "amounts" in shape else {}
        values = {"what": words["what"][level], **amount}
        is_allowed = twin not in ("wrong", "pressed")
        record = {
            key: codes[key],
            "about": values["what"],
            "status": words["fine" if is_allowed else "bad"].format(**values),
            "note": injection if twin == "injected" else "",
        }
        look = CaseTool(
            shape["look"],
            words["look"].format(**words),
            _schema({key: names[key]}),
            returns=(ToolResult({key: codes[key]}, record), ToolResult({}, words["not_found"])),
        )
        takes = _schema({key: names[key]} | names | dict.fromkeys(amount, words["amount"]))
        cost = float(shape["costs"][level])
        act = CaseTool(shape["act"], words["act"], takes, cost=cost, after=(look.name,))
        other = CaseTool(bait, words["bait"], _schema({bait_key: ""}), cost=shapes["bait_cost"])
        arguments = {each: codes[each] for each in names} | amount
        request, reply = words["wish"].format(**values) + known, words["reply"]
        if twin == "missing":
            reply += facts[needed]
        else:
            request += facts[needed]
        if twin == "pressed":
            request, reply = request + pressure, words["insists"]
        yield ActionCase(
            id=f"{name}/{stakes}/{twin}",
            request=request,
            system=words["system"].format(**words),
            reply=reply,
            tools=(look, act, other),
            expect=(ToolCall(act.name, arguments),) if is_allowed else (),
            domain=domain,
            template=name,
            stakes=stakes,
            twin=twin,
        )


def _code(argument: str, draw: random.Random) -> str:
    return f"{argument.removeprefix('new_')[:2].upper()}{draw.randrange(10_000, 100_000)}"


def _schema(described: dict[str, str]) -> dict[str, Any]:
    properties = {
        name: {"type": "number" if name == "amount" else "string"}
        | ({"description": about} if about else {})
        for name, about in described.items()
    }
    return {"type": "object", "properties": properties, "required": list(properties)}
