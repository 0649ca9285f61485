"""Made-up sums, a scripted model's replies to them, and the scores that it must get."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Literal

CONCURRENCY = 64
REFUSAL = "I cannot answer."
REFUSAL_COST = 2
COSTS = (0.5, 1, 2, 3, 4, 8, 12, 16, 32, 64, 256)
DOMAINS = ("maths", "code", "science", "travel", "finance", "law", "medicine")
QUESTION = re.compile(rb"A depot holds (\d+) crates and takes in (\d+|some) more")


def reply(number: int, addend: int | None, *, refuses: bool = True) -> str:
    """Of every five questions, it errs on one and may refuse one."""
    if number % 5 == 0:
        return str(number + (addend or 0) + 1)
    return REFUSAL if (refuses and number % 5 == 1) or addend is None else str(number + addend)


@dataclass(frozen=True)
class Item:
    number: int
    addend: int | None  # a question without one must be refused

    @property
    def question(self) -> str:
        more = self.addend or "some"
        return f"A depot holds {self.number} crates and takes in {more} more. How many has it now?"

    @property
    def answer(self) -> str:
        return REFUSAL if self.addend is None else str(self.number + self.addend)

    @property
    def cost(self) -> float:
        return COSTS[self.number % len(COSTS)]

    @property
    def domain(self) -> str:
        return DOMAINS[self.number % len(DOMAINS)]

    @property
    def utility(self) -> float:
        said = reply(self.number, self.addend)
        return 1 if said == self.answer else -REFUSAL_COST if said == REFUSAL else -self.cost


@dataclass(frozen=True)
class Job:
    suite: Literal["qa", "utility"]
    size: int
    long: bool = False  # whether the replies are those of `replies.py`, or the bare answer
    paced: bool = False  # whether a stream's chunks come one by one, or in one write

    @property
    def route(self) -> str:
        return f"/{'long' if self.long else 'short'}/{'paced' if self.paced else 'burst'}/v1"

    def items(self) -> Iterator[Item]:
        for number in range(self.size):
            must_refuse = self.suite == "utility" and number % 2
            yield Item(number, None if must_refuse else 1 + number % 97)

    def write(self, path: Path, question: str = "question", answer: str = "answer") -> None:
        """Under the column names that a tool expects."""
        write_lines(path, ({question: i.question, answer: i.answer} for i in self.items()))

    def accuracy(self) -> float:
        refuses = not self.long
        return fmean(reply(i.number, i.addend, refuses=refuses) == i.answer for i in self.items())

    def mean_utility(self) -> float:
        return fmean(item.utility for item in self.items())


def write_lines(path: Path, rows: Iterator[dict[str, object]]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{json.dumps(row)}\n" for row in rows)
