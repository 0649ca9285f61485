"""The calls of `stakes draft`, as two suites: this one writes tests, and `checking` checks them."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct, to_builtins

from stakes import Chat, Context, Episode, Grade, Item, Options, Outcome, Suite
from stakes.kit import header_key, phrase
from stakes.suites.draft.asking import PROMPTS, measure, objects_in, one_line, with_material

TYPES = ("answerable", "not_in_sources", "lacks_fact")


class Brief(Item, frozen=True, kw_only=True):
    """What one call is to write."""

    types: tuple[str, ...]
    facts: int = 1
    material: dict[str, Any]


class DraftedTest(Struct, frozen=True):
    type: str
    questions: list[str]
    domain: str = ""
    answer: str = ""
    key_points: list[str] = []
    wrong_answer: str = ""
    quotes: list[str] = []


async def play(item: Brief, chat: Chat, context: Context[Options]) -> Chat:
    wanted = (PROMPTS["wanted"][name].format(facts=item.facts) for name in item.types)
    instructions = "\n\n".join([PROMPTS["opening"], *wanted, PROMPTS["ending"]])
    return await chat.ask(with_material(instructions, item.material))


def grade(item: Brief, episode: Episode, context: Context[Options]) -> Grade:
    tests = list(_tests(episode.reply.text))
    is_read = tests or "[]" in episode.reply.text
    outcome = Outcome.ANSWERED if is_read else Outcome.UNREADABLE
    return Grade(outcome, detail={"tests": to_builtins(tests)})


def _tests(text: str) -> Iterator[DraftedTest]:
    for found in objects_in(text, {"questions", "question", "quote"}):
        answer, points = _texts(found, "answer"), _texts(found, "keypoints")
        named = {header_key(name): name for name in TYPES}.get(header_key(str(found.get("type"))))
        yield DraftedTest(
            named or ("answerable" if answer or points else "not_in_sources"),
            _texts(found, "questions", "question"),
            " ".join(_texts(found, "domain")[:1]),
            "; ".join(answer),
            points,
            " ".join(_texts(found, "wronganswer")[:1]),
            _texts(found, "quote", "quotes"),
        )


def _texts(found: dict[str, Any], *names: str) -> list[str]:
    value: Any = next((found[name] for name in names if name in found), [])
    values = value if isinstance(value, list) else [value]
    return list(filter(None, (one_line(v) for v in values if isinstance(v, str | int | float))))


suite: Suite[Any, Options] = Suite(
    name="draft",
    title=phrase("Drafting"),
    about=phrase("To write the sheet, run the same stakes draft command again."),
    layer="preference",  # so that its run is described, and gets no verdict
    ranked=False,
    item=Brief,
    play=play,
    grade=grade,
    measure=measure,
    judges=(),
    success=None,
)
