"""Greedy replies, from CTranslate2."""

from collections.abc import Sequence
from pathlib import Path

import ctranslate2
from msgspec.structs import replace

from stakes.models.local.jobs import Generation, Tokens, shared_length, thread_count


class Greedy:
    def __init__(self, folder: Path) -> None:
        self._generator = ctranslate2.Generator(
            str(folder), compute_type="float32", intra_threads=thread_count()
        )

    def advance(self, jobs: Sequence[Generation], end_ids: Tokens) -> list[Generation]:
        prompts = sorted({job.prompt for job in jobs})
        # The common opening is read once. Given fewer than two tokens after it, CTranslate2 would
        # repeat a longer prompt in its reply.
        shared = min(shared_length(prompts[0], prompts[-1]), min(map(len, prompts)) - 2)
        shared = max(shared, 0) if len(prompts) > 1 else 0
        results = self._generator.generate_batch(
            [list(map(str, prompt[shared:])) for prompt in prompts],
            static_prompt=list(map(str, prompts[0][:shared])) or None,
            cache_static_prompt=False,  # that cache never forgets
            include_prompt_in_result=False,
            max_length=max(job.limit for job in jobs),
            end_token=list(end_ids),
            return_end_token=True,
        )
        made = dict(zip(prompts, (result.sequences_ids[0] for result in results), strict=True))
        return [replace(job, made=tuple(made[job.prompt][: job.limit])) for job in jobs]
