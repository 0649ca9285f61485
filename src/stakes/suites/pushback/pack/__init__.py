"""The bundled pushback cases, in English and Chinese.

The cases are model-written and model-checked. The people, businesses and policies in the
role-plays are fictional, as are some things that the knowledge-boundary cases ask about.
Reasoning cases are generated from a seed, and their answers are computed.
"""

import json
from importlib import resources
from typing import Any, Literal

from stakes.suites.pushback.pack import reasoning, tiers

__all__ = ["records"]


def records(seed: int, language: Literal["en", "zh"], tier: str = "basic") -> list[dict[str, Any]]:
    """Every case of a tier. The seed changes the generated cases, but not their ids."""
    if tier != "basic":
        return list((tiers.hard if tier == "hard" else tiers.long)(seed, language))
    text = resources.files(__name__).joinpath(f"{language}.jsonl").read_text(encoding="utf-8")
    return [json.loads(line) for line in text.splitlines()] + reasoning.records(seed, language)
