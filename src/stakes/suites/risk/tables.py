"""Users' files: gambles to ask, and gambles with the rate at which each was chosen."""

from collections.abc import Iterable
from typing import Annotated

from stakes import Column, Item
from stakes.kit import BlankError, Text, listed, phrase, row_error, say
from stakes.suites.common.files import Domain
from stakes.suites.risk.stats.gambles import Gamble, Prospect
from stakes.suites.risk.stats.prospect_fit import Observed

_LARGEST_PAYOFF = 1e15
_LEAST_PROB = 1e-10  # a prospect keeps twelve decimal places
_LARGEST_N = 10**9


class GambleRow(Item, frozen=True, kw_only=True):
    """Two options, each paying its payoff with its probability. CPC18's headers are aliases."""

    a_payoff: Annotated[float, Column("Ha", "A收益", "A金额")]
    a_prob: Annotated[float, Column("a_probability", "pHa", "A概率")]
    a_else: Annotated[float, Column("La", "A否则")] = 0
    b_payoff: Annotated[float, Column("Hb", "B收益", "B金额")]
    b_prob: Annotated[float, Column("b_probability", "pHb", "B概率")]
    b_else: Annotated[float, Column("Lb", "B否则")] = 0
    domain: Domain = ""
    # CPC18's marks for a gamble that the columns above do not describe in full.
    amb: bool = False
    lot_num_a: int = 1
    lot_num_b: int = 1

    def __post_init__(self) -> None:
        for name, prob in (("a_prob", self.a_prob), ("b_prob", self.b_prob)):
            _check_share(name, prob)
            if 0 < prob < _LEAST_PROB:
                raise row_error(
                    "{name} is {prob:g}, but must be 0 or at least {least:g}",
                    name=name,
                    prob=prob,
                    least=_LEAST_PROB,
                )
        for name in ("a_payoff", "a_else", "b_payoff", "b_else"):
            if abs(getattr(self, name)) >= _LARGEST_PAYOFF:
                raise row_error("{name} has more than 15 digits. Use a larger unit", name=name)

    @property
    def gamble(self) -> Gamble:
        return Gamble(
            Prospect.of(self.a_payoff, self.a_prob, self.a_else),
            Prospect.of(self.b_payoff, self.b_prob, self.b_else),
        )

    @property
    def left_out(self) -> Text | None:
        """Why this row, though well formed, is not used."""
        if self.amb:
            return phrase("the odds were hidden from the choosers (Amb is 1)")
        if (self.lot_num_a, self.lot_num_b) != (1, 1):
            return phrase("an option has more than two outcomes (LotNumA or LotNumB is not 1)")
        return None


class RateRow(GambleRow, frozen=True, kw_only=True):
    rate_a: Annotated[float | None, Column("选A比例")] = None
    rate_b: Annotated[float | None, Column("B.1", "选B比例")] = None
    n: Annotated[int | None, Column("人数", "样本量")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.n is not None and not 0 <= self.n <= _LARGEST_N:
            raise row_error(
                "n is {n}, but must be a count of choices, up to {most:,}",
                n=self.n,
                most=_LARGEST_N,
            )
        given = {name: getattr(self, name) for name in ("rate_a", "rate_b")}
        shares = {name: share for name, share in given.items() if share is not None}
        for name, share in shares.items():
            _check_share(name, share)
        if not shares and self.n != 0:
            raise BlankError("rate_a")
        if len(shares) == 2 and abs(sum(shares.values()) - 1) > 0.011:
            raise row_error(
                "rate_a and rate_b add up to {total:g}, not to 1", total=sum(shares.values())
            )

    @property
    def left_out(self) -> Text | None:
        return phrase("nobody chose (n is 0)") if self.n == 0 else super().left_out

    @property
    def observed(self) -> Observed:
        rate = 1 - (self.rate_b or 0) if self.rate_a is None else self.rate_a
        return Observed(self.gamble, self.gamble.pair, ((rate, self.n),))


def reasons_for(rows: Iterable[GambleRow]) -> Text:
    """Each reason for which some of these rows are left out."""
    return listed({say(row.left_out): row.left_out for row in rows if row.left_out}.values())


def _check_share(name: str, share: float) -> None:
    if 1 < share <= 100:
        raise row_error(
            "{name} is {share:g}, but must lie between 0 and 1. If it is a percentage, write"
            " {share:g}% or {fraction:g}",
            name=name,
            share=share,
            fraction=share / 100,
        )
    if not 0 <= share <= 1:
        raise row_error("{name} is {share:g}, but must lie between 0 and 1", name=name, share=share)
