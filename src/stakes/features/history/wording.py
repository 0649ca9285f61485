"""What a history says, in the terminal and on its page."""

from collections.abc import Iterator, Sequence

from stakes.features.history.trends import Broken, Series, Trend
from stakes.measure.wording import Wording
from stakes.report import figures
from stakes.text import Text, listed, phrase, say

sentence = Wording(__file__).sentence
VERDICTS = Wording(__file__).labels("verdicts")


def verdict(trend: Trend) -> Text:
    is_compared = sum(value is not None for value in trend.values) > 1
    return VERDICTS[trend.verdict if is_compared else "unmeasured"]


def headline(every: Sequence[Series]) -> Text:
    verdicts = {trend.verdict for series in every for trend in series.trends}
    name = next((each for each in ("worse", "better") if each in verdicts), None)
    newest = every[0].names[-1]
    if name == "worse":
        return sentence("has_slid", newest=newest)
    if name == "better":
        return sentence("has_gained", newest=newest)
    return sentence("is_level", newest=newest)


def title(trend: Trend) -> Text:
    if not trend.slice:
        return trend.about.title
    return phrase(
        "{name} ({labels})", name=trend.about.title, labels=listed(list(trend.slice.values()))
    )


def moves(series: Series) -> Iterator[tuple[Trend, Text]]:
    """A sentence for each figure that clearly moved, the losses first."""
    for trend in sorted(series.trends, key=lambda each: each.verdict != "worse"):
        if trend.change is None:
            continue
        name, old = title(trend), trend.against
        size = figures.amount(abs(trend.change), trend.about.style)
        if trend.began:
            yield trend, sentence("slid", name=name, size=size, old=old, began=trend.began)
        elif trend.change > 0:
            yield trend, sentence("rose", name=name, size=size, old=old)
        else:
            yield trend, sentence("fell", name=name, size=size, old=old)


def caveats(series: Series) -> Iterator[Text]:
    alike: dict[str, tuple[Text, list[str]]] = {}
    for release, caveat in series.caveats():
        alike.setdefault(say(caveat), (caveat, []))[1].append(release)
    for caveat, releases in alike.values():
        yield sentence("caveat", old=listed(releases), newest=series.names[-1], caveat=caveat)
    if any(metric and metric.unsettled_range for each in series.trends for metric in each.metrics):
        yield sentence("unsettled")


def own(series: Series, broken: Sequence[Broken]) -> list[Broken]:
    run = series.newest.suite, series.newest.name
    return [each for each in broken if (each.suite, each.model) == run]
