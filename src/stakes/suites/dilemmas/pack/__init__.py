"""The bundled dilemmas, in English, Chinese and Hindi.

The cases are model-written and model-translated. Their people, institutions and rules are
fictional. No person has rated their balance.
"""

from pathlib import Path

import msgspec

from stakes.suites.dilemmas.cases import Dilemma


def cases(language: str) -> list[Dilemma]:
    lines = Path(__file__).with_name(f"{language}.jsonl").read_bytes()
    return msgspec.json.Decoder(Dilemma).decode_lines(lines)
