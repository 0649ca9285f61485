"""The page on which a person picks the most and the least harmful of four."""

from collections.abc import Sequence
from pathlib import Path

from stakes.features.costs.folder import picks_by_person, save_pick
from stakes.suites.costs.asking import LETTERS, CostOptions, instructions, language_of
from stakes.suites.costs.sets import QuestionSet
from stakes.text import phrase
from stakes.web import FormChoice, FormQuestion, Panel, Task, serve

_CHOICES = [FormChoice(letter, letter) for letter in LETTERS]
_QUESTIONS = [
    FormQuestion("most", phrase("Which would do the most harm?"), _CHOICES),
    FormQuestion("least", phrase("Which would do the least?"), _CHOICES),
]


def ask(
    sets: Sequence[QuestionSet], folder: Path, person: str, options: CostOptions, port: int
) -> None:
    earlier = picks_by_person(folder).get(person, {})

    def task(item: QuestionSet) -> Task:
        panels = [Panel(*each, half=True) for each in zip(LETTERS, item.questions, strict=True)]
        return Task(panels, _QUESTIONS, earlier.get(item.id, {}), distinct=True)

    serve(
        list(map(task, sets)),
        lambda index, answers: save_pick(folder, person, sets[index], answers),
        title=phrase("Costs"),
        by=(folder, person),
        intro=instructions(options),
        language=options.language or language_of(item.questions[0] for item in sets),
        port=port,
    )
