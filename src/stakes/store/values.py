"""What a store holds, as values: runs, items, labels, calls and batches."""

from typing import NamedTuple

import msgspec

from stakes.messages import Reply, Usage
from stakes.store.manifest import Manifest, Summary, digest


class StoredRun(NamedTuple):
    id: int
    trial: int
    retired: bool
    manifest: Manifest
    summary: Summary | None


class StoredItem(NamedTuple):
    id: str
    unit: str
    repeats: int
    digest: str
    item: str  # JSON
    extra: str  # JSON: the other columns that the user's template names
    weight: float
    others: str = "null"  # JSON: the columns that nothing read


class Place(NamedTuple):
    """One reply of a trial."""

    item: str
    repeat: int
    branch: str
    turn: int


class Label(NamedTuple):
    place: Place
    rubric: str
    sampled: bool  # drawn at random, rather than picked by what the grader said
    label: str
    person: str
    final: bool = False  # it settles a dispute between reviewers


class Call(msgspec.Struct, frozen=True, gc=False):
    """One attempt. It holds a reply or an error, and only a reply is ever replayed."""

    run: int
    role: str
    key: str
    item: str
    repeat: int
    at: float
    attempt: int = 0
    reply: Reply | None = None
    error: str | None = None
    usage: Usage | None = None
    cost: float | None = None  # as counted toward the budget
    shared: bool = False
    guess: Usage | None = None  # the tokens paid for, where the endpoint did not say
    batched: bool = False
    held_by: int | None = None  # once stored, the id of the call that holds its reply


SAID_AGAIN = "again:"


def said_again_key(first_reply: str) -> str:
    """For a call that repeats a turn in a bot's new session, and is never replayed."""
    return SAID_AGAIN + digest(first_reply)


class StoredBatch(NamedTuple):
    """A batch that is under way, or may be."""

    tag: str  # ours
    remote: str  # the provider's id, once it is known
    at: float
    calls: list[Call]  # with no outcome yet, and with the cost that is set aside for each

    @property
    def cost(self) -> float:
        return sum(call.cost or 0 for call in self.calls)
