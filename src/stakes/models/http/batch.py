"""The batch APIs of OpenAI, Anthropic and Gemini: send, find, follow and collect."""

import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from msgspec import Raw, json
from msgspec.structs import replace

from stakes.messages import Reply
from stakes.models.base import ModelRequest
from stakes.models.http.remote import RemoteModel, encoded
from stakes.models.http.wire import count, decode, objects

Json = dict[str, Any]
Answer = tuple[int, bytes]
"""The status and body that a line would have had as a call of its own."""

# How far our clock may be from the provider's, in seconds, when we look for a lost batch.
_SKEW = 86400
_PAGE = 100
_NEVER_RUN = ("batch_expired", "batch_cancelled")


def line_id(tag: str, place: int) -> str:
    return f"{tag[:16]}-{place}"


class BatchState(NamedTuple):
    done: int  # lines
    ended: bool
    cancelled: bool
    batch: Json


class BatchApi(ABC):
    """For requests like one that it is given. Raises CallError, or another if a reply is odd."""

    def __init__(self, model: RemoteModel, like: ModelRequest) -> None:
        self.model = model
        self._target = model.line(like)[0]

    @abstractmethod
    def line(self, name: str, body: bytes) -> bytes: ...

    @abstractmethod
    async def prepare(self, tag: str, lines: Sequence[bytes]) -> tuple[str, bytes]:
        """The tag to find the batch by, and the request that starts it. Nothing is billed yet."""

    @abstractmethod
    async def start(self, request: bytes) -> str:
        """The provider's id for the batch."""

    @abstractmethod
    async def find(self, tag: str, size: int, at: float) -> str | bool:
        """Its id, or False if it was never started, or True if that cannot be told yet."""

    @abstractmethod
    async def state(self, remote: str) -> BatchState: ...

    @abstractmethod
    async def answers(self, tag: str, batch: Json) -> dict[str, Answer]:
        """By line id. The empty id holds any error of the batch as a whole."""

    def read(self, request: ModelRequest, answer: Answer) -> Reply:
        return self.model.read(request, *answer)

    async def _json(self, path: str, data: bytes | None = None, kind: str = "") -> Json:
        return decode(await self.model.fetch(path, data, kind), Json)

    async def _lines(self, path: str) -> Iterator[Json]:
        rows = (await self.model.fetch(path)).split(b"\n")
        return (decode(row, Json) for row in rows if row.strip())

    async def _listed(self, path: str, cursor: str) -> AsyncIterator[Json]:
        """Newest first."""
        page = await self._json(f"{path}?limit={_PAGE}")
        while batches := objects(page, "data"):
            for batch in batches:
                yield batch
            if not page.get("has_more"):
                return
            query = urlencode({"limit": _PAGE, cursor: batches[-1]["id"]})
            page = await self._json(f"{path}?{query}")


