"""One command's work on a folder: check, confirm the cost, call, measure and store."""

import itertools
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Protocol

from msgspec import structs

from stakes.errors import InputError, cannot_write, input_error
from stakes.measure.summary import summarise
from stakes.models.base import Notify
from stakes.models.providers import PROVIDERS
from stakes.models.replies import SavedReplies
from stakes.plan import dry_run, folder, replan
from stakes.plan.plan import Absent, Plan
from stakes.plan.planner import plan_study
from stakes.plan.study import ModelEntry, Study
from stakes.results.estimate import RunEstimate
from stakes.runner import play as runner
from stakes.runner.watch import Watcher
from stakes.store import database
from stakes.store.decision import Goal, Pick
from stakes.store.manifest import EarlyStop, Limits, digest, identity
from stakes.store.records import MODEL_ROLE, Store
from stakes.text import Text, joined, listed, phrase, plural

ASK_ABOVE = 5.0  # dollars
RUNS_FOLDER = Path("stakes-runs")


class Leader(Protocol):
    """Says what to play next, so that runs stop once a goal is reached."""

    is_decided: bool

    def rounds(self) -> runner.Rounds: ...
    def stops(self) -> Mapping[int, EarlyStop]: ...
    def pick(self) -> Pick | None: ...


@dataclass
class Session:
    watcher: Watcher
    confirm: Callable[[Text], bool] | None  # None where the user has agreed beforehand
    leader: Callable[[Goal, Sequence[Plan], Store, Notify], Leader]
    interrupted: bool = False

    def dry_run(self, study: Study, *, fresh: bool) -> list[RunEstimate]:
        study = _as_remembered(study)
        plans = plan_study(study, self.watcher.notify)
        self._check_limits(plans, study.limits)
        if not (study.out and database.exists(study.out)):
            return [dry_run.estimate(each, None, batch=study.limits.batch) for each in plans]
        with Store.read(study.out) as store:
            plans, _ = folder.match(plans, store, self.watcher.notify, fresh=fresh)
            return [dry_run.estimate(each, store, batch=study.limits.batch) for each in plans]

    def budget_advice(
        self, study: Study, estimates: Sequence[RunEstimate], *, fresh: bool, is_early: bool
    ) -> Text:
        """Whether the estimate fits the budget, and if not, a `--limit` that has been tried."""
        if (budget := study.limits.budget) is None:
            return ""
        room, limit = budget, max(each.items for each in estimates)
        if study.out and database.exists(study.out) and not fresh:
            with Store.read(study.out) as store:
                room = max(0, budget - store.spent())
        if (cost := sum(each.known_cost for each in estimates)) <= room:
            return phrase(
                "This fits the budget of ${budget:g}.",
                budget=budget,
            )
        if is_early:
            return phrase(
                "That is for every item. This stops once the answer is clear, so the budget of"
                " ${budget:g} may be enough.",
                budget=budget,
            )
        while cost > room and limit > 1:
            limit = max(1, min(limit - 1, int(limit * room / cost)))
            smaller = replace(study, suites=tuple(replace(s, limit=limit) for s in study.suites))
            cost = sum(each.known_cost for each in self.dry_run(smaller, fresh=fresh))
        if cost > room:
            return phrase(
                "The budget of ${budget:g} would stop this early, even with --limit 1.",
                budget=budget,
            )
        return phrase(
            "The budget of ${budget:g} would stop this early. --limit {limit} would fit, at about"
            " ${cost:,.4g}.",
            budget=budget,
            limit=limit,
            cost=cost,
        )

    def run(self, study: Study, goal: Goal | None = None, *, fresh: bool) -> Path:
        study = _as_remembered(study)
        plans = plan_study(study, self.watcher.notify)
        if goal:
            goal = structs.replace(
                goal, runs=tuple(digest(identity(each.manifest)) for each in plans)
            )
            _require_rules(goal, plans)
        is_new = study.out is None or not database.exists(study.out)
        if is_new:  # so that a refusal leaves no empty folder behind
            self._preflight(plans, None, study.limits)
        with Store.write(study.out or new_folder()) as store:
            plans, scope = folder.match(
                plans, store, self.watcher.notify, fresh=fresh, early=goal is not None
            )
            if not is_new:
                self._preflight(plans, store, study.limits)
            store.save_setting("scope", scope)
            if study.gate.parsed():
                store.save_setting("gate", study.gate)
            self._work(plans, store, study.limits, goal)
            return store.folder

    def resume(self, path: Path, limits: Limits, given: Mapping[str, Any], *, full: bool) -> None:
        lacks_journal = database.lacks_journal(path)
        database.require(path)
        if lacks_journal:
            self.watcher.notify(
                phrase(
                    "{folder} was left open, and has no stakes.db-wal. If it is a copy made without"
                    " that file, its last calls are lost.",
                    folder=path,
                )
            )
        with Store.write(path) as store:
            goal = None if full else store.goal()
            plans = replan.to_resume(store, given, self.watcher.notify, goal)
            limits = limits.over(store.limits())
            self._check_limits(plans, limits)
            if plans:
                self._work(plans, store, limits, goal)
            elif goal:
                self.watcher.notify(
                    phrase("This folder is decided. To ask every item, add --full.")
                )
            else:
                self.watcher.notify(
                    phrase("Nothing is left to do: every call is replayed from the folder.")
                )

    def regrade(
        self,
        path: Path,
        limits: Limits,
        given: Mapping[str, Any],
        judges: Mapping[str, ModelEntry],
        data: str | None,
    ) -> None:
        database.require(path)
        with Store.write(path) as store:
            earlier = replan.suite_runs(store, self.watcher.notify)
            plans = replan.to_regrade(store, earlier, given, judges, data, self.watcher.notify)
            limits = limits.over(store.limits())
            self._preflight(plans, store, limits, plays=False)
            plans = self._work(plans, store, limits, store.goal(), plays=False)
            for was, now in zip(earlier, plans, strict=True):
                changed = _changed(store, was.id, now.run)
                self.watcher.notify(
                    plural(
                        "{run}: {n:,} outcome changed. The earlier grades are kept.",
                        "{run}: {n:,} outcomes changed. The earlier grades are kept.",
                        changed,
                        run=now.name,
                    )
                )

    def _preflight(
        self, plans: Sequence[Plan], store: Store | None, limits: Limits, *, plays: bool = True
    ) -> None:
        """The last checks before any call. The dry run also finds a suite that cannot start."""
        self._check_limits(plans, limits)
        estimates = [
            dry_run.estimate(each, store, plays=plays, batch=limits.batch) for each in plans
        ]
        for name in {estimate.suite for estimate in estimates if estimate.drops_replies}:
            self.watcher.notify(
                phrase(
                    "The suite {name} asks for a reply that is in no chat that it returns. A chat"
                    " never changes, so write: chat = await chat.ask(…)",
                    name=name,
                )
            )
        cost = sum(estimate.known_cost for estimate in estimates)
        if limits.batch and limits.budget is not None and cost > limits.budget:
            self.watcher.notify(
                phrase(
                    "Batches play all conversations side by side, so the budget may stop them half"
                    " done. Add --dry-run to see what --limit would fit."
                )
            )
        self.confirm_cost(estimates, limits.budget)

    def _check_limits(self, plans: Sequence[Plan], limits: Limits) -> None:
        for each in plans:
            for role, bound in each.by_role.items():
                if limits.budget is not None:
                    bound.require_price("" if role == MODEL_ROLE else f"{role}.")
                is_called = not isinstance(bound.model, Absent | SavedReplies)
                if not (limits.batch and is_called) or bound.model.batches:
                    continue
                if role == MODEL_ROLE:
                    raise input_error(
                        "{name} has no batch API, so nothing was sent. Use --no-batch, or a model"
                        " of: {known}.",
                        name=bound.name,
                        known=listed([name for name, known in PROVIDERS.items() if known.batch]),
                    )
                self.watcher.notify(
                    phrase(
                        "{name} has no batch API. As the {role}, it is called as usual, at its full"
                        " price.",
                        name=bound.name,
                        role=role,
                    )
                )

    def confirm_cost(self, estimates: Sequence[RunEstimate], budget: float | None) -> None:
        cost = sum(estimate.known_cost for estimate in estimates)
        if cost > ASK_ABOVE and budget is None and self.confirm:
            calls = sum(each.calls + each.judge_calls for each in estimates)
            expected = plural(
                "This is about {n:,} call, estimated at ${cost:,.2f}.",
                "This is about {n:,} calls, estimated at ${cost:,.2f}.",
                calls,
                cost=cost,
            )
            if not self.confirm(expected):
                advice = phrase("Nothing was sent. To go on, add --yes or --budget.")
                raise InputError(joined([expected, advice]))

    def _work(
        self,
        plans: Sequence[Plan],
        store: Store,
        limits: Limits,
        goal: Goal | None,
        *,
        plays: bool = True,
    ) -> list[Plan]:
        store.save_setting("goal", goal and structs.replace(goal, is_reached=False))
        store.save_setting("pick", None)
        store.save_setting("limits", limits)
        plans = folder.enter(plans, store)
        leader = self.leader(goal, plans, store, self.watcher.notify) if goal and plays else None
        rounds = leader.rounds() if leader else None
        plans, self.interrupted = runner.execute(
            plans, store, limits, self.watcher, plays=plays, rounds=rounds
        )
        stops = leader.stops() if leader else {}
        if left := len(store.batches()):
            self.watcher.notify(
                plural(
                    "{n:,} batch is still with the provider. Collect it with: stakes resume"
                    " {folder}",
                    "{n:,} batches are still with the provider. Collect them with: stakes resume"
                    " {folder}",
                    left,
                    folder=store.folder,
                )
            )
        try:
            store.commit()
            for each in plans:
                store.save_summary(each.run, *summarise(each, store, stops.get(each.run)))
                store.commit()
            if goal and leader:
                store.save_setting("goal", structs.replace(goal, is_reached=leader.is_decided))
                store.save_setting("pick", leader.pick())
                store.commit()
        except sqlite3.OperationalError as error:
            # A run with no summary is measured when it is read.
            self.watcher.notify(
                phrase(
                    "The figures could not be saved in {folder} ({error}).",
                    folder=store.folder,
                    error=error,
                )
            )
        return plans


