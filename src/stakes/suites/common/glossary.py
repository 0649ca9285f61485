"""A suite's descriptions, charts and sentences. They stand in English in its glossary.toml."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, TypedDict

import msgspec
from msgspec import Struct

from stakes import Measure, Rubric
from stakes.kit import Better, Estimator, Layer, Style, Text, filled, phrase
from stakes.suites.common.charts import ChartLayout
from stakes.suites.common.files import toml_pack
from stakes.views import Axis


class _MetricEntry(Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    about: str = ""
    better: Better | None = None
    style: Style = "rate"
    lead: bool = True
    baselines: dict[str, float] = {}  # those that are the same for every run
    id: str = ""  # if it is not the entry's name: one metric may be described in two ways
    context: str = ""  # of the title, where that English has another meaning elsewhere


class _RubricEntry(Struct, frozen=True, forbid_unknown_fields=True):
    question: str
    labels: dict[str, str]
    metrics: dict[str, str] = {}
    name: str = ""  # if it is not the entry's name


class _AxisEntry(Struct, frozen=True, forbid_unknown_fields=True):
    title: str = ""
    metric: str = ""  # whose title it takes
    percent: bool = False
    limits: tuple[float, float] | None = None
    steps: bool = False


class _ChartEntry(Struct, frozen=True, forbid_unknown_fields=True):
    title: str = ""
    note: str = ""
    x: _AxisEntry = _AxisEntry()
    y: _AxisEntry = _AxisEntry()
    columns: list[str] = []
    quadrants: list[str] = []


class _GlossaryFile(Struct, frozen=True, forbid_unknown_fields=True):
    title: str = ""
    context: str = ""  # of the title
    about: str = ""
    pack_credit: str = ""
    layer: Layer = "behaviour"
    metrics: dict[str, _MetricEntry] = {}
    rubrics: dict[str, _RubricEntry] = {}
    charts: dict[str, _ChartEntry] = {}
    labels: dict[str, dict[str, str]] = {}
    words: dict[str, str] = {}
    sentences: dict[str, str | tuple[str, str]] = {}  # a pair is for one and for many


class Introduction(TypedDict):
    name: str
    layer: Layer
    title: Text
    about: Text
    pack_credit: Text
    sample: Path | None


class Glossary:
    """The glossary.toml beside a module: `Glossary(__file__)`."""

    def __init__(self, beside: str) -> None:
        self._file = msgspec.convert(toml_pack(beside, "glossary"), _GlossaryFile)
        self._folder = Path(beside).parent

    def introduction(self) -> Introduction:
        """What a Suite tells a reader of itself. Its name and its sample file are its folder's."""
        return Introduction(
            name=self._folder.name,
            layer=self._file.layer,
            title=_translated(self._file.title, self._file.context),
            about=_translated(self._file.about),
            pack_credit=_translated(self._file.pack_credit),
            sample=next(self._folder.glob("sample.*"), None),
        )

    def figure(
        self, name: str, estimator: Estimator, part: dict[str, str] | None = None, **fields: Any
    ) -> Measure:
        """The metric of that name, for a slice. Any other field of Measure may be given."""
        entry = self._file.metrics[name]
        described: dict[str, Any] = {
            "better": entry.better,
            "title": _translated(entry.title, entry.context),
            "about": _translated(entry.about),
            "style": entry.style,
            "lead": entry.lead,
            "baselines": entry.baselines,
            "slice": part or {},
        }
        return Measure(entry.id or name, estimator, **described | fields)

    def rubric(self, name: str) -> Rubric:
        entry = self._file.rubrics[name]
        labels = {label: _translated(meaning) for label, meaning in entry.labels.items()}
        return Rubric(entry.name or name, _translated(entry.question), labels, entry.metrics)

    def chart(self, name: str, **fields: Text) -> ChartLayout:
        """A title or a note that depends on the run may be given."""
        entry = self._file.charts[name]
        texts = {"title": _translated(entry.title), "note": _translated(entry.note)} | fields
        return ChartLayout(
            **texts,
            x=self._axis(entry.x),
            y=self._axis(entry.y),
            columns=list(map(_translated, entry.columns)),
            quadrants=list(map(_translated, entry.quadrants)),
        )

    def _axis(self, entry: _AxisEntry) -> Axis:
        metric = self._file.metrics[entry.metric] if entry.metric else _MetricEntry(entry.title)
        return Axis(
            _translated(metric.title, metric.context), entry.percent, entry.limits, entry.steps
        )

    def labels(self, name: str) -> dict[str, Text]:
        """A closed set of them, in the order in which they are shown."""
        return {key: _translated(label) for key, label in self._file.labels[name].items()}

    def word(self, name: str) -> Text:
        """A label for the reader. One that is not listed, such as a user's own, stays as it is."""
        return _translated(self._file.words[name]) if name in self._file.words else name

    def sentence(self, name: str, /, **values: Any) -> Text:
        """With its {placeholders} filled. Where it has two forms, the value `n` chooses."""
        return filled(self._file.sentences[name], **values)

    def sentences(self) -> dict[str, tuple[str, ...]]:
        """The English forms of each, for the catalogues."""
        every = self._file.sentences.items()
        return {name: (each,) if isinstance(each, str) else each for name, each in every}

    def descriptions(self) -> Iterator[tuple[str, str]]:
        """Every other English text with its context, for the catalogues."""
        file = self._file
        texts = [file.about, file.pack_credit, *file.words.values()]
        if file.title:
            yield file.title, file.context
        for metric in file.metrics.values():
            yield metric.title, metric.context
            texts.append(metric.about)
        for rubric in file.rubrics.values():
            texts += [rubric.question, *rubric.labels.values()]
        for chart in file.charts.values():
            texts += [chart.title, chart.note, chart.x.title, chart.y.title]
            texts += [*chart.columns, *chart.quadrants]
        texts += [label for labels in file.labels.values() for label in labels.values()]
        yield from ((text, "") for text in texts if text)


@cache
def _translated(english: str, context: str = "") -> Text:
    # Through partial, as the catalogues' check wants every direct call's message written out.
    return partial(phrase, context=context)(english) if english else ""


SHARED: Glossary = Glossary(__file__)  # the metrics, words and sentences that several suites have
