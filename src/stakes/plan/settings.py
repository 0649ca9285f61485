"""`--set KEY=VALUE`: which part of a run each key belongs to, and what its text means."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache, reduce
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

import msgspec
from msgspec import Meta, Struct, inspect

from stakes.data.formats.encoding import decode
from stakes.errors import InputError, cannot_read, input_error, unknown_name
from stakes.models.settings import Connection, ModelSpec, Prices, Sampling
from stakes.suite import Options, Scoring
from stakes.text import Text, all_of, listed, phrase

StructT = TypeVar("StructT", bound=Struct)

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class RunSettings(Struct, frozen=True):
    """The keys that belong to neither the suite nor the model."""

    where: dict[str, str] = {}
    columns: dict[str, str] = {}
    sheet: str = ""
    max_failed: Annotated[float, Meta(ge=0)] = 0  # a count, or below 1 a share
    rework_cost: Annotated[float, Meta(ge=0, le=1e9)] = 0  # dollars, to put one failure right


MODEL_GROUPS = (Sampling, Connection, Prices)


def keys_of(*groups: type[Struct]) -> list[str]:
    return [name for group in groups for name in group.__struct_fields__]


def known_keys(options: type[Options], roles: Iterable[str]) -> list[str]:
    return [*keys_of(options, RunSettings, *MODEL_GROUPS), *roles]


def scoring_keys(options: type[Options]) -> list[str]:
    return [f.name for f in msgspec.structs.fields(options) if Scoring in get_args(f.type)]


def head(key: str) -> str:
    return key.partition(".")[0]


def under(prefix: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings written `prefix.name`, by name."""
    return {key[len(prefix) + 1 :]: v for key, v in settings.items() if head(key) == prefix}


