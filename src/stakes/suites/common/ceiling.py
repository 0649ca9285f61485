"""A run that is too easy to tell good models apart says so, and gives the next command."""

from collections.abc import Iterator

from stakes.suites.common.sentences import note, sentence
from stakes.views import Finding

CEILING = 0.95
ENOUGH = 20  # replies: fewer may all be right by luck
DRAFT_MORE = "stakes draft FAQ -m MODEL --write FILE"


def at_ceiling(right: int, among: int, command: str) -> Iterator[Finding]:
    if among >= ENOUGH and right >= CEILING * among:
        yield note(sentence("at_ceiling", right=right, among=among, command=command))


def next_run(suite: str, language: str, *settings: str) -> str:
    chosen = settings if language == "en" else (*settings, f"language={language}")
    return " ".join([f"stakes run {suite} -m MODEL", *(f"--set {each}" for each in chosen)])
