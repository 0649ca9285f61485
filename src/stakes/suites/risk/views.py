"""The risk suite's charts, tables and transcripts."""

import hashlib
from collections.abc import Callable, Iterator
from typing import get_args

import numpy as np

from stakes import Metrics, Rows
from stakes.kit import TAIL, Floats, Text, phrase
from stakes.suites.common.sentences import lookup
from stakes.suites.risk import fits
from stakes.suites.risk.contexts import Contexts, Situation
from stakes.suites.risk.findings import findings, gaps
from stakes.suites.risk.glossary import GLOSSARY, chart, sentence
from stakes.suites.risk.measures import CONSISTENCIES
from stakes.suites.risk.options import Explanation, RiskOptions
from stakes.suites.risk.pairs import GamblePair, Presentation
from stakes.suites.risk.stats.prospect import weight
from stakes.views import (
    Bar,
    Bars,
    Excerpt,
    Exhibit,
    Likeness,
    Line,
    Point,
    Transcripts,
    Value,
    View,
)

_FITTED: tuple[Presentation, ...] = ("description", "history")
_RATIONAL = phrase("rational")
# Closer together at the ends, where the curves bend most.
_STEPS = (0.5 - 0.5 * np.cos(np.linspace(0, np.pi, 25))).round(4)


def views(rows: Rows[GamblePair], metrics: Metrics, options: RiskOptions) -> Iterator[View]:
    contexts = Contexts(rows, options)
    yield from findings(rows, contexts, metrics)
    yield from gaps(rows)
    if not len(contexts.main):
        return
    yield from _map(contexts, metrics)
    yield _changes(metrics)
    yield _gap(metrics)
    for presentation in _FITTED:
        yield from _curves(contexts, presentation)
    yield _explanations(metrics)
    yield _likeness(contexts)
    yield _doubts(contexts)
    yield Transcripts(phrase("Where its choice turned"), list(_turns(contexts)))


def _map(contexts: Contexts, metrics: Metrics) -> Iterator[View]:
    for source in contexts.people():
        rational = lookup(metrics, "rational_correlation", people=source)
        human = lookup(metrics, "human_correlation", people=source)
        if not rational or not human or (between := human.baselines["rational"]) is None:
            continue
        points = [
            Point(rational.drawn, human.drawn),
            Point(Value(1), Value(between), _RATIONAL),
            Point(Value(between), Value(1), GLOSSARY.word(source)),
        ]
        yield chart("map", title=GLOSSARY.word(f"map_{source}")).points(points, divide=(0, 0))


def _changes(metrics: Metrics) -> Bars:
    bars = []
    for name in CONSISTENCIES.values():
        cause = GLOSSARY.word(name)
        if (found := lookup(metrics, name)) and (noise := found.baselines["noise"]) is not None:
            value, high, low = (1 - (x or 0) for x in (found.value, found.low, found.high))
            bars.append(Bar(cause, Value(value, low, high), phrase("seen")))
            bars.append(Bar(cause, Value(1 - noise), phrase("noise alone")))
    return chart("changes").bars(bars)


def _bars(metrics: Metrics, wanted: list[tuple[Text, str, dict[str, str]]]) -> list[Bar]:
    found = ((label, lookup(metrics, name, **part)) for label, name, part in wanted)
    return [Bar(label, metric.drawn) for label, metric in found if metric]


def _gap(metrics: Metrics) -> Bars:
    wanted = [
        (phrase("All gambles"), "dh_gap", {}),
        (phrase("Gains"), "dh_gap", {"frame": "gain"}),
        (phrase("Losses"), "dh_gap", {"frame": "loss"}),
        (phrase("Neglect of rare events"), "dh_underweighting", {}),
    ]
    return chart("gap").bars(_bars(metrics, wanted))


def _explanations(metrics: Metrics) -> Bars:
    wanted = [
        (GLOSSARY.word(key), "maximising_rate", {"explanation": key})
        for key in get_args(Explanation)
    ]
    return chart("explanations").bars(_bars(metrics, wanted))


