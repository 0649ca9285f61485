"""Telling apart the files that were named: knowledge, logs, and a sheet that was drafted before."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path

from stakes.data import filters, logs, read_items, read_table
from stakes.data.documents import is_document
from stakes.data.knowledge import Knowledge, read_knowledge
from stakes.errors import InputError, error_at
from stakes.features.draft.briefs import Dispute, first_dispute
from stakes.features.draft.glossary import sentence
from stakes.features.draft.sheet import NAMES, EarlierSheet, headers_in
from stakes.text import Text, is_chinese


@dataclass
class DraftSources:
    knowledge: Knowledge = field(default_factory=lambda: Knowledge(()))
    disputes: list[Dispute] = field(default_factory=list)
    earlier: EarlierSheet | None = None
    notes: list[Text] = field(default_factory=list)

    @property
    def language(self) -> str:
        texts = [p.text for p in self.knowledge.passages] + [d.question for d in self.disputes]
        return "zh" if 2 * sum(map(is_chinese, texts)) > len(texts) else "en"

    def rows(self, part: str) -> list[dict[str, str]]:
        return self.earlier.rows(part) if self.earlier else []


def read_sources(paths: Sequence[Path], dates: str | None) -> DraftSources:
    found, documents = DraftSources(), []
    for path in dict.fromkeys(paths):
        table = None
        if not is_document(path.name):
            with suppress(InputError):  # which read_knowledge explains, unless it can read the file
                table = read_table(path, expect=[*NAMES["tests"], *NAMES["tests"].values()])
        if table and "drafted_as" in headers_in(table.headers, "tests"):
            if found.earlier:
                raise InputError(sentence("one_sheet", first=found.earlier.path, second=path))
            found.earlier = EarlierSheet.read(path, table)
        elif table and logs.is_log(table):
            _add_disputes(found, path, dates)
        else:
            documents.append(path)
    found.knowledge = read_knowledge(*documents)
    found.notes += found.knowledge.notes
    if not (documents or found.disputes):
        raise InputError(found.notes[-1] if found.notes else sentence("no_sources"))
    return found


def _add_disputes(found: DraftSources, path: Path, dates: str | None) -> None:
    log = read_items(path, logs.Logged, columns={})
    chats = list(zip(log.items, log.places, strict=True))
    if dates:
        try:
            chats = list(compress(chats, filters.passing([c.date for c in log.items], dates)))
        except ValueError as error:
            raise error_at("where.date", error) from None
    every = (first_dispute(logs.turns_of(chat.messages), place.wording) for chat, place in chats)
    disputes = list(filter(None, every))
    found.disputes += disputes
    found.notes += [
        *log.notes,
        sentence("disputes", file=log.name, some=len(disputes), n=len(chats)),
    ]
