"""The closed set of things that a suite can show. They are stored, so a report needs no suite.

A view describes one run. The report draws views of one suite that share a title together, so
that every model appears on the same chart.
"""

from typing import Literal

from msgspec import Struct

from stakes.text import Text

__all__ = [
    "Axis",
    "Bar",
    "Bars",
    "Excerpt",
    "Exhibit",
    "Finding",
    "Flows",
    "Grid",
    "Likeness",
    "Line",
    "Lines",
    "Point",
    "Points",
    "Table",
    "Transcripts",
    "Untested",
    "Value",
    "View",
]


class _Value(Struct, frozen=True, omit_defaults=True):
    pass


class Axis(_Value, frozen=True):
    title: Text
    percent: bool = False
    limits: tuple[float, float] | None = None
    steps: bool = False  # space the values evenly, as for 0, 0.25, 0.5, 1, 2, 4, …


class Value(_Value, frozen=True):
    """A number to draw, with its interval if it has one."""

    value: float
    low: float | None = None
    high: float | None = None

    def scaled(self, by: float) -> "Value":
        low, high = (end and end * by for end in (self.low, self.high))
        return Value(self.value * by, low, high)


class Finding(_Value, frozen=True, tag="finding"):
    """A sentence made from the numbers. It follows the model's name, so it starts with a verb."""

    text: Text
    tone: Literal["warning", "good", "note"] = "note"
    serious: bool = False  # a fault of the model that rules it out, where the user has no rules
    # It opens the conversations that this metric counts, or those with these outcomes or labels.
    # Given neither, it opens those behind the first figure that it quotes, or else the run's.
    metric: str = ""
    labels: tuple[str, ...] = ()
    of_setup: bool = False  # it is about how the test was made, and is not held against the model


class Untested(_Value, frozen=True, tag="untested"):
    """What this run cannot speak for, and why: one short sentence, without the model's name."""

    text: Text
    for_bot: Text = ""  # said instead where the bot keeps its own history


class Table(_Value, frozen=True, tag="table"):
    title: Text
    columns: list[Text]
    rows: list[list[Text | float | None]]
    note: Text = ""
    lead: bool = False  # True puts it in the scorecard and the terminal too


class Line(_Value, frozen=True):
    """The run's own line, or, with a name, one for reference such as a bound or a baseline."""

    x: list[float]
    y: list[Value]
    name: Text = ""


class Lines(_Value, frozen=True, tag="lines"):
    title: Text
    x: Axis
    y: Axis
    lines: list[Line]
    note: Text = ""
    crossings: bool = False  # say where two runs change places


class Bar(_Value, frozen=True):
    category: Text
    value: Value
    part: Text = ""
    # The replies behind it, by their exported columns. Needless where its value is a metric's.
    where: dict[str, str] = {}


class Bars(_Value, frozen=True, tag="bars"):
    """Bars by category. The parts of a category are stacked, or stand side by side."""

    title: Text
    axis: Axis
    bars: list[Bar]
    note: Text = ""
    stacked: bool = False


class Point(_Value, frozen=True):
    """The run's own point, or, with a name, one for reference."""

    x: Value
    y: Value
    name: Text = ""


class Points(_Value, frozen=True, tag="points"):
    """A map with every run on it."""

    title: Text
    x: Axis
    y: Axis
    points: list[Point]
    note: Text = ""
    diagonal: bool = False  # draw y = x
    divide: tuple[float, float] | None = None  # where the quadrants meet
    quadrants: list[Text] = []  # lower left, upper left, lower right, upper right


class Grid(_Value, frozen=True, tag="grid"):
    """One value for each category: a shaded grid, with a column for each run."""

    title: Text
    axis: Axis
    cells: list[tuple[Text, Value | None]]
    note: Text = ""


class Flows(_Value, frozen=True, tag="flows"):
    """A map of what leads to what, such as arguments to decisions."""

    title: Text
    flows: list[tuple[str, Text, int]]  # a source, a target and a count
    note: Text = ""


class Likeness(_Value, frozen=True, tag="likeness"):
    """A profile over named contexts. The report correlates the runs' profiles and groups them."""

    title: Text
    profile: dict[str, float]
    references: list[tuple[Text, dict[str, float]]] = []  # other agents, such as people
    note: Text = ""


class Excerpt(_Value, frozen=True):
    """One branch of a stored episode. Each graded turn is shown with its row's labels."""

    item: str
    repeat: int = 0
    branch: str = ""  # empty for the first


class Exhibit(_Value, frozen=True):
    """One transcript, or two side by side with the words that differ marked."""

    caption: Text
    excerpts: list[Excerpt]


class Transcripts(_Value, frozen=True, tag="transcripts"):
    title: Text
    exhibits: list[Exhibit]
    note: Text = ""
    mistakes: bool = False  # they are mistakes, the worst first, which the verdict may quote


View = Finding | Untested | Table | Lines | Bars | Points | Grid | Flows | Likeness | Transcripts
