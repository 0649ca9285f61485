"""A history as one offline page: a chart for each figure, and the questions that broke."""

from collections.abc import Sequence

from markupsafe import Markup

from stakes.features.history import wording
from stakes.features.history.trends import Broken, Series, Trend
from stakes.report.html import vega
from stakes.report.html.render import render
from stakes.report.lineup import language_of
from stakes.views import Axis

_LINE, _SLIDE = "var(--run-0)", "var(--warn)"


def page(every: Sequence[Series], broken: Sequence[Broken], language: str | None) -> str:
    return render(
        "history.html",
        language or language_of([series.newest.run for series in every]),
        package=__package__,
        every=every,
        broken=broken,
        wording=wording,
        sentence=wording.sentence,
        chart=_chart,
    )


def _chart(trend: Trend, names: list[str]) -> Markup:
    rows: list[vega.Spec] = [
        {"x": name, "y": metric.value, "low": metric.low, "high": metric.high}
        for name, metric in zip(names, trend.metrics, strict=True)
        if metric and metric.value is not None
    ]
    axis = Axis("", percent=trend.about.style == "rate")
    reach = vega.extent(axis, (row[end] for row in rows for end in ("y", "low", "high")))
    x, y = vega.ordered("x", names), vega.scale("y", axis, reach, "en")
    x["axis"] = {"labelAngle": -40 if sum(map(len, names)) > 40 else 0, "labelOverlap": True}
    bounded = [row for row in rows if None not in (row["low"], row["high"])]
    band = {"type": "area", "color": _LINE, "opacity": 0.13}
    dot = {"type": "point", "filled": True, "opacity": 1, "size": 45}
    slid = names[names.index(trend.began) :] if trend.began else []
    layers = [
        vega.layer(band, bounded, x=x, y=y | vega.field("low"), y2=vega.field("high")),
        vega.layer({"type": "line", "color": _LINE}, rows, x=x, y=y),
        vega.layer(dot | {"color": _LINE}, rows, x=x, y=y),
        vega.layer(
            dot | {"color": _SLIDE, "size": 90}, (r for r in rows if r["x"] in slid), x=x, y=y
        ),
    ]
    return vega.svg(layers, height=180) if rows else Markup()
