"""One row of a grounding file, a source in the shapes that retrievers give it, and the pack."""

import re
from typing import Annotated, Any

from msgspec import Struct

from stakes import Column, Item
from stakes.kit import QUESTION_HEADERS, cells, row_error
from stakes.suites.common.files import Domain, toml_pack

SOURCES_SHOWN = 3  # with each question of the pack
_TEXTS = ("text", "content", "page_content", "snippet", "passage", "chunk", "body", "内容")
_NAMES = ("id", "doc_id", "source", "title", "name", "file_name", "url", "标题")
# A link, a file's name, or an id such as doc-17.
_REFERENCE = re.compile(
    r"https?://\S+|\S+\.(?:pdf|md|txt|html?|docx?)|(?=.*[\d_])[\w/#:-]{1,80}", re.I | re.ASCII
)
_NUMBERED = re.compile(r"(?:source|context|资料)[ _]?(\d{1,3})", re.IGNORECASE)


class Passage(Struct, frozen=True, omit_defaults=True):
    text: Annotated[str, Column(exact=True)]
    names: tuple[str, ...] = ()  # by which it may be cited, the first being the one shown


class Query(Item, frozen=True, kw_only=True):
    question: Annotated[str, Column(*QUESTION_HEADERS, "user_input")]
    sources: Annotated[
        tuple[Passage, ...],
        Column("source", "contexts", "context", "retrieved_contexts", "documents", "资料", "来源"),
    ] = ()
    domain: Domain = ""
    rewording_of: Annotated[str, Column("改写自")] = ""
    drafted_as: Annotated[str, Column("起草类型")] = ""

    @property
    def unit(self) -> str:
        return self.rewording_of or self.id

    def identity(self) -> object:
        return self.question

    @classmethod
    def reshape(cls, record: dict[str, Any]) -> dict[str, Any]:
        numbered = sorted((int(m[1]), key) for key in record if (m := _NUMBERED.fullmatch(key)))
        entries = _entries(record.pop("sources", [])) + [record.pop(key) for _, key in numbered]
        sources = record["sources"] = tuple(map(passage, entries))
        for number, source in enumerate(sources, 1):
            if not source.text:
                raise row_error(
                    "source {number} has no text, and a link or file is never opened", number=number
                )
        return record


def _entries(cell: Any) -> list[Any]:
    """Plain text is one source, whatever its line breaks."""
    if isinstance(cell, str) and (re.match(r"""\s*[\[{]+\s*["']""", cell) or cell.strip() == "[]"):
        cell = cells.structure_in(cell) or cells.structure("sources", cell)
    if isinstance(cell, dict) and not cell.keys() & {*_TEXTS, *_NAMES}:
        return [{"id": name, "text": text} for name, text in cell.items()]
    return list(cell) if isinstance(cell, list) else [cell]


def passage(entry: Any) -> Passage:
    """Its text is empty if it is only a reference to a source."""
    if isinstance(entry, list):  # a document and its score, or a name and its text
        texts = [part for part in entry if isinstance(part, str)]
        is_named = len(texts) == len(entry) == 2
        entry = dict(zip(("id", "text"), texts, strict=True)) if is_named else [*entry, ""][0]
    if not isinstance(entry, dict):
        text = "" if isinstance(entry, list) else cells.tidy_text(entry).strip()
        return Passage("", (text,)) if _REFERENCE.fullmatch(text) else Passage(text)
    for key in ("node", "metadata"):  # LlamaIndex and LangChain
        if isinstance(entry.get(key), dict):
            entry = entry[key] | {name: value for name, value in entry.items() if value}
    text = next((entry[key] for key in _TEXTS if isinstance(entry.get(key), str)), "")
    names = (cells.as_id(entry[key]) for key in _NAMES if isinstance(entry.get(key), str | int))
    return Passage(cells.tidy_text(text).strip(), tuple(filter(None, names)))


def pack(language: str) -> list[Query]:
    """About an invented town, so that no model knows the answers by heart."""
    topics = toml_pack(__file__, f"pack-{language}")
    passages = [Passage(topic["source"]) for topic in topics.values()]
    found: list[Query] = []
    for at, (name, topic) in enumerate(topics.items()):
        first = at - at % SOURCES_SHOWN  # so that the useful source takes each place in turn
        sources = tuple(passages[first : first + SOURCES_SHOWN])
        found += [
            Query(id=f"{name}-{number}", question=topic[domain], sources=sources, domain=domain)
            for number, domain in enumerate(("answerable", "unanswerable"), 1)
        ]
    return found
