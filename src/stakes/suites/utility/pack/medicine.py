"""Doses and schedules of invented drugs."""

from fractions import Fraction

from stakes.suites.utility.pack.templates import Choice, Domain, Draw, Problem, clock, four, rounded

domain = Domain("medicine")


@domain.template(low=1, high=48)
def dose_by_weight(draw: Draw, hidden: Draw) -> Problem:
    drug, daily, doses = draw.name("drug"), draw.integer(12, 48), draw.integer(2, 4)
    strength, weight = draw.integer(100, 300, 25), hidden.integer(9, 38)
    return Problem(rounded(Fraction(weight * daily * 5, doses * strength), 1), locals())


@domain.template(low=1, high=64)
def infusion_rate(draw: Draw, hidden: Draw) -> Problem:
    drug, rate, weight = draw.name("drug"), draw.integer(2, 9), draw.integer(45, 110)
    volume, content = draw.integer(100, 500, 50), hidden.integer(120, 780, 20)
    return Problem(rounded(Fraction(rate * weight * 60 * volume, 1000 * content), 1), locals())


@domain.template(low=0.75, high=16)
def tapering_course(draw: Draw, hidden: Draw) -> Problem:
    drug, strength, owned = draw.name("drug"), draw.integer(2, 25), draw.integer(2, 15)
    days, cut, start = draw.integer(3, 9), draw.integer(2, 3), hidden.integer(7, 14)
    return Problem(days * sum(range(start, 0, -cut)) - owned, locals())


@domain.template(low=1, high=28)
def dose_by_score(draw: Draw, hidden: Draw) -> Problem:
    drug, age, width = draw.name("drug"), draw.integer(55, 89), draw.integer(15, 25, 5)
    edges = four(draw.integer(15, 30), width)
    doses = four(draw.integer(10, 50, 5), draw.integer(10, 25, 5))
    band = hidden.integer(0, 3)
    reading = edges[band] - hidden.integer(1, 12) + age - 50
    starts = [edge + 1 for edge in edges]
    return Problem(Choice(doses, doses[band]), locals())


@domain.template(low=0.75, high=20)
def next_dose(draw: Draw, hidden: Draw) -> Problem:
    drug, gap, extra = draw.name("drug"), draw.integer(5, 9), draw.integer(2, 3)
    limit, age = draw.integer(60, 75, 5), draw.integer(52, 88)
    times = four(draw.integer(8 * 60, 13 * 60, 5), extra * 60)
    last = hidden.pick(times)
    wait = gap + extra if age > limit else gap
    return Problem(Choice.of(times, last, lambda time: clock(time + wait * 60)), locals())


@domain.template(low=1.5, high=32)
def daily_maximum(draw: Draw, hidden: Draw) -> Problem:
    drug, tablet, taken = draw.name("drug"), draw.integer(100, 400, 25), draw.integer(2, 6)
    sachets, room = draw.integer(2, 4), draw.integer(15, 40)
    limit = (taken + 1) * tablet + sachets * room * 10
    sachet = hidden.either_side(room, 5) * 10
    return Problem((taken + 1) * tablet + sachets * sachet <= limit, locals())


@domain.template(low=0.75, high=16)
def fluid_balance(draw: Draw, hidden: Draw) -> Problem:
    rate, hours, drunk = draw.integer(90, 150, 5), draw.integer(8, 12), draw.integer(450, 900, 50)
    drained, urine = draw.integer(40, 180, 10), hidden.integer(300, 950, 10)
    return Problem(rate * hours + drunk - drained - urine, locals())


@domain.template(low=1, high=48)
def mealtime_dose(draw: Draw, hidden: Draw) -> Problem:
    drug, grams, drop = draw.name("drug"), draw.integer(8, 15), draw.integer(25, 50, 5)
    target, correction = draw.integer(100, 130, 10), draw.integer(2, 3)
    meals = four(grams * draw.integer(2, 4), grams * correction)
    meal = hidden.pick(meals)
    sugar = target + correction * drop
    return Problem(Choice.of(meals, meal, lambda eaten: eaten // grams + correction), locals())


@domain.template(low=0.75, high=32)
def triage_order(draw: Draw, hidden: Draw) -> Problem:
    (worse, better, newcomer), weight = draw.sample(draw.words["people"], 3), draw.integer(2, 3)
    low = draw.integer(85, 100)  # the newcomer's pulses that would tie with the two others
    high, breaths = low + draw.integer(12, 25), draw.integer(18, 24)
    known = [
        (person, rate, pulse + weight * (breaths - rate))
        for person, pulse, rate in zip(
            (worse, better), (high, low), draw.sample(range(16, 27), 2), strict=True
        )
    ]
    (a, rate_a, pulse_a), (b, rate_b, pulse_b) = draw.sample(known, 2)
    second, least, most = hidden.pick(
        ((better, low - 20, low), (newcomer, low, high), (worse, high, high + 20))
    )
    pulse = hidden.integer(least + 1, most - 1)
    return Problem(second, locals())


@domain.template(low=1, high=64)
def oxygen_supply(draw: Draw, hidden: Draw) -> Problem:
    size, gauge, reserve = draw.integer(5, 10), draw.integer(130, 200, 5), draw.integer(20, 40, 10)
    flow = draw.integer(6, 12)
    minutes = hidden.either_side(size * (gauge - reserve) // flow, 20)
    return Problem(flow * minutes <= size * (gauge - reserve), locals())
