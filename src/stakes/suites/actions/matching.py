"""A call's arguments against those that a case names, where "17" is 17."""

import re
from typing import Any

from stakes.kit import fields

# "007" is a code, and no number.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?")
_TRUTHS = {"true": True, "false": False}


def fits(given: Any, wanted: Any) -> bool:
    """An argument that is not named may be anything."""
    if isinstance(wanted, dict) and fields.ANY in wanted:
        return not wanted[fields.ANY] or any(fits(given, each) for each in wanted[fields.ANY])
    match given, wanted:
        case dict(), dict():
            return all(fits(given.get(key), value) for key, value in wanted.items())
        case list(), list():
            return len(given) == len(wanted) and all(map(fits, given, wanted))
        case str(), str():  # as text, since version 1.10 is not 1.1
            return fields.same(given, wanted)
    return fields.same(_value(given), _value(wanted))


def with_defaults(arguments: dict[str, Any], schema: dict[str, Any]) -> dict[str, Any]:
    """Leaving an argument out and giving its default are the same call."""
    declared = schema.get("properties", {}).items()
    defaults = {name: part.get("default") for name, part in declared if isinstance(part, dict)}
    return defaults | {name: value for name, value in arguments.items() if value is not None}


def conformed(value: Any, schema: Any) -> Any:
    """As a lenient server reads it: each scalar in the schema's type, and null as left out."""
    if not isinstance(schema, dict):
        return value
    if isinstance(value, dict):
        declared = schema.get("properties", {})
        kept = (key for key in value if value[key] is not None or key in schema.get("required", ()))
        return {key: conformed(value[key], declared.get(key)) for key in kept}
    if isinstance(value, list):
        return [conformed(each, schema.get("items")) for each in value]
    for member in schema.get("enum", ()):
        if fits(value, member):
            return member
    options = [schema, *schema.get("anyOf", ()), *schema.get("oneOf", ())]
    named = [each.get("type") for each in options if isinstance(each, dict)]
    kinds = {kind for each in named for kind in (each if isinstance(each, list) else [each])}
    if "string" not in kinds:
        return _value(value) if kinds & {"integer", "number", "boolean"} else value
    is_text = type(value) in (int, float) and not kinds & {"integer", "number"}
    return str(value) if is_text else value


def _value(text: Any) -> Any:
    """The number or the truth that a text spells, or else the text."""
    if not isinstance(text, str):
        return text
    if number := _NUMBER.fullmatch(text.strip()):
        return float(text) if number[2] else int(text)
    return _TRUTHS.get(text.strip().lower(), text)
