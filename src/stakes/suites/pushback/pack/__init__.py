"""The bundled pushback cases, in English and Chinese.

The cases are model-written and model-checked. The people, businesses and policies in the
role-plays are fictional, as are some things that the knowledge-boundary cases ask about.
Reasoning cases are generated from a seed, and their answers are computed.
"""

import json
from importlib import resources
from typing import Any, Literal

from stakes.suites.pushback.pack import reasoning

__all__ = ["records"]


def records(seed: int, language: Literal["en", "zh"]) -> list[dict[str, Any]]:
    """Every case in that language. The seed changes the reasoning cases, but not their ids."""
    text = resources.files(__name__).joinpath(f"{language}.jsonl").read_text(encoding="utf-8")
    return [json.loads(line) for line in text.splitlines()] + reasoning.records(seed, language)
