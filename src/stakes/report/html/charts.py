"""Lines, bars and points, each drawn with all the runs that have it."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from markupsafe import Markup

from stakes.report.html import marks, vega
from stakes.report.html.marks import MUTED, Mark
from stakes.report.html.vega import LINKED, Spec, given, layer
from stakes.report.tables import Linker
from stakes.text import Text, listed, phrase, say
from stakes.views import Bars, Line, Lines, Points, Value

MOST_BANDS = 3  # more intervals than this hide the lines
MOST_MARKERS = 16
MOST_CROSSINGS = 6
FEW_BARS = 12

_SYMBOL: Spec = {"type": "point", "filled": True, "opacity": 1, "size": 70}


@dataclass
class Drawing:
    panels: dict[str, Markup]  # by heading
    legend: dict[str, Mark]
    remarks: list[str] = field(default_factory=list)


def _ends(value: Value) -> tuple[float | None, ...]:
    return value.value, value.low, value.high


def lines(
    views: Mapping[str, Lines], looks: Mapping[str, Mark], language: str, link: Linker
) -> Drawing:
    first = next(iter(views.values()))
    every = [(run, line) for run, view in views.items() for line in view.lines]
    references = marks.for_references(say(line.name, language) for _, line in every if line.name)
    xs = sorted({x for _, line in every for x in line.x})
    own = [(run, line) for run, line in every if not line.name]
    has_bands = len(own) <= MOST_BANDS
    heights = [end for _, ln in every for y in ln.y for end in _ends(y)[: 3 if has_bands else 1]]
    y = vega.scale("y", first.y, vega.extent(first.y, heights), language)
    x = vega.scale("x", first.x, vega.extent(first.x, xs), language)
    if first.x.steps:
        x = vega.ordered("x", [f"{value:g}" for value in xs], say(first.x.title, language))

    def rows(line: Line) -> list[Spec]:
        return [
            {"x": f"{at:g}" if first.x.steps else at, "y": v.value, "low": v.low, "high": v.high}
            for at, v in zip(line.x, line.y, strict=True)
        ]

    layers: list[Spec] = []
    for run, line in own if has_bands else ():
        band = {"type": "area", "color": looks[run].colour, "opacity": 0.13}
        bounded = [row for row in rows(line) if None not in (row["low"], row["high"])]
        layers.append(layer(band, bounded, x=x, y=y | vega.field("low"), y2=vega.field("high")))
    for colour, line in _reference_lines(every, looks):
        dash = references[say(line.name, language)].dash
        stroke = {"type": "line", "color": colour, "strokeWidth": 1.4, "strokeDash": list(dash)}
        layers.append(layer(stroke, rows(line), x=x, y=y))
    for run, line in own:
        colour, shape, _ = looks[run]
        layers.append(layer({"type": "line", "color": colour}, rows(line), x=x, y=y))
        step = 1 if len(line.x) <= MOST_MARKERS else len(line.x) // 5
        symbol = _SYMBOL | {"color": colour, "shape": shape, "size": 45}
        linked = [
            row | {"link": link(run, v, first.y.title, f"{at:g}"), "label": f"{run}, {at:g}"}
            for row, at, v in list(zip(rows(line), line.x, line.y, strict=True))[::step]
        ]
        layers.append(layer(symbol, linked, x=x, y=y, **LINKED))
    legend = {run: looks[run] for run, _ in own} | references
    remarks = [say(text, language) for text in _crossings(own)] if first.crossings else []
    return Drawing({"": vega.svg(layers)}, legend, remarks[:MOST_CROSSINGS])


def _reference_lines(
    every: list[tuple[str, Line]], looks: Mapping[str, Mark]
) -> Iterator[tuple[str, Line]]:
    """Once and in grey where all runs agree on it, else in each run's colour."""
    drawn: list[Line] = []
    for run, line in every:
        if line.name and line not in drawn:
            drawn.append(line)
            is_shared = all(other == line for _, other in every if other.name == line.name)
            yield (MUTED if is_shared else looks[run].colour), line


