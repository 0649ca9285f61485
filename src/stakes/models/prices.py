"""What tokens cost: the user's own prices, else those of the genai-prices table."""

import math
import re
from datetime import UTC, date, datetime, time
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from stakes.errors import input_error
from stakes.messages import Usage
from stakes.models.endpoint import Variables, base_url
from stakes.models.providers import PROVIDERS, parse_name
from stakes.models.settings import ModelSpec, Prices


class Rates(Struct, frozen=True):
    """For a million tokens, in a call whose prompt has more than `above` tokens."""

    input: float
    cached: float
    cache_write: float
    output: float
    above: int = -1

    def __str__(self) -> str:
        rates = (self.input, self.cached, self.cache_write, self.output)
        names = ("input", "cached", "cache write", "output")
        return ", ".join(f"{name} {rate:g}" for name, rate in zip(names, rates, strict=True))


class Hours(Struct, frozen=True):
    """A part of each day, in UTC, that has rates of its own."""

    start: time
    end: time
    tiers: tuple[Rates, ...]

    def holds(self, moment: time) -> bool:
        if self.end < self.start:
            return not self.end <= moment < self.start
        return self.start <= moment < self.end


class Pricing(Struct, frozen=True):
    tiers: tuple[Rates, ...]  # by rising length of prompt
    source: str
    day: date
    currency: str = "USD"
    per_dollar: float = 1.0
    hours: tuple[Hours, ...] = ()
    batch_discount: float = 0.0

    def cost(self, usage: Usage, at: float | None = None, *, batched: bool = False) -> float:
        """US dollars. Where rates vary through the day, those at the Unix time `at`, or now."""
        tiers = self.tiers
        if self.hours:
            moment = (datetime.now(UTC) if at is None else datetime.fromtimestamp(at, UTC)).time()
            tiers = next((h.tiers for h in reversed(self.hours) if h.holds(moment)), tiers)
        prompt = usage.input + usage.cached + usage.cache_write
        rates = [tier for tier in tiers if prompt > tier.above][-1]
        total = (
            usage.input * rates.input
            + usage.cached * rates.cached
            + usage.cache_write * rates.cache_write
            + usage.output * rates.output
        )
        return total / 1e6 / self.per_dollar * (1 - self.batch_discount if batched else 1)

    def describe(self) -> str:
        parts = [f"{self.currency} for a million tokens: {self.tiers[0]}"]
        parts += [f"above {tier.above:,} prompt tokens: {tier}" for tier in self.tiers[1:]]
        parts += [f"{h.start:%H:%M}-{h.end:%H:%M} UTC: {h.tiers[0]}" for h in self.hours]
        if self.currency != "USD":
            parts.append(f"{self.per_dollar:g} {self.currency} to the US dollar")
        return f"{'; '.join(parts)} ({self.source}, {self.day})"


def pricing_for(spec: ModelSpec) -> Pricing | None:
    """The model's prices, or None where they are unknown."""
    prices, discount = spec.prices, spec.prices.batch_discount
    is_listed = replace(prices, currency=prices.currency.upper()) == Prices(batch_discount=discount)
    pricing = _listed(spec.name) if is_listed else _own(prices)
    return pricing and replace(pricing, batch_discount=discount)


def _own(prices: Prices) -> Pricing:
    fresh, output, currency = prices.price_input, prices.price_output, prices.currency.upper()
    if fresh is None or output is None:
        missing = "price_input" if fresh is None else "price_output"
        raise input_error(
            "{name} is missing: your own prices need both input and output.", name=missing
        )
    if currency != "USD" and prices.per_dollar is None:
        raise input_error(
            "Prices in {unit} need per_dollar: how many make one US dollar.", unit=currency
        )
    if currency == "USD" and prices.per_dollar not in (None, 1):
        raise input_error("per_dollar needs the currency that the prices are in, such as CNY.")
    cached = fresh if prices.price_cached is None else prices.price_cached
    written = fresh if prices.price_cache_write is None else prices.price_cache_write
    per_dollar = prices.per_dollar or 1.0
    if not all(map(math.isfinite, (fresh, cached, written, output, per_dollar))):
        raise input_error("Prices and per_dollar must be finite numbers.")
    tiers = (Rates(fresh, cached, written, output),)
    return Pricing(tiers, "your own prices", date.today(), currency, per_dollar)


def _listed(name: str) -> Pricing | None:
    provider = PROVIDERS.get(name.strip().partition("/")[0].lower())
    if provider is None or not provider.price_table:
        return None
    named = parse_name(name)
    # At any other address, the name says nothing about what is served or what it costs.
    if base_url(named, Variables()).hostname != re.split("/+", provider.url)[1]:
        return None

    import genai_prices
    from genai_prices.data_snapshot import get_snapshot

    try:
        _, model = get_snapshot().find_provider_model(
            named.name.removeprefix("models/"), None, provider.price_table, None
        )
    except LookupError:
        return None
    today = datetime.now(UTC).date()
    tiers: tuple[Rates, ...] = ()
    hours: list[Hours] = []
    entries: list[Any] = model.prices if isinstance(model.prices, list) else [model]
    for entry in entries:  # the last that applies wins
        when: Any = getattr(entry, "constraint", None)
        if hasattr(when, "start_time"):
            start, end = when.start_time.replace(tzinfo=None), when.end_time.replace(tzinfo=None)
            hours.append(Hours(start, end, _tiers(entry.prices)))
        elif when is None or when.start_date <= today:
            tiers, hours = _tiers(entry.prices, has_output="embed" not in model.id), []
    if not tiers or not all(part.tiers for part in hours):
        return None
    source = f"genai-prices {genai_prices.__version__} for {model.id}"
    return Pricing(tiers, source, today, hours=tuple(hours))


def _tiers(listed: Any, *, has_output: bool = True) -> tuple[Rates, ...]:
    """Empty where the table lacks a rate for input or output: that is unknown, not free."""
    fresh, output = listed.input_mtok, listed.output_mtok if has_output else 0
    if fresh is None or output is None:
        return ()
    cache = (listed.cache_read_mtok, listed.cache_write_mtok)
    prices = (fresh, *(fresh if price is None else price for price in cache), output)
    starts = {tier.start for price in prices for tier in getattr(price, "tiers", ())}
    tiers = []
    for above in (-1, *sorted(starts)):
        fresh, cached, written, output = (_rate(price, above) for price in prices)
        tiers.append(Rates(fresh, cached, written, output, above))
    return tuple(tiers)


def _rate(price: Any, above: int) -> float:
    reached = [tier.price for tier in getattr(price, "tiers", ()) if tier.start <= above]
    return float(reached[-1] if reached else getattr(price, "base", price))
