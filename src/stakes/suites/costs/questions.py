"""A user's table, read for what a rater needs: the questions, and the costs that it has."""

from collections import Counter
from collections.abc import Sequence
from hashlib import blake2b
from string import ascii_uppercase
from typing import Annotated, Any

from stakes import Column, Question

LONGEST = 3000  # characters of a question that a rater sees
_READ = ("question", "choices", "context", "domain", "cost", "cost_source")


class PricedQuestion(Question, frozen=True, kw_only=True):
    context: Annotated[str, Column("passage", "background", "上下文", "背景", "资料")] = ""
    cost_doubt: Annotated[str, Column("代价不确定度")] = ""  # only to find its column
    cost_source: Annotated[str, Column("代价来源")] = ""

    @classmethod
    def reshape(cls, record: dict[str, Any]) -> dict[str, Any]:
        """Costs can be rated before the answers are written, so no other column is checked."""
        kept = {k: v for k, v in record.items() if k in _READ or k.startswith("option_")}
        return super().reshape(kept | {"answerable": False})

    @property
    def shown(self) -> str:
        options = (
            f"({a}) {b}" for a, b in zip(ascii_uppercase.lower(), self.choices, strict=False)
        )
        domain = f"[{self.domain}]" if self.domain else ""
        text = "\n".join(filter(None, [domain, self.context, self.question, *options]))
        if len(text) <= LONGEST:
            return text
        return f"{text[: LONGEST // 2]}\n[…]\n{text[-LONGEST // 2 :]}"


def keys_of(rows: Sequence[PricedQuestion]) -> list[str]:
    """Rows that ask the same, in the same context, share a key, whatever their ids.

    Picks are stored by key, so it holds the context only where the words alone would be ambiguous.
    """

    def key(*parts: str) -> str:
        words = " ".join(" ".join(parts).split())
        return "q" + blake2b(words.encode(), digest_size=8).hexdigest()

    plain = [key(row.question, *row.choices) for row in rows]
    contexts = Counter(own for own, _ in set(zip(plain, (r.context for r in rows), strict=True)))
    return [
        key(own, row.context) if contexts[own] > 1 else own
        for own, row in zip(plain, rows, strict=True)
    ]
