"""How a run looks on every chart. Shape goes with colour, so that colour is never the only cue."""

from collections.abc import Iterable
from typing import NamedTuple

COLOURS = 8  # the stylesheet defines --run-N and --part-N for light and dark pages

# Circle, square, triangle, diamond, inverted triangle, cross and star, on a radius of one.
_SHAPES = (
    "M-1,0A1,1 0 1 0 1,0A1,1 0 1 0-1,0Z",
    "M-.88-.88H.88V.88H-.88Z",
    "M0-1.15L1.1,.85H-1.1Z",
    "M0-1.2L1.2,0L0,1.2L-1.2,0Z",
    "M0,1.15L1.1-.85H-1.1Z",
    "M-.4-1.1H.4V-.4H1.1V.4H.4V1.1H-.4V.4H-1.1V-.4H-.4Z",
    "M0-1.3L.4-.4L1.3,0L.4,.4L0,1.3L-.4,.4L-1.3,0L-.4-.4Z",
)
_DASHES = ((6, 4), (1.5, 3), (10, 3, 2, 3), (3, 6), (12, 6))

MUTED = "var(--muted)"


class Mark(NamedTuple):
    colour: str
    shape: str = ""
    dash: tuple[float, ...] = ()


def for_runs(names: Iterable[str]) -> dict[str, Mark]:
    return {
        name: Mark(f"var(--run-{n % COLOURS})", _SHAPES[n % len(_SHAPES)])
        for n, name in enumerate(dict.fromkeys(names))
    }


def for_parts(names: Iterable[str]) -> dict[str, Mark]:
    unique = dict.fromkeys(names)
    return {name: Mark(f"var(--part-{n % COLOURS})", _SHAPES[1]) for n, name in enumerate(unique)}


def for_references(names: Iterable[str]) -> dict[str, Mark]:
    unique = dict.fromkeys(names)
    return {name: Mark(MUTED, dash=_DASHES[n % len(_DASHES)]) for n, name in enumerate(unique)}
