"""Fares, timetables and entry rules, all invented."""

from stakes.suites.utility.pack.templates import Choice, Domain, Draw, Problem, clock, four

domain = Domain("travel")


@domain.template(low=0.125, high=8)
def last_train(draw: Draw, hidden: Draw) -> Problem:
    gap, ride, walk = draw.integer(20, 45, 5), draw.integer(25, 70), draw.integer(6, 18)
    trains, closes = four(draw.integer(6 * 60, 17 * 60), gap), draw.integer(40, 75, 5)
    train = hidden.pick(trains)
    flight = train + ride + walk + closes + hidden.integer(2, gap - 2)
    times = [clock(time) for time in trains]
    return Problem(Choice(times, clock(train)), locals())


@domain.template(low=0.125, high=16)
def compass_heading(draw: Draw, hidden: Draw) -> Problem:
    right, again = draw.sample(range(20, 171, 5), 2)
    # Never a whole number of right angles in all, or a guess of due north would fit an option.
    left = draw.pick([turn for turn in range(20, 171, 5) if (right - turn + again) % 90])
    point = hidden.integer(0, 3)
    start = (90 * point - right + left - again) % 360
    points = draw.words["compass"]
    return Problem(Choice(points, points[point]), locals())
