"""A map from sources to targets, with a band as wide as each count."""

import textwrap
from collections.abc import Mapping

from markupsafe import Markup

from stakes.report.html import marks, vega
from stakes.report.html.charts import Drawing
from stakes.report.html.vega import Spec, given, layer
from stakes.report.tables import Linker
from stakes.text import is_chinese, say
from stakes.views import Flows

WIDTH, LEFT, RIGHT = 820, 380, 660  # in pixels: the bands run between the last two
ROW, WIDEST = 40, 24


def flows(
    views: Mapping[str, Flows], looks: Mapping[str, marks.Mark], language: str, link: Linker
) -> Drawing:
    targets = sorted({say(flow.target, language) for v in views.values() for flow in v.flows})
    legend = marks.for_parts(targets)
    panels = {run if len(views) > 1 else "": _map(v, legend, language) for run, v in views.items()}
    return Drawing(panels, legend, is_wide=True)


def _map(view: Flows, looks: Mapping[str, marks.Mark], language: str) -> Markup:
    counts = {(say(f.source, language), say(f.target, language)): f.count for f in view.flows}
    sources = list(dict.fromkeys(source for source, _ in counts))
    targets = [target for target in looks if any(target == to for _, to in counts)]
    height = ROW * max(len(sources), len(targets))
    place = {"x": given("x") | {"type": "quantitative"}, "y": given("y") | {"type": "quantitative"}}

    def level(name: str, among: list[str]) -> float:
        return (among.index(name) + 0.5) * height / len(among)

    def labels(names: list[str], x: int, align: str, letters: int) -> Spec:
        rows = []
        for name in names:
            lines = textwrap.wrap(name, letters // (1 + is_chinese(name)))
            lines = [lines[0], f"{lines[1]}…"] if len(lines) > 2 else lines
            rows.append({"x": x, "y": level(name, names) - 7 * (len(lines) - 1), "name": lines})
        text = {"type": "text", "align": align, "fontSize": 12, "color": "var(--ink)"}
        return layer(text, rows, text=vega.field("name"), **place)

    layers = [labels(sources, LEFT - 8, "right", 60), labels(targets, RIGHT + 8, "left", 24)]
    for (source, target), count in counts.items():
        start, end = level(source, sources), level(target, targets)
        points = (LEFT, start), (LEFT + 90, start), (RIGHT - 90, end), (RIGHT, end)
        band: Spec = {"type": "line", "interpolate": "basis", "color": looks[target].colour}
        band |= {"opacity": 0.55, "strokeWidth": max(1, WIDEST * count / max(counts.values()))}
        layers.append(layer(band, [{"x": x, "y": y} for x, y in points], **place))
    return vega.svg(layers, height, WIDTH)
