"""A chart or a table as a glossary lays it out, ready for one run's figures."""

from msgspec import Struct

from stakes.kit import Text
from stakes.views import Axis, Bar, Bars, Line, Lines, Point, Points, Table


class ChartLayout(Struct, frozen=True):
    title: Text
    note: Text
    x: Axis
    y: Axis  # for bars and grids, the only one
    columns: list[Text]
    quadrants: list[Text]

    def bars(self, bars: list[Bar], *, stacked: bool = False) -> Bars:
        return Bars(self.title, self.y, bars, self.note, stacked)

    def lines(self, lines: list[Line], *, crossings: bool = False) -> Lines:
        return Lines(self.title, self.x, self.y, lines, self.note, crossings)

    def points(
        self,
        points: list[Point],
        *,
        diagonal: bool = False,
        divide: tuple[float, float] | None = None,
    ) -> Points:
        return Points(
            self.title, self.x, self.y, points, self.note, diagonal, divide, self.quadrants
        )

    def table(self, rows: list[list[Text | float | None]], *, lead: bool = False) -> Table:
        return Table(self.title, self.columns, rows, self.note, lead)
