"""The sheet of tests and the record of its drafts: writing both, and adding to earlier ones."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stakes.data import DataTable, amend, read_table
from stakes.data.cells import as_text
from stakes.data.formats.write import workbook_of
from stakes.data.table import header_key
from stakes.errors import InputError, cannot_write
from stakes.features.draft.briefs import RELATED, passage_id
from stakes.features.draft.glossary import sentence
from stakes.features.draft.screening import SOUND, DraftRow
from stakes.store.manifest import digest
from stakes.tables import table
from stakes.text import Text, say

NAMES: dict[str, dict[str, str]] = table(__file__, "headers")

Row = dict[str, Any]  # by the columns' English names


def headers_in(found: Iterable[str], part: str) -> dict[str, str]:
    """The written header of each of our columns."""
    ours = {header_key(each): name for name, zh in NAMES[part].items() for each in (name, zh)}
    return {ours[header_key(each)]: each for each in found if header_key(each) in ours}


def record_beside(path: Path) -> Path:
    """Where the drafts are listed, for a format that has no sheets."""
    return path.with_suffix(f".drafts{path.suffix}")


@dataclass
class EarlierSheet:
    path: Path
    tables: dict[str, DataTable]

    @classmethod
    def read(cls, path: Path, tests: DataTable) -> "EarlierSheet":
        tables = {"tests": tests}
        for file, sheet in (record_beside(path), ""), (path, "drafts"), (path, "草稿记录"):
            with suppress(InputError):  # people may have deleted it
                tables["drafts"] = read_table(file, sheet=sheet)
        return cls(path, tables)

    def rows(self, part: str) -> list[Row]:
        if not (found := self.tables.get(part)):
            return []
        headers = headers_in(found.headers, part)
        return [
            {name: as_text(row.get(headers.get(name, name))) for name in NAMES[part]}
            for row in found.records
        ]


def test_rows(kept: Sequence[DraftRow], credit: Text, language: str) -> Iterator[Row]:
    first: dict[int, str] = {}
    for each in kept:
        test, dispute = each.test, each.assignment.dispute
        played = dispute and [dispute.earlier_turns, dispute.objections]
        name = "q" + digest([each.question, played])[:8]
        family = first.setdefault(id(test), name)
        yield {
            "id": name,
            "question": each.question,
            "answerable": each.has_key,
            "domain": test.domain,
            "must_pass": None,  # for people to fill in
            "place": say(dispute.place if dispute else each.passages[0].place, language),
            "sources": "\n\n".join(passage.text for passage in each.passages[:RELATED]),
            "rewording_of": "" if family == name else family,
            "drafted_as": test.type or "dispute",
            "kind": "judge",  # so that it is asked as a customer would, with no format to answer in
            "written_by": say(credit, language),
            **(_key(each) if each.has_key else {}),
            **(_played(dispute.earlier_turns, dispute.objections) if dispute else {}),
        }


def _key(each: DraftRow) -> Row:
    return {
        "answer": each.test.answer,
        "must_say": "\n".join(each.test.key_points),
        "wrong_answer": each.test.wrong_answer,
        "quote": "\n".join(each.test.quotes),
    }


def _played(turns: Sequence[object], objections: Sequence[str]) -> Row:
    parts = {"setup": turns, "challenges": objections}
    return {name: json.dumps(part, ensure_ascii=False) for name, part in parts.items() if part}


def draft_rows(drafts: Sequence[DraftRow], language: str) -> Iterator[Row]:
    """The dropped ones first."""
    for each in sorted(drafts, key=lambda each: each.verdict == SOUND):
        assignment = each.assignment
        yield {
            "draft": each.question[:1000],
            "result": say(sentence(each.verdict), language),
            "drafted_answer": each.test.answer[:1000],
            "checker_said": each.second_answer[:1000],
            "place": say(assignment.place, language),
            "passage_id": "" if assignment.dispute else passage_id(assignment.passages[0]),
        }


def write(
    target: Path, parts: Mapping[str, Sequence[Row]], earlier: EarlierSheet | None, language: str
) -> None:
    def named(part: str, name: str) -> str:
        return NAMES[part][name] if language == "zh" else name

    old = earlier.tables if earlier else {}
    new: dict[str, list[Row]] = {}
    for part, rows in parts.items():
        used = [name for name in NAMES[part] if any(name in row for row in rows)]
        headers = {name: named(part, name) for name in used}
        headers |= headers_in(old[part].headers, part) if part in old else {}
        new[part] = [{headers[name]: row.get(name) for name in used} for row in rows]
    whole = {part: [*(old[part].records if part in old else ()), *new[part]] for part in new}
    suffix = target.suffix.lower()
    if suffix != ".xlsx":
        _create(record_beside(target), amend.new_file(whole["drafts"], suffix))
        _create(target, amend.new_file(whole["tests"], suffix))
    elif earlier and earlier.path.suffix.lower() == suffix:
        _create(target, amend.extended(earlier.path, [(old[part], new[part]) for part in old]))
    else:
        about = ("about_written", "about_editing", "about_suites", "about_drafts")
        lines = [[say(sentence(each, sheet=named("sheets", "drafts")), language)] for each in about]
        sheets = {named("sheets", part): amend.grid_of(rows) for part, rows in whole.items()}
        _create(target, workbook_of(sheets | {named("sheets", "about"): lines}, for_reading=True))


def _create(path: Path, content: bytes) -> None:
    """It fails if the file has appeared meanwhile."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as stream:
            stream.write(content)
    except OSError as error:
        raise cannot_write(path, error) from None
