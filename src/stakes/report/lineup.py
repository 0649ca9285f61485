"""Runs as a reader meets them: grouped by suite, and named by what tells them apart."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from stakes.comparison.pairs import Side
from stakes.comparison.ranking import Effect, Standing, effects, standings
from stakes.metrics import Metric
from stakes.report.figures import figure
from stakes.report.languages import beside_english
from stakes.report.vocabulary import BASELINES, about
from stakes.results.recorded import Recorded, Results
from stakes.store.manifest import spelt
from stakes.text import Text, is_chinese, listed, phrase, say
from stakes.views import Table


@dataclass(frozen=True, eq=False)
class Section:
    """The runs of one suite, by their names."""

    runs: dict[str, Recorded]

    @property
    def first(self) -> Recorded:
        return next(iter(self.runs.values()))

    @property
    def suite(self) -> str:
        return self.first.manifest.suite.name

    @cached_property
    def sides(self) -> dict[str, Side]:
        """Kept, so that a report reads each run's marks once."""
        return {name: Side(run) for name, run in self.runs.items()}

    @property
    def title(self) -> Text:
        return self.first.manifest.suite.title

    @property
    def baselines(self) -> dict[str, Text]:
        return {k: name for run in self.runs.values() for k, name in run.summary.baselines.items()}

    @property
    def untested(self) -> list[Text]:
        """Each sentence once. One that is true of only some runs names their models."""
        owners: dict[str, tuple[Text, list[str]]] = {}
        for run in self.runs.values():
            for text in run.untested:
                owners.setdefault(say(text), (text, []))[1].append(run.model)
        return [
            text if len(models) == len(self.runs) else about(listed(dict.fromkeys(models)), text)
            for text, models in owners.values()
        ]

    @property
    def only_answered(self) -> bool:
        return all(run.summary.counts.keys() == {"answered"} for run in self.runs.values())

    def table(self) -> list[list[Metric | None]]:
        """A line for each metric and slice, with an entry for each run."""
        lines: dict[object, list[Metric | None]] = {}
        for column, run in enumerate(self.runs.values()):
            for metric in run.summary.metrics:
                key = metric.id, *sorted(metric.slice.items())
                lines.setdefault(key, [None] * len(self.runs))[column] = metric
        return list(lines.values())

    def leading(self) -> list[list[Metric | None]]:
        """The lines for a summary. A speed or a cost that no run has is not worth one."""
        return [
            line
            for line in self.table()
            if any(m and m.lead and (m.value is not None or m.family == "suite") for m in line)
        ]

    def boards(self) -> list[tuple[str, Table]]:
        """The tables for a summary, each with the name of its run."""
        views = ((name, view) for name, run in self.runs.items() for view in run.summary.views)
        own = [(name, view) for name, view in views if isinstance(view, Table) and view.lead]
        return [*own, *beside_english(self.runs)]

    @cached_property
    def standings(self) -> list[Standing]:
        return standings(self.runs)

    @cached_property
    def effects(self) -> list[Effect]:
        return effects(self.runs)


@dataclass(frozen=True)
class RunResults(Results):
    """As a command leaves them, so that the report and the terminal share one reading."""

    sections: list[Section] = field(default_factory=list, repr=False)


def sections(runs: Sequence[Recorded]) -> list[Section]:
    by_suite: dict[str, list[Recorded]] = {}
    for run in runs:
        by_suite.setdefault(run.manifest.suite.name, []).append(run)
    return [Section(dict(zip(names(same), same, strict=True))) for same in by_suite.values()]


def names(runs: Sequence[Recorded]) -> list[str]:
    """The model, with the parts of the condition that differ, and the folder if need be."""
    conditions = [run.manifest.condition for run in runs]
    differing = {
        k for each in conditions for k in each if any(o.get(k) != each[k] for o in conditions)
    }

    def named(run: Recorded) -> str:
        parts = spelt({k: _brief(v) for k, v in run.manifest.condition.items() if k in differing})
        return f"{run.model} ({', '.join(parts)})" if parts else run.model

    found = [named(run) for run in runs]
    for extra in (lambda run: run.folder.resolve().name, lambda run: f"{run.folder} #{run.id}"):
        counts = Counter(found)
        found = [
            name if counts[name] == 1 else f"{named(run)} [{extra(run)}]"
            for name, run in zip(found, runs, strict=True)
        ]
    return found


def baselines(metric: Metric, names: Mapping[str, Text] = {}) -> list[Text]:
    """Each that is defined, with its figure. `names` are those of the suite's own."""
    known = {**BASELINES, **names}
    return [
        phrase(
            "{name} {value}",
            name=known.get(key, key.replace("_", " ")),
            value=figure(value, metric.style),
        )
        for key, value in metric.baselines.items()
        if value is not None
    ]


def _brief(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = " ".join(value.split())
    return text if len(text) <= 30 else f"{text[:27]}..."


def language_of(runs: Sequence[Recorded]) -> str:
    """Chinese where every run was asked in Chinese."""
    asked = [run.summary.opening[-1].content for run in runs if run.summary.opening]
    asked += [run.summary.saved_question for run in runs if run.summary.saved_question]
    return "zh" if asked and all(map(is_chinese, asked)) else "en"
