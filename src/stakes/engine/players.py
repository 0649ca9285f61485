"""A model in one run, as the one under test or as a judge, and what may be stored of it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from stakes.engine import settings
from stakes.engine.manifest import ModelRecord, digest
from stakes.errors import InputError
from stakes.messages import Reply
from stakes.models import open_model
from stakes.models.base import CallError, Model, ModelRequest
from stakes.models.prices import Pricing, pricing_for
from stakes.models.python import PythonModel
from stakes.models.settings import ModelSpec

_HARMLESS_HEADERS = {"anthropic-beta", "anthropic-version", "http-referer", "user-agent", "x-title"}


@dataclass
class Player:
    model: Model
    record: ModelRecord

    @cached_property
    def pricing(self) -> Pricing | None:
        return pricing_for(self.record.spec)

    @cached_property
    def fingerprint(self) -> str:
        """Its part of a call's key. Read it only once the scope is settled."""
        record = self.record
        return digest([record.spec.name, record.facts.get("endpoint"), record.scope])[:16]

    def require_price(self, prefix: str = "") -> None:
        if self.model.billed and not self.pricing:
            raise InputError(
                f"A budget needs a price, and that of {self.record.spec.name} is unknown."
                f" Give it for a million tokens: --set {prefix}price_input=…"
                f" --set {prefix}price_output=…"
            )


class Absent(Model):
    """Stands for a model that must not be called, as in a regrade."""

    billed = False

    def __init__(self, why: str) -> None:
        self._why = why

    async def complete(self, request: ModelRequest) -> Reply:
        raise CallError(self._why, "fatal")


def hire(
    named: str | Callable[..., Any], given: Mapping[str, Any], model: Model | None = None
) -> Player:
    if isinstance(named, str) and (file := re.fullmatch(r"(\w+)\.py:([\w.]+)", named)):
        raise InputError(f"A function is named as python/{file[1]}:{file[2]}.")
    if isinstance(named, str):
        spec = settings.model_spec(named.strip(), given)
        return _player(model or open_model(spec), spec, ModelRecord(spec))
    name = getattr(named, "__qualname__", type(named).__qualname__)
    module = getattr(named, "__module__", type(named).__module__)
    spec = settings.model_spec(f"python/{module}:{name}", given)
    return _player(PythonModel.wrap(named, spec), spec, ModelRecord(spec))


def rehire(record: ModelRecord, given: Mapping[str, Any], model: Model | None = None) -> Player:
    """The model of a stored run, with any settings that are given again."""
    spec = settings.model_spec(record.spec.name, given, record.spec)
    missing = [name for name in record.withheld if name not in spec.connection.headers]
    if missing and model is None:
        raise InputError(
            f"The header {missing[0]} may be a secret, so its value was not stored. Give it again"
            f" with --set headers.{missing[0]}=VALUE. A value written as ${{VARIABLE}} is kept."
        )
    player = _player(model or open_model(spec), spec, record)
    player.record.withheld += tuple(missing)
    return player


def _player(model: Model, spec: ModelSpec, record: ModelRecord) -> Player:
    headers = spec.connection.headers
    kept = {k: v for k, v in headers.items() if "${" in v or k.lower() in _HARMLESS_HEADERS}
    record = replace(
        record,
        spec=replace(spec, connection=replace(spec.connection, headers=kept)),
        withheld=tuple(name for name in headers if name not in kept),
        facts=record.facts | model.describe(),
    )
    player = Player(model, record)
    record.prices = player.pricing.describe() if player.pricing else ""
    return player
