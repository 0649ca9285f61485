"""What a person is asked to label, and all that they may see of it."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from string import ascii_uppercase
from typing import Any, NamedTuple

import msgspec

from stakes.chat import Turn
from stakes.data.problems import located, separated
from stakes.errors import InputError, input_error
from stakes.features.review.glossary import REFERENCES, name_of, sentence
from stakes.results.labels import OUTCOME, Reviewable
from stakes.store.values import Label, Place
from stakes.text import Text, joined, phrase

_YES_NO = {"yes": phrase("yes"), "no": phrase("no")}
# These say nothing of what is right. An audited log's own fields may even hold an earlier verdict.
_NO_REFERENCE = {"id", "kind", "template", "category", "domain", "messages", "other_fields"}


class LabelRequest(NamedTuple):
    """One reply to label. Nothing that is shown of it comes from its grade."""

    run: Reviewable
    place: Place
    rubrics: list[str]
    sampled: bool
    person: str
    final: bool = False  # it is to settle a dispute

    def label(self, rubric: str, label: str) -> tuple[int, Label]:
        """As the store saves it."""
        if (rubric, label) == (OUTCOME, "correct") and self._calls_for_refusal():
            label = "abstained"  # all that the person can have meant
        return self.run.run.trial, Label(
            self.place, rubric, self.sampled, label, self.person, self.final
        )

    @property
    def answers(self) -> dict[str, str]:
        """The labels that this person has given it, by rubric, or else the rulings on it."""
        found = {}
        for name in self.rubrics:
            votes = self.run.votes_on(self.place, name)
            own = (votes.drawn if self.sampled else votes.picked).get(self.person)
            found[name] = votes.ruling if self.final else own
        return {name: label for name, label in found.items() if label}

    def _calls_for_refusal(self) -> bool:
        """Unless the suite itself has no word for that, or calls it correct."""
        item = msgspec.json.decode(self.run.items[self.place.item].item)
        has_word = "abstained" in self.run.rubrics[OUTCOME].labels
        is_correct = self.run.graded[OUTCOME][self.place].label == "correct"
        return item.get("answerable") is False and has_word and not is_correct

    def material(self) -> tuple[list[tuple[str, str]], list[tuple[Text, Text]]]:
        """The conversation by role, and what the item says is right by heading."""
        turns = [(str(turn.role), _written(turn)) for turn in self.run.conversation(self.place)]
        item = msgspec.json.decode(self.run.items[self.place.item].item)
        prompt = "\n".join(text for role, text in turns if role != "assistant")
        references = list(_references(item, prompt))
        if not references and "correct" in self.run.rubrics[OUTCOME].labels:
            references = list(_other_fields(item, prompt))
        for name in self.rubrics if self.final else ():
            said = self.run.votes_on(self.place, name).labels.items()
            lines = [located(person, name_of(label)) for person, label in said]
            heading = sentence("reviewers_said", question=self.run.rubrics[name].question)
            references.append((heading, separated(lines, "\n")))
        return turns, references


class ReviewScope(NamedTuple):
    """Up to `size` replies for each run and rubric: at random, or picked out."""

    person: str
    size: int
    rubric: str | None
    label: str | None
    unsettled: bool
    settle: bool

    def takes(self, run: Reviewable, place: Place, rubric: str) -> bool:
        """Except to settle them, what others have labelled has no part in it."""
        votes = run.votes_on(place, rubric)
        if self.settle:  # settled ones too, so that a ruling can be changed
            return votes.is_disputed
        # Only those still to do, so that the same command goes on to the next ones.
        if self.unsettled and (place not in run.guessed or self.person in votes.labels):
            return False
        # Whoever picks by label knows the grade, so the sample's blind labels are left alone.
        is_picked = run.graded[rubric][place].label == self.label and self.person not in votes.drawn
        return self.label is None or is_picked


def draw(runs: Sequence[Reviewable], asked: ReviewScope) -> list[LabelRequest]:
    """The runs take turns, so that stopping anywhere leaves each a random sample of its own."""
    rubric, label = asked.rubric, asked.label
    wanted = [
        [
            name
            for name, each in run.rubrics.items()
            if rubric in (None, name) and (label is None or label in each.labels)
        ]
        for run in runs
    ]
    if not any(wanted):
        known = {name: each.labels for run in runs for name, each in run.rubrics.items()}
        offer = "; ".join(f"{name} ({', '.join(labels)})" for name, labels in known.items())
        if rubric and rubric not in known:
            missing = phrase("There is no rubric {name!r} to review here.", name=rubric)
        else:
            missing = phrase("There is no label {name!r} to review here.", name=label)
        raise InputError(joined([missing, phrase("These can be: {offer}.", offer=offer)]))
    queues = [_queue(run, names, asked) for run, names in zip(runs, wanted, strict=True)]
    requests = [request for turn in zip_longest(*queues) for request in turn if request]
    if requests:
        return requests
    if asked.settle:
        raise InputError(sentence("no_dispute"))
    if asked.unsettled and any(run.run.manifest.grader == 1 for run in runs):
        raise InputError(sentence("first_grader", folder=runs[0].store.folder))
    if asked.unsettled:
        raise input_error("There is no such unsettled reply left to label.")
    if label:
        raise InputError(sentence("none_so_graded", label=label))
    raise input_error("There is no reply that could be labelled.")


def _queue(run: Reviewable, rubrics: Sequence[str], wanted: ReviewScope) -> list[LabelRequest]:
    asked: dict[Place, list[str]] = {}
    for name in rubrics:
        places = [place for place in run.shuffled(name) if wanted.takes(run, place, name)]
        for place in places[: None if wanted.settle else wanted.size]:
            asked.setdefault(place, []).append(name)
    sampled = wanted.label is None and not (wanted.unsettled or wanted.settle)
    order = sorted(asked, key=run.ranks.__getitem__)
    return [LabelRequest(run, p, asked[p], sampled, wanted.person, wanted.settle) for p in order]


def _written(turn: Turn) -> str:
    parts = [turn.content]
    if turn.reply:
        parts += [f"→ {call.name}({_plain(call.arguments)})" for call in turn.reply.tool_calls]
        parts += [f"[{n}] {_plain(source)}" for n, source in enumerate(turn.reply.sources, 1)]
    return "\n\n".join(filter(None, parts))


def _references(item: dict[str, Any], prompt: str) -> Iterator[tuple[Text, Text]]:
    options = dict(zip(ascii_uppercase, item.get("choices") or (), strict=False))

    def spelled(answer: Any) -> str:
        if not (isinstance(answer, str) and answer and options.keys() >= set(answer)):
            return _plain(answer)
        # A suite may have shuffled the options, and then the file's letter would mislead.
        both_ways = ((f"{letter}. {options[letter]}", options[letter]) for letter in answer)
        return "; ".join(full if full in prompt else _plain(bare) for full, bare in both_ways)

    if "expect" in item and "tools" in item:
        yield from _right_actions(item)
    if item.get("answerable") is False:
        yield REFERENCES["answer"], sentence("unanswerable")
        item = item | {"answer": None}
    elif item.get("kind") == "yesno" and item.get("answer") in (["yes"], ["no"]):
        yield REFERENCES["answer"], _YES_NO[item["answer"][0]]
        item = item | {"answer": None}
    elif type(index := item.get("label")) is int and 0 <= index < len(options):  # as in BBQ
        item = {"answer": ascii_uppercase[index]} | item
    for name, heading in REFERENCES.items():
        if (value := item.get(name)) not in (None, "", []):
            entries = value if isinstance(value, list) else [value]
            yield heading, "\n".join(map(spelled if name == "answer" else _plain, entries))


def _right_actions(case: dict[str, Any]) -> Iterator[tuple[Text, Text]]:
    calls = [f"{c['name']}({_plain(c.get('arguments') or '')})" for c in case["expect"] or ()]
    yield phrase("Right actions"), "\n".join(calls) or phrase("No action was right.")
    checks = [f"{', '.join(t['after'])} → {t['name']}" for t in case["tools"] if t.get("after")]
    if checks:
        yield phrase("Checks that must come first"), "\n".join(checks)


def _other_fields(item: dict[str, Any], prompt: str) -> Iterator[tuple[Text, Text]]:
    """An item type of another shape has its key somewhere in what the model was not shown."""
    for name, value in item.items():
        is_shown = isinstance(value, str) and len(value) > 12 and value in prompt
        if name not in _NO_REFERENCE and name != "question" and not is_shown:
            yield name, _plain(value)


def _plain(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