def _require_rules(goal: Goal, plans: Sequence[Plan]) -> None:
    marked = (getattr(entry.item, "must_pass", False) for each in plans for entry in each.entries)
    if not (goal.rules.parsed() or goal.is_pick or any(marked)):
        raise input_error("--early needs rules to settle: run a study that has a [gate].")


def _as_remembered(study: Study) -> Study:
    """A folder that was run in batches goes on in batches, unless the user says otherwise."""
    if study.limits.batch is not None or not (study.out and database.exists(study.out)):
        return study
    with Store.read(study.out) as store:
        return replace(study, limits=study.limits.over(Limits(batch=store.limits().batch)))


def _changed(store: Store, was: int, now: int) -> int:
    def outcomes(run: int) -> dict[object, object]:
        return {
            (item, repeat, grade.branch, grade.turn): grade.outcome
            for _, item, repeat, grades in store.all_grades(run)
            for grade in grades
        }

    before = outcomes(was)
    return sum(before.get(place) != outcome for place, outcome in outcomes(now).items())


def new_folder() -> Path:
    stamp = f"{datetime.now():%Y-%m-%d-%H%M%S}"
    path, numbers = RUNS_FOLDER / stamp, itertools.count(2)
    while True:
        try:
            path.mkdir(parents=True)
            return path
        except FileExistsError:
            path = RUNS_FOLDER / f"{stamp}-{next(numbers)}"
        except OSError as error:
            advice = phrase("Choose an --out.")
            raise InputError(joined([cannot_write(path, error).wording, advice])) from None
