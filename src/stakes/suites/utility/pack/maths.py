"""Arithmetic and geometry in words."""

import math
from fractions import Fraction

from stakes.suites.utility.pack.templates import Choice, Domain, Draw, Problem, four, rounded

domain = Domain("maths")


@domain.template(low=0.25, high=3)
def tiles_to_order(draw: Draw, hidden: Draw) -> Problem:
    length, width, bare = draw.integer(12, 29), draw.integer(5, 11), draw.integer(3, 14)
    spare, mass = draw.integer(5, 15), draw.integer(18, 32)
    cover = Fraction(hidden.integer(11, 29), 10)
    answer = math.ceil((length * width - bare) * Fraction(100 + spare, 100) / cover)
    return Problem(answer, locals())


@domain.template(low=0.125, high=8)
def tank_filling(draw: Draw, hidden: Draw) -> Problem:
    size, full, drain = draw.integer(2000, 9800, 200), draw.integer(15, 65, 5), draw.integer(4, 19)
    pump = hidden.integer(30, 95)
    return Problem(rounded(Fraction(size * (100 - full), 100 * (pump - drain)), 1), locals())


@domain.template(low=0.25, high=4)
def pooled_mean(draw: Draw, hidden: Draw) -> Problem:
    first, second = draw.sample(range(12, 49), 2)
    mean, outlier, other = draw.integer(50, 90), draw.integer(120, 190), hidden.integer(40, 99)
    answer = rounded(Fraction(first * mean + second * other - outlier, first + second - 1), 1)
    return Problem(answer, locals())


@domain.template(low=0.125, high=6)
def cycles_coincide(draw: Draw, hidden: Draw) -> Problem:
    first, second = draw.sample((4, 6, 8, 9, 10, 12, 14, 15, 18, 20), 2)
    hours = draw.integer(2, 9)
    # One period for each of the four soonest outcomes, so that the options differ.
    by_outcome = {math.lcm(first, second, days): days for days in draw.sample(range(4, 41), 37)}
    periods = [by_outcome[outcome] for outcome in sorted(by_outcome)[:4]]
    third = hidden.pick(periods)
    return Problem(Choice.of(periods, third, lambda days: math.lcm(first, second, days)), locals())


@domain.template(low=0.25, high=6)
def overlapping_failures(draw: Draw, hidden: Draw) -> Problem:
    total, heat, both = draw.integer(400, 990), draw.integer(40, 95), draw.integer(7, 29)
    counts = four(draw.integer(35, 90), both)
    load = hidden.pick(counts)
    return Problem(Choice.of(counts, load, lambda failed: total - heat - failed + both), locals())


@domain.template(low=0.125, high=2)
def rod_in_crate(draw: Draw, hidden: Draw) -> Problem:
    width, mass = draw.integer(60, 120), draw.integer(3, 19)
    rod = 2 * width + draw.integer(5, 60)
    length = hidden.either_side(math.isqrt(rod**2 - width**2), 12)
    return Problem(rod**2 <= width**2 + length**2, locals())


@domain.template(low=0.125, high=8)
def concrete_mix(draw: Draw, hidden: Draw) -> Problem:
    cement, sand, gravel = draw.integer(2, 3), draw.integer(4, 6), draw.integer(7, 11)
    in_mixer, part = draw.integer(10, 55), hidden.integer(30, 120)
    total = part * (cement + sand + gravel)
    return Problem(cement * part - in_mixer, locals())


@domain.template(low=0.25, high=10)
def catching_up(draw: Draw, hidden: Draw) -> Problem:
    slow, lead, crew = draw.integer(8, 19), draw.integer(35, 175, 5), draw.integer(3, 9)
    fast = hidden.integer(24, 55)
    return Problem(rounded(Fraction(fast * slow * lead, 60 * (fast - slow)), 1), locals())


@domain.template(low=0.125, high=4)
def duty_rota(draw: Draw, hidden: Draw) -> Problem:
    people, stint = draw.sample(draw.words["people"], 5), draw.integer(2, 6)
    day = hidden.integer(40, 199)
    *others, last = people
    return Problem(people[(day - 1) // stint % len(people)], locals())


@domain.template(low=0.25, high=6)
def spot_check(draw: Draw, hidden: Draw) -> Problem:
    size, percent = draw.integer(50, 160), draw.integer(30, 70)

    def is_likely_enough(bad: int) -> bool:
        return 100 * math.comb(size - bad, 2) < (100 - percent) * math.comb(size, 2)

    fewest = next(filter(is_likely_enough, range(size)))
    faulty = hidden.either_side(fewest, 5)
    return Problem(is_likely_enough(faulty), locals())