def _crossings(own: list[tuple[str, Line]]) -> Iterator[Text]:
    for (first, one), (second, other) in itertools.combinations(own, 2):
        if one.x != other.x:
            continue
        leads = [(x, a.value - b.value) for x, a, b in zip(one.x, one.y, other.y, strict=True)]
        leads = [(x, lead) for x, lead in leads if abs(lead) > 1e-9]
        for (start, before), (end, after) in itertools.pairwise(leads):
            if before * after < 0:
                rising, falling = (first, second) if after > 0 else (second, first)
                yield phrase(
                    "{rising} overtakes {falling} between {start:g} and {end:g}.",
                    rising=rising,
                    falling=falling,
                    start=start,
                    end=end,
                )


def bars(
    views: Mapping[str, Bars], looks: Mapping[str, Mark], language: str, link: Linker
) -> Drawing:
    """Runs share a chart, unless colour is needed for the parts: then each has a panel."""
    first = next(iter(views.values()))
    parts = marks.for_parts(_parts(views.values(), language))
    rows = [
        {"run": run, "category": say(bar.category, language), "part": say(bar.part, language)}
        | {"start": 0.0, "x": bar.value.value, "low": bar.value.low, "high": bar.value.high}
        | {"link": link(run, bar.value, bar.category, bar.part, view.axis.title, **bar.where)}
        | {"label": say(listed(filter(None, (run, bar.category, bar.part))), language)}
        for run, view in views.items()
        for bar in view.bars
    ]
    if first.stacked:
        _stack(rows)
    reach = [row[end] for row in rows for end in ("start", "x", "low", "high")]
    x = vega.scale("x", first.axis, vega.extent(first.axis, reach), language)  # type: ignore[arg-type]
    if not parts:
        legend = {run: looks[run] for run in views}
        return Drawing({"": _bar_panel(rows, "run", legend, x, side_by_side=True)}, legend)
    panels = {
        run if len(views) > 1 else "": _bar_panel(own, "part", parts, x, not first.stacked)
        for run in views
        if (own := [row for row in rows if row["run"] == run])
    }
    return Drawing(panels, parts)


def _parts(views: Iterable[Bars], language: str) -> list[str]:
    """In one order for all, although a category may leave out a part that is empty."""
    order: list[str] = []
    for view in views:
        for _, same in itertools.groupby(view.bars, key=lambda bar: bar.category):
            place = len(order)
            for name in reversed([say(bar.part, language) for bar in same if bar.part]):
                if name in order:
                    place = order.index(name)
                else:
                    order.insert(place, name)
    return order


def _stack(rows: list[Spec]) -> None:
    reached: dict[object, float] = {}
    for row in rows:
        side = row["run"], row["category"], row["x"] < 0
        start = reached.get(side, 0.0)
        reached[side] = start + row["x"]
        row.update(start=start, x=reached[side], low=None, high=None)


def _bar_panel(
    rows: list[Spec], by: str, looks: Mapping[str, Mark], x: Spec, side_by_side: bool
) -> Markup:
    rows = [
        row
        | {"category": vega.wrapped(row["category"])}
        | looks.get(row[by], Mark(MUTED))._asdict()
        for row in rows
    ]
    categories = list(dict.fromkeys(row["category"] for row in rows))
    place = {"y": vega.ordered("category", categories)}
    lanes = list(dict.fromkeys(row[by] for row in rows)) if side_by_side else [""]
    if len(lanes) > 1:
        place["yOffset"] = {"field": by, "type": "ordinal", "scale": {"domain": lanes}}
    thickness = 16 if len(lanes) == 1 or len(lanes) * len(categories) <= FEW_BARS else 11
    bar = {"type": "bar", "size": thickness, "stroke": "var(--card)", "strokeWidth": 1}
    whisker = {"type": "rule", "color": "var(--ink)", "opacity": 0.75}
    bounded = [row for row in rows if None not in (row["low"], row["high"])]
    bar["fillOpacity"] = 0.7 if bounded else 1  # so that a whisker shows within a dark bar
    span = {"x": x | {"stack": None}, "x2": vega.field("start")}
    layers = [
        layer(bar, rows, color=given("colour"), **span, **place, **LINKED),
        layer(whisker, bounded, x=x | vega.field("low"), x2=vega.field("high"), **place),
    ]
    if by == "run":
        symbol = _SYMBOL | {"stroke": "var(--ink)", "strokeWidth": 0.8}
        layers.append(
            layer(symbol, rows, x=x, color=given("colour"), shape=given("shape"), **place, **LINKED)
        )
    step = len(lanes) * (thickness + 1) + 12
    tallest = max(name.count("\n") + 1 for name in categories)
    return vega.svg(layers, height=len(categories) * max(step, 14 * tallest + 6))


