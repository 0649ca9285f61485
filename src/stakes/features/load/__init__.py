"""Measuring an endpoint's speed under load."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from stakes.api.arguments import AnyModel, File, at_least, listed
from stakes.api.session import Interrupted, conclude, open_session
from stakes.errors import input_error
from stakes.features.load.session import LoadTest
from stakes.features.load.workload import read_levels, read_targets
from stakes.plan.settings import flatten
from stakes.results.recorded import Results


def load(
    model: AnyModel | Sequence[AnyModel],
    *,
    requests: int | None = None,
    concurrency: int | str | Sequence[int | str] | None = None,
    rate: float | str | Sequence[float | str] | None = None,
    input_tokens: int | None = None,
    output_tokens: int | None = None,
    data: File | None = None,
    target: str | Sequence[str] = (),
    warmup: int | None = None,
    out: File | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    budget: float | None = None,
    dry_run: bool = False,
    yes: bool = False,
    report: bool = True,
) -> Results:
    """Time fresh, streamed calls at each level of `concurrency`, or of an open-loop `rate`.

    Bad input raises InputError. A test that stops early returns with `complete` false.
    """
    at_least(1, requests=requests)
    at_least(1, **{"input-tokens": input_tokens, "output-tokens": output_tokens})
    at_least(0, warmup=warmup, budget=budget)
    if not model:
        raise input_error("Name the model to test: stakes load -m MODEL")
    at_once, a_second = ([] if each is None else listed(each) for each in (concurrency, rate))
    with open_session(yes) as session:
        test = LoadTest(
            session,
            listed(model),
            read_levels(at_once, a_second, requests, warmup),
            read_targets(listed(target)),
            flatten(settings or {}),
            data=os.fspath(data) if data else None,
            input_tokens=input_tokens,
            output_tokens=output_tokens,
            seed=seed,
            budget=budget,
        )
        if dry_run:
            return Results(None, [], estimates=test.estimates())
        try:
            return conclude(session, test.run(Path(out) if out else None), report)
        except Interrupted as interruption:
            interruption.args = (f"the finished levels are in {interruption.results.folder}",)
            raise
