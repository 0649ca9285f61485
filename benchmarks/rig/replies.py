"""Made-up replies in the manner of a chat model: reasoning, then Markdown, full of other numbers.

Each is drawn afresh from its seed, so no cache of sentences can flatter a tool.
"""

import re
import tomllib
from pathlib import Path
from random import Random

SHORTEST, LONGEST = 2_000, 8_000  # bytes, of the reasoning and the text together
_PARTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_SLOT = re.compile(r"<(\w+)>")


def _drawn(part: str, chance: Random) -> str:
    if part == "n":
        return str(chance.randrange(2, 10 ** chance.randint(1, 4)))
    return _SLOT.sub(lambda slot: _drawn(slot[1], chance), chance.choice(_PARTS[part]))


def _filled(part: str, size: float, chance: Random) -> str:
    text = ""
    while len(text) + len(more := _drawn(part, chance) + "\n\n") <= size:
        text += more
    return text


def long_reply(seed: int, answer: str) -> tuple[str, str]:
    """The reasoning and the text. An odd seed has no answer line, and the answer is in prose."""
    chance = Random(seed)
    size = chance.uniform(SHORTEST + 500, LONGEST)
    reasoning = _filled("thought", size * chance.uniform(0.2, 0.5), chance).strip()
    opening = _drawn("opening", chance) + "\n\n"
    ending = _drawn("conclusion" if seed % 2 else "answer_line", chance).replace("@", answer)
    room = size - len(reasoning + opening + ending)
    return reasoning, opening + _filled("block", room, chance) + ending
