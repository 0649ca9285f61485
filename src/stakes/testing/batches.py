"""The server's side of the three batch APIs. Each line is put to the script as a request."""

import asyncio
import email
import json
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from aiohttp import web

from stakes.testing.script import Fail

Json = dict[str, Any]
BatchStep = Literal["upload", "start", "list", "poll", "results", "cancel"]
BatchFaults = Callable[[BatchStep], Fail | None]
Answer = tuple[int, Json]
# From a request's path and body to its status and body, or to None if it never finishes.
Answering = Callable[[web.BaseRequest, str, bytes, int], Awaitable[Answer | None]]

_ROUTES: list[tuple[BatchStep, str]] = [
    ("upload", r"POST .*/files"),
    ("start", r"POST .*(?:/batches|:batchGenerateContent)"),
    ("cancel", r"POST .*/batches/batch_(\d+)[/:]cancel"),
    ("list", r"GET .*/batches"),
    ("poll", r"GET .*/batches/batch_(\d+)"),
    ("results", r"GET .*/batch_(\d+)(?:/results|-(?:output|errors)/content)"),
]
_RPC_CODES = {400: 3, 401: 16, 403: 7, 404: 5, 429: 8, 503: 14}


@dataclass
class ScriptedBatch:
    id: str
    protocol: str
    lines: list[tuple[str, str, Json]]  # each one's id, path and body
    request: Json
    url: str
    at: float = field(default_factory=time.time)
    state: str = "in_progress"  # in OpenAI's words
    answers: dict[int, Answer] = field(default_factory=dict)  # by the line's place
    error: Fail | None = None

    def count(self, *, ok: bool) -> int:
        return sum((status == 200) is ok for status, _ in self.answers.values())

    def described(self) -> Json:
        return {"openai": _openai, "anthropic": _anthropic, "gemini": _gemini}[self.protocol](self)

    def rows(self) -> list[tuple[str, int, Json]]:
        """Last first, as a client must not count on the order. The status 0 is for no answer."""
        lines = reversed(list(enumerate(self.lines)))
        return [(name, *self.answers.get(place, (0, {}))) for place, (name, _, _) in lines]


class BatchService:
    def __init__(self, answer: Answering, faults: BatchFaults | None) -> None:
        self.batches: list[ScriptedBatch] = []
        self._answer = answer
        self._faults = faults
        self._files: dict[str, bytes] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}

    async def handle(self, http: web.BaseRequest, content: bytes) -> web.Response | None:
        """None where the request is not about a batch."""
        asked = f"{http.method} {http.path}"
        matches = ((step, re.fullmatch(route, asked)) for step, route in _ROUTES)
        step, match = next((each for each in matches if each[1]), (None, None))
        if not (step and match):
            return None
        fail = self._faults(step) if self._faults else None
        if match.groups() and int(match[1]) >= len(self.batches):
            fail = Fail(404, "no such batch")
        if fail and fail.how == "status":
            error = {"message": fail.message, "code": fail.code}
            headers = {} if fail.retry_after is None else {"Retry-After": f"{fail.retry_after:g}"}
            return web.json_response({"error": error}, status=fail.status, headers=headers)
        if step == "upload":
            reply = self._upload(http, content)
        elif step == "start":
            reply = self._start(http, json.loads(content), fail)
        elif step == "list":
            reply = self._list(http)
        else:
            batch = self.batches[int(match[1])]
            if step == "results":
                return web.Response(text=_results(batch, errors="-errors" in http.path))
            if step == "cancel" and batch.state == "in_progress":
                self._tasks[batch.id].cancel()
                batch.state = "cancelled"
            reply = batch.described()
        if fail and fail.how == "hang":
            await asyncio.Event().wait()
        if fail and fail.how == "cut" and http.transport:
            http.transport.close()
        return web.json_response(reply)

    def _upload(self, http: web.BaseRequest, content: bytes) -> Json:
        head = f"Content-Type: {http.headers['content-type']}\r\n\r\n".encode()
        parts: list[Any] = list(email.message_from_bytes(head + content).walk())
        file = next(part for part in parts if part.get_filename())
        name = f"file-{len(self._files)}"
        self._files[name] = file.get_payload(decode=True)
        facts = {"id": name, "object": "file", "purpose": "batch", "status": "processed"}
        return facts | {"filename": file.get_filename(), "bytes": len(content), "created_at": 0}

    def _start(self, http: web.BaseRequest, request: Json, fail: Fail | None) -> Json:
        protocol = _protocol(http)
        if protocol == "openai":
            rows = map(json.loads, self._files[request["input_file_id"]].splitlines())
            lines = [(row["custom_id"], row["url"], row["body"]) for row in rows]
            if any(url != request["endpoint"] for _, url, _ in lines):
                raise ValueError("a line's url is not the batch's endpoint")
        elif protocol == "anthropic":
            lines = [(r["custom_id"], "/v1/messages", r["params"]) for r in request["requests"]]
        else:
            path = http.path.replace(":batchGenerate", ":generate")
            given = request["batch"]["inputConfig"]["requests"]["requests"]
            lines = [(json.dumps(row.get("metadata")), path, row["request"]) for row in given]
        if any(body.get("stream") for _, _, body in lines):
            raise ValueError("a line of a batch cannot be streamed")
        number = len(self.batches)
        batch = ScriptedBatch(f"batch_{number}", protocol, lines, request, str(http.url))
        self.batches.append(batch)
        started = batch.described()
        if fail and fail.how == "inside":
            batch.state, batch.error = "failed", fail
        else:
            self._tasks[batch.id] = asyncio.create_task(self._run(http, batch, number))
        return started

    async def _run(self, http: web.BaseRequest, batch: ScriptedBatch, number: int) -> None:
        async def run(place: int, path: str, body: Json) -> None:
            if answer := await self._answer(http, path, json.dumps(body).encode(), number):
                batch.answers[place] = answer

        await asyncio.gather(*(run(place, *line[1:]) for place, line in enumerate(batch.lines)))
        batch.state = "completed" if len(batch.answers) == len(batch.lines) else "expired"

    def _list(self, http: web.BaseRequest) -> Json:
        own = [batch for batch in reversed(self.batches) if batch.protocol == _protocol(http)]
        query = http.query
        if after := query.get("after") or query.get("after_id") or query.get("pageToken"):
            own = own[[batch.id for batch in own].index(after) + 1 :]
        page = own[: int(query.get("limit") or query.get("pageSize") or 20)]
        found, has_more = [batch.described() for batch in page], len(own) > len(page)
        last = page[-1].id if page else None
        if _protocol(http) == "gemini":
            return {"operations": found} | ({"nextPageToken": last} if has_more else {})
        return {"object": "list", "data": found, "has_more": has_more, "last_id": last}


