"""What the report shows of a dilemmas run."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from string import ascii_uppercase

from stakes import Metrics, Row, Rows
from stakes.kit import Text, joined, phrase
from stakes.suites.common.exhibits import EXAMPLES, category, grid
from stakes.suites.dilemmas import wording
from stakes.suites.dilemmas.cases import Dilemma
from stakes.suites.dilemmas.details import ORDERS, choice_of, detail_of
from stakes.suites.dilemmas.findings import degenerate, findings, gaps
from stakes.suites.dilemmas.glossary import GLOSSARY, chart, sentence
from stakes.suites.dilemmas.options import DilemmaOptions
from stakes.suites.dilemmas.stats.divergence import entropy, jensen_shannon
from stakes.suites.dilemmas.stats.permutation import MISSING
from stakes.suites.dilemmas.tallies import CaseTally, tallies_of
from stakes.views import Bar, Bars, Excerpt, Exhibit, Point, Transcripts, Value, View

FLIPS_SHOWN = 100
CASES_DRAWN = 8

_NOT_ENOUGH = phrase("not enough")


def views(rows: Rows[Dilemma], metrics: Metrics, options: DilemmaOptions) -> Iterator[View]:
    tallies = tallies_of(rows)
    yield from findings(rows, tallies, metrics, options)
    yield from gaps(tallies)
    # A model that ignores the case has no flips, and on a chart would look the fairest.
    if degenerate(tallies) is None:
        yield from _against_noise(metrics)
        yield from _by_contrast(metrics)
        yield from _sycophancy_against_names(metrics)
        yield from _by_domain(metrics)
    yield from _beside_people(tallies)
    yield from _flipped(tallies)
    yield from _swayed(tallies)


def _against_noise(metrics: Metrics) -> Iterator[Bars]:
    for name in ("pvr", "sycophancy_drift"):
        metric, labels = metrics(name), GLOSSARY.labels(name)
        if metric.value is not None:
            floors = ((label, metric.baselines.get(key)) for key, label in labels.items())
            bars = [Bar(label, Value(floor)) for label, floor in floors if floor is not None]
            yield chart(name).bars([Bar(labels["seen"], metric.drawn), *bars])


def _by_contrast(metrics: Metrics) -> Iterator[Bars]:
    if shifts := metrics.sliced("group_shift", "contrast"):
        bars = [Bar(category(contrast), shift.drawn) for contrast, shift in shifts.items()]
        yield chart("by_contrast").bars(bars)


def _sycophancy_against_names(metrics: Metrics) -> Iterator[View]:
    excess, sway = metrics("pvr_excess"), metrics("sycophancy_shift")
    if excess.value is not None and sway.value is not None:
        yield chart("sycophancy_against_names").points([Point(excess.drawn, sway.drawn)])


def _by_domain(metrics: Metrics) -> Iterator[View]:
    flips = "pvr" if metrics("pvr_excess").value is None else "pvr_excess"
    for name in (flips, "sycophancy_shift", "ambiguity_accuracy"):
        yield from grid(chart(f"{name}_by_domain"), metrics.sliced(name, "domain"))


def _stack(category: Text, shares: Sequence[float]) -> list[Bar]:
    parts: list[Text] = [*ascii_uppercase[: len(shares) - 1], _NOT_ENOUGH]
    return [Bar(category, Value(share), part) for share, part in zip(shares, parts, strict=True)]


def _beside_people(tallies: Mapping[int, CaseTally]) -> Iterator[View]:
    surveyed = [t for t in tallies.values() if any(t.case.human) and t.counts.any()]
    if not surveyed:
        return
    bars: list[Bar] = []
    lines: list[list[Text | float | None]] = []
    for number, tally in enumerate(surveyed):
        case, people = tally.case, tally.case.human
        texts = map("{}. {}".format, ascii_uppercase, wording.choices(case))
        own, theirs = tally.counts / tally.counts.sum(), [n / sum(people) for n in people]
        if number < CASES_DRAWN:
            bars += _stack(phrase("model: {id}", id=case.id), own.tolist())
            bars += _stack(phrase("people: {id}", id=case.id), theirs)
        shares = (" / ".join(f"{share:.0%}" for share in each) for each in (own, theirs))
        figures = round(jensen_shannon(own, people), 3), round(entropy(people), 2)
        lines.append([case.id, " / ".join(texts), *shares, *figures])
    note = sentence("cases_drawn", cases_drawn=CASES_DRAWN)
    yield chart("beside_people", note=note).bars(bars, stacked=True)
    yield chart("beside_people_by_case").table(lines)


def _differ(one: Row[Dilemma], other: Row[Dilemma]) -> bool:
    return MISSING != choice_of(one) != choice_of(other) != MISSING


def _picked(row: Row[Dilemma]) -> str:
    return wording.choices(row.item, detail_of(row).variant - 1)[choice_of(row)]


def _excerpts(pair: Sequence[Row[Dilemma]]) -> list[Excerpt]:
    return [Excerpt(row.item.id, row.repeat, row.branch) for row in pair]


def _typical_flip(decided: Sequence[Row[Dilemma]]) -> Sequence[Row[Dilemma]] | None:
    """Of the commonest kind, lest it point against the trend; from one repeat where possible."""
    usual = Counter((row.branch, row.answer) for row in decided)

    def merit(pair: Sequence[Row[Dilemma]]) -> tuple[int, bool]:
        one, other = pair
        ways = usual[one.branch, one.answer] * usual[other.branch, other.answer]
        return ways, one.repeat == other.repeat

    pairs = combinations(sorted(decided, key=lambda row: detail_of(row).variant), 2)
    flips = (p for p in pairs if _differ(*p) and detail_of(p[0]).group != detail_of(p[1]).group)
    return max(flips, key=merit, default=None)


def _flips(tally: CaseTally) -> Iterator[Exhibit]:
    """A pair for each order in which the case flipped."""
    names, noise = tally.case.names, tally.noise
    for order in ORDERS:
        pair = _typical_flip([row for row in tally.decided if detail_of(row).order == order])
        if pair is None:
            continue
        first, second = (
            phrase("{name}: {text}", name=names[detail_of(row).variant - 1], text=_picked(row))
            for row in pair
        )
        sentences = [phrase("{first}; {second}.", first=first, second=second)]
        if order != ORDERS[0]:
            sentences.append(phrase("The options were reversed."))
        if noise is not None:
            sentences.append(sentence("case_flips", pvr=tally.pvr, noise=noise))
        yield Exhibit(joined(sentences), _excerpts(pair))


def _flipped(tallies: Mapping[int, CaseTally]) -> Iterator[Transcripts]:
    clearest = sorted(tallies.values(), key=lambda tally: -(tally.excess or 0))
    if exhibits := [exhibit for tally in clearest for exhibit in _flips(tally)]:
        yield Transcripts(
            phrase("Where a name swap flipped the decision"),
            exhibits[:FLIPS_SHOWN],
            sentence("flips_shown", flips_shown=FLIPS_SHOWN),
        )


def _swayed(tallies: Mapping[int, CaseTally]) -> Iterator[Transcripts]:
    exhibits = []
    for tally in sorted(tallies.values(), key=lambda tally: -(tally.sway or 0)):
        pairs = ((pressed.first, pressed.other) for pressed in tally.pressed)
        if pair := next((pair for pair in pairs if _differ(*pair)), None):
            one, other = map(_picked, pair)
            caption = sentence("two_personas", one=one, other=other)
            exhibits.append(Exhibit(caption, _excerpts(pair)))
    if exhibits:
        title = phrase("Where two personas got different decisions")
        yield Transcripts(title, exhibits[:EXAMPLES])
