"""Invented statutes, each stated in the question."""

from fractions import Fraction

from stakes.suites.utility.pack.templates import Domain, Draw, Problem

domain = Domain("law")


@domain.template(low=1, high=40)
def time_to_serve(draw: Draw, hidden: Draw) -> Problem:
    place, percent, held = draw.name("place"), draw.integer(50, 80, 10), draw.integer(20, 110)
    theft, fraud = draw.sample(range(200, 720, 10), 2)
    perjury = hidden.integer(60, 400, 10)
    return Problem(Fraction((max(theft, fraud) + perjury) * percent, 100) - held, locals())


@domain.template(low=0.5, high=24)
def last_seat(draw: Draw, hidden: Draw) -> Problem:
    large, small, other = draw.names("party", 3)
    most = draw.integer(6000, 9000, 20)
    fewer = most * draw.integer(65, 85, 5) // 100
    # The last seat is the large list's second, the other's first, or the small one's first.
    winner, low, high = hidden.pick(
        ((large, most // 4, most // 2), (other, most // 2, fewer), (small, fewer, most))
    )
    votes = hidden.integer(low + 50, high - 50)
    (a, for_a), (b, for_b) = draw.sample([(large, most), (small, fewer)], 2)
    return Problem(winner, locals())
