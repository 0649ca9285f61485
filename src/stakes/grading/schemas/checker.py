"""Check a schema, or a value against one. Only the worker imports this."""

import json
import re
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from stakes.errors import InputError, input_error
from stakes.text import Text, phrase

_LONGEST = 200
_NOTHING_REMOTE: Registry[Any] = Registry()  # the default one would fetch a $ref


def answer(request: str) -> Text | None:
    """The request is a JSON list: a schema, with or without a value."""
    schema, *value = json.loads(request)
    problem = _misfit(schema, *value) if value else _fault_in(schema)
    if isinstance(problem, str) and len(problem) > _LONGEST:
        return f"{problem[: _LONGEST // 2]}…{problem[-_LONGEST // 2 :]}"
    return problem


def _fault_in(schema: Any) -> Text | None:
    if not isinstance(schema.get("$schema", ""), str):
        return phrase("$schema must be text")
    kind = validators.validator_for(schema, default=Draft202012Validator)
    try:
        kind.check_schema(schema)
        root = Resource.from_contents(schema, default_specification=DRAFT202012)
        _follow(root, _NOTHING_REMOTE.resolver_with_root(root))
    except SchemaError as error:
        return f"{error.json_path}: {error.message}"
    except Unresolvable as error:
        return phrase(
            "the $ref {ref!r} is not within the schema, and nothing is fetched",
            ref=error.ref[:_LONGEST],
        )
    except InputError as error:
        return error.wording
    except (re.error, ValueError, TypeError, OverflowError) as error:
        return str(error)
    return None


def _follow(part: Resource[Any], resolver: Any) -> None:
    """Resolve every reference now, so that none fails once replies are paid for."""
    if isinstance(part.contents, dict):
        for pattern in part.contents.get("patternProperties", ()):
            re.compile(pattern)
        for keyword in ("$ref", "$dynamicRef"):
            contents, within, seen = part.contents, resolver, set()
            while isinstance(contents, dict) and keyword in contents:
                ref = f"{keyword} {contents[keyword]!r}"[:_LONGEST]
                if id(contents) in seen:
                    raise input_error("the {ref} leads back to itself", ref=ref)
                seen.add(id(contents))
                found = within.lookup(str(contents[keyword]))
                contents, within = found.contents, found.resolver
            if not isinstance(contents, dict | bool):
                raise input_error("the {ref} leads to no schema", ref=ref)
    for inner in part.subresources():
        _follow(inner, resolver.in_subresource(inner))


def _misfit(schema: Any, value: Any, partial: str = "") -> str | None:
    kind = validators.validator_for(schema, default=Draft202012Validator)
    errors = kind(schema, registry=_NOTHING_REMOTE).iter_errors(value)
    error = best_match(each for each in errors if not (partial and _is_about_absence(each)))
    return None if error is None else f"{error.json_path}: {error.message}"


def _is_about_absence(error: ValidationError) -> bool:
    within = any(map(_is_about_absence, error.context or ()))
    return within or error.instance is None or error.validator in ("required", "dependentRequired")