def flatten(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested tables as dotted keys, so that layers of settings can override each other."""
    flat: dict[str, Any] = {}
    of_model = keys_of(*MODEL_GROUPS)
    for name, value in settings.items():
        # A role's table holds model settings, which may be tables themselves.
        is_of_role = prefix.count(".") == 1 and name in of_model and head(prefix) not in of_model
        if isinstance(value, Mapping) and (not prefix or is_of_role):
            flat |= flatten(value, f"{prefix}{name}.")
        else:
            flat[f"{prefix}{name}"] = value
    return flat


def check_keys(keys: Iterable[str], known: Collection[str]) -> None:
    for key in keys:
        if head(key) not in known:
            raise InputError(unknown_name(key, known))


def read_text(path: Path) -> str:
    """A prompt or a study, in whichever encoding an editor is likely to have saved it."""
    try:
        raw = path.expanduser().read_bytes()
    except OSError as error:
        raise cannot_read(path, error) from None
    return decode(raw, str(path))[0].replace("\r\n", "\n")


def model_spec(
    name: str, settings: Mapping[str, Any], earlier: ModelSpec | None = None
) -> ModelSpec:
    earlier = earlier or ModelSpec(name)
    return ModelSpec(
        name,
        build(Sampling, settings, earlier.sampling),
        build(Connection, settings, earlier.connection),
        build(Prices, settings, earlier.prices),
    )


def build(group: type[StructT], settings: Mapping[str, Any], earlier: object = None) -> StructT:
    """One group of settings, from the keys that are its own. Other keys are passed over."""
    values: dict[str, Any] = msgspec.to_builtins(earlier) if earlier else {}
    fields = _fields(group)
    for key, value in settings.items():
        name, dotted, rest = key.partition(".")
        if name not in fields:
            continue
        annotation, info = fields[name]
        if issubclass(group, Options) and isinstance(value, str) and value.startswith("@"):
            value = value[1:] if value.startswith("@@") else read_text(Path(value[1:])).strip("\n")
        if not dotted:
            values[name] = _convert(key, value, annotation, info.type)
        elif isinstance(info.type, inspect.DictType):
            default = {} if info.default_factory is msgspec.NODEFAULT else info.default_factory()
            table = values.setdefault(name, default)
            _put(table, key, rest, value, annotation, info.type.value_type)
        else:
            raise input_error(
                "Unknown key {key!r}: {name} takes a single value.", key=key, name=name
            )
    try:
        return msgspec.convert(values, group)
    except msgspec.ValidationError as error:
        raise input_error("Bad settings: {error}.", error=error) from None


@cache
def _fields(group: type[Struct]) -> dict[str, tuple[Any, inspect.Field]]:
    info = inspect.type_info(group)
    assert isinstance(info, inspect.StructType)
    annotations = (field.type for field in msgspec.structs.fields(group))
    return {f.name: (annotation, f) for annotation, f in zip(annotations, info.fields, strict=True)}


def _put(
    table: dict[str, Any], key: str, name: str, value: Any, annotation: Any, kind: inspect.Type
) -> None:
    if isinstance(kind, inspect.AnyType):
        *parents, name = name.split(".")
        for parent in parents:
            if not isinstance(table.get(parent), dict):
                table[parent] = {}
            table = table[parent]
        table[name] = next(_as_json(value), value)
        return
    if isinstance(kind, inspect.StrType):
        value = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    try:
        table |= msgspec.convert({name: value}, annotation, strict=False)
    except msgspec.ValidationError as error:
        raise _refusal(key, value, kind, error) from None


def _convert(key: str, value: Any, annotation: Any, kind: inspect.Type) -> Any:
    errors = []
    for reading in _readings(value):
        try:
            converted = msgspec.convert(reading, annotation, strict=False)
        except msgspec.ValidationError as error:
            errors.append(error)
            continue
        if not isinstance(converted, float) or math.isfinite(converted):
            return converted
    raise _refusal(key, value, kind, errors[0] if errors else None)


def _readings(value: Any) -> Iterator[Any]:
    """What a value might mean, the most literal first."""
    yield str(value) if isinstance(value, Path) else value
    if isinstance(value, bool):
        yield "on" if value else "off"
    if not isinstance(value, str):
        return
    word = value.strip().lower()
    yield word
    if word in _TRUTH:
        yield from _readings(_TRUTH[word])
    if word in ("none", "null", ""):
        yield None
    yield from _as_json(value)
    if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)", word):  # JSON has no .5, 5. or +5
        yield float(word)
    yield [part.strip() or part for part in value.split(",")]


def _as_json(value: Any) -> Iterator[Any]:
    if isinstance(value, str):
        try:
            yield msgspec.json.decode(value)
        except (msgspec.DecodeError, RecursionError, UnicodeError):
            return


def _refusal(key: str, value: Any, kind: inspect.Type, error: Exception | None) -> InputError:
    # A header's value may be a secret.
    given = key if "headers" in key else f"{key}={value}"
    takes = _expected(kind) or error
    return input_error("Bad setting {given}: expected {takes}.", given=given, takes=takes)


def _expected(kind: inspect.Type) -> Text:
    match kind:
        case inspect.UnionType(types=types):
            kinds = list(filter(None, map(_expected, types))) or [""]
            return reduce(lambda a, b: phrase("{first} or {second}", first=a, second=b), kinds)
        case inspect.LiteralType(values=values):
            return phrase("one of {values}", values=listed(map(str, values)))
        case inspect.BoolType():
            return phrase("true or false")
        case inspect.IntType() | inspect.FloatType():
            is_whole = isinstance(kind, inspect.IntType)
            noun = phrase("a whole number") if is_whole else phrase("a number")
            bounds = [
                phrase("above {n:.15g}", n=kind.gt) if kind.gt is not None else "",
                phrase("at least {n:.15g}", n=kind.ge) if kind.ge is not None else "",
                phrase("at most {n:.15g}", n=kind.le) if kind.le is not None else "",
            ]
            limits = all_of(list(filter(None, bounds)))
            return phrase("{kind}, {limits}", kind=noun, limits=limits) if limits else noun
        case inspect.StrType():
            return phrase("text")
    return ""


def expectations(group: type[Struct]) -> dict[str, Text]:
    """What each key takes, in words, where that can be said briefly."""
    return {name: _expected(info.type) for name, (_, info) in _fields(group).items()}
