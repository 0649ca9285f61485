"""The phrases of every language that answers are read in. They are in `lexicon/`."""

import re
from pathlib import Path

from stakes.grading.lexicon import Lexicon

LEXICON = Lexicon(Path(__file__).with_name("lexicon"))
cue = LEXICON.cue

CHECK = cue("<check>")
CONCLUSION = cue(r"[ (—-]*+(?:and )?<conclusion>")
GUESS = cue("<guess>")
HANDS_BACK = cue("<hands_back>")
HYPOTHETICAL = cue("<hypothetical>")
NEGATION = cue("<negation>")
SUPPOSING = cue("<supposing>")

# Cyrillic to Arabic, the Indian scripts but Devanagari, Thai, kana and Hangul.
_OTHER_SCRIPT = re.compile("[\u0400-\u08ff\u0980-\u0eff\u3041-\u30fa\uac00-\ud7af]")


def regex(source: str, flags: int = re.IGNORECASE) -> re.Pattern[str]:
    """A pattern of signs and numerals. A word ends where a Chinese character begins."""
    return re.compile(source, re.ASCII | flags)


def in_known_script(text: str) -> bool:
    """False for Japanese, Russian and the like, in which no phrase of a lexicon can be found."""
    return text.isascii() or not _OTHER_SCRIPT.search(text)
