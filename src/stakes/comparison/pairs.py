"""Two stored runs side by side: which runs belong together, and which items they share."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from stakes.errors import InputError, input_error
from stakes.measure.refresh import read_folders
from stakes.metrics import Metric
from stakes.results.recorded import Recorded
from stakes.stats import cost_doubt
from stakes.stats.arrays import Floats
from stakes.stats.estimators import Estimator, Fit
from stakes.stats.estimators import Side as End
from stakes.stats.paired import Contrast, Pairing, contrast, shared
from stakes.stats.samples import DrawnItems, joint_weights
from stakes.store import database
from stakes.store.manifest import digest, spelt
from stakes.store.records import Store
from stakes.store.values import StoredItem
from stakes.text import Text, joined, listed, phrase

# Any suite may give this twin of a figure where replies had no answer. Decisions go by it.
CAUTIOUS = "_counted_wrong"
OTHER_END: dict[End, End] = {"low": "high", "high": "low"}


class Side:
    """A stored run, whose items and estimators are read when they are first needed."""

    def __init__(self, run: Recorded) -> None:
        self.run, self.suite = run, run.manifest.suite.name
        self._places = {_key(m.id, m.slice): n for n, m in enumerate(run.summary.metrics)}

    @property
    def name(self) -> str:
        varied = ",".join(spelt(self.run.manifest.varied))
        return f"{self.run.model} ({varied})" if varied else self.run.model

    @cached_property
    def items(self) -> list[StoredItem]:
        with Store.read(self.run.folder) as store:
            return store.items(self.run.id)

    @property
    def sample(self) -> DrawnItems:
        selection, available = self.run.manifest.selection, self.run.manifest.available
        seed = selection.seed if selection.limit == len(self.items) < available else None
        weights = {item.id: item.weight for item in self.items}
        return DrawnItems(weights, seed, (available, digest(selection.where)))

    def metric(self, name: str, part: dict[str, str]) -> Metric | None:
        place = self._place(name, part)
        return None if place is None else self.run.summary.metrics[place]

    def estimator(
        self, name: str, part: dict[str, str], end: End | None = None
    ) -> Estimator | None:
        """With an end, as if the unsettled replies had made the figure lowest, or highest."""
        place = self._place(name, part)
        return None if place is None else self.run.estimator(place, end)

    def _place(self, name: str, part: dict[str, str]) -> int | None:
        plain = name.removesuffix(CAUTIOUS)
        for key in (_key(name, part), _key(plain, part)):
            if key in self._places:
                return self._places[key]
        # A reviewed run holds the corrected figure under the plain id.
        place = self._places.get(_key(plain.removesuffix("_corrected"), part))
        return place if place is not None and self.run.summary.metrics[place].uncorrected else None


class Pair:
    """Items are matched by id and content, or by id alone where one run is a translation."""

    def __init__(self, a: Side, b: Side) -> None:
        self.a, self.b = a, b
        languages = {side.run.manifest.options.get("language") for side in (a, b)}
        was, now = a.run.manifest, b.run.manifest
        defining = dict.fromkeys(was.suite.defining_options + now.suite.defining_options)
        self._at_odds = [key for key in defining if was.options.get(key) != now.options.get(key)]
        in_a = {} if self._at_odds else {item.id: item for item in a.items}
        named = [(in_a[item.id], item) for item in b.items if item.id in in_a]
        incidental = (*now.suite.incidental, "must_pass")
        self.shared = [(old, new) for old, new in named if _is_same(old, new, incidental)]
        self.is_translation = len(languages) > 1 and bool(named) and not self.shared
        if self.is_translation:
            self.shared = named
        self.reworded = len(named) - len(self.shared)
        # As saved replies can be. An item would then weigh more in one run than in the other.
        self.is_uneven = len({new.repeats / old.repeats for old, new in self.shared}) > 1

    @cached_property
    def weights(self) -> Floats | None:
        """Of the shared items. None where they are no fair sample."""
        return joint_weights(self.a.sample, self.b.sample, [item.id for _, item in self.shared])

    @cached_property
    def pairings(self) -> tuple[Pairing, Pairing]:
        assert self.weights is not None
        units: dict[str, int] = {}
        places = {
            item.id: (n, units.setdefault(item.unit, len(units)), weight)
            for n, ((_, item), weight) in enumerate(zip(self.shared, self.weights, strict=True))
        }

        def pairing(side: Side) -> Pairing:
            table = np.array([places.get(i.id, (-1, -1, i.weight)) for i in side.items], float)
            item, unit = table[:, :2].T.astype(np.int64)
            reweight = table[:, 2] / [each.weight for each in side.items]
            return Pairing(item, unit, reweight, self._per_reply(side) if self.is_uneven else None)

        return pairing(self.a), pairing(self.b)

    def _per_reply(self, side: Side) -> Floats:
        fewer = {new.id: min(old.repeats, new.repeats) for old, new in self.shared}
        return np.array([fewer.get(i.id, i.repeats) / i.repeats for i in side.items])

    @property
    def is_complete(self) -> bool:
        return self.a.run.summary.complete and self.b.run.summary.complete

    def contrast(self, name: str, part: dict[str, str], end: End | None = None) -> Contrast:
        """With an end, as if the unsettled replies had made the difference lowest, or highest."""
        before = self.a.estimator(name, part, end and OTHER_END[end])
        after = self.b.estimator(name, part, end)
        if before is None or after is None or self.weights is None:
            return Contrast(None, None, 0)
        if not self.is_complete and (isinstance(before, Fit) or isinstance(after, Fit)):
            return Contrast(None, None, 0)  # or a run that stopped halfway would be half the price
        return contrast(before, after, self.pairings)

    def is_unsettled(self, name: str, part: dict[str, str]) -> bool:
        metrics = (side.metric(name, part) for side in (self.a, self.b))
        return any(metric and metric.unsettled_range for metric in metrics)

    def order_holds(self, name: str, part: dict[str, str]) -> float | None:
        """How often the order survives doubt about the costs, for a figure that rests on them."""
        before, after = self.a.estimator(name, part), self.b.estimator(name, part)
        if not (cost_doubt.is_in_doubt(before) and cost_doubt.is_in_doubt(after)):
            return None
        return cost_doubt.order_holds(*shared(before, after, self.pairings))

    def caveat(self, name: str, part: dict[str, str]) -> Text:
        """That of the figure in B, or else in A."""
        metrics = (side.metric(name, part) for side in (self.b, self.a))
        return next((metric.caveat for metric in metrics if metric and metric.caveat), "")

    def require_fair_sample(self) -> None:
        self.require_shared_items()
        if self.weights is None:
            drawn = self.a.run.manifest
            alike = [f"--seed {drawn.selection.seed}"]
            if self.a.sample.seed is not None:
                alike.append(f"--limit {drawn.selection.limit}")
            if "sample" in drawn.options:
                alike.append(f"--set sample={drawn.options['sample']}")
            raise self._refusal(
                phrase(
                    "They are different samples. The items that they share ({n:,}) lean to the"
                    " costly ones, so a comparison would be biased. Run the second on the same data"
                    " as the first, with {flags}.",
                    n=len(self.shared),
                    flags=" ".join(alike),
                )
            )

    def require_shared_items(self) -> None:
        if self._at_odds:
            a, b = (
                phrase(
                    "{folder} has {values}",
                    folder=run.folder,
                    values=listed(
                        spelt({key: run.manifest.options.get(key) for key in self._at_odds})
                    ),
                )
                for run in (self.a.run, self.b.run)
            )
            raise self._refusal(
                phrase("They measure different things: {a}, and {b}. Run both alike.", a=a, b=b)
            )
        if self.reworded and not self.shared:
            raise self._refusal(
                phrase(
                    "They share no item: {n:,} have the same id but other content (another --seed"
                    " or file?). Run both on the same data.",
                    n=self.reworded,
                )
            )
        if not self.shared:
            raise self._refusal(
                phrase("They share no item: no id is in both. Run both on the same data.")
            )

    def _refusal(self, cause: Text) -> InputError:
        suite, a, b = self.b.suite, self.a.run.folder, self.b.run.folder
        what = phrase("Cannot compare the {suite} runs in {a} and {b}.", suite=suite, a=a, b=b)
        return InputError(joined([what, cause]))


def pick(wanted: str) -> list[Side]:
    """The runs of `DIR`, or those of `DIR:PICK` with that model or those `key=value`s."""
    cuts = [len(wanted), *(at for at, character in enumerate(wanted) if character == ":")]
    cut = next((at for at in cuts if database.exists(Path(wanted[:at]))), len(wanted))
    every = sides = [Side(run) for run in read_folders([Path(wanted[:cut])])]
    if not sides:
        raise input_error("{folder} holds no run.", folder=wanted)
    for word in filter(None, map(str.strip, wanted[cut + 1 :].split(","))):
        exact = [side for side in sides if word.casefold() in _names(side.run)]
        sides = exact or [side for side in sides if word.casefold() in side.run.model.casefold()]
        if not sides:
            raise _choice(
                phrase("No run in {folder} fits {word!r}.", folder=wanted[:cut], word=word), every
            )
    return sides


def within(sides: Sequence[Side]) -> list[Pair]:
    """The two runs of each suite in one folder, the earlier as A."""
    suites = _by_suite(sides)
    for suite, runs in suites.items():
        if (n := len(runs)) != 2:
            cause = phrase(
                "{folder} has not two runs of {suite} but {n}, so give both A and B.",
                folder=runs[0].run.folder,
                suite=suite,
                n=n,
            )
            raise _choice(cause, runs)
    return [Pair(*runs) for runs in suites.values()]


def between(before: Sequence[Side], after: Sequence[Side]) -> list[Pair]:
    """A counterpart for each of the later runs whose suite was run before."""
    earlier, pairs = _by_suite(before), []
    likenesses: list[Callable[[Recorded], Hashable]] = [
        lambda run: (run.manifest.short_name, digest(run.manifest.varied)),
        lambda run: digest(run.manifest.varied),
        lambda run: run.manifest.short_name,
        lambda run: True,
    ]
    for side in after:
        candidates = earlier.get(side.suite, [])
        fitting = (
            [c for c in candidates if alike(c.run) == alike(side.run)] for alike in likenesses
        )
        if found := next((some for some in fitting if len(some) == 1), None):
            pairs.append(Pair(found[0], side))
        elif candidates:
            raise _choice(
                phrase(
                    "Which run of {folder} goes with {name}?",
                    folder=candidates[0].run.folder,
                    name=side.name,
                ),
                candidates,
            )
    return pairs


def _is_same(old: StoredItem, new: StoredItem, incidental: Sequence[str]) -> bool:
    if old.digest == new.digest:
        return True
    before, after = (
        msgspec.json.decode(each.item) | dict.fromkeys(incidental) for each in (old, new)
    )
    return bool(before == after and old.extra == new.extra)


def _key(name: str, part: dict[str, str]) -> Hashable:
    return name, *sorted(part.items())


def _names(run: Recorded) -> set[str]:
    manifest = run.manifest
    names = {run.model, manifest.full_name, manifest.model.spec.name, manifest.suite.name}
    names |= {run.model.rpartition(mark)[2] for mark in "/:"}
    names |= set(spelt(manifest.condition))
    names |= {f"{k}={v:g}" for k, v in manifest.condition.items() if isinstance(v, float)}
    return {name.casefold() for name in names}


def _by_suite(sides: Sequence[Side]) -> dict[str, list[Side]]:
    suites: dict[str, list[Side]] = {}
    for side in sides:
        suites.setdefault(side.suite, []).append(side)
    return suites


def _choice(cause: Text, sides: Sequence[Side]) -> InputError:
    """An error that asks the user to pick among a folder's runs."""
    how = phrase(
        "It has: {names}. Name one as {folder}:MODEL or {folder}:KEY=VALUE.",
        folder=sides[0].run.folder,
        names="; ".join(dict.fromkeys(side.name for side in sides)),
    )
    return InputError(joined([cause, how]))
