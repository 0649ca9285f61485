"""What a call must wait for: a free slot, its turn under a rate limit, and room in the budget."""

import asyncio
import math
import time
from collections import deque

from msgspec.structs import replace

from stakes.messages import Message, Usage
from stakes.models.base import ModelRequest
from stakes.models.prices import Pricing
from stakes.models.settings import Connection
from stakes.models.tokens import guess_tokens
from stakes.text import Text, phrase

# With no output limit, the next reply may well be longer than the longest so far.
_HEADROOM = 1.5
# The tokens set aside for a line of a batch, while no reply has shown what the model uses.
_UNSEEN_INPUT, _UNSEEN_OUTPUT = 2000, 16000


class Slots:
    """A first-come semaphore that shrinks when the endpoint pushes back, and grows again."""

    # Few slots are probed seldom, or one call could use up its retries on the probes.
    _CALM_CALLS = 8

    def __init__(self, most: int) -> None:
        self.limit = self._most = most
        self._taken = 0
        self._calm = 0
        self._shrunk_at = 0.0
        self._waiting: deque[asyncio.Future[None]] = deque()

    async def __aenter__(self) -> None:
        if self._taken < self.limit and not self._waiting:
            self._taken += 1
            return
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                await self.__aexit__()
            raise

    async def __aexit__(self, *exception: object) -> None:
        self._taken -= 1
        self._admit()

    def throttled(self, sent_at: float) -> None:
        # Calls sent before the last cut say nothing of the new limit.
        if sent_at >= self._shrunk_at:
            self.limit = max(1, self.limit // 2)
            self._shrunk_at = time.monotonic()
        self._calm = 0

    def succeeded(self) -> None:
        self._calm += 1
        if self.limit < self._most and self._calm >= max(self._CALM_CALLS, self.limit):
            self.limit += 1
            self._calm = 0

    def _admit(self) -> None:
        while self._waiting and self._taken < self.limit:
            turn = self._waiting.popleft()
            if not turn.done():
                self._taken += 1
                turn.set_result(None)


class Pace:
    """Spreads requests or tokens evenly over each minute, so that no burst trips a limit."""

    def __init__(self, per_minute: float) -> None:
        self._seconds_each = 60 / per_minute
        self._free_at = 0.0
        self._queue = asyncio.Lock()

    async def take(self, amount: float) -> None:
        async with self._queue:
            while (wait := self._free_at - time.monotonic()) > 0:  # noqa: ASYNC110
                await asyncio.sleep(wait)
            self._free_at = time.monotonic() + amount * self._seconds_each

    def correct(self, amount: float) -> None:
        """Charge the difference between what a call used and what was taken for it."""
        self._free_at += amount * self._seconds_each


class Traffic:
    """What all the runs that call one model share: slots, pace and what its calls cost."""

    def __init__(self, concurrency: int, connection: Connection) -> None:
        self.slots = Slots(concurrency)
        self.requests = Pace(connection.rpm) if connection.rpm else None
        self.tokens = Pace(connection.tpm) if connection.tpm else None
        # Under a budget, calls go one at a time until one has shown what they cost.
        self.first_call = asyncio.Lock()
        self.has_replied = False
        self.failures_in_a_row = 0
        self._longest_output = 0
        self._unseen_input = 0
        self._replies = self._output = 0
        self._last: tuple[ModelRequest, Usage] | None = None

    def replied(self, request: ModelRequest, usage: Usage, *, learns: bool) -> None:
        """Learning from every reply costs CPU, which only a limit repays."""
        self.has_replied, self.failures_in_a_row, self._last = True, 0, (request, usage)
        self._replies, self._output = self._replies + 1, self._output + usage.output
        if learns:
            self.learn(request, usage)

    def likely_usage(self, request: ModelRequest, reported: Usage | None, said: str) -> Usage:
        """Of a reply that broke off after `said`: the model may well have gone on to its end."""
        if self._last:
            self.learn(*self._last)
        seen = guess_tokens([Message("assistant", said)])
        output = max(seen, round(self._output / max(1, self._replies)))
        if reported and reported.input + reported.cached + reported.cache_write:
            return replace(reported, output=max(output, reported.output))
        return Usage(input=self.largest_usage(request).input, output=output)

    def learn(self, request: ModelRequest, usage: Usage) -> None:
        self._longest_output = max(self._longest_output, usage.output)
        billed = usage.input + usage.cached + usage.cache_write
        self._unseen_input = max(
            self._unseen_input, billed - guess_tokens(request.messages, request.tools)
        )

    def largest_usage(self, request: ModelRequest) -> Usage:
        """As much as this call can be expected to use."""
        unlimited = round(self._longest_output * _HEADROOM)
        output = max(request.sampling.max_tokens or unlimited, self._longest_output)
        sent = guess_tokens(request.messages, request.tools) + self._unseen_input
        return Usage(input=sent, output=output)

    def largest_line(self, request: ModelRequest) -> Usage:
        """The same for a batch, whose lines cannot wait for a first reply."""
        if self.has_replied:
            return self.largest_usage(request)
        sent = guess_tokens(request.messages, request.tools) + _UNSEEN_INPUT
        return Usage(input=sent, output=request.sampling.max_tokens or _UNSEEN_OUTPUT)

    def largest_cost(self, request: ModelRequest, pricing: Pricing | None) -> float:
        return pricing.cost(self.largest_usage(request)) if pricing else 0.0


class Budget:
    """Dollars spent, and dollars set aside for the calls in flight."""

    def __init__(self, limit: float | None, spent: float) -> None:
        self.limit = limit
        self.spent = spent
        self._held: list[float] = []
        self._changed = asyncio.Event()

    async def hold(self, amount: float) -> bool:
        """Wait until that much fits. False if it never will."""
        while amount > self.room():
            if not self._held:
                return False
            self._changed.clear()
            await self._changed.wait()
        self.reserve(amount)
        return True

    def room(self) -> float:
        return math.inf if self.limit is None else self.limit + 1e-12 - self.spent - sum(self._held)

    def reserve(self, amount: float) -> None:
        self._held.append(amount)

    def refusal(self, held: float) -> Text:
        return phrase(
            "Stopped at the budget: ${spent:,.4g} of ${limit:,g} is spent, and the next"
            " call could cost ${held:,.2g}. Go on with a larger --budget.",
            spent=self.spent,
            limit=self.limit,
            held=held,
        )

    def settle(self, held: float, cost: float) -> None:
        self._held.remove(held)
        self.spent += cost
        self._changed.set()
