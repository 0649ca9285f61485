"""From a model's name and settings to a model that a run can call."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from msgspec.structs import replace

from stakes.errors import input_error
from stakes.grading.judge import EDITION
from stakes.models import make_model
from stakes.models.base import Model
from stakes.models.embedders import LOCAL, make_embedder
from stakes.models.prices import pricing_for
from stakes.models.python import PythonModel
from stakes.models.secrets import is_plain_header
from stakes.models.settings import ModelSpec
from stakes.plan import settings
from stakes.plan.plan import BoundModel
from stakes.plan.study import ModelEntry
from stakes.store.manifest import ModelRecord
from stakes.suite import EMBEDDER


def open_model(
    named: str | Callable[..., Any], given: Mapping[str, Any], model: Model | None = None
) -> BoundModel:
    """`model`, if given, stands in for the one that the name would find."""
    if isinstance(named, str) and (file := re.fullmatch(r"(\w+)\.py:([\w.]+)", named)):
        raise input_error("A function is named as python/{name}.", name=f"{file[1]}:{file[2]}")
    if isinstance(named, str):
        spec = settings.model_spec(named.strip(), given)
        return _bind(model or make_model(spec), spec, ModelRecord(spec))
    name = getattr(named, "__qualname__", type(named).__qualname__)
    module = getattr(named, "__module__", type(named).__module__)
    spec = settings.model_spec(f"python/{module}:{name}", given)
    return _bind(PythonModel(spec, named), spec, ModelRecord(spec))


def open_role(role: str, entry: ModelEntry, given: Mapping[str, Any]) -> BoundModel:
    """The model for a role, with the settings written `role.name`."""
    own = {**entry.settings, **settings.under(role, given)}
    settings.check_keys(own, settings.keys_of(*settings.MODEL_GROUPS))
    if role == EMBEDDER:
        return _open_embedder(entry.model, own)
    return open_model(entry.model, own).with_record(edition=EDITION)


def _open_embedder(named: object, given: Mapping[str, Any]) -> BoundModel:
    name = named.strip() if isinstance(named, str) else "python/function"
    free_output = {"price_output": 0} if "price_input" in given else {}
    spec = settings.model_spec(LOCAL if name == "local" else name, {**free_output, **given})
    return _bind(make_embedder(spec), spec, ModelRecord(spec))


def reopen_model(
    record: ModelRecord, given: Mapping[str, Any], model: Model | None = None, role: str = ""
) -> BoundModel:
    """The model of a stored run, with any settings that are given again."""
    spec = settings.model_spec(record.spec.name, given, record.spec)
    missing = [name for name in record.withheld if name not in spec.connection.headers]
    if missing and model is None:
        raise input_error(
            "The header {name} may be a secret, so its value was not stored. Give it again with"
            " --set headers.{name}=VALUE. A value written as ${{VARIABLE}} is kept.",
            name=missing[0],
        )
    make = make_embedder if role == EMBEDDER else make_model
    bound = _bind(model or make(spec), spec, record)
    return bound.with_record(withheld=(*bound.record.withheld, *missing))


def _bind(model: Model, spec: ModelSpec, record: ModelRecord) -> BoundModel:
    headers, pricing = spec.connection.headers, pricing_for(spec)
    kept = {k: v for k, v in headers.items() if is_plain_header(k, v)}
    return BoundModel(model, record).with_record(
        spec=replace(spec, connection=replace(spec.connection, headers=kept)),
        withheld=tuple(name for name in headers if name not in kept),
        facts=record.facts | model.describe(),
        prices=pricing.describe() if pricing else "",
    )