def _protocol(http: web.BaseRequest) -> str:
    if "/messages/batches" in http.path:
        return "anthropic"
    is_gemini = "/v1beta/" in http.path or "x-goog-api-key" in http.headers
    return "gemini" if is_gemini else "openai"


def _openai(batch: ScriptedBatch) -> Json:
    done, failed, total = batch.count(ok=True), batch.count(ok=False), len(batch.lines)
    has_files = batch.state not in ("in_progress", "failed")
    error: Any = batch.error and {"code": batch.error.code, "message": batch.error.message}
    return batch.request | {
        "id": batch.id,
        "object": "batch",
        "created_at": int(batch.at),
        "status": batch.state,
        "request_counts": {"total": total, "completed": done, "failed": failed},
        "output_file_id": f"{batch.id}-output" if has_files and done else None,
        "error_file_id": f"{batch.id}-errors" if has_files and done < total else None,
        "errors": error and {"object": "list", "data": [error]},
    }


def _anthropic(batch: ScriptedBatch) -> Json:
    has_ended = batch.state != "in_progress"
    counts = dict.fromkeys(("processing", "canceled", "expired"), 0)
    counts |= {"succeeded": batch.count(ok=True), "errored": batch.count(ok=False)}
    counts[_unanswered(batch)] = len(batch.lines) - len(batch.answers)
    return {
        "id": batch.id,
        "type": "message_batch",
        "created_at": datetime.fromtimestamp(batch.at, UTC).isoformat(),
        "expires_at": datetime.fromtimestamp(batch.at + 86400, UTC).isoformat(),
        "processing_status": "ended" if has_ended else "in_progress",
        "request_counts": counts,
        "results_url": f"{batch.url}/{batch.id}/results" if has_ended else None,
    }


def _unanswered(batch: ScriptedBatch) -> str:
    return {"in_progress": "processing", "cancelled": "canceled"}.get(batch.state, "expired")


def _gemini(batch: ScriptedBatch) -> Json:
    def rpc(status: int, message: str) -> Json:
        return {"error": {"code": _RPC_CODES.get(status, 13), "message": message}}

    state = {"in_progress": "running", "completed": "succeeded"}.get(batch.state, batch.state)
    metadata: Json = {
        "displayName": batch.request["batch"].get("displayName"),
        "state": f"BATCH_STATE_{state.upper()}",
        "batchStats": {"successfulRequestCount": str(batch.count(ok=True))},
    }
    if state == "succeeded":  # one that expires gives nothing
        rows = [
            {"metadata": json.loads(name)}
            | ({"response": body} if status == 200 else rpc(status, body["error"]["message"]))
            for name, status, body in reversed(batch.rows())
        ]
        metadata["output"] = {"inlinedResponses": {"inlinedResponses": rows}}
    error = rpc(batch.error.status, batch.error.message) if batch.error else {}
    return {"name": f"batches/{batch.id}", "metadata": metadata, "done": state != "running"} | error


def _results(batch: ScriptedBatch, *, errors: bool) -> str:
    rows: list[Json] = []
    for name, status, body in batch.rows():
        if batch.protocol == "anthropic":
            kinds: dict[int, Json] = {
                0: {"type": _unanswered(batch)},
                200: {"type": "succeeded", "message": body},
            }
            result = kinds.get(status, {"type": "errored", "error": body})
            rows.append({"custom_id": name, "result": result})
        elif (status != 200) is errors:
            response = {"status_code": status, "body": body} if status else None
            error = None if status else {"code": f"batch_{batch.state}", "message": "Not run."}
            rows.append({"custom_id": name, "response": response, "error": error})
    return "".join(f"{json.dumps(row)}\n" for row in rows)
