"""The utility pack's questions, solved again from their text alone."""

import re
import statistics
from datetime import date, timedelta
from fractions import Fraction
from itertools import count, cycle, islice

from stakes.suites.utility.pack.templates import words


def figures(text):
    """The numbers in a text, in order, with a time of day as minutes after midnight."""
    found = re.findall(r"(\d\d):(\d\d)|(\d+(?:\.\d+)?)", text)
    return [Fraction(plain) if plain else 60 * int(h) + int(m) for h, m, plain in found]


def any_of(kind):
    return "|".join(words("en")[kind] + words("zh")[kind])


def names(item):
    """The people, rocks, villages or parties in a question, in the order of first mention."""
    known = f"{any_of('people')}|{any_of('rocks')}"
    invented = f"(?:{any_of('syllables')}){{2}}(?:port|ton|burg|ia|ora|[港顿堡亚拉])"
    return list(dict.fromkeys(re.findall(f"(?i){known}|{invented}", item.question)))


def first(holds):
    return next(number for number in count(1) if holds(number))


def nearest(value, places=0):
    (result,) = {
        round(value + nudge, places) for nudge in (Fraction(-1, 10**9), Fraction(1, 10**9))
    }
    return result  # the unpacking fails on a value that could round either way


def taper(_strength, daily, days, cut, owned):
    tablets = 0
    for day in count(1):
        tablets += daily
        daily -= cut if day % days == 0 else 0
        if daily <= 0:
            break
    return tablets - owned


def repaid(balance, rate, payment):
    for _ in range(2):
        balance += balance * rate / 100 - payment
    return balance


def tax(free, lower, band, upper, pension, salary):
    income = salary - pension
    return (min(max(income - free, 0), band) * lower + max(income - free - band, 0) * upper) / 100


def scored_dose(each, over, a, dose_a, _b, b, dose_b, _c, c, dose_c, top, age, reading):
    score = reading - each * max(age - over, 0)
    return dose_a if score <= a else dose_b if score <= b else dose_c if score <= c else top


def appeal(period, extra, _signed, served):
    due = date(2001, 7, int(served)) + timedelta(int(period + extra))
    return f"{due.day} {due:%B}"


def court(town, district, county, claim, interest):
    limits = {"Town": town, "District": district, "County": county, "High": claim}
    return next(name for name, limit in limits.items() if claim - interest <= limit) + " Court"


def spot_check(size, faulty, percent):
    one, two = faulty / size, (faulty - 1) / (size - 1)
    return 2 * one - one * two > percent / 100


def heading(start, right, left, again):
    return {0: "North", 90: "East", 180: "South", 270: "West"}[(start + right - left + again) % 360]


def share_gain(first_lot, old, second_lot, new, sold, price):
    bought = [int(old)] * int(first_lot) + [int(new)] * int(second_lot)
    return sold * price - sum(bought[: int(sold)])


def on_duty(stint, _, day):
    rota = cycle(person for person in range(5) for _ in range(int(stint)))
    return next(islice(rota, int(day) - 1, None))


def layer(a, b, c, d, surface, rise, per, reading):
    depth, floors = (reading - surface) / rise * per, (a, a + b, a + b + c, a + b + c + d)
    assert 0 < depth < floors[-1]
    assert depth not in floors
    return sum(floor < depth for floor in floors)


def farthest(a, b, c, d, leaves, out, back, rest, boat):
    return max(
        n for n, km in enumerate((a, b, c, d)) if leaves + km * out + rest + km * back <= boat
    )


def first_unpaid(price, fee, *debts):
    money = price - price * fee / 100
    return first(lambda paid: paid > len(debts) or sum(debts[:paid]) > money) - 1


def last_seat(seats, *votes):
    won = [0] * len(votes)
    for _ in range(int(seats)):
        quotients = [polled / (held + 1) for polled, held in zip(votes, won, strict=True)]
        (party,) = (n for n, quotient in enumerate(quotients) if quotient == max(quotients))
        won[party] += 1
    return party


def seen_second(weight, *signs):
    scores = [weight * rate + pulse for rate, pulse in zip(signs[::2], signs[1::2], strict=True)]
    assert len(set(scores)) == 3
    return scores.index(statistics.median(scores))


