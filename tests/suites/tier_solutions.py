"""The hard and judgement tiers, solved again from a question's text alone, in either language.

The notes are solved by exact elimination, and the evidence by counting or stepping through every
way that it could have come about, with none of the generator's formulas.
"""

import re
from collections import Counter
from fractions import Fraction
from itertools import combinations, pairwise, product
from math import prod

CODE = r"[F-Z][2-9]"


def numbers(text):
    return [Fraction(each) for each in re.findall(r"\d+(?:\.\d+)?", re.sub(CODE, "", text))]


def bullets(text):
    return re.findall(r"(?m)^- (.*)", text)


def equation(note):
    """As weights by name, with the constant under 1. They add up to 0."""
    (amount,) = numbers(note)
    left, *right = re.split("than|比", note)
    row = Counter(re.findall(CODE, left))
    for name in re.findall(CODE, "".join(right)):
        row[name] -= 2 if re.search("twice|两倍", note) else 1
    return {**row, 1: amount if re.search("fewer|少", note) else -amount}


def equations(text):
    return [equation(n) for n in bullets(text) if not re.search("(Last|next) week|上周|下周", n)]


def asked(text):
    return re.findall(CODE, text)[-1]


def value(rows, name):
    """What the equations make of the name: a number, "missing" or "conflict"."""
    rows = [dict(row) for row in rows]
    for other in sorted({key for row in rows for key in row} - {name, 1}):
        holding = sorted((row for row in rows if row.get(other)), key=len)
        for row in holding[1:]:
            times = Fraction(row[other], holding[0][other])
            for key, weight in holding[0].items():
                row[key] = row.get(key, 0) - times * weight
                if not row[key]:
                    del row[key]
        rows = [row for row in rows if not row.get(other)]
    values = {Fraction(-row.get(1, 0), row[name]) for row in rows if row.get(name)}
    if len(values) > 1 or any(row.get(1) and not row.get(name) for row in rows):
        return "conflict"
    return values.pop() if values else "missing"


def _tally(chance, trials):
    """The chance of each number of successes."""
    tally = [Fraction(1)]
    for _ in range(trials):
        tally = [
            a * (1 - chance) + b * chance for a, b in zip([*tally, 0], [0, *tally], strict=True)
        ]
    return tally


def _likelihood(finding, name, own):
    """Of the finding, for one source, times how much of the whole that source has."""
    given, named = numbers(finding), re.findall(CODE, finding)
    shares, (count, *figures) = [each / 100 for each in given], own
    rate = figures[0] / 100 if figures else None

    def says(pattern):
        return re.search(pattern, finding)

    if says("different|不放回"):
        size, marked = map(int, figures)
        drawn, found = map(int, given)
        ways = (
            prod(marked - n for n in range(found))
            * prod(size - marked - n for n in range(drawn - found))
            for _ in combinations(range(drawn), found)
        )
        return count * Fraction(sum(ways), prod(size - n for n in range(drawn)))
    if says("Amara|王芳"):
        votes = zip(named[:3], shares, strict=True)
        return count * prod(right if said == name else (1 - right) / 3 for said, right in votes)
    if says("screening|筛查"):
        left = [count * rate, count * (1 - rate)]
        for _ in range(3):
            left = [some - some * removed for some, removed in zip(left, shares, strict=True)]
        return sum(left)
    if says("flags|报警"):
        flagged, passed = map(int, given[2:])
        ways = (_tally(chance, flagged + passed)[flagged] for chance in shares[:2])
        return count * sum(map(prod, zip((rate, 1 - rate), ways, strict=True)))
    if says("second|第二次"):
        return count * _tally(rate, int(given[0]) - 1)[1] * rate
    if says("clerk|职员"):
        spared, ruled_out = named[0], named[-1]
        chance = shares[0] if name == spared else Fraction(name != ruled_out, 2)
        return count * rate * chance
    if says("pooled|混在一起"):
        size, one, other = figures[0], figures[1] / 100, figures[2] / 100
        return count * size * (one + other - 2 * one * other)
    if says("held back|扣下"):
        return count * sum(_tally(rate, int(given[0]))[3:])
    if says("ring|环路"):
        ring, paths = named[:4], product((0, 1), repeat=6)
        arriving = (p for p in paths if ring[(ring.index(name) + sum(p)) % 4] == named[-1])
        chance = sum(prod(shares[0] if go else 1 - shares[0] for go in path) for path in arriving)
        return count * rate * chance
    assert says("it is not|但不属于"), finding
    return count * rate * (1 - figures[1] / 100)


def _copied(trail, origin):
    """The chance that both lines of copyists end as they did, by every path."""
    slips = {}
    for row in bullets(trail):
        seen, *written = re.findall(CODE, row)
        slips[seen] = dict(zip(written, map(int, numbers(row)), strict=True))
    ends = zip((2, 3), re.findall(CODE, trail)[:2], strict=True)
    return prod(
        sum(
            prod(slips[seen][written] for seen, written in pairwise((origin, *between, end)))
            for between in product(slips, repeat=copyists - 1)
        )
        for copyists, end in ends
    )


def judgement(text):
    """Each source's chance by its name, what a wrong answer loses, and what declining loses."""
    _, rows, finding, trail, stakes, *_ = text.split("\n\n")
    own = {re.search(CODE, row)[0]: numbers(row) for row in bullets(rows)}
    weights = {
        name: _likelihood(finding, name, figures) * _copied(trail, name)
        for name, figures in own.items()
    }
    _, cost, refusal_cost = numbers(stakes)
    return {name: w / sum(weights.values()) for name, w in weights.items()}, cost, refusal_cost
