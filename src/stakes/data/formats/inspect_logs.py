"""Inspect's logs as a table of replies, with their questions and answers."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from stakes.data.formats.archives import ZipReader
from stakes.data.formats.records import from_records
from stakes.data.problems import RowPlace
from stakes.data.table import DataTable
from stakes.errors import input_error

# A sample is one member, or a folder of them with its long passages in numbered chunks.
_SAMPLE = re.compile(r"(samples/.+_epoch_\d+)(?:/sample)?\.json", re.DOTALL)
_CHUNK = re.compile(r"(samples/.+_epoch_\d+)/attachments/(\d+)\.json", re.DOTALL)


def is_log(archive: ZipReader) -> bool:
    markers = ("header.json", "_journal/start.json")
    return any(name in markers or _SAMPLE.fullmatch(name) for name in archive.members)


def is_json_log(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and isinstance(value.get("eval"), dict)
        and isinstance(value.get("samples"), list)
    )


def read_log(archive: ZipReader) -> DataTable:
    return from_samples(archive.name, _samples(archive))


def _samples(archive: ZipReader) -> Iterator[Any]:
    chunks: dict[str, list[re.Match[str]]] = {}
    for chunk in filter(None, map(_CHUNK.fullmatch, archive.members)):
        chunks.setdefault(chunk[1], []).append(chunk)
    for member in filter(None, map(_SAMPLE.fullmatch, archive.members)):
        sample = json.loads(archive.read(member[0]))
        if member[1] in chunks:
            sample["attachments"] = {
                str(index): text
                for chunk in chunks[member[1]]
                for index, text in enumerate(json.loads(archive.read(chunk[0])), int(chunk[2]))
            }
        yield sample


def from_samples(name: str, samples: Iterable[Any]) -> DataTable:
    try:
        records = [_record(sample) for sample in samples]
        # Samples are logged as they finish, so a later epoch may come first.
        records.sort(key=lambda record: record["repeat"])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise input_error(
            "{name} looks like a log of Inspect's, but a sample in it is not one.", name=name
        ) from None
    places = [
        RowPlace(name, each["repeat"], "epoch", sample=f"{str(each['id'])!r:.60}")
        for each in records
    ]
    return from_records(name, zip(places, records, strict=True))


def _record(sample: dict[str, Any]) -> dict[str, Any]:
    attachments = sample.get("attachments") or {}

    def text_of(block: dict[str, Any]) -> str:
        own = None if block.get("redacted") else block.get(block["type"])
        text: str = own or block.get("summary") or ""
        scheme, _, key = text.partition("://")  # long passages are kept apart, by reference
        return attachments.get(key, text) if scheme == "attachment" else text

    def parts(content: Any, kind: str) -> str:
        """The text or the reasoning of a message."""
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content or []
        return "\n".join(text_of(block) for block in blocks if block["type"] == kind)

    asked, earlier = sample.get("input"), []
    if isinstance(asked, list):
        earlier = [{"role": m["role"], "content": parts(m["content"], "text")} for m in asked[:-1]]
        asked = next((each["content"] for each in reversed(asked) if each["role"] == "user"), "")
    output = sample.get("output") or {}
    choice = (output.get("choices") or [{}])[0]
    content = choice.get("message", {}).get("content")
    # A solver may have put its own final answer in `completion`.
    response = parts(output.get("completion") or content, "text")
    limited = sample.get("limit") and not choice and not response
    errored = sample.get("error") or (output.get("error") and not choice)
    return {
        "id": sample["id"],
        "repeat": int(sample.get("epoch", 1)),
        "question": parts(asked, "text"),
        "target": sample.get("target") or None,
        "choices": sample.get("choices"),
        "earlier_turns": earlier or None,
        "response": response,
        "reasoning": parts(content, "reasoning"),
        "finish_reason": "truncated" if limited else choice.get("stop_reason"),
        "failed": bool(errored or not (choice or response or limited)),
    }
