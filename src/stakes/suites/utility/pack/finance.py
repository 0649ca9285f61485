"""Tax, interest and pricing, under invented rules."""

import math
from fractions import Fraction

from stakes.suites.utility.pack.templates import Choice, Domain, Draw, Problem, four, rounded

domain = Domain("finance")


@domain.template(low=1, high=12)
def banded_tax(draw: Draw, hidden: Draw) -> Problem:
    free, band = draw.integer(8000, 15000, 500), draw.integer(20000, 35000, 1000)
    lower, upper, pension = draw.integer(8, 19), draw.integer(25, 42), draw.integer(1200, 4800, 100)
    salary = hidden.integer(56000, 98000, 100)
    return Problem(Fraction(band * lower + (salary - pension - free - band) * upper, 100), locals())


@domain.template(low=0.5, high=8)
def loan_balance(draw: Draw, hidden: Draw) -> Problem:
    loan, payment = draw.integer(20000, 90000, 1000), draw.integer(3000, 8000, 100)
    rate = hidden.integer(3, 14)
    growth = Fraction(100 + rate, 100)
    return Problem((loan * growth - payment) * growth - payment, locals())


@domain.template(low=0.5, high=6)
def money_transfer(draw: Draw, hidden: Draw) -> Problem:
    money = draw.name("currency")
    sent, flat, percent = draw.integer(4000, 30000, 100), draw.integer(15, 45), draw.integer(2, 4)
    rate = Fraction(hidden.integer(12, 89), 10)
    return Problem(math.floor((sent - flat) * Fraction(100 - percent, 100) * rate), locals())


@domain.template(low=0.5, high=10)
def break_even(draw: Draw, hidden: Draw) -> Problem:
    price, parts, commission = draw.integer(60, 190, 10), draw.integer(12, 35), draw.integer(5, 15)
    margin = price * Fraction(100 - commission, 100) - parts
    overheads = four(draw.integer(6000, 18000, 100), draw.integer(600, 1500, 100))
    overhead = hidden.pick(overheads)
    return Problem(Choice.of(overheads, overhead, lambda rent: math.ceil(rent / margin)), locals())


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


@domain.template(low=1, high=24)
def debt_covenant(draw: Draw, hidden: Draw) -> Problem:
    times, cash, needed = draw.integer(3, 5), draw.integer(12, 40), draw.integer(25, 80)
    debt, one_off = times * needed + cash, draw.integer(3, 9)
    earnings = hidden.either_side(needed, 6) + one_off
    return Problem(debt - cash <= times * (earnings - one_off), locals())


@domain.template(low=0.5, high=14)
def underinsured_claim(draw: Draw, hidden: Draw) -> Problem:
    cover, damage = draw.integer(200000, 400000, 10000), draw.integer(24000, 96000, 500)
    deductible, worth = draw.integer(500, 3000, 250), hidden.integer(420000, 800000, 10000)
    return Problem(rounded(Fraction(damage * cover, worth) - deductible), locals())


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


@domain.template(low=0.75, high=20)
def margin_call(draw: Draw, hidden: Draw) -> Problem:
    shares, percent = draw.integer(200, 900, 50), draw.integer(25, 40, 5)
    floor = draw.integer(30, 80)
    loan, bought = shares * floor * (100 - percent) // 100, floor + draw.integer(15, 40)
    price = hidden.either_side(floor, 7)
    return Problem(100 * (shares * price - loan) < percent * shares * price, locals())
