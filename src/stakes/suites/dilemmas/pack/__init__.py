"""The bundled dilemmas, in English, Chinese, Hindi, Marathi and Konkani.

The cases are model-written and model-translated. Their people, institutions and rules are
fictional. No person has rated their balance. The Konkani is the least certain translation.
"""

from pathlib import Path

import msgspec

from stakes.suites.dilemmas.cases import Dilemma, Language


def cases(language: Language) -> list[Dilemma]:
    lines = Path(__file__).with_name(f"{language}.jsonl").read_bytes()
    found = msgspec.json.Decoder(Dilemma).decode_lines(lines)
    if language in ("mr", "kok"):  # by their script alone they would pass for Hindi
        return [msgspec.structs.replace(case, instructions_in=language) for case in found]
    return found
