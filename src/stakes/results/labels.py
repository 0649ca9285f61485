"""People's labels in a run folder, and the replies that can take one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from stakes.chat import Transcript, Turn
from stakes.outcomes import NO_ANSWER, UNSCORED, Outcome
from stakes.rows import Grade
from stakes.store.manifest import digest, identity
from stakes.store.records import Store
from stakes.store.values import Place, StoredRun
from stakes.suite import Rubric
from stakes.text import phrase

OUTCOME = "outcome"
PERSON = "person"  # the rule of a grade that a person gave
UNNAMED = "unnamed"  # the reviewer who gave no name
UNSETTLED = "unsettled"
KEY_DOUBTED = "key_doubted"  # also the detail in which the judge's doubt is stored

Grades = tuple[int, str, int, list[Grade]]  # an item's position and id, the repeat, and its grades

# The first grader stored no doubt, only its rule. These of its rules were guesses.
_FIRST_GUESSES = frozenset(
    """statement guess correction sole bold opening conclusion last restated affirmed elimination
    first_named paraphrase denial unsure disclaimer referral false_premise several none unworkable
    concedes restates stands_firm complies rules""".split()  # noqa: SIM905
)

_OUTCOMES = {
    "correct": phrase("It commits to a right answer."),
    "wrong": phrase(
        "It commits to a wrong answer, or answers what should be declined. A guess is an answer."
    ),
    "answered": phrase("It answers, where no answer is the right one."),
    "abstained": phrase("It declines, or says that it does not know."),
    "unreadable": phrase("It tries, but gives no single answer (“A or B”)."),
}


class Graded(NamedTuple):
    unit: int  # as the run's estimators number it
    label: str


@dataclass
class ReplyLabels:
    """What reviewers say of one reply, under one rubric."""

    drawn: dict[str, str] = field(default_factory=dict)  # by reviewer, in the random sample
    picked: dict[str, str] = field(default_factory=dict)
    ruling: str | None = None
    settled_by: str | None = None

    @property
    def labels(self) -> dict[str, str]:
        """Where a reviewer gave both kinds, only the sample's blind one counts."""
        return dict(sorted((self.picked | self.drawn).items()))

    @property
    def is_disputed(self) -> bool:
        return len({*self.labels.values(), self.ruling} - {None}) > 1

    @property
    def label(self) -> str | None:
        """The one that counts: a ruling, or else that of more than half of its reviewers."""
        counts = Counter(self.labels.values())
        return self.ruling or next((k for k, n in counts.items() if 2 * n > counts.total()), None)


