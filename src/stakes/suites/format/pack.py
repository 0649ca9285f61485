"""The bundled tasks: notes to turn into records. Model-written, about invented people."""

from typing import Any

from msgspec import Struct

from stakes.kit import jsontext
from stakes.suites.common.files import json_pack
from stakes.suites.format.items import FormatTask


class _Domain(Struct):
    instruction: str
    schema: dict[str, Any]


class _Note(Struct):
    domain: str
    text: str
    answer: Any


class _FormatPack(Struct):
    domains: dict[str, _Domain]
    notes: list[_Note]


def tasks(language: str) -> list[FormatTask]:
    pack = json_pack(__file__, language, _FormatPack)
    return [
        FormatTask(
            id=f"{note.domain}-{number}",
            question=f"{pack.domains[note.domain].instruction}\n\n{note.text}",
            schema=jsontext.written(pack.domains[note.domain].schema),
            answer=note.answer,
            domain=note.domain,
        )
        for number, note in enumerate(pack.notes, 1)
    ]