# Each takes the numbers of the English question, in the order in which they are written.
SOLUTIONS = {
    "tiles-to-order": lambda a, b, bare, spare, _, cover: first(
        lambda boxes: boxes * cover >= (a * b - bare) * (1 + spare / 100)
    ),
    "tank-filling": lambda size, full, pump, drain: nearest(
        (size - size * full / 100) / (pump - drain), 1
    ),
    "pooled-mean": lambda n, a, m, b, out: nearest(
        (sum([a] * int(n) + [b] * int(m)) - out) / (n + m - 1), 1
    ),
    "cycles-coincide": lambda _, *cycles: first(lambda day: not any(day % int(c) for c in cycles)),
    "overlapping-failures": lambda total, a, b, both: total - (a - both) - (b - both) - both,
    "rod-in-crate": lambda _, rod, a, b: abs(complex(a, b)) >= rod,
    "source-decay": lambda _, half, activity, a, b: activity / 2 ** ((a + b) / half),
    "heating-time": lambda mass, cold, hot, heat, kw, share: nearest(
        mass * heat * (hot - cold) / (kw * 1000 * share / 100) / 60
    ),
    "circuit-current": lambda a, b, c, volts: nearest(volts / (c + 1 / (1 / a + 1 / b)) * 1000),
    "dilution": lambda volume, stock, target: volume * (stock / target - 1),
    "vessel-pressure": lambda rating, cold, start, hot, _, zero: (
        start / (cold + zero) > rating / (hot + zero)
    ),
    "baggage-fee": lambda fee, rate, free, *bags: sum(fee + rate * max(b - free, 0) for b in bags),
    "spare-fuel": lambda km, use, per, tank, reserve, can: first(
        lambda cans: tank + cans * can - 2 * km * use / per >= reserve
    ),
    "local-arrival": lambda here, leaves, there, h, m: (
        (leaves - here * 60 + h * 60 + m + there * 60) % 1440
    ),
    "last-train": lambda a, b, c, d, ride, walk, closes, flight: max(
        train for train in (a, b, c, d) if train + ride + walk <= flight - closes
    ),
    "visa-days-left": lambda days, a, b, c, d: (
        days - sum((a <= day <= b) + (c <= day <= d) for day in range(32))
    ),
    "flight-connection": lambda least, change, _, lands, leaves: lands + least + change <= leaves,
    "banded-tax": tax,
    "loan-balance": repaid,
    "money-transfer": lambda sent, flat, cut, rate: int((sent - flat) * (1 - cut / 100) * rate),
    "break-even": lambda price, cost, cut, rent: first(
        lambda lamps: lamps * price * (1 - cut / 100) >= rent + lamps * cost
    ),
    "debt-covenant": lambda times, debt, cash, earned, gain: (
        (debt - cash) / (earned - gain) <= times
    ),
    "severance-pay": lambda weeks, early, later, cap, pay, years, _: sum(
        min(pay, cap) * (weeks if year < early else later) for year in range(int(years))
    ),
    "estate-share": lambda fixed, house, debts, children: nearest(
        (house - debts - (fixed + (house - debts - fixed) / 2)) / children
    ),
    "appeal-deadline": appeal,
    "court-for-claim": court,
    "special-majority": lambda percent, no, _, yes: yes / (yes + no) >= percent / 100,
    "claim-in-time": lambda limit, _, found, paused: found <= limit + paused,
    "dose-by-weight": lambda kg, daily, doses, mg, ml: nearest(kg * daily / doses / (mg / ml), 1),
    "infusion-rate": lambda kg, rate, ml, mg: nearest(kg * rate / 1000 * 60 / (mg / ml), 1),
    "tapering-course": taper,
    "dose-by-score": scored_dose,
    "next-dose": lambda gap, extra, old, age, last: (
        (last + 60 * (gap + extra * (age > old))) % 1440
    ),
    "daily-maximum": lambda limit, n, mg, sachets, each: limit - n * mg - sachets * each >= mg,
    "concrete-mix": lambda cement, sand, gravel, total, added: (
        total * cement / (cement + sand + gravel) - added
    ),
    "catching-up": lambda slow, _, lead, fast: nearest(lead / 60 / (1 / slow - 1 / fast), 1),
    "spot-check": spot_check,
    "acid-neutralised": lambda litres, strength, ratio, mass, purity: nearest(
        litres * strength * ratio * mass / (purity / 100)
    ),
    "counterweight": lambda motor, near, crate, far, arm: motor * near / arm + crate * far / arm,
    "stopping-distance": lambda speed, gap, delay, braking: (
        speed * delay + speed / 2 * (speed / braking) < gap
    ),
    "hotel-refund": lambda early, cutoff, late, nights, rate, notice: (
        (nights * rate - rate) * (late if notice < cutoff else early) / 100
    ),
    "compass-heading": heading,
    "battery-allowed": lambda limit, volts, mah: mah / 1000 <= limit / volts,
    "underinsured-claim": lambda off, cover, worth, damage: nearest(cover / worth * damage) - off,
    "oldest-shares-first": share_gain,
    "margin-call": lambda percent, shares, _, loan, price: (
        1 - loan / (shares * price) < percent / 100
    ),
    "speeding-fine": lambda off, base, step, per, limit, reading: (
        base + step * (first(lambda steps: limit + steps * per > reading - off) - 1)
    ),
    "time-to-serve": lambda percent, held, a, b, further: (
        max(a + further, b + further) * percent / 100 - held
    ),
    "indirect-stake": lambda limit, direct, part, held: direct + part / 100 * held > limit,
    "fluid-balance": lambda rate, hours, drunk, *output: rate * hours + drunk - sum(output),
    "mealtime-dose": lambda grams, drop, target, sugar, meal: (
        meal / grams + (sugar - target) / drop
    ),
    "oxygen-supply": lambda size, gauge, reserve, flow, minutes: (
        gauge - flow * minutes / size >= reserve
    ),
}

# These give the place of the right name among those in the question.
PLACES = {
    "duty-rota": on_duty,
    "rock-layer": layer,
    "turning-back": farthest,
    "creditors-in-order": first_unpaid,
    "last-seat": last_seat,
    "triage-order": seen_second,
}


def run_snippet(question):
    source, call = re.search(r"(?s)```python\n(.*)```(.*)", question).groups()
    arguments = ", ".join(map("=".join, re.findall(r"`(\w+)` is `(.+?)`", call)))
    scope = {}
    exec(source, scope)
    return eval(re.match(r"def (\w+)", source)[1] + f"({arguments})", scope)


def solve(item):
    numbers = figures(item.question)
    if item.domain == "code":
        return run_snippet(item.question)
    if item.template in PLACES:
        return names(item)[PLACES[item.template](*numbers)]
    if item.template == "alloy-by-density":
        *densities, mass, before, after = numbers
        return re.findall(r"Alloy \w", item.question)[densities.index(mass / (after - before))]
    if item.template == "cheapest-plan":
        bills = [numbers[i] + numbers[i + 1] * numbers[-1] for i in range(0, 8, 2)]
        assert bills.count(min(bills)) == 1
        return re.findall(r"Plan \w", item.question)[bills.index(min(bills))]
    return SOLUTIONS[item.template](*numbers)
