"""Reading and writing a run folder. Everything in it is JSON, so it opens without any suite."""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
from filelock import FileLock
from msgspec.structs import astuple

from stakes.chat import Episode
from stakes.messages import Reply, Usage
from stakes.metrics import Measure
from stakes.outcomes import UNSCORED
from stakes.rows import Grade
from stakes.stats.estimators import Estimator
from stakes.store import database, sharing
from stakes.store.decision import Goal, Pick
from stakes.store.gate_rules import GateRules
from stakes.store.manifest import Limits, Manifest, Summary
from stakes.store.values import (
    Call,
    Label,
    Place,
    StoredBatch,
    StoredItem,
    StoredRun,
)

MODEL_ROLE = "model"

_encoder = msgspec.json.Encoder()
_episodes = msgspec.json.Decoder(sharing.StoredEpisode)
_grades = msgspec.json.Decoder(list[Grade])
_replies = msgspec.json.Decoder(Reply)
_usages = msgspec.json.Decoder(Usage)


def _json(value: object) -> str:
    return _encoder.encode(value).decode()


_calls = msgspec.json.Decoder(list[Call])
_HELD = {
    "reply": "coalesce((SELECT reply FROM calls AS c WHERE c.id = calls.held_by), calls.reply)",
    "held_by": "coalesce(calls.held_by, calls.id)",
}
_CALL_COLUMNS = ", ".join(_HELD.get(name, f"calls.{name}") for name in Call.__struct_fields__)
_CALL_JSON: dict[int, msgspec.json.Decoder[Any]] = {7: _replies, 9: _usages, 12: _usages}
_ADD_CALL = f"INSERT INTO calls VALUES (NULL{', ?' * len(Call.__struct_fields__)})"


def _call(record: Sequence[Any]) -> Call:
    fields = list(record)
    for place, decoder in _CALL_JSON.items():
        fields[place] = fields[place] and decoder.decode(fields[place])
    fields[7] = fields[7] and sharing.whole_reply(fields[7])
    return Call(*fields)


