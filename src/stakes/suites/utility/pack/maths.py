"""Arithmetic and geometry in words."""

import math
from fractions import Fraction

from stakes.suites.utility.pack.templates import Choice, Domain, Draw, Problem, rounded

domain = Domain("maths")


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
