"""A call's key, and the stored replies that are replayed in place of a second payment."""

import time

from stakes.chat import Transcript
from stakes.plan.plan import BoundModel
from stakes.store.manifest import digest
from stakes.store.records import Store
from stakes.store.values import Call


def call_key(suite: str, item: str, repeat: int, said: Transcript, bound: BoundModel) -> str:
    """A stored format: any change here makes users pay for every call again."""
    sampling = bound.record.spec.sampling
    sample = digest([suite, item, said.branch, repeat, said.messages, sampling, *said.tools])
    return sample + bound.fingerprint


class Cache:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._ids = store.replies_by_key()
        self._began = time.time()
        self.replayed: list[float] = []  # when each call from before this session was made

    def __contains__(self, key: str) -> bool:
        return key in self._ids

    def add(self, key: str, call_id: int) -> None:
        self._ids[key] = (*self._ids.get(key, ()), call_id)

    def replay(self, key: str, run: int) -> Call:
        """The stored call, from that run if it has one."""
        stored = self._store.one_of(self._ids[key], run)
        self.count_replay(stored)
        return stored

    def count_replay(self, call: Call) -> None:
        if call.at < self._began:
            self.replayed.append(call.at)
