"""One model in several languages, each beside English."""

from collections.abc import Iterator, Mapping

from stakes.metrics import Metric
from stakes.report.figures import UNDEFINED, figure, interval
from stakes.results.recorded import Recorded
from stakes.text import Text, phrase
from stakes.views import Table

_EXPENSES = ("input_tokens", "output_tokens", "cost_per_call")


def beside_english(runs: Mapping[str, Recorded]) -> Iterator[tuple[str, Table]]:
    """A table for each English run that has others which differ from it in language alone."""
    for name, english in runs.items():
        rest = _apart_from_language(english)
        others = [run for run in runs.values() if _apart_from_language(run) == rest]
        by_language = {str(run.manifest.varied.get("language")): run for run in [english, *others]}
        if english.manifest.varied.get("language") != "en" or len(by_language) < 2:
            continue
        figures = [
            {m.id: m for m in r.summary.metrics if not m.slice} for r in by_language.values()
        ]
        scores = (m.id for m in figures[0].values() if m.family == "suite" and m.better)
        rows: list[list[Text | float | None]] = [
            [base.title, *(_cell(own.get(key), base) for own in figures)]
            for key in (*_EXPENSES, *scores)
            if (base := figures[0].get(key))
        ]
        title = phrase("Each language beside English")
        note = phrase(
            "In round brackets: tokens and cost as a multiple of English, and rates as a difference"
            " from it."
        )
        yield name, Table(title, ["language", *by_language], rows, note, lead=True)


def _apart_from_language(run: Recorded) -> object:
    varied = {key: value for key, value in run.manifest.varied.items() if key != "language"}
    return run.model, varied


def _cell(metric: Metric | None, english: Metric) -> str:
    if metric is None or metric.value is None:
        return UNDEFINED
    shown = f"{figure(metric.value, metric.style)} {interval(metric)}".strip()
    if metric is english or english.value is None:
        return shown
    if metric.style == "rate":
        return f"{shown} ({metric.value - english.value:+z.1%})"
    return f"{shown} (×{metric.value / english.value:.2f})" if english.value else shown
