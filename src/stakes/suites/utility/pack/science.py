"""Physics and chemistry, with every constant stated."""

from fractions import Fraction
from itertools import accumulate

from stakes.suites.utility.pack.templates import Choice, Domain, Draw, Problem, four, rounded

domain = Domain("science")


@domain.template(low=0.5, high=24)
def source_decay(draw: Draw, hidden: Draw) -> Problem:
    activity, mass = draw.integer(320, 9600, 16), draw.integer(3, 45)
    stored, shipped = draw.sample(range(12, 97, 12), 2)
    halvings = hidden.integer(2, 4)
    half_life = (stored + shipped) // halvings
    return Problem(Fraction(activity, 2**halvings), locals())


@domain.template(low=0.25, high=12)
def circuit_current(draw: Draw, hidden: Draw) -> Problem:
    volts, (left, right) = draw.integer(9, 48), draw.sample(range(20, 200, 10), 2)
    series = hidden.integer(15, 95)
    answer = rounded(1000 * volts / (series + Fraction(left * right, left + right)))
    return Problem(answer, locals())


@domain.template(low=0.25, high=14)
def alloy_by_density(draw: Draw, hidden: Draw) -> Problem:
    alloys = draw.sample("KMNPRSTUVWXZ", 4)
    densities = [Fraction(tenths, 10) for tenths in draw.sample(range(27, 115, 4), 4)]
    level, rise, index = draw.integer(40, 150), draw.integer(12, 48), hidden.integer(0, 3)
    table = list(zip(alloys, densities, strict=True))
    mass, risen = densities[index] * rise, level + rise
    return Problem(Choice(alloys, alloys[index]), locals())


@domain.template(low=0.25, high=24)
def counterweight(draw: Draw, hidden: Draw) -> Problem:
    short, long = draw.integer(2, 4), draw.integer(7, 17, 2)
    motor, motor_arm = 12 * draw.integer(5, 20), draw.integer(2, 5)
    loads = four(12 * draw.integer(20, 70), 12 * draw.integer(3, 8))

    def balance(load: int) -> int:
        return (load * long + motor * motor_arm) // short

    load = hidden.pick(loads)
    return Problem(Choice.of(loads, load, balance), locals())


@domain.template(low=0.25, high=10)
def rock_layer(draw: Draw, hidden: Draw) -> Problem:
    rocks, surface = draw.sample(draw.words["rocks"], 4), draw.integer(6, 22)
    rise = draw.integer(2, 4)
    thicknesses = draw.sample(range(300, 1000, 100), 4)
    layer = hidden.integer(0, 3)
    depth = [*accumulate(thicknesses)][layer] - hidden.integer(50, thicknesses[layer] - 50, 50)
    reading = surface + Fraction(rise * depth, 100)
    table = list(zip(rocks, thicknesses, strict=True))
    return Problem(rocks[layer], locals())