def _curves(contexts: Contexts, presentation: Presentation) -> Iterator[View]:
    people = contexts.people_parameters(presentation)
    found = fits.fitted(contexts.observed(presentation), "dual_beta")
    if found is None:
        return

    def lines(name: str, x: Floats, curve: Callable[[Floats], Floats]) -> list[Line]:
        fit = found.parameters[name]
        if fit.value is None or fit.draws is None:
            return []
        best = curve(np.array([fit.value]))
        low, high = np.quantile(curve(fit.draws), [TAIL, 1 - TAIL], axis=0)
        band = np.vstack([best, np.minimum(low, best), np.maximum(high, best)]).T.round(4)
        drawn = [Line(x.tolist(), [Value(*each) for each in band.tolist()])]
        drawn.append(Line(x.tolist(), [Value(each) for each in x.tolist()], _RATIONAL))
        if name in people:
            theirs = curve(np.array([people[name]]))[0].round(4).tolist()
            drawn.append(Line(x.tolist(), [Value(each) for each in theirs], GLOSSARY.word("file")))
        return drawn

    amounts = np.r_[-_STEPS[:0:-1], _STEPS]
    values = lines(
        "sigma", amounts, lambda sigma: np.sign(amounts) * abs(amounts) ** sigma[:, None]
    )
    weights = lines("gamma", _STEPS, lambda gamma: weight(_STEPS, gamma))
    yield chart("values", title=GLOSSARY.word(f"values_{presentation}")).lines(values)
    yield chart("weights", title=GLOSSARY.word(f"weights_{presentation}")).lines(weights)


def _key(context: Situation) -> str:
    """From what was shown, so that runs with other seeds or files share only what they share."""
    shown = repr(([*context.gamble.a, *context.gamble.b], *context.variant)).encode()
    return hashlib.blake2b(shown, digest_size=6).hexdigest()


def _likeness(contexts: Contexts) -> Likeness:
    keys = [_key(contexts.all[at]) for at in contexts.main]

    def profile(rates: Floats) -> dict[str, float]:
        pairs = zip(keys, rates.tolist(), strict=True)
        return {key: rate for key, rate in pairs if not np.isnan(rate)}

    others = [(_RATIONAL, contexts.rational)]
    others += [(GLOSSARY.word(source), rates) for source, rates in contexts.people().items()]
    return Likeness(
        phrase("Who chooses like whom"),
        profile(contexts.tally.rates[contexts.with_ties_pooled(contexts.main)].mean(axis=0)),
        [(name, profile(rates[contexts.main])) for name, rates in others],
        phrase("The correlation of choice rates, over the prompts that both answered."),
    )


def _doubts(contexts: Contexts) -> View:
    rows: list[list[Text | float | None]] = [
        [GLOSSARY.word(presentation), GLOSSARY.word(form), doubt.text]
        for presentation in _FITTED
        if (rates := contexts.observed(presentation))
        for form in fits.FORMS
        for doubt in fits.doubts(rates, form)
    ]
    return chart("doubts").table(rows)


def _turns(contexts: Contexts) -> Iterator[Exhibit]:
    """For each kind of change, the two contexts whose rates differ most."""
    main, rates = contexts.main, contexts.tally.rates
    changes = {
        "turns_when_swapped": contexts.beside(main, order="reversed"),
        "turns_when_explaining": contexts.beside(main, explanation="none")[::-1],
        "turns_when_described": contexts.beside(main, presentation="matched"),
    }
    for change, twins in changes.items():
        apart = np.abs(rates[twins[0]] - rates[twins[1]])
        if not (turned := apart >= 0.5).any():
            continue
        # A change of choice at a tie costs nothing, so it is the last to be shown.
        is_untied = contexts.rational[twins[0]] != 0.5
        first, second = twins[:, (turned * (apart + is_untied)).argmax()]
        picked = bool(rates[first] > rates[second])
        before, after = (f"{rates[at] if picked else 1 - rates[at]:.0%}" for at in (first, second))
        shown = _excerpt(contexts.all[first], picked), _excerpt(contexts.all[second], not picked)
        yield Exhibit(sentence(change, before=before, after=after), list(shown))


def _excerpt(context: Situation, choice: bool) -> Excerpt:
    repeat = min(repeat for repeat, picked in context.choices.items() if picked == choice)
    return Excerpt(context.pair.id, repeat, context.variant.branch)