class Store:
    def __init__(self, folder: Path, db: sqlite3.Connection, lock: FileLock | None = None) -> None:
        self.folder = folder
        self._db = db
        self._lock = lock
        self._new_episodes: dict[tuple[int, str, int], tuple[str]] = {}
        self._new_rows: dict[tuple[int, str, int], tuple[bool, str]] = {}

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(folder, database.open_reader(folder))

    @classmethod
    def write(cls, folder: Path, wait: float = 0) -> Self:
        return cls(folder, *database.open_writer(folder, wait))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._lock:
            database.close_writer(self._db, self._lock)
        else:
            self._db.close()
        if isinstance(error, sqlite3.Error | msgspec.DecodeError):
            raise database.unusable(self.folder, error)

    def hold(self) -> None:
        """Before many small reads: lock the file once, until it is closed, and not for each."""
        self._db.execute("BEGIN")

    def commit_calls(self) -> None:
        """All but episodes and rows, which can be made again from the calls."""
        self._db.commit()

    def commit(self) -> None:
        for query, new in (
            ("REPLACE INTO episodes VALUES (?, ?, ?, ?)", self._new_episodes),
            ("REPLACE INTO rows VALUES (?, ?, ?, ?, ?)", self._new_rows),
        ):
            self._db.executemany(query, sorted(key + rest for key, rest in new.items()))
        self._db.commit()
        self._new_episodes.clear()
        self._new_rows.clear()

    # The folder as a whole

    def limits(self) -> Limits:
        return msgspec.json.decode(self._setting("limits", "{}"), type=Limits)

    def gate_rules(self) -> GateRules:
        return msgspec.json.decode(self._setting("gate", "{}"), type=GateRules)

    def goal(self) -> Goal | None:
        goal: Goal | None = msgspec.json.decode(self._setting("goal", "null"), type=Goal | None)
        return goal

    def pick(self) -> Pick | None:
        pick: Pick | None = msgspec.json.decode(self._setting("pick", "null"), type=Pick | None)
        return pick

    def scope(self) -> str:
        return self._setting("scope", "")

    def save_setting(self, name: str, value: str | msgspec.Struct | None) -> None:
        text = value if isinstance(value, str) else _json(value)
        self._db.execute("REPLACE INTO folder VALUES (?, ?)", (name, text))

    def _setting(self, name: str, default: str) -> str:
        found = self._db.execute("SELECT value FROM folder WHERE name = ?", (name,)).fetchone()
        return str(found[0]) if found else default

    # Runs

    def runs(self, *, retired: bool = False) -> list[StoredRun]:
        records = self._db.execute(
            "SELECT id, trial, retired, manifest, summary FROM runs"
            " WHERE retired <= ? ORDER BY trial, id",
            (retired,),
        )
        return [
            StoredRun(
                run,
                trial,
                bool(is_retired),
                msgspec.json.decode(manifest, type=Manifest),
                summary and msgspec.json.decode(summary, type=Summary),
            )
            for run, trial, is_retired, manifest, summary in records
        ]

    def add_run(self, manifest: Manifest, trial: int | None = None) -> int:
        added = self._db.execute("INSERT INTO runs (manifest) VALUES (?)", (_json(manifest),))
        run = added.lastrowid or 0
        self._db.execute("UPDATE runs SET trial = ? WHERE id = ?", (trial or run, run))
        return run

    def retire(self, run: int) -> None:
        self._db.execute("UPDATE runs SET retired = 1 WHERE id = ?", (run,))

    def save_manifest(self, run: int, manifest: Manifest) -> None:
        """Also forgets the summary: a run that is being changed has none that can be trusted."""
        self._db.execute(
            "UPDATE runs SET manifest = ?, summary = NULL WHERE id = ?", (_json(manifest), run)
        )

    def save_summary(self, run: int, summary: Summary, measures: Sequence[Measure]) -> None:
        self._save_estimators(run, [measure.estimator for measure in measures])
        self._db.execute("UPDATE runs SET summary = ? WHERE id = ?", (_json(summary), run))

    # Items

    def select_items(self, run: int, items: Iterable[StoredItem]) -> None:
        """Items of an earlier, larger selection stay, so that their episodes can be used again."""
        self._db.execute("UPDATE items SET selected = 0 WHERE run = ?", (run,))
        self._db.executemany(
            "REPLACE INTO items (run, position, id, unit, repeats, digest, item, extra, weight,"
            " others, selected) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 1)",
            ((run, position, *item) for position, item in enumerate(items)),
        )

    def items(self, run: int) -> list[StoredItem]:
        records = self._db.execute(
            "SELECT id, unit, repeats, digest, item, extra, weight, others FROM items"
            " WHERE run = ? AND selected ORDER BY position",
            (run,),
        )
        return list(map(StoredItem._make, records))

    def item_digests(self, run: int) -> dict[str, str]:
        """Of every item that the run has ever selected."""
        return dict(self._db.execute("SELECT id, digest FROM items WHERE run = ?", (run,)))

    # Calls

    def save_call(self, call: Call) -> int:
        fields = list(astuple(call))
        fields[7] = call.reply and sharing.stored_reply(Reply() if call.held_by else call.reply)
        for place in _CALL_JSON:
            fields[place] = fields[place] and _json(fields[place])
        return self._db.execute(_ADD_CALL, fields).lastrowid or 0

    def replies_by_key(self) -> dict[str, tuple[int, ...]]:
        """Kept in memory, as an index on random keys would write a page for every call."""
        found: dict[str, tuple[int, ...]] = {}
        for key, call in self._db.execute("SELECT key, id FROM calls WHERE reply IS NOT NULL"):
            found[key] = (*found.get(key, ()), call)
        return found

    def one_of(self, calls: Sequence[int], run: int) -> Call:
        """From that run, if it has one of them."""
        query = (
            f"SELECT {_CALL_COLUMNS} FROM calls WHERE id IN ({','.join('?' * len(calls))})"
            " ORDER BY run = ? DESC LIMIT 1"
        )
        return _call(self._db.execute(query, (*calls, run)).fetchone())

    def calls(self, run: int, trial: int) -> Iterator[Call]:
        """Every attempt for the run's items: the model's in its trial, and its own judges'."""
        records = self._db.execute(
            f"SELECT {_CALL_COLUMNS} FROM calls CROSS JOIN items"
            " ON items.run = :run AND items.id = calls.item"
            " WHERE selected AND calls.repeat < items.repeats"
            " AND calls.run = CASE role WHEN :model THEN :trial ELSE :run END ORDER BY calls.id",
            {"run": run, "trial": trial, "model": MODEL_ROLE},
        )
        return map(_call, records)

    def tool_run(self, key: str) -> tuple[str | None] | None:
        """None if the tool was never started. Its result is None until it has finished."""
        found = self._db.execute("SELECT result FROM tool_runs WHERE key = ?", (key,)).fetchone()
        return (found[0],) if found else None

    def save_tool_run(self, key: str, result: str | None) -> None:
        self._db.execute("REPLACE INTO tool_runs VALUES (?, ?)", (key, result))

    def recent_usage(self, run: int, role: str) -> list[Usage]:
        records = self._db.execute(
            "SELECT usage FROM calls WHERE run = ? AND role = ? AND reply IS NOT NULL"
            " AND usage IS NOT NULL ORDER BY id DESC LIMIT 5000",
            (run, role),
        )
        return [_usages.decode(usage) for (usage,) in records]

    def is_void(self, run: StoredRun) -> bool:
        """Whether it holds no reply at all, and awaits none."""
        query = (
            "SELECT 1 FROM episodes WHERE run = :trial UNION ALL"
            " SELECT 1 FROM calls WHERE run = :trial AND reply IS NOT NULL LIMIT 1"
        )
        if self._db.execute(query, {"trial": run.trial}).fetchone():
            return False
        return all(call.run != run.trial for batch in self.batches() for call in batch.calls)

    def spent(self) -> float:
        """Dollars paid for the runs that are not retired, or set aside for batches under way."""
        query = (
            "SELECT total(cost) FROM calls WHERE NOT shared AND run IN"
            " (SELECT id FROM runs WHERE NOT retired"
            " UNION SELECT trial FROM runs WHERE NOT retired)"
        )
        return float(self._db.execute(query).fetchone()[0]) + sum(b.cost for b in self.batches())

    # Batches

    def batches(self) -> list[StoredBatch]:
        records = self._db.execute("SELECT tag, remote, at, lines FROM batches ORDER BY at")
        return [StoredBatch._make([*r[:3], _calls.decode(r[3])]) for r in records]

    def save_batch(self, batch: StoredBatch) -> None:
        """On the disk at once, as a power cut must not lose a whole batch."""
        self._db.execute("REPLACE INTO batches VALUES (?, ?, ?, ?)", (*batch[:3], _json(batch[3])))
        self._db.commit()
        self._db.execute("PRAGMA wal_checkpoint(PASSIVE)")

    def end_batch(self, tag: str, calls: Iterable[Call]) -> list[int]:
        """The ids of its calls, which take its place."""
        with self._db:
            self._db.execute("DELETE FROM batches WHERE tag = ?", (tag,))
            return list(map(self.save_call, calls))

    # Episodes and rows. They wait in memory for `commit`: ids come in no order, so each that was
    # written alone would rewrite two pages.

    def save_episode(
        self, trial: int, item: str, repeat: int, episode: Episode, replies: Mapping[int, Reply]
    ) -> None:
        self._new_episodes[trial, item, repeat] = (_json(sharing.stored_episode(episode, replies)),)

    def episode(self, trial: int, item: str, repeat: int) -> Episode | None:
        record = self._db.execute(
            "SELECT episode FROM episodes WHERE run = ? AND item = ? AND repeat = ?",
            (trial, item, repeat),
        ).fetchone()
        return sharing.whole_episode(_episodes.decode(record[0]), self._reply) if record else None

    def _reply(self, call: int) -> Reply:
        found = self._db.execute("SELECT reply FROM calls WHERE id = ?", (call,)).fetchone()
        return sharing.whole_reply(_replies.decode(found[0] if found else ""))

    def played(self, trial: int) -> set[tuple[str, int]]:
        return set(self._db.execute("SELECT item, repeat FROM episodes WHERE run = ?", (trial,)))

    def save_grades(
        self,
        run: int,
        item: str,
        repeat: int,
        grades: Sequence[Grade],
        replies: Mapping[int, Reply],
    ) -> None:
        """Raises where they could not be stored, or not be read back."""
        text = _json([sharing.stored_grade(grade, replies) for grade in grades])
        scored = all(grade.outcome not in UNSCORED for grade in _grades.decode(text))
        self._new_rows[run, item, repeat] = scored, text

    def grades(self, run: int, item: str, repeat: int) -> list[Grade] | None:
        record = self._db.execute(
            "SELECT grades FROM rows WHERE run = ? AND item = ? AND repeat = ?", (run, item, repeat)
        ).fetchone()
        return self._grades(record[0]) if record else None

    def all_grades(self, run: int) -> Iterator[tuple[int, str, int, list[Grade]]]:
        """The position and id of the item, the repeat and the grades, in the items' order."""
        records = self._db.execute(
            "SELECT position, id, repeat, grades FROM items JOIN rows"
            " ON rows.run = items.run AND rows.item = items.id"
            " WHERE items.run = ? AND selected AND repeat < repeats ORDER BY position, repeat",
            (run,),
        )
        return ((at, item, n, self._grades(grades)) for at, item, n, grades in records)

    def _grades(self, text: str) -> list[Grade]:
        return [sharing.whole_grade(grade, self._reply) for grade in _grades.decode(text)]

    def scored(self, run: int) -> set[tuple[str, int]]:
        query = "SELECT item, repeat FROM rows WHERE run = ? AND scored"
        return set(self._db.execute(query, (run,)))

    # People's labels

    def labels(self, trial: int) -> list[Label]:
        """All that were ever given, the oldest first."""
        records = self._db.execute(
            "SELECT item, repeat, branch, turn, rubric, sampled, label, person, final"
            " FROM labels WHERE trial = ? ORDER BY id",
            (trial,),
        )
        return [Label(Place(*record[:4]), *record[4:]) for record in records]

    def save_labels(self, labels: Iterable[tuple[int, Label]]) -> None:
        """Each with its trial. All are saved, or none."""
        with self._db:
            self._db.executemany(
                "INSERT INTO labels (at, trial, item, repeat, branch, turn, rubric, sampled, label,"
                " person, final) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                ((time.time(), trial, *label.place, *label[1:]) for trial, label in labels),
            )

    # Estimators, in the order of the summary's metrics. Most share columns, kept once each.

    def _save_estimators(self, run: int, estimators: Sequence[Estimator]) -> None:
        numbers: dict[tuple[str, bytes], int] = {}

        def keep(column: Any) -> Any:
            if isinstance(column, np.generic):
                return column.item()
            key = (column.dtype.name, column.tobytes())
            if key not in numbers:
                numbers[key] = len(numbers)
                entry = (run, numbers[key], column.dtype.name, _json(column.tolist()))
                self._db.execute("INSERT INTO columns VALUES (?, ?, ?, ?)", entry)
            return numbers[key]

        self._db.execute("DELETE FROM columns WHERE run = ?", (run,))
        text = msgspec.json.encode(estimators, enc_hook=keep).decode()
        self._db.execute("REPLACE INTO estimators VALUES (?, ?)", (run, text))

    def estimators(self, run: int) -> "StoredEstimators":
        query = "SELECT number, type, entries FROM columns WHERE run = ?"
        columns = {n: (kind, text) for n, kind, text in self._db.execute(query, (run,))}
        found = self._db.execute("SELECT estimators FROM estimators WHERE run = ?", (run,))
        return StoredEstimators((found.fetchone() or ["[]"])[0], columns)


class StoredEstimators:
    """Decoded one at a time, as a ranking needs only the first of hundreds."""

    def __init__(self, text: str, columns: dict[int, tuple[str, str]]) -> None:
        @cache
        def column(_: type, number: int) -> Any:
            kind, entries = columns[number]
            return np.array(msgspec.json.decode(entries), dtype=kind)

        self._texts = msgspec.json.decode(text, type=list[msgspec.Raw])
        self._decoder = msgspec.json.Decoder(Estimator, dec_hook=column)

    def __getitem__(self, place: int) -> Estimator:
        estimator: Estimator = self._decoder.decode(self._texts[place])
        return estimator
