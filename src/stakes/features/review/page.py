"""The page on which a person labels replies."""

from collections.abc import Sequence

from stakes.features.review.glossary import name_of, sentence
from stakes.features.review.requests import LabelRequest
from stakes.results.labels import UNNAMED
from stakes.store.records import Store
from stakes.suite import Rubric
from stakes.text import phrase
from stakes.web import FormChoice, FormQuestion, Panel, Task, serve

WAIT = 10  # seconds for another reviewer's save to end


def ask(requests: Sequence[LabelRequest], language: str, port: int) -> None:
    """The folder is held only while a label is saved, so that several can review at once."""
    tasks, first = list(map(_task, requests)), requests[0]
    folder = first.run.store.folder

    def save(index: int, answers: dict[str, str]) -> None:
        with Store.write(folder, WAIT) as store:
            new = answers.items() - tasks[index].answers.items()
            store.save_labels(requests[index].label(*answer) for answer in new)

    if first.final:
        intro = sentence("settling")
    elif first.sampled:
        intro = sentence("blind")
    else:
        are_guesses = all(request.place in request.run.guessed for request in requests)
        intro = sentence("guessed") if are_guesses else sentence("picked")
    by = folder, "" if first.person == UNNAMED else first.person
    serve(tasks, save, title=phrase("Review"), by=by, intro=intro, language=language, port=port)


def _task(request: LabelRequest) -> Task:
    turns, references = request.material()
    panels = [Panel(phrase("Conversation"), turns=turns), *(Panel(*r) for r in references)]
    questions = [_question(request.run.rubrics[name]) for name in request.rubrics]
    return Task(panels, questions, request.answers)


def _question(rubric: Rubric) -> FormQuestion:
    choices = [
        FormChoice(label, name_of(label), meaning) for label, meaning in rubric.labels.items()
    ]
    return FormQuestion(rubric.name, rubric.question, choices)
