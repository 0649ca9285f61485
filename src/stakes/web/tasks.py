"""What the page shows and asks. All of it reaches the browser, so it must hold nothing to hide."""

from itertools import takewhile

from msgspec import Struct

from stakes.text import Text


class Panel(Struct, frozen=True):
    """A text, or a conversation as (role, text) pairs."""

    title: Text
    text: Text = ""
    turns: list[tuple[str, str]] = []
    half: bool = False  # stands beside its neighbour where there is room


class FormChoice(Struct, frozen=True):
    """Its key is its place: 1 to 9, and then a to z."""

    value: str  # what is saved
    name: Text
    about: Text = ""


class FormQuestion(Struct, frozen=True):
    name: str
    text: Text
    choices: list[FormChoice]


class Task(Struct):
    panels: list[Panel]
    questions: list[FormQuestion]
    answers: dict[str, str] = {}  # given so far, by the question's name
    distinct: bool = False  # a choice answers one question only, and an earlier question keeps it

    @property
    def done(self) -> bool:
        return all(question.name in self.answers for question in self.questions)

    def with_answer(self, name: str, value: str) -> dict[str, str] | None:
        """Its answers once this one is given, or None if that is no choice here."""
        if not any(q.name == name and c.value == value for q in self.questions for c in q.choices):
            return None
        earlier = takewhile(lambda question: question.name != name, self.questions)
        if self.distinct and any(self.answers.get(each.name) == value for each in earlier):
            return None
        kept = {k: v for k, v in self.answers.items() if not (self.distinct and v == value)}
        return kept | {name: value}
