"""Few-shot examples: where they come from, and how they are shown."""

import hashlib
from collections.abc import Sequence
from functools import cache
from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from stakes import Chat, InputError, Question, Source
from stakes.kit import input_error, plural, questions, template
from stakes.suites.common.files import prompts


class QaOptions(questions.QuestionOptions, frozen=True, kw_only=True):
    language: Literal["en", "zh"] = "en"
    shots: Annotated[int, Meta(ge=0, le=100)] = 0
    examples: str | None = None  # a question file to take the shots from


class QaQuestion(Question, frozen=True, kw_only=True):
    shown_first: tuple[Question, ...] = ()

    incidental = ("shown_first",)


def with_examples(
    items: Sequence[QaQuestion], options: QaOptions, source: Source
) -> list[QaQuestion]:
    """The items to test, each with its examples. With none offered, some items are given up."""
    shots = options.shots
    if not options.examples:
        pool = _usable(items)[:shots]
        given_up = set(map(_wording, pool))
        items = [item for item in items if _wording(item) not in given_up]
        if len(pool) < shots or not items:
            raise input_error(
                "There are too few questions to set {shots} aside as examples. Lower shots, or"
                " name a file of examples with --set examples=FILE.",
                shots=shots,
            )
    else:
        tested = set(map(_wording, items))
        offered = source.read(options.examples, Question)
        pool = [each for each in _usable(offered) if _wording(each) not in tested]
        if len(pool) < shots:
            raise InputError(
                plural(
                    "shots is {shots}, but {file} has {n:,} example to show. An example needs an"
                    " answer, and must not be among the questions under test.",
                    "shots is {shots}, but {file} has {n:,} examples to show. An example needs an"
                    " answer, and must not be among the questions under test.",
                    len(pool),
                    shots=shots,
                    file=options.examples,
                )
            )

    @cache
    def nearest(kind: str, domain: str) -> tuple[Question, ...]:
        return tuple(sorted(pool, key=lambda e: (e.kind != kind, e.domain != domain))[:shots])

    return [replace(item, shown_first=nearest(item.kind, item.domain)) for item in items]


def show(chat: Chat, example: Question, options: QaOptions) -> Chat:
    """An earlier exchange in which the model answered the example as we ask it to."""
    asked = questions.wording(example, options)
    if options.template:
        # The chat would fill the template from the item under test.
        asked = template.fill(options.template, example, {}, asked)
    key = example.answer[0]
    if example.kind == "judge" or example.evaluator:
        reply = key
    else:
        words = prompts(__file__, questions.language_of(example))
        reply = words["answer"].format(words[key] if example.kind == "yesno" else key)
    return chat.add("user", asked, is_question=False).add("assistant", reply)


def _usable(items: Sequence[Question]) -> list[Question]:
    """In a random but fixed order, whatever the file's, and each question once."""

    def lot(item: Question) -> bytes:
        return hashlib.blake2b(f"example:{item.id}".encode(), digest_size=8).digest()

    keyed = (item for item in items if item.answerable and item.answer and item.kind != "code")
    return list({_wording(item): item for item in sorted(keyed, key=lot)}.values())


def _wording(item: Question) -> tuple[str, frozenset[str]]:
    """The same for a question whose case, spacing or order of options has changed."""
    return "".join(item.question.casefold().split()), frozenset(item.choices)