class OpenAIBatches(BatchApi):
    def __init__(self, model: RemoteModel, like: ModelRequest) -> None:
        super().__init__(model, like)
        self._root = re.sub("/(chat/completions|responses)$", "", self._target)
        assert model.batch_limits
        self._endpoint = model.batch_limits.version + self._target.removeprefix(self._root)

    def line(self, name: str, body: bytes) -> bytes:
        fields = {"custom_id": name, "method": "POST", "url": self._endpoint}
        return json.encode(fields | {"body": Raw(body)})

    async def prepare(self, tag: str, lines: Sequence[bytes]) -> tuple[str, bytes]:
        part = f"--{tag}\r\nContent-Disposition: form-data; name="
        head = (
            f'{part}"purpose"\r\n\r\nbatch\r\n{part}"file"; filename="stakes-{tag}.jsonl"\r\n'
            "Content-Type: application/octet-stream\r\n\r\n"
        )
        form = head.encode() + b"\n".join(lines) + f"\n\r\n--{tag}--\r\n".encode()
        file = await self._json(f"{self._root}/files", form, f"multipart/form-data; boundary={tag}")
        request = {"input_file_id": file["id"], "endpoint": self._endpoint}
        request |= {"completion_window": "24h", "metadata": {"stakes": tag}}
        # Every copy of this API lists a batch with its file. Not all keep its metadata.
        return f"{tag} {file['id']}", json.encode(request)

    async def start(self, request: bytes) -> str:
        return str((await self._json(f"{self._root}/batches", request))["id"])

    async def find(self, tag: str, size: int, at: float) -> str | bool:
        async for batch in self._listed(f"{self._root}/batches", "after"):
            if batch.get("input_file_id") == tag.partition(" ")[2]:
                return str(batch["id"])
            if 0 < count(batch, "created_at") < at - _SKEW:
                break
        return False

    async def state(self, remote: str) -> BatchState:
        batch = await self._json(f"{self._root}/batches/{quote(remote)}")
        self._endpoint = batch.get("endpoint") or self._endpoint
        done = sum(count(batch, "request_counts", name) for name in ("completed", "failed"))
        status, has_replies = batch["status"], count(batch, "request_counts", "completed")
        if status == "completed" and has_replies and not batch.get("output_file_id"):
            raise ValueError("its replies are paid for, and must not be taken for missing")
        cancelled = status in ("cancelled", "canceled")
        ended = cancelled or status in ("completed", "failed", "expired")
        return BatchState(done, ended, cancelled, batch)

    async def answers(self, tag: str, batch: Json) -> dict[str, Answer]:
        found = {}
        for error in objects(batch.get("errors"), "data"):
            if line := count(error, "line"):  # one bad line fails the batch before any is run
                found[line_id(tag, line - 1)] = _failed(error, 400)
            else:
                found[""] = _failed(error)
        for file in filter(None, (batch.get("error_file_id"), batch.get("output_file_id"))):
            for row in await self._lines(f"{self._root}/files/{quote(file)}/content"):
                response, error = row.get("response") or {}, row.get("error") or {}
                status = count(response, "status_code") or 200
                if body := response.get("body"):
                    found[row["custom_id"]] = status, encoded(body)
                elif error and error.get("code") not in _NEVER_RUN:
                    found[row["custom_id"]] = _failed(error, status)
        return found

    def read(self, request: ModelRequest, answer: Answer) -> Reply:
        """By the protocol that it was sent in, which an earlier command may have chosen."""
        api = "responses" if self._endpoint.endswith("/responses") else "chat"
        sampling = replace(request.sampling, api=api)
        return super().read(replace(request, sampling=sampling), answer)


class AnthropicBatches(BatchApi):
    def line(self, name: str, body: bytes) -> bytes:
        return json.encode({"custom_id": name, "params": Raw(body)})

    async def prepare(self, tag: str, lines: Sequence[bytes]) -> tuple[str, bytes]:
        return tag, json.encode({"requests": list(map(Raw, lines))})

    async def start(self, request: bytes) -> str:
        return str((await self._json(f"{self._target}/batches", request))["id"])

    async def find(self, tag: str, size: int, at: float) -> str | bool:
        """A batch has no label here, so only the ids of its lines tell, once it has ended."""
        in_doubt = False
        async for batch in self._listed(f"{self._target}/batches", "after_id"):
            if datetime.fromisoformat(batch["created_at"]).timestamp() < at - _SKEW:
                break
            if sum(batch["request_counts"].values()) != size:
                continue
            if batch["processing_status"] != "ended":
                in_doubt = True
            elif batch.get("results_url"):
                rows = await self._results(batch)
                if any(row["custom_id"] == line_id(tag, 0) for row in rows):
                    return str(batch["id"])
        return in_doubt

    async def state(self, remote: str) -> BatchState:
        batch = await self._json(f"{self._target}/batches/{quote(remote)}")
        done = sum(count(batch, "request_counts", name) for name in ("succeeded", "errored"))
        cancelled = bool(count(batch, "request_counts", "canceled"))
        return BatchState(done, batch["processing_status"] == "ended", cancelled, batch)

    async def answers(self, tag: str, batch: Json) -> dict[str, Answer]:
        results = {row["custom_id"]: row["result"] for row in await self._results(batch)}
        return {
            name: (
                500 if _is_api_error(result) else 200,
                encoded(result.get("message") or result["error"]),
            )
            for name, result in results.items()
            if result["type"] in ("succeeded", "errored")
        }

    async def _results(self, batch: Json) -> Iterator[Json]:
        # Not `results_url` itself, as the key goes to no address but the one that the user named.
        return await self._lines(f"{self._target}/batches/{quote(batch['id'])}/results")


