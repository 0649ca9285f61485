"""A study: suites × models × conditions, as asked for on the command line or in a TOML file."""

import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from stakes.errors import InputError, error_at, input_error, unknown_name
from stakes.items import Item
from stakes.models.base import Model
from stakes.models.settings import Prices
from stakes.plan.settings import flatten, keys_of, read_text
from stakes.store.gate_rules import GateRules
from stakes.store.manifest import Limits
from stakes.suite import Suite
from stakes.text import joined, phrase

T = TypeVar("T")
AnySuite = Suite[Any, Any]
Count = Annotated[int, Meta(ge=1)]


@dataclass(frozen=True)
class SuiteEntry:
    suite: str | AnySuite
    data: str | None = None
    limit: int | None = None
    repeats: int | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    label: str = ""


@dataclass(frozen=True)
class ModelEntry:
    model: str | Callable[..., Any] = ""
    replies: str = ""
    label: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)
    script: Callable[[Sequence[Item]], Model] | None = None  # makes a scripted model of the items


@dataclass(frozen=True)
class Study:
    suites: tuple[SuiteEntry, ...] = ()
    models: tuple[ModelEntry, ...] = ()
    roles: Mapping[str, ModelEntry] = field(default_factory=dict)
    conditions: Mapping[str, list[Any]] = field(default_factory=dict)
    overrides: Mapping[str, Any] = field(default_factory=dict)  # `--set`, which beats the file
    seed: int = 0
    limits: Limits = Limits()  # noqa: RUF009
    gate: GateRules = GateRules()  # noqa: RUF009
    out: Path | None = None
    cluster: str | None = None
    base: Path = Path()  # where the file's own relative paths start

    def priced(self, model: str | Callable[..., Any], given: Mapping[str, Any]) -> ModelEntry:
        """A model named in place of the study's. It keeps its price there, unless given another."""
        own = next((each.settings for each in self.models if each.model == model), {})
        keys = set(keys_of(Prices))
        prices = {} if keys & given.keys() else {k: v for k, v in own.items() if k in keys}
        return ModelEntry(model, settings=prices)


class _File(Struct):
    suites: Annotated[list[str | dict[str, Any]], Meta(min_length=1)]
    models: list[str | dict[str, Any]] = []
    data: str | None = None
    judge: str | dict[str, Any] | None = None
    behaviour_judge: str | dict[str, Any] | None = None
    roles: dict[str, str | dict[str, Any]] = {}
    limit: Count | None = None
    repeats: Count | None = None
    seed: int = 0
    concurrency: Count | None = None
    retries: Annotated[int, Meta(ge=0)] | None = None
    budget: Annotated[float, Meta(ge=0)] | None = None
    batch: bool | None = None
    out: str | None = None
    cluster: str | None = None
    set: dict[str, Any] = {}
    conditions: dict[str, Any] = {}
    gate: GateRules = GateRules()


class _SuiteTable(Struct):
    suite: str
    data: str | None = None
    limit: Count | None = None
    repeats: Count | None = None
    label: str = ""


class _ModelTable(Struct):
    model: str = ""
    replies: str = ""
    label: str = ""


def read_study(path: Path) -> Study:
    try:
        table = tomllib.loads(read_text(path))
        for name in table.keys() - set(_File.__struct_fields__):
            hint = phrase("Suite options and model settings go under [set].")
            raise error_at(path, joined([unknown_name(name, _File.__struct_fields__), hint]))
        return _study(msgspec.convert(table, _File), path)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
        raise error_at(path, str(error).replace("`$.", "`") + ".") from None


def beside(base: Path, file: str) -> str:
    """A file named in a study, which is found from the study's own folder."""
    return file if "://" in file else str(base / Path(file).expanduser())


def with_short_forms(
    roles: Mapping[str, T], judge: T | None, behaviour_judge: T | None
) -> dict[str, T]:
    """The roles, with the two that also have an argument of their own."""
    short = {"judge": judge, "behaviour_judge": behaviour_judge}
    named = {role: model for role, model in short.items() if model}
    for role in named.keys() & roles.keys():
        raise input_error("The role {role} is filled twice. Name one model for it.", role=role)
    return {**named, **roles}


def _study(file: _File, path: Path) -> Study:
    base = path.parent
    conditions = flatten(file.conditions)
    for name, values in conditions.items():
        if not isinstance(values, list) or not values:
            raise input_error(
                "{path}: the condition {name} needs a list of values to compare.",
                path=path,
                name=name,
            )
        conditions[name] = [_anchored({name: value}, base)[name] for value in values]

    def suite(entry: str | dict[str, Any]) -> SuiteEntry:
        table = {"suite": entry} if isinstance(entry, str) else entry
        own = msgspec.convert(table, _SuiteTable)
        data = own.data or file.data
        return SuiteEntry(
            beside(base, own.suite) if ".py" in own.suite else own.suite,
            data and beside(base, data),
            own.limit or file.limit,
            own.repeats or file.repeats,
            _anchored(file.set, base) | _anchored(_others(table, own), base),
            own.label,
        )

    def model(entry: str | dict[str, Any]) -> ModelEntry:
        table = {"model": entry} if isinstance(entry, str) else entry
        own = msgspec.convert(table, _ModelTable)
        if bool(own.model) == bool(own.replies):
            raise input_error("{path}: each model needs either `model` or `replies`.", path=path)
        replies = own.replies and beside(base, own.replies)
        return ModelEntry(own.model, replies, own.label, _anchored(_others(table, own), base))

    try:
        file.gate.parsed()
    except InputError as error:
        raise error_at(path, error) from None
    baseline = file.gate.baseline and str(base / Path(file.gate.baseline).expanduser())
    roles = with_short_forms(file.roles, file.judge, file.behaviour_judge)
    return Study(
        suites=tuple(map(suite, file.suites)),
        models=tuple(map(model, file.models)),
        roles={role: model(entry) for role, entry in roles.items()},
        conditions=conditions,
        seed=file.seed,
        limits=Limits(file.concurrency, file.retries, file.budget, file.batch),
        gate=msgspec.structs.replace(file.gate, baseline=baseline),
        out=Path(beside(base, file.out)) if file.out else None,
        cluster=file.cluster,
        base=base,
    )


def _others(table: dict[str, Any], own: Struct) -> dict[str, Any]:
    return {name: value for name, value in table.items() if name not in own.__struct_fields__}


def _anchored(settings: Mapping[str, Any], base: Path) -> dict[str, Any]:
    def anchor(name: str, value: Any) -> Any:
        names_file = isinstance(value, str) and value[:1] == "@" and value[:2] != "@@"
        return f"@{beside(base, value[1:])}" if names_file and "." not in name else value

    return {name: anchor(name, value) for name, value in flatten(settings).items()}
