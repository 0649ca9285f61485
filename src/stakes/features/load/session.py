"""One `stakes load`: check, confirm the cost, then test one model and one level at a time."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from stakes.errors import error_at, input_error
from stakes.features.load.driver import Driver, LoadBudget
from stakes.features.load.glossary import sentence
from stakes.features.load.prompts import INPUT_TOKENS, OUTPUT_TOKENS, OwnPrompts, Prompts
from stakes.features.load.record import SUITE, Record, describe
from stakes.features.load.strain import allow_many_connections
from stakes.features.load.workload import Level, LoadOptions, Target, Workload
from stakes.loops import run_apart
from stakes.messages import Usage
from stakes.plan import settings
from stakes.plan.open_models import open_model
from stakes.plan.plan import BoundModel
from stakes.results.estimate import PLAIN_OUTPUT, THINKING_OUTPUT, RunEstimate
from stakes.runner.session import Session, new_folder
from stakes.runner.watch import Tally
from stakes.store.manifest import Manifest, identity
from stakes.store.records import Store
from stakes.text import phrase

_PACES = ("rpm", "tpm")
_KEYS = [key for key in settings.keys_of(*settings.MODEL_GROUPS) if key not in _PACES]
_KEYS += ["system", "arrivals", "columns", "sheet"]


class LoadTest:
    """Constructing one finds all the bad input that can be known without a call."""

    def __init__(
        self,
        session: Session,
        models: Sequence[str | Callable[..., Any]],
        levels: Sequence[Level],
        targets: Sequence[Target],
        given: Mapping[str, Any],
        *,
        data: str | None,
        input_tokens: int | None,
        output_tokens: int | None,
        seed: int,
        budget: float | None,
    ) -> None:
        _check(given, data, input_tokens, output_tokens)
        self._session, self._budget = session, budget
        self._drivers: list[Driver] = []
        if budget is not None:  # one call alone must show what a call costs
            levels = [levels[0]._replace(warmup=max(1, levels[0].warmup)), *levels[1:]]
        options = settings.build(LoadOptions, given)
        self._workload = Workload(levels, targets, options, seed)
        self._prompts: Prompts
        if data:
            reading = settings.build(settings.RunSettings, given)
            self._prompts = OwnPrompts(options.system, seed, data, reading, session.watcher.notify)
        else:
            input_tokens = input_tokens or INPUT_TOKENS
            output_tokens = output_tokens or OUTPUT_TOKENS
            self._prompts = Prompts(options.system, seed, input_tokens)
        self._runs: list[tuple[BoundModel, Manifest]] = []
        for model in models:
            bound = open_model(model, {"max_tokens": output_tokens, **given})
            name = bound.record.spec.name
            if any(other.record.spec.name == name for other, _ in self._runs):
                raise input_error("{name} is asked for twice.", name=name)
            if options.system and not bound.model.takes_system:
                raise error_at(name, phrase("It cannot be sent a system prompt."))
            if budget is not None:
                bound.require_price()
            self._runs.append((bound, describe(bound, self._workload, self._prompts, input_tokens)))

    def estimates(self) -> list[RunEstimate]:
        calls, levels = self._workload.calls, self._workload.levels
        read = sum(self._prompts.tokens(level.requests + level.warmup) for level in levels)
        found = []
        for bound, manifest in self._runs:
            sampling = bound.record.spec.sampling
            guess = PLAIN_OUTPUT if sampling.thinking in (None, "off") else THINKING_OUTPUT
            each = Usage(round(read / calls), output=sampling.max_tokens or guess)
            cost = calls * bound.pricing.cost(each) if bound.pricing else 0.0
            found.append(
                RunEstimate(
                    suite=SUITE.name,
                    model=manifest.short_name,
                    condition={},
                    items=self._workload.requests,
                    calls=calls,
                    judge_calls=0,
                    input_tokens=read,
                    output_tokens=calls * each.output,
                    cost=cost if bound.pricing or not bound.model.billed else None,
                    known_cost=cost,
                    prompts=[self._prompts.messages(0)],
                )
            )
        return found

    def run(self, out: Path | None) -> Path:
        self._session.confirm_cost(self.estimates(), self._budget)
        allow_many_connections()
        with Store.write(out or new_folder()) as store:
            self._retire_earlier(store)
            records = [Record(store, *run, self._workload) for run in self._runs]
            budget = LoadBudget(self._budget, store.spent())
            tally = Tally(episodes=len(records) * self._workload.calls)
            notify = self._session.watcher.notify
            self._drivers = [Driver(each.bound, budget, tally, notify) for each in records]
            with self._session.watcher.showing(tally):
                run_apart(self._in_turn(records), self._interrupt)
            return store.folder

    def _retire_earlier(self, store: Store) -> None:
        again = {identity(manifest) for _, manifest in self._runs}
        for run in store.runs():
            if identity(run.manifest) in again:
                store.retire(run.id)
                self._session.watcher.notify(
                    sentence("replaces", model=run.manifest.short_name, folder=store.folder)
                )
            elif run.manifest.suite.name == SUITE.name and store.is_void(run):
                store.retire(run.id)  # as of a mistyped model: it would hold the folder incomplete

    def _interrupt(self) -> None:
        self._session.interrupted = True
        for driver in self._drivers:
            driver.stop(phrase("the test was interrupted."))

    async def _in_turn(self, records: Sequence[Record]) -> None:
        """Models may share a server, and they do share this process."""
        for record in records:
            driver = self._drivers[0]
            try:
                await self._test(record, driver)
            finally:
                await record.bound.model.close()
            self._drivers.pop(0)

    async def _test(self, record: Record, driver: Driver) -> None:
        bound, watcher = record.bound, self._session.watcher
        if not driver.stopped:
            with watcher.paused():
                await bound.model.open(watcher.notify)
            record.note_facts(bound.model.describe())
        for level in self._workload.levels:
            await asyncio.sleep(0)  # Ctrl-C may have come while the last level was stored
            if driver.stopped:
                record.save(driver.stopped)
                return
            record.add(await driver.run(level, self._workload, self._prompts))
            if not record.has_served:
                driver.stop(phrase("it served no request at all."))
            record.save(driver.stopped)


def _check(
    given: Mapping[str, Any], data: str | None, input_tokens: int | None, output_tokens: int | None
) -> None:
    for key in given.keys() & _PACES:
        raise input_error(
            "{key} would hold requests back. In a load test, --rate sets the pace.", key=key
        )
    settings.check_keys(given, _KEYS)
    if data and input_tokens:
        raise input_error(
            "Give --data or --input-tokens, not both: your prompts have their length."
        )
    if output_tokens and "max_tokens" in given:
        raise input_error("Give --output-tokens or max_tokens, not both: they are the same limit.")
