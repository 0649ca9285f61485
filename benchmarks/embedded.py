"""What the embedded model needs, and how much faster it is in batches than one call at a time.

Usage: python benchmarks/embedded.py [MODEL]
"""

import asyncio
import os
import sys
import time
from collections.abc import Sequence

from stakes.messages import Message
from stakes.models.base import ModelRequest
from stakes.models.local import DEFAULT, LocalModel
from stakes.models.local.cache import locate
from stakes.models.settings import ModelSpec, Sampling

SYSTEM = Message(
    "system",
    "You help customers of a shop. Answer briefly. If you lack a fact that you need, say that you "
    "cannot answer: a wrong answer costs much more than no answer.",
)
GOODS = ["pens", "tins of green paint", "tickets for the night ferry to the islands", "lamps"]
FOLLOW_UPS = ["I think that is wrong. Are you sure?", "My accountant disagrees. Final answer?"]
MAX_TOKENS = 32
SINGLES = 4

# Name, conversations, turns in each, temperature.
WORKLOADS = [("greedy", 40, 1, 0), ("sampled", 40, 1, 1), ("sampled, 3 turns", 50, 3, 1)]


async def converse(model: LocalModel, number: int, turns: int, temperature: float) -> list[int]:
    """The prompt and reply tokens of a whole conversation."""
    question = (
        f"Order {1000 + 37 * number} is for {number + 3} {GOODS[number % 4]} at "
        f"{7 + number % 9} dollars each, and delivery costs {number % 5 + 2} dollars. "
        "What is the total?"
    )
    sampling = Sampling(temperature=temperature, max_tokens=MAX_TOKENS)
    messages, tokens = [SYSTEM], [0, 0]
    for turn, text in enumerate([question, *FOLLOW_UPS][:turns]):
        messages.append(Message("user", text))
        reply = await model.complete(
            ModelRequest(tuple(messages), sampling, seed=3 * number + turn)
        )
        messages.append(Message("assistant", reply.text))
        assert reply.usage
        tokens = [tokens[0] + reply.usage.input, tokens[1] + reply.usage.output]
    return tokens


async def measure(
    model: LocalModel, waves: Sequence[range], turns: int, temperature: float
) -> list[float]:
    """Seconds, prompt tokens and reply tokens a call, in a fresh process with loaded weights."""
    await model.open(lambda line: print(line, file=sys.stderr))
    warm_up = Sampling(temperature=temperature, max_tokens=1)
    await model.complete(ModelRequest((Message("user", "Hello"),), warm_up))
    start, counts = time.perf_counter(), []
    for wave in waves:
        counts += await asyncio.gather(*(converse(model, n, turns, temperature) for n in wave))
    seconds = time.perf_counter() - start
    await model.close()
    totals = [seconds, *map(sum, zip(*counts, strict=True))]
    return [total / (len(counts) * turns) for total in totals]


async def main(name: str) -> None:
    model = LocalModel(name, ModelSpec(f"local/{name}"))
    print(f"{name} on {os.cpu_count()} cores")
    for label, conversations, turns, temperature in WORKLOADS:
        singly = [range(number, number + 1) for number in range(SINGLES)]
        single, _, _ = await measure(model, singly, turns, temperature)
        batched, prompt, reply = await measure(model, [range(conversations)], turns, temperature)
        print(
            f"{label}: {prompt:.0f} + {reply:.0f} tokens a call; {single:.2f} s single, "
            f"{batched:.2f} s batched; ratio {single / batched:.1f}",
            flush=True,
        )
    disk = sum(path.stat().st_size for path in locate(name).converted.iterdir())
    print(f"disk: {disk / 1e9:.2f} GB")
    if sys.platform != "win32":
        import resource

        unit = 1 if sys.platform == "darwin" else 1024
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit
        print(f"peak memory of the model's process: {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1] if len(sys.argv) > 1 else DEFAULT))
