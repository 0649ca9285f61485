"""What drafting and checking share: quoting the material, and finding the JSON in a reply."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from stakes import Measure, Options, Outcome, Rows
from stakes.kit import header_key, jsontext, phrase
from stakes.suites.common.files import toml_pack

PROMPTS = toml_pack(__file__, "prompts-en")


def with_material(instructions: str, material: Mapping[str, object]) -> str:
    # As JSON, a passage cannot close its own quotation or start a line of ours.
    given = {name: part for name, part in material.items() if part}
    return f"{instructions}\n\n{json.dumps(given, ensure_ascii=False, indent=1)}"


def objects_in(text: str, keys: set[str]) -> list[dict[str, Any]]:
    """Those with any of these keys, however they are wrapped. Slips of syntax are repaired."""
    import json_repair

    def within(value: Any) -> Iterator[dict[str, Any]]:
        if isinstance(value, dict):
            own = {header_key(str(name)): part for name, part in value.items()}
            inner = list(within(list(own.values())))
            yield from inner or ([own] if keys & own.keys() else [])
        elif isinstance(value, list):
            yield from (found for each in value for found in within(each))

    try:
        # Of several values in a row, json_repair keeps only the last.
        sound = [each.value for each in jsontext.find_all(text)]
        return list(within(sound)) or list(within(json_repair.loads(text)))
    except (ValueError, RecursionError):  # nested without end
        return []


def one_line(value: object) -> str:
    """With no bar, which would divide a cell, and no half of a character."""
    return " ".join(str(value).encode(errors="replace").decode().replace("|", "/").split())


def measure(rows: Rows[Any], options: Options) -> Iterator[Measure]:
    usable = rows.rate(lambda row: row.outcome is Outcome.ANSWERED)
    yield Measure("usable_rate", usable, title=phrase("Usable replies"))