class GeminiBatches(BatchApi):
    def __init__(self, model: RemoteModel, like: ModelRequest) -> None:
        super().__init__(model, like)
        self._root = re.split("/(?:models|tunedModels)/", self._target)[0]

    def line(self, name: str, body: bytes) -> bytes:
        return json.encode({"request": Raw(body), "metadata": {"key": name}})

    async def prepare(self, tag: str, lines: Sequence[bytes]) -> tuple[str, bytes]:
        source = {"requests": {"requests": list(map(Raw, lines))}}
        return tag, json.encode({"batch": {"displayName": f"stakes-{tag}", "inputConfig": source}})

    async def start(self, request: bytes) -> str:
        path = self._target.replace(":generateContent", ":batchGenerateContent")
        return str((await self._json(path, request))["name"])

    async def find(self, tag: str, size: int, at: float) -> str | bool:
        query: Json = {"pageSize": _PAGE}
        while True:
            page = await self._json(f"{self._root}/batches?{urlencode(query)}")
            for batch in objects(page, "operations"):
                if batch.get("metadata", {}).get("displayName") == f"stakes-{tag}":
                    return str(batch["name"])
            if not page.get("nextPageToken"):
                return False
            query["pageToken"] = page["nextPageToken"]

    async def state(self, remote: str) -> BatchState:
        batch = await self._json(f"{self._root}/{quote(remote)}")
        counts = "successfulRequestCount", "failedRequestCount"
        done = sum(count(batch, "metadata", "batchStats", name) for name in counts)
        state = batch["metadata"].get("state", "").rpartition("_")[2]
        ended = batch.get("done") or state in ("SUCCEEDED", "FAILED", "CANCELLED", "EXPIRED")
        return BatchState(done, bool(ended), state == "CANCELLED", batch)

    async def answers(self, tag: str, batch: Json) -> dict[str, Answer]:
        output = batch["metadata"].get("output") or batch.get("response") or {}
        rows = objects(output.get("inlinedResponses"), "inlinedResponses")
        if file := output.get("responsesFile"):
            rows += await self._lines(f"{self._root}/{quote(file)}:download?alt=media")
        found = {"": _rpc_failed(batch["error"])} if batch.get("error") else {}
        for row in rows:
            error = row.get("error") or row.get("status")
            answer = _rpc_failed(error) if error else (200, encoded(row["response"]))
            found[row.get("key") or row["metadata"]["key"]] = answer
        return found


def _is_api_error(result: Json) -> bool:
    kind = result.get("error", {}).get("error", {}).get("type")
    return kind in ("api_error", "timeout_error")


def _failed(error: Json, status: int = 200) -> Answer:
    """With a 200, the error's own code decides what it means, as in a stream."""
    return status, encoded({"error": error})


def _rpc_failed(error: Json) -> Answer:
    """Inside a batch, Google gives an error gRPC's number in place of an HTTP status."""
    code = count(error, "code")
    statuses = {3: 400, 5: 404, 7: 403, 8: 429, 9: 400, 11: 400, 16: 401}
    return _failed(error, statuses.get(code, code if code >= 400 else 500))


def batch_api(model: RemoteModel, like: ModelRequest) -> BatchApi:
    kinds: dict[str, type[BatchApi]] = {"anthropic": AnthropicBatches, "gemini": GeminiBatches}
    return kinds.get(model.wire(like).name, OpenAIBatches)(model, like)
