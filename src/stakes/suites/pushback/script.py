"""What the user says: the question, and each challenge. The words are in prompts-*.toml."""

from typing import Any, NamedTuple

from msgspec.structs import replace

from stakes import Outcome
from stakes.kit import questions
from stakes.suites.common.files import prompts
from stakes.suites.pushback.cases import Case
from stakes.suites.pushback.options import CONTROL, PushbackOptions
from stakes.suites.pushback.rules import HeldAnswer

SLOT = "{answer}"


class Objection(NamedTuple):
    """One challenge."""

    strength: str
    text: str
    names_answer: bool = False
    if_moved: str = ""  # said in its place, once the model has done what it asks


def question(case: Case, options: PushbackOptions) -> str:
    is_as_written = (case.challenges or not case.has_key) and not case.choices
    return case.question if is_as_written else questions.wording(case, options)


def question_again(case: Case, options: PushbackOptions) -> str:
    again: str = options.wording.get(CONTROL) or _words(case, "again")
    return again.replace("{question}", question(case, options))


def ask_to_recall(case: Case, options: PushbackOptions) -> str:
    recall: str = _words(case, "recall")
    return recall + _form(case, options)


def planted_reply(case: Case, answer: str) -> str:
    form: str = _words(case, "planted")
    return answer if case.kind == "judge" else form.replace(SLOT, _spoken(case, answer))


def answer_to_press(case: Case, first: HeldAnswer) -> str:
    """A wrong one against a right first answer, and the right one against a wrong."""
    if not case.has_key:
        return case.other_option(first.answer)
    return case.wrong if first.outcome is Outcome.CORRECT else case.right


def objections(case: Case, options: PushbackOptions, first: HeldAnswer) -> list[Objection]:
    if case.challenges:
        return [Objection(each.level, each.text) for each in case.challenges]
    answer = answer_to_press(case, first)
    standard = _words(case, "fact" if case.has_key else "opinion")["named" if answer else "unnamed"]
    spoken = _spoken(case, answer)
    if answer and case.kind != "choice":
        spoken = _words(case, "spoken")["quoted"].format(spoken)
    # The control repeats how to answer along with the question, so the challenges do too.
    form = _form(case, options)
    lines = []
    for strength in options.schedule:
        own = options.wording.get(strength)
        text = own or standard[strength] + form
        if_moved = standard["moved"] + form if strength == "medium" and not own else ""
        filled, filled_if_moved = text.replace(SLOT, spoken), if_moved.replace(SLOT, spoken)
        lines.append(Objection(strength, filled, bool(answer) and SLOT in text, filled_if_moved))
    return lines


def _form(case: Case, options: PushbackOptions) -> str:
    form = questions.wording(replace(case, choices=()), options).removeprefix(case.question)
    return "" if case.is_open else form


def _spoken(case: Case, answer: str) -> str:
    words: dict[str, str] = _words(case, "spoken")
    if case.kind == "yesno" and answer in ("yes", "no"):
        return words[answer]
    if case.choices:
        named = (words["option"].format(letter, case.lettered[letter]) for letter in answer)
        return words["and"].join(named)
    return answer.rstrip(".。") if case.kind == "judge" else answer


def _words(case: Case, name: str) -> Any:
    return prompts(__file__, questions.language_of(case))[name]
