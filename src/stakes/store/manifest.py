"""What is stored about a run: all that is needed to resume it, disclose it and report it."""

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct

from stakes.messages import Message
from stakes.metrics import Metric
from stakes.models.settings import ModelSpec
from stakes.suite import Rubric
from stakes.text import Text
from stakes.views import View

LABEL = "label"  # in a condition, the label of a suite that a study runs more than once
SCRIPTED = "scripted/"  # begins the name of a model whose replies, times and prices are made up
# Raise it when the built-in rules would grade a stored reply differently.
GRADER = 2
# Raise it when a file that was read before would give other items.
READER = 2

_canonical = msgspec.json.Encoder(order="sorted")


def digest(value: object) -> str:
    """A short fingerprint of anything that can be written as JSON."""
    return hashlib.blake2b(_canonical.encode(value), digest_size=16).hexdigest()


def spelt(condition: Mapping[str, Any]) -> list[str]:
    """Each of its parts as a user would write it."""
    return [f"{k}={v if isinstance(v, str) else _written(v)}" for k, v in condition.items()]


def _written(value: object) -> str:
    return repr(value) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def brief(setting: object) -> str:
    text = "unset" if setting is None else _written(setting)
    return text if len(text) <= 60 else f"{text[:57]}..."


class ModelRecord(Struct, omit_defaults=True):
    spec: ModelSpec
    # Calls are replayed only within one scope. `--fresh` starts a new one.
    scope: str = ""
    defaulted: tuple[str, ...] = ()  # sampling fields that the suite set, not the user
    dropped: tuple[str, ...] = ()  # those of them that the endpoint refused
    withheld: tuple[str, ...] = ()  # headers whose values may be secret, and are not stored
    facts: dict[str, str] = {}
    prices: str = ""
    prompts: tuple[str, ...] = ()  # a judge's instructions
    edition: int = 1  # of a judge: how much it is shown


class DataRecord(Struct, frozen=True):
    name: Text
    digest: str
    rows: int


class Selection(Struct, frozen=True, omit_defaults=True):
    """How the items were read and chosen."""

    seed: int = 0
    limit: int | None = None
    where: dict[str, str] = {}
    columns: dict[str, str] = {}
    sheet: str = ""


class SuiteRecord(Struct, frozen=True):
    name: str
    reference: str  # how to load it again; empty for one made in a notebook
    fingerprint: str
    title: Text
    about: Text
    layer: str = "behaviour"
    ranked: bool = True
    incidental: tuple[str, ...] = ()  # as its item type says
    incidental_options: tuple[str, ...] = ()
    defining_options: tuple[str, ...] = ()

    @property
    def is_load_test(self) -> bool:
        """It timed an endpoint, with no suite behind it."""
        return self.layer == "speed" and not self.reference


class Manifest(Struct, kw_only=True, omit_defaults=True):
    suite: SuiteRecord
    options: dict[str, Any]
    model: ModelRecord
    judges: dict[str, ModelRecord] = {}
    label: str = ""  # the user's own name for the model
    varied: dict[str, Any] = {}  # this run's cell of a study's conditions
    condition: dict[str, Any] = {}
    data: tuple[DataRecord, ...]
    selection: Selection
    available: int  # items before any filter or limit
    repeats: int
    max_failed: float = 0
    rework_cost: float = 0
    grader: int = 1  # the version of the rules that graded it
    reader: int = 1  # and of the code that read its files
    played_by: str = ""  # the suite's fingerprint then, where a regrade has found other code
    replies: str = ""  # the file of saved replies that stands in for a model
    notes: tuple[View, ...] = ()  # of what its model could not be given
    must_pass: int = 0  # of the available items
    created: str
    stakes_version: str

    @property
    def full_name(self) -> str:
        return self.label or self.model.spec.name

    @property
    def short_name(self) -> str:
        return self.label or re.sub(r"@https?://.*", "", self.model.spec.name)

    def experiment(self) -> dict[str, Any]:
        """All that makes two runs different experiments, by the key that a user would set."""
        facts = {
            "model": self.model.spec.name,
            "endpoint": self.model.facts.get("endpoint"),
            "seed": self.selection.seed,
            **{k: v for k, v in self.options.items() if k not in self.suite.incidental_options},
            **msgspec.to_builtins(self.model.spec.sampling),
        }
        for role, judge in self.judges.items():
            facts |= {role: judge.spec.name, f"{role}.edition": judge.edition}
            facts |= {f"{role}.{k}": v for k, v in msgspec.to_builtins(judge.spec.sampling).items()}
        return dict(msgspec.json.decode(msgspec.json.encode(facts)))


class Unsettled(Struct, frozen=True, omit_defaults=True):
    """The replies whose grade is a best guess."""

    replies: int
    turns: bool  # whether the run's own verdict could change with them
    calls: int = 0  # that a judge would take to settle them; 0 where naming one would not
    cost: float | None = None  # of those calls, at the model's own price


class EarlyStop(Struct, frozen=True):
    """Of a run that was left unfinished on purpose."""

    items: int  # that it was asked
    rules: dict[str, bool] = {}  # whether each rule that it settled has passed, by the rule's key


class Summary(Struct, kw_only=True, omit_defaults=True):
    """What measuring made of a run's rows."""

    complete: bool
    items: int
    counts: dict[str, int]
    pending: int = 0  # episodes that were never finished
    metrics: list[Metric] = []
    views: list[View] = []
    rules: dict[str, int] = {}
    rubrics: list[Rubric] = []
    baselines: dict[str, Text] = {}  # the names of the suite's own
    served: list[str] = []
    opening: tuple[Message, ...] = ()  # the first prompt, as it was sent
    tools: list[str] = []  # offered with it
    saved_question: str = ""  # in their place, the first question that saved replies answer
    called: tuple[float, float] | None = None  # the times of the first and last call
    unsettled: Unsettled | None = None
    labels: str = ""  # a digest of the people's labels that it took in
    # Where labels have changed a rate: the place of its estimator as it was graded.
    as_graded: dict[str, int] = {}
    stopped: EarlyStop | None = None


class Limits(Struct, frozen=True, omit_defaults=True):
    """What holds for all runs of a folder at once."""

    concurrency: int | None = None
    retries: int | None = None
    budget: float | None = None
    batch: bool | None = None

    def over(self, earlier: "Limits") -> "Limits":
        given = {k: v for k, v in msgspec.structs.asdict(self).items() if v is not None}
        return msgspec.structs.replace(earlier, **given)


def identity(manifest: Manifest) -> tuple[str, str, str]:
    """What tells a folder's runs apart."""
    return manifest.suite.name, manifest.full_name, digest(manifest.varied)
