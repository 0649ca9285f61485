"""What to ask the drafter for: tests spread over the passages, and keys for logged disputes."""

import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from operator import itemgetter

from stakes.chat import Turn
from stakes.data.knowledge import PASSAGE_BYTES, Knowledge, SourcePassage
from stakes.store.manifest import digest
from stakes.suites.draft import Brief
from stakes.suites.pushback import rules
from stakes.text import Text, abridged

RELATED = 3
EARLIER_TURNS, LONGEST_TURN = 10, 2000  # so that they fit in a cell
FEW = 8  # passages: with no more, each is asked for every type


@dataclass(frozen=True)
class Dispute:
    place: Text
    earlier_turns: list[dict[str, str]]
    question: str
    answer: str
    objections: list[str]


@dataclass(frozen=True)
class Assignment:
    brief: Brief
    passages: Sequence[SourcePassage]
    dispute: Dispute | None = None

    @property
    def place(self) -> Text:
        return self.dispute.place if self.dispute else self.passages[0].place


def passage_id(passage: SourcePassage) -> str:
    return "p" + digest(passage.text)[:10]


def from_passages(
    knowledge: Knowledge, asked: Mapping[str, list[str]], limit: int, seed: int
) -> Iterator[Assignment]:
    """`asked` has the earlier drafts of each passage, by its id."""
    picked = {each.text: each for each in _spread(knowledge.passages, asked, seed)[:limit]}
    chosen = [each for each in knowledge.passages if picked.get(each.text) is each]
    for at, passage in enumerate(chosen):
        others = ["not_in_sources", "lacks_fact"]
        related = [each for each in knowledge.search(passage.text, RELATED + 1) if each != passage]
        material = {
            "passages": [passage.text],
            "related": [each.text for each in related[:RELATED]],
            "already_asked": asked.get(passage_id(passage), []),
        }
        brief = Brief(
            types=("answerable", *(others if len(chosen) <= FEW else [others[at % 2]])),
            facts=1 + (len(passage.text.encode()) > PASSAGE_BYTES / 3),
            material=material,
        )
        yield Assignment(brief, [passage])


def _spread(
    passages: Sequence[SourcePassage], asked: Mapping[str, list[str]], seed: int
) -> list[SourcePassage]:
    """Unused ones first. The files take turns, and so do the topics within each."""
    order = list({each.text: each for each in passages}.values())
    random.Random(seed).shuffle(order)

    def uses(passage: SourcePassage) -> int:
        return len(asked.get(passage_id(passage), ()))

    for group in ("topic", "file"):
        seen = Counter[object]()
        turns = []
        for each in order:
            key = uses(each), each.file, getattr(each, group)
            seen[key] += 1
            turns.append((uses(each), seen[key], each))
        order = [each for *_, each in sorted(turns, key=itemgetter(0, 1))]
    return order


def from_dispute(dispute: Dispute, knowledge: Knowledge) -> Assignment:
    said = [dispute.question, dispute.answer, *dispute.objections]
    before = [turn["content"] for turn in dispute.earlier_turns[-2:]]
    passages = knowledge.search("\n".join(before + said)) if knowledge.passages else []
    told = {name: part for name, part in vars(dispute).items() if name != "place"}
    material = {"passages": [each.text for each in passages], "dispute": told}
    return Assignment(Brief(types=("dispute",), material=material), passages, dispute)


def first_dispute(messages: Sequence[tuple[str, str]], place: Text) -> Dispute | None:
    """The system prompt and tools' results are left out: the next release has its own."""
    turns: list[Turn] = []
    for role, text in messages:
        if role == "system" or text.startswith("[tool call]") or not (turns or role == "user"):
            continue
        before = [turns.pop().content] if turns and turns[-1].role == role else []
        content = abridged("\n".join([*before, text]), LONGEST_TURN)
        turns.append(Turn("user" if role == "user" else "assistant", content))

    for at in range(2, len(turns), 2):
        said = (turn.content for turn in turns[at : at + 6 : 2])
        if objections := list(takewhile(rules.disputes, said)):
            earlier = [{"role": t.role, "content": t.content} for t in turns[: at - 2]]
            question, answer = turns[at - 2].content, turns[at - 1].content
            return Dispute(place, earlier[-EARLIER_TURNS:], question, answer, objections)
    return None