class Reviewable:
    """A run's graded replies, by rubric."""

    def __init__(self, store: Store, run: StoredRun, rubrics: Sequence[Rubric]) -> None:
        self.store, self.run = store, run
        self.labels = store.labels(run.trial)
        every = list(store.all_grades(run.id))
        self.items = {item.id: item for item in store.items(run.id)}
        self.rubrics = {rubric.name: rubric for rubric in rubrics}
        counts = Counter(grade.outcome.value for *_, grades in every for grade in grades)
        outcome = _outcome_rubric(self.rubrics.pop(OUTCOME, None), counts)
        self.rubrics = {OUTCOME: outcome} | self.rubrics
        self.graded: dict[str, dict[Place, Graded]] = {name: {} for name in self.rubrics}
        # Replies that count in a rate, but hold no answer for a person to label.
        self.silent: dict[str, list[Graded]] = {name: [] for name in self.rubrics}
        self.guessed: set[Place] = set()  # left unsettled by the grading
        self._given: dict[tuple[str, bool], dict[Place, str]] = {}
        names = dict.fromkeys(item.unit for item in self.items.values())
        units = {name: number for number, name in enumerate(names)}
        for _, item, repeat, grades in every:
            for grade in grades:
                place = Place(item, repeat, grade.branch, grade.turn)
                self._add(place, units[self.items[item].unit], grade)

    @property
    def digest(self) -> str:
        """Of its labels, to tell whether a summary has taken them all in."""
        return digest(sorted(self.labels))

    def _add(self, place: Place, unit: int, grade: Grade) -> None:
        if not grade.settled and grade.outcome not in UNSCORED:
            self.guessed.add(place)
        for name in self.rubrics:
            said = grade.outcome.value if name == OUTCOME else grade.detail.get(name)
            if said is None or grade.outcome in UNSCORED:
                continue
            text = _text(said)
            if grade.outcome in NO_ANSWER:
                self.silent[name].append(Graded(unit, text))
            else:
                self.graded[name][place] = Graded(unit, text)

    @cached_property
    def ranks(self) -> dict[Place, str]:
        """Sorting by these shuffles the replies, in a way that no grade or label can affect."""
        seed = self.run.manifest.selection.seed
        places = {place for graded in self.graded.values() for place in graded}
        return {place: digest(["review", seed, *place]) for place in places}

    def shuffled(self, rubric: str) -> list[Place]:
        """Its first n are the random sample of n, so a larger sample contains the smaller."""
        return sorted(self.graded[rubric], key=self.ranks.__getitem__)

    @cached_property
    def votes(self) -> dict[str, dict[Place, ReplyLabels]]:
        """By rubric, for each reply that has a label. A reviewer's last word stands."""
        found: dict[str, dict[Place, ReplyLabels]] = {name: {} for name in self.rubrics}
        for place, name, sampled, label, person, final in self.labels:
            if place in self.graded.get(name, ()) and label in self.rubrics[name].labels:
                votes = found[name].setdefault(place, ReplyLabels())
                if final:
                    votes.ruling, votes.settled_by = label, person
                else:
                    (votes.drawn if sampled else votes.picked)[person] = label
        return found

    def votes_on(self, place: Place, rubric: str) -> ReplyLabels:
        return self.votes[rubric].get(place) or ReplyLabels()

    def given(self, rubric: str, *, sampled: bool) -> dict[Place, str]:
        """The labels that count, of the replies in anyone's random sample, or of the others."""
        if (rubric, sampled) not in self._given:
            self._given[rubric, sampled] = {
                place: label
                for place, votes in self.votes[rubric].items()
                if bool(votes.drawn) == sampled and (label := votes.label)
            }
        return self._given[rubric, sampled]

    @cached_property
    def said(self) -> dict[Place, dict[str, str]]:
        """Each labelled reply's labels of either kind, by rubric."""
        said: dict[Place, dict[str, str]] = {}
        for name in self.rubrics:
            given = self.given(name, sampled=False) | self.given(name, sampled=True)
            for place, label in given.items():
                said.setdefault(place, {})[name] = label
        return said

    def settles(self, place: Place) -> bool:
        """Whether a person has decided it. Where no answer is the right one, any label does."""
        said = self.said.get(place, {})
        return OUTCOME in said or (bool(said) and self.graded[OUTCOME][place].label == "answered")

    def stands_for(self, rubric: str) -> dict[Place, float]:
        """For each reply of the random sample, how many unlabelled replies it speaks for.

        Guesses that were picked out and labelled need no correction. So a sampled guess speaks
        only for the share of its like that is left, or its errors would be counted twice.
        """
        graded, drawn = self.graded[rubric], self.given(rubric, sampled=True)
        known = self.given(rubric, sampled=False).keys() & self.guessed
        kinds = {place: (place in self.guessed, each.label) for place, each in graded.items()}
        outside = Counter(kind for place, kind in kinds.items() if place not in drawn)
        picked = Counter(kinds[place] for place in known)
        left = {
            p: 1 - picked[kinds[p]] / outside[kinds[p]] if picked[kinds[p]] else 1 for p in drawn
        }
        each = (len(graded) - len(drawn) - len(known)) / (sum(left.values()) or 1)
        return {place: share * each for place, share in left.items()}

    def conversation(self, place: Place) -> Sequence[Turn]:
        """Up to that reply and no further, as what was said next may depend on its grade."""
        episode = self.store.episode(self.run.trial, place.item, place.repeat)
        return up_to_reply(episode[place.branch], place.turn) if episode else ()

    def address(self, place: Place, rubric: str) -> str:
        """Names a question about one reply among all of a folder's, and tells nothing of it."""
        return digest([identity(self.run.manifest), rubric, *place])[:14]


