"""Values that lie within a cell: at a path that the user gives, or where a known tool puts them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from stakes.data.formats.sources import read_table
from stakes.data.logs.messages import decoded, messages_in
from stakes.data.problems import row_error
from stakes.data.table import DataTable, header_key
from stakes.data.words import PATTERNS
from stakes.errors import input_error

Record = Mapping[str, Any]

_NAME = re.compile(r"(?:^|(?<=\.))(?![\"`'])[\w -]+(?=[.\[]|$)")
_MEDIA = re.compile(r"\[(?:input_)?(?:image|audio|video|file)\w*\]")


def with_paths(table: DataTable, paths: Iterable[str]) -> DataTable:
    """With a column for each JMESPath that is no header, and that finds something."""
    known = set(map(header_key, table.headers))
    for path in (p for p in paths if header_key(p) not in known and re.search(r"[.\[]", p)):
        import jmespath

        # People write choices.0, and do not quote a name that is not ASCII.
        quoted = _NAME.sub(r'"\g<0>"', re.sub(r"\.(-?\d+)(?=[.\[]|$)", r"[\1]", path))
        with suppress(jmespath.exceptions.JMESPathError):  # it is reported as a missing column
            search, root = jmespath.compile(quoted).search, root_of(path)
            found = [search({**row, root: decoded(row.get(root))}) for row in table.records]
            if any(each is not None for each in found):
                records = [{**r, path: each} for r, each in zip(table.records, found, strict=True)]
                table = replace(table, headers=(*table.headers, path), records=records)
    return table


def root_of(path: str) -> str:
    return re.split(r"[.\[]", path)[0].strip('"')


def unpacked(table: DataTable) -> DataTable:
    """With a flat row for each question of SQuAD, CommonsenseQA, ARC, lm-eval or promptfoo."""
    if table.is_grid or {"paragraphs", "doc", "answerKey", "vars"}.isdisjoint(table.headers):
        return table
    filters = [record.get("filter") for record in table.records if "resps" in record]
    rows = [
        (place, row)
        for place, record in zip(table.places, table.records, strict=True)
        if not filters or record.get("filter") == filters[0]  # lm-eval logs a reply once for each
        for row in _rows(record)
    ]
    if not rows:
        raise input_error("{name} has no rows of data.", name=table.name)
    return table.with_rows(rows)


def _rows(record: Record) -> Iterator[Record]:
    match record:
        case {"paragraphs": [{"qas": list()}, *_] as paragraphs, **rest}:
            for each in filter(lambda each: isinstance(each, dict), paragraphs):
                shared = rest | {"context": each.get("context")}
                yield from (shared | qa for qa in each.get("qas") or () if isinstance(qa, dict))
        case {"doc": dict(doc), "resps": [[reply, *_], *_], "target": target}:
            row = next(_rows(doc), doc)
            row = {"id": record.get("doc_id"), **row, **record}
            choices = row.get("choices")
            if isinstance(choices, list) and str(target) in map(str, range(len(choices))):
                row["answer"] = chr(ord("A") + int(target))
            yield row | ({"response": reply} if isinstance(reply, str) else {})
        case {"question": {"stem": stem, "choices": choices}, **rest}:
            yield rest | {"question": stem, "choices": choices}
        case {"vars": dict(given), "assert": [{"type": kind, "value": value}], **rest} if (
            re.fullmatch(PATTERNS["asserts_answer"], str(kind))
        ):
            listed = ",".join(map(str, value)) if isinstance(value, list) else value
            yield rest | given | {"vars": given, "__expected": f"{kind}:{listed}"}
        case {"vars": dict(given), "assert": [_, *_] as others, **rest}:  # which are refused
            yield rest | given | {"vars": given, "__expected": f"assert-set:{others}"}
        case _:
            yield record


def with_bfcl_answers(table: DataTable, source: str | Path) -> DataTable:
    """BFCL keeps them in a file of the same name, in the folder `possible_answer`."""
    file = Path(source).expanduser().parent / "possible_answer" / Path(source).name
    if "function" not in table.headers or not file.is_file():
        return table
    answers = {str(row.get("id")): row for row in read_table(file, expect=["id"]).records}
    records = [{**answers.get(str(row.get("id")), {}), **row} for row in table.records]
    return replace(table, records=records)


def split_chat(cell: Any) -> tuple[str, list[dict[str, str]]] | None:
    """The question and the turns before it, if the cell is a list of messages."""
    if isinstance(cell, str) and not re.match(r"""[\[\s]+\{\s*["']""", cell):
        return None
    value = decoded(cell)
    while isinstance(value, list) and len(value) == 1 and isinstance(value[0], list):
        value = value[0]
    if not isinstance(value, list) or not all(isinstance(m, dict) and "role" in m for m in value):
        return None
    turns = messages_in(value, "user")
    while turns and turns[-1]["role"] != "user":  # the answer, in a file for fine-tuning
        turns.pop()
    if any(_MEDIA.search(turn["content"]) for turn in turns):
        raise row_error("the question has an image or another file, and Stakes sends only text")
    return (turns[-1]["content"], turns[:-1]) if turns else None
