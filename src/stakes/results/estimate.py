"""What a run is expected to send and to cost."""

from typing import Any

from msgspec import Struct, to_builtins

from stakes.messages import Message

SAMPLE = 60  # episodes played; the rest are taken to be like them
# Guesses at the length of a reply, in tokens, until the folder holds some.
PLAIN_OUTPUT, THINKING_OUTPUT, VERDICT_OUTPUT = 300, 2000, 100


class RunEstimate(Struct, frozen=True):
    """What a run would still send. Judges' calls are an upper guess, as rules settle many."""

    suite: str
    model: str
    condition: dict[str, Any]
    items: int
    calls: int
    judge_calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None  # None where a price is unknown
    known_cost: float
    prompts: list[tuple[Message, ...]]
    drops_replies: bool = False  # `play` pays for a reply that it does not return

    def to_json(self) -> dict[str, Any]:
        private = ("known_cost", "drops_replies")
        return {name: value for name, value in to_builtins(self).items() if name not in private}
