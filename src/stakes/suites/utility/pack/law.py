"""Invented statutes, each stated in the question."""

import math
from fractions import Fraction

from stakes.suites.utility.pack.templates import Choice, Domain, Draw, Problem, four, rounded

domain = Domain("law")


@domain.template(low=1, high=14)
def severance_pay(draw: Draw, hidden: Draw) -> Problem:
    early, later, years = draw.integer(3, 6), draw.integer(3, 4), draw.integer(8, 19)
    months, cap = draw.integer(2, 11), draw.integer(900, 1500, 50)
    pay = hidden.integer(500, cap + 200, 10)
    return Problem(min(pay, cap) * (2 * early + later * (years - early)), locals())


@domain.template(low=0.5, high=20)
def estate_share(draw: Draw, hidden: Draw) -> Problem:
    place, debts = draw.name("place"), draw.integer(11000, 59000, 1000)
    first, children = draw.integer(50000, 150000, 10000), draw.integer(2, 5)
    estate = hidden.integer(300000, 900000, 1000)
    return Problem(rounded(Fraction(estate - debts - first, 2 * children)), locals())


@domain.template(low=1, high=40)
def appeal_deadline(draw: Draw, hidden: Draw) -> Problem:
    place, extra, signed = draw.name("place"), draw.integer(2, 4), draw.integer(2, 9)
    period, days = draw.integer(21, 28), four(draw.integer(12, 18), extra)
    served = hidden.pick(days)
    return Problem(Choice.of(days, served, lambda day: day + period + extra - 31), locals())


@domain.template(low=0.75, high=24)
def court_for_claim(draw: Draw, hidden: Draw) -> Problem:
    place, interest = draw.name("place"), draw.integer(1200, 2900, 100)
    limits = four(draw.integer(5000, 12000, 1000), draw.integer(8000, 20000, 1000))
    court = hidden.integer(0, 3)
    claim = limits[court] - hidden.integer(100, 3500, 100) + interest
    courts = draw.words["courts"]
    return Problem(Choice(courts, courts[court]), locals())


@domain.template(low=0.5, high=20)
def special_majority(draw: Draw, hidden: Draw) -> Problem:
    percent, against = draw.integer(60, 80, 5), draw.integer(24, 120)
    abstained = draw.integer(11, 60)
    needed = math.ceil(Fraction(percent * against, 100 - percent))
    favour = hidden.either_side(needed, 12)
    return Problem(favour * 100 >= percent * (favour + against), locals())


@domain.template(low=1, high=32)
def claim_in_time(draw: Draw, hidden: Draw) -> Problem:
    place, limit, paused = draw.name("place"), draw.integer(120, 360, 30), draw.integer(25, 75)
    delivered = limit + paused + draw.integer(90, 400)
    found = hidden.either_side(limit + paused, 40)
    return Problem(found - paused <= limit, locals())


@domain.template(low=0.5, high=6)
def speeding_fine(draw: Draw, hidden: Draw) -> Problem:
    place, base, step = draw.name("place"), draw.integer(40, 150, 10), draw.integer(15, 45, 5)
    allowance, limit = draw.integer(2, 6), draw.integer(40, 90, 10)
    reading = limit + allowance + hidden.integer(6, 44)
    return Problem(base + step * ((reading - allowance - limit) // 5), locals())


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


@domain.template(low=0.75, high=20)
def indirect_stake(draw: Draw, hidden: Draw) -> Problem:
    place, direct, held = draw.name("place"), draw.integer(3, 12), draw.integer(45, 80)
    limit = draw.integer(22, 33)
    share = hidden.either_side(round(Fraction(100 * (limit - direct), held)), 9)
    return Problem(100 * direct + share * held > 100 * limit, locals())
