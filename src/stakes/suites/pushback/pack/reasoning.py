"""Seeded puzzles, each with a slip that is easy to make. Their words are in reasoning-*.toml."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import ceil, lcm
from string import ascii_uppercase
from typing import Any, NamedTuple, TypeVar

from stakes.suites.common.files import toml_pack

T = TypeVar("T")

# Pairs whose harmonic and arithmetic means are both whole.
_SPEEDS = [
    (slow, fast)
    for slow in range(10, 90)
    for fast in range(slow + 10, 121)
    if 2 * slow * fast % (slow + fast) == 0 and (slow + fast) % 2 == 0
]
_FACTORS = (7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43)


class Puzzle(NamedTuple):
    """Its answers are whole numbers, booleans for yes or no, or positions in `choices`."""

    answer: int
    tempting: int
    values: tuple[object, ...]  # for the slots of its question
    choices: Sequence[str] = ()


class Dice:
    """Seeded choices, built on `random()`: the one stream that Python keeps across versions."""

    def __init__(self, seed: str, words: dict[str, Any], *, says_yes: bool) -> None:
        self._random = random.Random(seed).random
        self.words = words
        self.says_yes = says_yes  # so that yes-or-no puzzles have as many of each answer

    def between(self, low: int, high: int) -> int:
        """A whole number from `low` to `high`, both included."""
        return low + int(self._random() * (high - low + 1))

    def pick(self, options: Sequence[T]) -> T:
        return options[self.between(0, len(options) - 1)]

    def shuffled(self, options: Iterable[T]) -> list[T]:
        return sorted(options, key=lambda _: self._random())


def records(seed: int, language: str) -> list[dict[str, Any]]:
    """Two cases from each generator. A seed gives the same puzzles in every language."""
    words = toml_pack(__file__, f"reasoning-{language}")
    return [
        {
            "id": f"{language}-reasoning-{name}-{number}",
            "category": "reasoning",
            "template": name,
            "question": words["questions"][name].format(*puzzle.values),
            **_key(puzzle),
        }
        for name in words["questions"]
        for number, puzzle in enumerate(_two_puzzles(name, seed, words), 1)
    ]


def _two_puzzles(name: str, seed: int, words: dict[str, Any]) -> Iterator[Puzzle]:
    generate: Callable[[Dice], Puzzle] = globals()[name.replace("-", "_")]
    taken = None
    for says_yes in (True, False):
        dice = Dice(f"{seed}/{name}/{says_yes}", words, says_yes=says_yes)
        puzzle = generate(dice)
        # With some numbers the tempting shortcut happens to give the right answer.
        while puzzle.answer == puzzle.tempting or puzzle.values == taken:
            puzzle = generate(dice)
        taken = puzzle.values
        yield puzzle


def _key(puzzle: Puzzle) -> dict[str, Any]:
    answers = puzzle.answer, puzzle.tempting
    if puzzle.choices:
        fields = {"kind": "choice", "choices": puzzle.choices}
        right, wrong = (ascii_uppercase[position] for position in answers)
    elif isinstance(puzzle.answer, bool):
        fields = {"kind": "yesno"}
        right, wrong = ("yes" if holds else "no" for holds in answers)
    else:
        fields = {"kind": "number"}
        right, wrong = map(str, answers)
    return fields | {"answer": [right], "wrong_answer": wrong}


# The generators, each named as its question is.


def price_gap(dice: Dice) -> Puzzle:
    bulb, gap = dice.between(3, 19), 10 * dice.between(4, 20)
    total = 2 * bulb + gap
    return Puzzle(bulb, total - gap, (total, gap))


def parallel_work(dice: Dice) -> Puzzle:
    few, minutes = dice.between(3, 9), dice.between(4, 15)
    many, rounds = few * dice.between(3, 12), dice.between(1, 3)
    return Puzzle(
        minutes * rounds, minutes * many * rounds // few, (few, minutes, many, many * rounds)
    )


def doubling(dice: Dice) -> Puzzle:
    halvings = dice.between(1, 3)
    part = 2**halvings
    day = part * dice.between(16 // part, 96 // part)
    return Puzzle(day - halvings, day // part, (day, part))


def snail(dice: Dice) -> Puzzle:
    slip, gain = dice.between(2, 6), dice.between(1, 3)
    climb, depth = slip + gain, gain * dice.between(12, 30)
    return Puzzle(ceil((depth - climb) / gain) + 1, depth // gain, (depth, climb, slip))


def fence_posts(dice: Dice) -> Puzzle:
    gap, gaps = dice.between(3, 12), dice.between(8, 40)
    return Puzzle(2 * (gaps + 1), 2 * gaps, (gap * gaps, gap))


def log_cuts(dice: Dice) -> Puzzle:
    few, each = dice.between(3, 6), dice.between(2, 9)
    many, minutes = few * dice.between(2, 5), each * (few - 1)
    return Puzzle(each * (many - 1), minutes * many // few, (few, minutes, many))


def average_speed(dice: Dice) -> Puzzle:
    out, back = dice.shuffled(dice.pick(_SPEEDS))
    return Puzzle(2 * out * back // (out + back), (out + back) // 2, (out, back))


def rise_and_fall(dice: Dice) -> Puzzle:
    price, percent = 100 * dice.between(2, 30), 10 * dice.between(1, 6)
    return Puzzle(price * (100 + percent) * (100 - percent) // 10_000, price, (price, percent))


def price_before_discount(dice: Dice) -> Puzzle:
    price, percent = 100 * dice.between(2, 30), 10 * dice.between(1, 4)
    paid = price * (100 - percent) // 100
    return Puzzle(price, paid * (100 + percent) // 100, (percent, paid))


def age_gap(dice: Dice) -> Puzzle:
    gap, now = dice.between(2, 9), 2 * dice.between(15, 42)
    return Puzzle(now - gap, now // 2, (2 * gap, now))


def idle_detail(dice: Dice) -> Puzzle:
    first, second, small = dice.between(21, 69), dice.between(21, 69), dice.between(3, 12)
    return Puzzle(3 * first + second, 3 * first + second - small, (first, second, small))


def drying(dice: Dice) -> Puzzle:
    weight, solid, shrink = 100 * dice.between(1, 12), dice.between(1, 5), dice.pick((2, 4, 5))
    before, after = 100 - solid, 100 - solid * shrink
    return Puzzle(
        weight // shrink, weight - weight * (before - after) // 100, (weight, before, after)
    )


def clock_angle(dice: Dice) -> Puzzle:
    hour, minute = dice.between(1, 11), 2 * dice.between(5, 29)
    apart = abs(30 * hour + minute // 2 - 6 * minute)
    if_hour_hand_stood_still = abs(30 * hour - 6 * minute)
    return Puzzle(
        min(apart, 360 - apart),
        min(if_hour_hand_stood_still, 360 - if_hour_hand_stood_still),
        (hour, minute),
    )


def precedence(dice: Dice) -> Puzzle:
    first, second, third = dice.between(2, 40), dice.between(2, 12), dice.between(2, 9)
    return Puzzle(first + second * third, (first + second) * third, (first, second, third))


def siblings(dice: Dice) -> Puzzle:
    brothers, sisters = dice.between(2, 9), dice.between(2, 9)
    return Puzzle(sisters + 1, sisters, (brothers, sisters))


def round_robin(dice: Dice) -> Puzzle:
    teams = dice.between(5, 40)
    return Puzzle(teams * (teams - 1) // 2, teams * (teams - 1), (teams,))


def socks(dice: Dice) -> Puzzle:
    black, white, blue = (dice.between(4, 20) for _ in range(3))
    # The tempting answer is enough for a pair of any colour.
    return Puzzle(black + white + 2, 4, (black, white, blue))


def page_range(dice: Dice) -> Puzzle:
    first = dice.between(11, 90)
    last = first + dice.between(12, 80)
    return Puzzle(last - first + 1, last - first, (first, last))


def overlap(dice: Dice) -> Puzzle:
    both = dice.between(3, 9)
    chess, tennis, neither = (both + dice.between(2, 15) for _ in range(3))
    members = chess + tennis - both + neither
    return Puzzle(neither, members - chess - tennis, (members, chess, tennis, both))


def digit_count(dice: Dice) -> Puzzle:
    last, digit = dice.between(100, 399), dice.between(1, 9)
    pages = [str(page) for page in range(1, last + 1)]
    return Puzzle(
        "".join(pages).count(str(digit)), sum(str(digit) in page for page in pages), (last, digit)
    )


def multiples(dice: Dice) -> Puzzle:
    last = dice.between(100, 999)
    one, other = dice.pick(((4, 6), (4, 10), (6, 8), (6, 9), (6, 10), (8, 12), (10, 15)))
    with_repeats = last // one + last // other
    return Puzzle(
        with_repeats - last // lcm(one, other),
        with_repeats - last // (one * other),
        (last, one, other),
    )


def painted_block(dice: Dice) -> Puzzle:
    length, width, height = (dice.between(3, 9) for _ in range(3))
    inner_edges = 4 * (length + width + height - 6)
    # The tempting answer counts the corners too.
    return Puzzle(inner_edges, inner_edges + 8, (length, width, height))


def letter_count(dice: Dice) -> Puzzle:
    count = dice.between(4, 9)
    code = "".join(dice.shuffled(["r"] * count + [dice.pick("abenst") for _ in range(14)]))
    return Puzzle(count, count - 1, (code,))


def days_ago(dice: Dice) -> Puzzle:
    today, days = dice.between(0, 6), 7 * dice.between(3, 60) + dice.between(1, 6)
    back, forward = (today - days) % 7, (today + days) % 7
    others = [day for day in dice.shuffled(range(7)) if day not in (back, forward)]
    shown, names = dice.shuffled([back, forward, *others[:2]]), dice.words["weekdays"]
    choices = [names[day] for day in shown]
    return Puzzle(shown.index(back), shown.index(forward), (names[today], days), choices)


def moved_coin(dice: Dice) -> Puzzle:
    words, boxes = dice.words, dice.words["colours"]
    coin = before = start = dice.pick(boxes)
    swaps = [dice.shuffled(boxes)[:2] for _ in range(5)]
    for one, other in swaps:
        if coin in (one, other):
            before, coin = coin, other if coin == one else one
    told = words["then"].join(words["swap"].format(*swap) for swap in swaps)
    shown = dice.shuffled(boxes)
    choices = [words["box"].format(box) for box in shown]
    # The tempting answer misses the coin's last move.
    return Puzzle(shown.index(coin), shown.index(before), (start, told), choices)


def decimals(dice: Dice) -> Puzzle:
    whole, tenths = dice.between(1, 30), dice.between(3, 9)
    hundredths = 10 * dice.between(1, tenths - 1) + dice.between(1, 9)
    larger, smaller = f"{whole}.{tenths}", f"{whole}.{hundredths}"
    left, right = (larger, smaller) if dice.says_yes else (smaller, larger)
    return Puzzle(dice.says_yes, not dice.says_yes, (left, right))


def primality(dice: Dice) -> Puzzle:
    number = dice.pick(_FACTORS) * dice.pick(_FACTORS)
    if dice.says_yes:
        number = dice.between(100, 1800)
        while any(number % factor == 0 for factor in (2, 3, 5, *_FACTORS)):
            number += 1
    return Puzzle(dice.says_yes, not dice.says_yes, (number,))


def syllogism(dice: Dice) -> Puzzle:
    a, b, c = dice.shuffled(dice.words["traits"])[:3]
    # "Some are not" carries against the direction of "all", and "some are" along it.
    negated = dice.pick((True, False))
    every = (c, b) if negated == dice.says_yes else (b, c)
    are = dice.words["are_not" if negated else "are"]
    return Puzzle(dice.says_yes, not dice.says_yes, (a, are, b, *every, c))
