"""What a load test sends, how hard, and what counts as fast enough. Bad input is found here."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from stakes.errors import input_error
from stakes.messages import Timing
from stakes.store.gate_rules import COMPARISONS
from stakes.suite import Options
from stakes.text import Text, phrase

CONCURRENCY = 8
REQUESTS, REQUESTS_FOR_EACH_STREAM = 100, 4
MOST_REQUESTS = 1_000_000  # a level is held in memory until it ends
_MOST_WARM_CONNECTIONS = 16  # of an open loop, whose need is not known beforehand

Kind = Literal["concurrency", "rate"]

_TARGET = re.compile(
    r"(?:(?P<name>ttft|ttfa|latency|tps)(?P<sign>[<>]=?|[=:]))?(?P<bound>\d*\.?\d+)(?P<unit>m?s)?"
)


class LoadOptions(Options, frozen=True, kw_only=True):
    arrivals: Literal["poisson", "even"] = "poisson"


class Level(NamedTuple):
    """So many requests at once (a closed loop), or so many a second (an open one)."""

    kind: Kind
    amount: float
    requests: int
    warmup: int
    first: int  # the position of its first request in the run

    @property
    def label(self) -> str:
        return f"{self.amount:.10g}"

    @property
    def slice(self) -> dict[str, str]:
        return {self.kind: self.label}

    @property
    def name(self) -> Text:
        if self.kind == "rate":
            return phrase("rate {label}/s", label=self.label)
        return phrase("concurrency {label}", label=self.label)


class Target(NamedTuple):
    name: str
    sign: str
    bound: float

    def __str__(self) -> str:
        return f"{self.name}{self.sign}{self.bound:g}"

    def is_met(self, timing: Timing) -> bool | None:
        """None where that time could not be measured."""
        value = getattr(timing, self.name)
        return None if value is None else COMPARISONS[self.sign](value, self.bound)


@dataclass(frozen=True)
class Workload:
    levels: Sequence[Level]
    targets: Sequence[Target]
    options: LoadOptions
    seed: int

    @property
    def kind(self) -> Kind:
        return self.levels[0].kind

    @property
    def requests(self) -> int:
        return sum(level.requests for level in self.levels)

    @property
    def calls(self) -> int:
        return self.requests + sum(level.warmup for level in self.levels)

    def schedule(self, level: Level) -> list[float]:
        """When each request of an open loop is due, in seconds after the first."""
        due = np.arange(level.requests) / level.amount
        if self.options.arrivals == "poisson" and level.requests > 2:
            # A Poisson process with a known count is uniform, so the mean rate is exact.
            random = np.random.default_rng(self.seed % 2**64)
            due[1:-1] = np.sort(random.uniform(0, due[-1], level.requests - 2))
        return list(map(float, due))


def read_levels(
    concurrency: Sequence[object], rate: Sequence[object], requests: int | None, warmup: int | None
) -> list[Level]:
    """From the lightest to the heaviest."""
    if concurrency and rate:
        raise input_error(
            "Give --concurrency or --rate, not both: a rate is kept up however many are waiting."
        )
    kind: Kind = "rate" if rate else "concurrency"
    amounts = {_amount(kind, word) for word in _split(rate or concurrency or [CONCURRENCY])}
    levels, first = [], 0
    for amount in sorted(amounts):
        streams = math.ceil(amount)
        count = requests or max(REQUESTS, REQUESTS_FOR_EACH_STREAM * streams)
        if count > MOST_REQUESTS:
            raise input_error(
                "A level holds at most {most:,} requests, not {n:,}.", most=MOST_REQUESTS, n=count
            )
        connections = min(streams, count, _MOST_WARM_CONNECTIONS if rate else streams)
        unmeasured = 1 + connections if warmup is None else warmup
        levels.append(Level(kind, amount, count, unmeasured, first))
        first += count
    return levels


def read_targets(given: Sequence[object]) -> list[Target]:
    return [_target(word) for word in _split(given)]


def _split(given: Iterable[object]) -> list[str]:
    return [word.strip() for each in given for word in re.split("[,，]", str(each))]


def _amount(kind: Kind, word: str) -> float:
    try:
        amount = float(word)
    except ValueError:
        amount = math.nan
    if kind == "rate" and not 0 < amount < math.inf:
        raise input_error("--rate takes numbers above 0, as in 0.5,2, not {word!r}.", word=word)
    if kind == "concurrency" and not (amount > 0 and amount.is_integer()):
        raise input_error(
            "--concurrency takes whole numbers, as in 1,8,32, not {word!r}.", word=word
        )
    return amount


def _target(word: str) -> Target:
    plain = "".join(word.lower().split()).replace("≤", "<=").replace("≥", ">=")
    if found := _TARGET.fullmatch(plain):
        name = found["name"] or "latency"
        direction = ">" if name == "tps" else "<"
        sign = found["sign"] if found["sign"] in COMPARISONS else f"{direction}="
        if sign.startswith(direction) and not (name == "tps" and found["unit"]):
            return Target(name, sign, float(found["bound"]) / (1e3 if found["unit"] == "ms" else 1))
    raise input_error(
        "Cannot read the target {word!r}. Write 'ttft<=0.5', 'ttfa<=800ms', 'latency<=10' or"
        " 'tps>=20', in quotes so that the shell leaves it whole.",
        word=word,
    )
