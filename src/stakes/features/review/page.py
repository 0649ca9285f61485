"""The page on which a person labels replies."""

from collections.abc import Sequence

from stakes.features.review.glossary import name_of
from stakes.features.review.requests import LabelRequest, earlier_answers
from stakes.suite import Rubric
from stakes.text import phrase
from stakes.web import FormChoice, FormQuestion, Panel, Task, serve

_BLIND = phrase(
    "Label each reply by your own judgement. You see neither the grade nor the model's name."
)
_PICKED = phrase(
    "These replies were picked by their grade, so your labels check it but correct no rate."
)
_GUESSED = phrase(
    "The rules could only guess at these replies. Your label takes the place of the guess."
)


def ask(requests: Sequence[LabelRequest], language: str, port: int) -> None:
    def save(index: int, answers: dict[str, str]) -> None:
        request = requests[index]
        request.run.store.save_labels(request.label(*answer) for answer in answers.items())

    are_guesses = all(request.place in request.run.guessed for request in requests)
    serve(
        list(map(_task, requests, earlier_answers(requests))),
        save,
        title=phrase("Review"),
        intro=_BLIND if requests[0].sampled else _GUESSED if are_guesses else _PICKED,
        language=language,
        port=port,
    )


def _task(request: LabelRequest, answers: dict[str, str]) -> Task:
    turns, references = request.material()
    panels = [Panel(phrase("Conversation"), turns=turns), *(Panel(*r) for r in references)]
    return Task(panels, [_question(request.run.rubrics[name]) for name in request.rubrics], answers)


def _question(rubric: Rubric) -> FormQuestion:
    choices = [
        FormChoice(label, name_of(label), meaning) for label, meaning in rubric.labels.items()
    ]
    return FormQuestion(rubric.name, rubric.question, choices)
