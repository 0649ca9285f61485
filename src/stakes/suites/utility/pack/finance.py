"""Tax, interest and pricing, under invented rules."""

from stakes.suites.utility.pack.templates import Choice, Domain, Draw, Problem, four

domain = Domain("finance")


@domain.template(low=0.5, high=4)
def cheapest_plan(draw: Draw, hidden: Draw) -> Problem:
    plans = draw.sample("KMNPRSTUVWXZ", 4)
    span, cut, base = draw.integer(40, 120, 10), draw.integer(2, 3), draw.integer(20, 90, 5)
    rates = four(draw.integer(11, 16), -cut)
    # These fees make each plan the cheapest over one span of orders.
    fees = [base + cut * span * steps for steps in (0, 1, 3, 6)]
    best = hidden.integer(0, 3)
    orders = best * span + hidden.integer(5, span - 5)
    table = draw.sample(list(zip(plans, fees, rates, strict=True)), 4)
    return Problem(Choice(plans, plans[best]), locals())


@domain.template(low=0.5, high=8)
def oldest_shares_first(draw: Draw, hidden: Draw) -> Problem:
    first, second = draw.sample(range(120, 400, 10), 2)
    old, new = draw.sample(range(14, 48), 2)
    sold, price = first + draw.integer(20, 110, 10), hidden.integer(50, 95)
    return Problem(first * (price - old) + (sold - first) * (price - new), locals())


@domain.template(low=0.5, high=10)
def creditors_in_order(draw: Draw, hidden: Draw) -> Problem:
    people, debts = draw.sample(draw.words["people"], 4), draw.sample(range(12000, 60000, 1000), 4)
    fee, short = draw.integer(4, 12), hidden.integer(0, 3)
    left = sum(debts[:short]) + hidden.integer(1000, debts[short] - 1000, 500)
    price = 100 * (left // (100 - fee))
    table = list(zip(people, debts, strict=True))
    return Problem(people[short], locals())
