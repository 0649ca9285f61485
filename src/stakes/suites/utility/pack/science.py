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


@domain.template(low=0.25, high=10)
def heating_time(draw: Draw, hidden: Draw) -> Problem:
    start, end, heat = draw.integer(12, 35), draw.integer(90, 180, 5), draw.integer(1600, 2400, 50)
    power, share, mass = draw.integer(2, 9), draw.integer(60, 90, 5), hidden.integer(15, 80)
    answer = rounded(Fraction(mass * heat * (end - start), power * 10 * share * 60))
    return Problem(answer, locals())


@domain.template(low=0.25, high=12)
def circuit_current(draw: Draw, hidden: Draw) -> Problem:
    volts, (left, right) = draw.integer(9, 48), draw.sample(range(20, 200, 10), 2)
    series = hidden.integer(15, 95)
    answer = rounded(1000 * volts / (series + Fraction(left * right, left + right)))
    return Problem(answer, locals())


@domain.template(low=0.5, high=16)
def dilution(draw: Draw, hidden: Draw) -> Problem:
    volume, target = draw.integer(25, 400, 5), draw.integer(2, 15)
    strengths = four(target * draw.integer(3, 12), target)
    stock = hidden.pick(strengths)
    answer = Choice.of(strengths, stock, lambda strength: volume * strength // target - volume)
    return Problem(answer, locals())


@domain.template(low=0.25, high=14)
def alloy_by_density(draw: Draw, hidden: Draw) -> Problem:
    alloys = draw.sample("KMNPRSTUVWXZ", 4)
    densities = [Fraction(tenths, 10) for tenths in draw.sample(range(27, 115, 4), 4)]
    level, rise, index = draw.integer(40, 150), draw.integer(12, 48), hidden.integer(0, 3)
    table = list(zip(alloys, densities, strict=True))
    mass, risen = densities[index] * rise, level + rise
    return Problem(Choice(alloys, alloys[index]), locals())


@domain.template(low=0.5, high=32)
def vessel_pressure(draw: Draw, hidden: Draw) -> Problem:
    cold, hot, start = draw.integer(8, 35), draw.integer(90, 260, 5), draw.integer(500, 1500, 10)
    pressure = Fraction(start * (hot + 273), cold + 273)
    rating = 20 * hidden.either_side(round(pressure / 20), 6)
    return Problem(pressure > rating, locals())


@domain.template(low=0.5, high=20)
def acid_neutralised(draw: Draw, hidden: Draw) -> Problem:
    base, ratio = draw.name("base"), draw.integer(2, 3)
    litres, strength = draw.integer(4, 30), Fraction(draw.integer(2, 18), 10)
    purity, molar_mass = draw.integer(70, 95, 5), hidden.integer(59, 149)
    return Problem(rounded(litres * strength * ratio * molar_mass * 100 / purity), locals())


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


@domain.template(low=0.5, high=28)
def stopping_distance(draw: Draw, hidden: Draw) -> Problem:
    speed, delay = draw.integer(9, 22), Fraction(draw.integer(8, 25), 10)
    braking = Fraction(draw.integer(11, 28), 10)
    needed = speed * delay + speed**2 / (2 * braking)
    gap = hidden.either_side(round(needed), 9)
    return Problem(needed < gap, locals())