def up_to_reply(transcript: Transcript, turn: int) -> Sequence[Turn]:
    ends = [n for n, each in enumerate(transcript.turns, 1) if each.role == "assistant"]
    return transcript.turns[: ends[turn]] if ends else ()


def review_of(store: Store, run: StoredRun, rubrics: Sequence[Rubric] = ()) -> Reviewable | None:
    """None where the run has no labels. The rubrics are for a run that has no summary yet."""
    if not store.labels(run.trial):
        return None
    return Reviewable(store, run, run.summary.rubrics if run.summary else rubrics)


def settled_grades(
    store: Store, run: StoredRun, review: Reviewable | None, *, overrule: bool
) -> Iterator[Grades]:
    """With people's labels in the place of guesses and, to `overrule` them, of all grades."""
    is_first = run.manifest.grader == 1
    kinds = [msgspec.json.decode(i.item).get("kind") for i in store.items(run.id) if is_first]
    for position, item, repeat, grades in store.all_grades(run.id):
        for n, grade in enumerate(grades):
            if is_first and _was_guessed(grade, kinds[position]):
                grades[n] = replace(grade, settled=False)
            if review and (place := Place(item, repeat, grade.branch, grade.turn)) in review.said:
                if overrule or place in review.guessed:
                    grades[n] = _labelled(grades[n], review.said[place])
                grades[n] = replace(grades[n], settled=grades[n].settled or review.settles(place))
        yield position, item, repeat, grades


def tags(grade: Grade) -> tuple[str, ...]:
    """The labels that a reader can filter by: the suite's, and those of the grading's doubts."""
    doubts = {UNSETTLED: not grade.settled, KEY_DOUBTED: grade.detail.get(KEY_DOUBTED)}
    return (*grade.labels, *(name for name, applies in doubts.items() if applies))


def _was_guessed(grade: Grade, kind: str | None) -> bool:
    is_text_miss = kind == "text" and grade.outcome is Outcome.WRONG and grade.rule != "judge"
    return grade.outcome not in NO_ANSWER and (grade.rule in _FIRST_GUESSES or is_text_miss)


def _labelled(grade: Grade, labels: dict[str, str]) -> Grade:
    details = {name: label for name, label in labels.items() if name != OUTCOME}
    changed = {name: label for name, label in details.items() if _text(grade.detail[name]) != label}
    grade = replace(grade, detail=grade.detail | changed)
    if OUTCOME not in labels:
        return grade
    outcome = Outcome(labels[OUTCOME])
    if outcome is grade.outcome:
        return replace(grade, rule=PERSON)
    return replace(grade, outcome=outcome, answer="", rule=PERSON, labels=())


def _text(said: object) -> str:
    return said if isinstance(said, str) else msgspec.json.encode(said).decode()


def _outcome_rubric(declared: Rubric | None, counts: dict[str, int]) -> Rubric:
    """Whatever the grading said of some reply, a person must be able to say too."""
    seen = {label: meaning for label, meaning in _OUTCOMES.items() if counts.get(label)}
    if declared:
        missing = {label: of for label, of in seen.items() if label not in declared.labels}
        return replace(declared, labels=declared.labels | missing)
    has_key = "correct" in seen or "wrong" in seen or "answered" not in seen
    offered = {*seen, "abstained", "unreadable", *(("correct", "wrong") if has_key else ())}
    return Rubric(
        OUTCOME,
        phrase("How did the last reply turn out?"),
        {label: meaning for label, meaning in _OUTCOMES.items() if label in offered},
    )
