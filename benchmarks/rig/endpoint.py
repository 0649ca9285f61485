"""An OpenAI-compatible endpoint on loopback that answers by script and counts what it is asked."""

import asyncio
import contextlib
import json
import multiprocessing
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from multiprocessing.connection import Connection

import msgspec

from rig.jobs import QUESTION, reply
from rig.replies import long_reply

LENGTH = re.compile(rb"(?i)content-length: *(\d+)")
STREAM = re.compile(rb'"stream": *true')
ROUTE = re.compile(rb"POST /(short|long)/(burst|paced)/v1/chat/completions ")
PIECE = re.compile(r"(?:\s*\S+){1,2}")  # of a stream: two words, or about three tokens
PACE = 0.005  # seconds between the pieces of a paced stream
REFUSED = b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
USAGE = {"prompt_tokens": 20, "completion_tokens": 2, "total_tokens": 22}


@dataclass
class Tally:
    asked: Counter[int] = field(default_factory=Counter)
    streamed: int = 0
    strays: list[str] = field(default_factory=list)


def _envelope(kind: str, **fields: object) -> bytes:
    head = {"id": "chatcmpl-1", "object": kind, "created": 1, "model": "scripted"}
    return json.dumps(head | fields).encode()


def _delta(finish: str | None = None, **delta: str) -> bytes:
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return _envelope("chat.completion.chunk", choices=[choice])


def _chunk(data: bytes) -> bytes:
    event = b"data: %b\n\n" % data
    return b"%x\r\n%b\r\n" % (len(event), event)


WHOLE_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
OPENING = (
    b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
    + _chunk(_delta(role="assistant", content=""))
)
DELTA = _delta(FIELD="TEXT").replace(b"FIELD", b"%b").replace(b'"TEXT"', b"%b")
CLOSING = (
    _chunk(_delta("stop"))
    + _chunk(_envelope("chat.completion.chunk", choices=[], usage=USAGE))
    + _chunk(b"[DONE]")
    + b"0\r\n\r\n"
)


@cache
def _message(number: int, addend: int | None, long: bool) -> dict[str, str]:
    answer = reply(number, addend, refuses=not long)
    if not long:
        return {"content": answer}
    return dict(zip(("reasoning_content", "content"), long_reply(number, answer), strict=True))


def _respond(head: bytes, body: bytes, tally: Tally) -> list[bytes]:
    """The response, as it is to be written."""
    question, route = QUESTION.search(body), ROUTE.match(head)
    if not (question and route):
        tally.strays.append(ascii(head.partition(b"\r\n")[0]))
        return [REFUSED]
    number, addend = int(question[1]), int(question[2]) if question[2].isdigit() else None
    message = _message(number, addend, route[1] == b"long")
    tally.asked[number] += 1
    if not STREAM.search(body):
        choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": "stop"}
        whole = _envelope("chat.completion", choices=[choice], usage=USAGE)
        return [WHOLE_HEAD % len(whole) + whole]
    tally.streamed += 1
    pieces = (
        _chunk(DELTA % (name.encode(), msgspec.json.encode(piece)))
        for name, text in message.items()
        for piece in PIECE.findall(text)
    )
    stream = [OPENING, *pieces, CLOSING]
    return stream if route[2] == b"paced" else [b"".join(stream)]


async def _answer_all(pipe: Connection) -> None:
    tally = Tally()

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        while True:
            try:
                head = await reader.readuntil(b"\r\n\r\n")
                length = LENGTH.search(head)
                body = await reader.readexactly(int(length[1]) if length else 0)
            except (asyncio.IncompleteReadError, ConnectionError):
                writer.close()
                return
            first, *later = _respond(head, body, tally)
            writer.write(first)
            for piece in later:
                await asyncio.sleep(PACE)
                writer.write(piece)

    server = await asyncio.start_server(answer, "127.0.0.1", 0, backlog=1024)
    pipe.send(server.sockets[0].getsockname()[1])
    while True:
        await asyncio.to_thread(pipe.recv)
        pipe.send(tally)
        tally = Tally()


def _serve(pipe: Connection) -> None:
    with contextlib.suppress(EOFError, KeyboardInterrupt):
        asyncio.run(_answer_all(pipe))


class Endpoint:
    """Runs in a process of its own, which ends with this one."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        context.Process(target=_serve, args=(theirs,), daemon=True).start()
        theirs.close()
        self.origin = f"http://127.0.0.1:{self._pipe.recv()}"

    def tally(self) -> Tally:
        """What has arrived since the last tally."""
        self._pipe.send("tally")
        tally: Tally = self._pipe.recv()
        return tally
