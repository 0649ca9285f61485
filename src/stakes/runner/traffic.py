"""What all the runs that call one model share: its slots, its pace and what its calls cost."""

import asyncio

from stakes.messages import Usage
from stakes.models.base import ModelRequest
from stakes.models.prices import Pricing
from stakes.models.settings import Connection
from stakes.models.tokens import guess_tokens
from stakes.runner.limits import Pace, Slots

# With no output limit, the next reply may well be longer than the longest so far.
_HEADROOM = 1.5


class Traffic:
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

    def largest_cost(self, request: ModelRequest, pricing: Pricing | None) -> float:
        return pricing.cost(self.largest_usage(request)) if pricing else 0.0