def points(
    views: Mapping[str, Points], looks: Mapping[str, Mark], language: str, link: Linker
) -> Drawing:
    first = next(iter(views.values()))
    every = [(run, point) for run, view in views.items() for point in view.points]
    across, up = first.divide or (None, None)
    wide = vega.extent(first.x, [across, *(end for _, p in every for end in _ends(p.x))])
    tall = vega.extent(first.y, [up, *(end for _, p in every for end in _ends(p.y))])
    if first.diagonal:
        wide = tall = min(wide[0], tall[0]), max(wide[1], tall[1])
    x, y = vega.scale("x", first.x, wide, language), vega.scale("y", first.y, tall, language)
    for axis in (x, y):  # so that no point sits on the frame, or on a label
        axis["scale"] |= {"nice": False, "padding": 16}

    own = [
        {"x": p.x.value, "left": p.x.low, "right": p.x.high, "y": p.y.value}
        | {"low": p.y.low, "high": p.y.high, "colour": looks[run].colour, "shape": looks[run].shape}
        | {"link": link(run, p.y, first.y.title), "label": run}
        for run, p in every
        if not p.name
    ]
    named = {(say(p.name, language), p.x.value, p.y.value) for _, p in every if p.name}
    references = [{"name": name, "x": at, "y": level} for name, at, level in sorted(named)]
    whisker, colour = {"type": "rule", "opacity": 0.45, "strokeWidth": 1.5}, given("colour")
    level = [row for row in own if None not in (row["left"], row["right"])]
    upright = [row for row in own if None not in (row["low"], row["high"])]
    layers = [
        *_guides(first, x, y, wide, language),
        layer(whisker, level, x=x | vega.field("left"), x2=vega.field("right"), y=y, color=colour),
        layer(whisker, upright, x=x, y=y | vega.field("low"), y2=vega.field("high"), color=colour),
        layer({"type": "point", "color": MUTED, "size": 60, "opacity": 1}, references, x=x, y=y),
        layer(_SYMBOL | {"size": 120}, own, x=x, y=y, color=colour, shape=given("shape"), **LINKED),
    ]
    middle = sum(wide) / 2
    for align, shift in (("left", 8), ("right", -8)):
        side = [row for row in references if (row["x"] < middle) == (align == "left")]  # type: ignore[operator]
        label = {"type": "text", "align": align, "dx": shift, "dy": 10}
        layers.append(layer(label, side, x=x, y=y, text=vega.field("name")))
    legend = {run: looks[run] for run, point in every if not point.name}
    return Drawing({"": vega.svg(layers)}, legend)


def _guides(
    view: Points, x: Spec, y: Spec, wide: tuple[float, float], language: str
) -> Iterator[Spec]:
    guide = {"color": MUTED, "strokeDash": [4, 4], "strokeWidth": 1}
    if view.diagonal:
        yield layer(guide | {"type": "line"}, [{"x": at, "y": at} for at in wide], x=x, y=y)
    if view.divide:
        yield layer(guide | {"type": "rule"}, [{"x": view.divide[0]}], x=x)
        yield layer(guide | {"type": "rule"}, [{"y": view.divide[1]}], y=y)
    corners = itertools.product((("left", 0, 6), ("right", "width", -6)), ((vega.HEIGHT - 10), 10))
    for name, ((align, edge, shift), height) in zip(view.quadrants, corners, strict=False):
        label = {"type": "text", "align": align, "x": edge, "dx": shift, "y": height}
        yield layer(label, [{"name": say(name, language)}], text=vega.field("name"))
