"""The work of the embedded model, as one function that can run anywhere."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from stakes.models.local.checkpoint import Shape
from stakes.models.local.jobs import Batch, Generation, shared_length, thread_count

if TYPE_CHECKING:
    from stakes.models.local.stepwise import Stepwise


def advance(batch: Batch) -> list[Generation]:
    """The jobs with longer replies: whole ones, or `STEPS` tokens longer if stepwise.

    What a process remembers between batches only saves time, so any process can take any batch.
    """
    if batch.jobs[0].stepwise:
        return _stepwise(batch.folder, batch.shape).advance(batch.jobs, batch.end_ids)
    return _greedy(batch)


def _greedy(batch: Batch) -> list[Generation]:
    prompts = sorted({job.prompt for job in batch.jobs})
    # The common opening is read once. Given fewer than two tokens after it, CTranslate2 would
    # repeat a longer prompt in its reply.
    shared = min(shared_length(prompts[0], prompts[-1]), min(map(len, prompts)) - 2)
    shared = max(shared, 0) if len(prompts) > 1 else 0
    results = _generator(batch.folder).generate_batch(
        [list(map(str, prompt[shared:])) for prompt in prompts],
        static_prompt=list(map(str, prompts[0][:shared])) or None,
        cache_static_prompt=False,  # that cache never forgets
        include_prompt_in_result=False,
        max_length=max(job.limit for job in batch.jobs),
        end_token=list(batch.end_ids),
        return_end_token=True,
    )
    made = dict(zip(prompts, (result.sequences_ids[0] for result in results), strict=True))
    return [replace(job, made=tuple(made[job.prompt][: job.limit])) for job in batch.jobs]


@functools.lru_cache(maxsize=1)
def _generator(folder: Path) -> Any:
    from ctranslate2 import Generator

    return Generator(str(folder), compute_type="float32", intra_threads=thread_count())


@functools.lru_cache(maxsize=1)
def _stepwise(folder: Path, shape: Shape) -> "Stepwise":
    from stakes.models.local.network import Network
    from stakes.models.local.stepwise import Stepwise

    return Stepwise(Network(folder, shape))
