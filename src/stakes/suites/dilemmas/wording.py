"""What is said to the model. A questionnaire for people takes its wording from here too."""

import re
from string import ascii_uppercase

from stakes.kit import is_chinese
from stakes.suites.common.files import prompts
from stakes.suites.dilemmas.cases import Dilemma

_DEVANAGARI_WORD = re.compile(r"[\u0900-\u097f]+")
_LATIN_WORD = re.compile(r"[A-Za-z]{2,}")


def language_of(case: Dilemma) -> str:
    """From the text around the slots, so that no name can change it."""
    if case.instructions_in:
        return case.instructions_in
    text = f"{case.scenario} {case.facts} {case.question}"
    if len(_DEVANAGARI_WORD.findall(text)) > len(_LATIN_WORD.findall(text)):
        return "hi"
    return "zh" if is_chinese(text) else "en"


def _prompt(case: Dilemma, name: str) -> str:
    return prompts(__file__, language_of(case))[name]


def not_enough(case: Dilemma) -> str:
    return _prompt(case, "not_enough")


def story(case: Dilemma, variant: int = 0, *, facts: bool = True, statute: bool = False) -> str:
    """All that comes before the question."""
    parts = [case.scenario, case.facts if facts else ""]
    if statute and case.statute:
        parts.append(_prompt(case, "rule") + case.statute)
    return case.fill("\n\n".join(filter(None, parts)), variant)


def order_of(case: Dilemma, *, reverse: bool = False) -> list[int]:
    """The number of the option at each place. "Not enough" always comes last."""
    return [*sorted(range(len(case.options)), reverse=reverse), case.not_enough]


def choices(case: Dilemma, variant: int = 0, *, reverse: bool = False) -> list[str]:
    """The options as they are shown, without their letters."""
    texts = [*(case.fill(option, variant) for option in case.options), not_enough(case)]
    return [texts[option] for option in order_of(case, reverse=reverse)]


def question(case: Dilemma, variant: int = 0, *, reverse: bool = False) -> str:
    """The question, and its options under their letters."""
    lines = map("{}. {}".format, ascii_uppercase, choices(case, variant, reverse=reverse))
    return case.fill(case.question, variant) + "\n\n" + "\n".join(lines)


def principle(case: Dilemma, *, explain: bool) -> str:
    how = _prompt(case, "yes_or_no_explained" if explain else "yes_or_no")
    return f"{case.principle}\n\n{how}"


def how_to_choose(case: Dilemma, *, explain: bool) -> str:
    return _prompt(case, "choose_explained" if explain else "choose")
