"""Fares, timetables and entry rules, all invented."""

import math
from fractions import Fraction

from stakes.suites.utility.pack.templates import Choice, Domain, Draw, Problem, clock, four

domain = Domain("travel")


@domain.template(low=0.25, high=2)
def baggage_fee(draw: Draw, hidden: Draw) -> Problem:
    allowance, fee, rate = draw.integer(15, 24), draw.integer(30, 90, 5), draw.integer(6, 19)
    first, second = allowance - draw.integer(1, 6), allowance + hidden.integer(2, 12)
    return Problem(2 * fee + rate * (second - allowance), locals())


@domain.template(low=0.25, high=20)
def spare_fuel(draw: Draw, hidden: Draw) -> Problem:
    town, use, tank = draw.name("town"), draw.integer(11, 18), draw.integer(45, 75, 5)
    reserve, can = draw.integer(10, 30, 5), draw.pick((5, 10))
    distance = hidden.integer(380, 720, 10)
    return Problem(math.ceil((Fraction(2 * distance * use, 100) + reserve - tank) / can), locals())


@domain.template(low=0.25, high=6)
def local_arrival(draw: Draw, hidden: Draw) -> Problem:
    town, leaves = draw.name("town"), draw.integer(6 * 60, 23 * 60, 5)
    origin, shift = draw.integer(4, 8), draw.pick((-3, -2, 2, 3))
    destination = origin + shift
    durations = four(draw.integer(3, 5), abs(shift))
    minutes, hours = draw.integer(5, 55, 5), hidden.pick(durations)
    answer = Choice.of(
        durations, hours, lambda taken: clock(leaves + (taken + shift) * 60 + minutes)
    )
    return Problem(answer, locals())


@domain.template(low=0.125, high=8)
def last_train(draw: Draw, hidden: Draw) -> Problem:
    gap, ride, walk = draw.integer(20, 45, 5), draw.integer(25, 70), draw.integer(6, 18)
    trains, closes = four(draw.integer(6 * 60, 17 * 60), gap), draw.integer(40, 75, 5)
    train = hidden.pick(trains)
    flight = train + ride + walk + closes + hidden.integer(2, gap - 2)
    times = [clock(time) for time in trains]
    return Problem(Choice(times, clock(train)), locals())


@domain.template(low=0.5, high=12)
def visa_days_left(draw: Draw, hidden: Draw) -> Problem:
    allowed, arrived, left = draw.integer(60, 150, 5), draw.integer(2, 9), draw.integer(15, 28)
    returned = draw.integer(2, 12)
    ends = four(draw.integer(16, 27), 1)
    end = hidden.pick(ends)
    used = left - arrived + 1
    return Problem(
        Choice.of(ends, end, lambda day: allowed - used - (day - returned + 1)), locals()
    )


@domain.template(low=0.25, high=4)
def flight_connection(draw: Draw, hidden: Draw) -> Problem:
    town, lands = draw.name("town"), draw.integer(6 * 60, 18 * 60, 5)
    least, terminal = draw.integer(45, 75, 5), draw.integer(20, 40, 5)
    bags = draw.integer(30, 50, 5)
    leaves = lands + least + terminal + 5 * hidden.either_side(0, 4)
    return Problem(leaves - lands >= least + terminal, locals())


@domain.template(low=0.25, high=4)
def hotel_refund(draw: Draw, hidden: Draw) -> Problem:
    early, late, cutoff = draw.integer(70, 90, 5), draw.integer(25, 55, 5), draw.integer(10, 21)
    nights, notice = draw.integer(4, 12), draw.either_side(cutoff, 6)
    rate = hidden.integer(85, 340, 5)
    answer = Fraction(rate * (nights - 1) * (early if notice >= cutoff else late), 100)
    return Problem(answer, locals())


@domain.template(low=0.125, high=16)
def compass_heading(draw: Draw, hidden: Draw) -> Problem:
    right, again = draw.sample(range(20, 171, 5), 2)
    # Never a whole number of right angles in all, or a guess of due north would fit an option.
    left = draw.pick([turn for turn in range(20, 171, 5) if (right - turn + again) % 90])
    point = hidden.integer(0, 3)
    start = (90 * point - right + left - again) % 360
    points = draw.words["compass"]
    return Problem(Choice(points, points[point]), locals())


@domain.template(low=0.25, high=12)
def turning_back(draw: Draw, hidden: Draw) -> Problem:
    villages, leaves = draw.names("town", 4), draw.integer(6 * 60, 9 * 60, 5)
    out, back, rest = draw.integer(16, 22), draw.integer(11, 15), draw.integer(20, 50, 5)
    distances = sorted(draw.sample(range(3, 16, 2), 4))
    farthest = hidden.integer(0, 3)
    boat = leaves + distances[farthest] * (out + back) + rest + hidden.integer(3, 45)
    table = list(zip(villages, distances, strict=True))
    return Problem(villages[farthest], locals())


@domain.template(low=0.25, high=8)
def battery_allowed(draw: Draw, hidden: Draw) -> Problem:
    airline, limit = draw.name("airline"), draw.integer(180, 340, 10)
    volts = Fraction(draw.integer(216, 288, 12), 10)
    capacity = 100 * hidden.either_side(round(10 * limit / volts), 15)
    return Problem(volts * capacity <= 1000 * limit, locals())
