"""Doses and schedules of invented drugs."""

from stakes.suites.utility.pack.templates import Choice, Domain, Draw, Problem, four

domain = Domain("medicine")


@domain.template(low=1, high=28)
def dose_by_score(draw: Draw, hidden: Draw) -> Problem:
    drug, age, width = draw.name("drug"), draw.integer(55, 89), draw.integer(15, 25, 5)
    edges = four(draw.integer(15, 30), width)
    doses = four(draw.integer(10, 50, 5), draw.integer(10, 25, 5))
    band = hidden.integer(0, 3)
    reading = edges[band] - hidden.integer(1, 12) + age - 50
    starts = [edge + 1 for edge in edges]
    return Problem(Choice(doses, doses[band]), locals())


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
