"""The pieces of a Vega-Lite chart, and its rendering to SVG that follows the page's colours."""

import json
import re
import subprocess
import sys
import textwrap
from collections.abc import Iterable
from functools import cache
from typing import Any

from markupsafe import Markup

from stakes.report.html.render import asset
from stakes.text import is_chinese, say
from stakes.views import Axis

Spec = dict[str, Any]

WIDTH, HEIGHT = 400, 250
LINKED: Spec = {"href": {"field": "link"}, "description": {"field": "label"}}

_IN_LINES: Spec = {
    "labelExpr": "split(datum.label, '\\n')",
    "labelOffset": {"expr": "-7 * (length(split(datum.label, '\\n')) - 1)"},
}


@cache
def can_draw() -> bool:
    """The engine reserves many gigabytes, and under a memory limit it aborts its whole process."""
    if sys.platform == "win32":
        return True
    import resource

    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    if all(limit == resource.RLIM_INFINITY for limit in limits):
        return True
    trial = "import vl_convert; vl_convert.vegalite_to_svg({'mark': 'point'})"
    done = subprocess.run([sys.executable, "-P", "-c", trial], capture_output=True, check=False)
    return done.returncode == 0


def svg(layers: list[Spec], height: int = HEIGHT) -> Markup:
    import vl_convert

    filled = [each for each in layers if each["data"]["values"]]
    spec = json.loads(asset("vega.json")) | {"layer": filled, "width": WIDTH, "height": height}
    drawn = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    # Vega has escaped all text. Inside HTML the namespaces are needless.
    drawn = re.sub(r' xmlns(?::xlink)?="[^"]*"', "", drawn, count=2)
    return Markup(re.sub(r'<a xlink:href="[^"#]*', '<a href="', drawn))  # Vega adds its own site


def layer(mark: Spec, rows: Iterable[Spec], **encoding: Spec) -> Spec:
    return {"data": {"values": list(rows)}, "mark": mark, "encoding": encoding}


def field(name: str) -> Spec:
    return {"field": name}


def given(name: str) -> Spec:
    """A colour or a shape that each row states itself."""
    return {"field": name, "type": "nominal", "scale": None}


def scale(name: str, axis: Axis, extent: tuple[float, float], language: str) -> Spec:
    return {
        "field": name,
        "type": "quantitative",
        "title": say(axis.title, language),
        "scale": {"domain": list(extent), "nice": axis.limits is None, "zero": False},
        "axis": {"format": "~%" if axis.percent else ",~r", "tickCount": 5},
    }


def ordered(name: str, values: list[str], title: str | None = None) -> Spec:
    return {
        "field": name,
        "type": "ordinal",
        "title": title,
        "scale": {"domain": values},
        "axis": {"labelAngle": 0} | (_IN_LINES if any("\n" in value for value in values) else {}),
    }


def wrapped(label: str) -> str:
    """In lines that fit beside a chart. A Chinese character is twice as wide."""
    if not is_chinese(label):
        return "\n".join(textwrap.wrap(label, 20, max_lines=3)) or label
    lines = textwrap.wrap(label.replace("（", " （"), 11, max_lines=3)
    return "\n".join(lines).replace(" （", "（")


def extent(axis: Axis, values: Iterable[float | None]) -> tuple[float, float]:
    """The axis's own limits, widened if need be so that nothing is drawn outside it."""
    known = [value for value in (*values, *(axis.limits or ())) if value is not None] or [0.0]
    low, high = min(known), max(known)
    margin = (abs(low) or 1) / 10 if low == high else 0
    return low - margin, high + margin
