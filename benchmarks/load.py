"""How far the medians of `stakes load` are from the truth, with many streams open.

A scripted server in its own process, on loopback, writes each token at a set time. The truth is
that schedule, so any lateness of the server counts against us too. Exits with 1 on a miss.

Usage: python benchmarks/load.py [--streams 256] [--delay 1] [--pace 0.1]
"""

import argparse
import asyncio
import itertools
import multiprocessing
import re
import sys
import tempfile
from multiprocessing.connection import Connection

from stakes.features.load import load
from stakes.features.load.strain import allow_many_connections
from stakes.testing.dialects import DIALECTS
from stakes.testing.script import Protocol, Request, Say

TOLERANCE = 0.05
TOKENS, THOUGHTS = 40, 15
ROUNDS = 3
PROTOCOLS: tuple[Protocol, ...] = ("openai", "anthropic", "gemini")

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
GEMINI_ROLE = b'data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]}}]}\n\n'


def frames(protocol: Protocol, thoughts: int) -> list[bytes]:
    """The response's head with an empty opening event, and then each token."""
    text, reasoning = (" ".join(["word"] * count) for count in (TOKENS - thoughts, thoughts))
    request = Request(
        number=0,
        protocol=protocol,
        model="paced",
        messages=(),
        tools=(),
        stream=True,
        path="",
        body={"stream_options": {"include_usage": True}},
        headers={},
    )
    dialect = DIALECTS[protocol](request, Say(text, reasoning=reasoning))
    events = [dialect.opening() or GEMINI_ROLE]
    events += [dialect.word(" word", thought=number < thoughts) for number in range(TOKENS)]
    events[-1] += dialect.closing()
    first, *middle, last = (b"%x\r\n%b\r\n" % (len(event), event) for event in events)
    return [HEAD + first, *middle, last + b"0\r\n\r\n"]


async def pace_replies(pipe: Connection, reply: list[bytes], delay: float, pace: float) -> None:
    """Writes ready-made bytes. ScriptedServer would queue a burst for tens of milliseconds."""
    loop, streams, peak = asyncio.get_running_loop(), 0, 0

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        nonlocal streams, peak
        while True:
            try:
                head = await reader.readuntil(b"\r\n\r\n")
                await reader.readexactly(int(re.findall(rb"(?i)content-length: (\d+)", head)[0]))
            except (asyncio.IncompleteReadError, ConnectionError):
                writer.close()
                return
            first, streams = loop.time() + delay, streams + 1
            peak = max(peak, streams)
            writer.write(reply[0])
            for number, frame in enumerate(reply[1:]):
                await asyncio.sleep(first + number * pace - loop.time())
                writer.write(frame)
            streams -= 1

    server = await asyncio.start_server(answer, "127.0.0.1", 0, backlog=4096)
    pipe.send(server.sockets[0].getsockname()[1])
    await asyncio.to_thread(pipe.recv)
    pipe.send(peak)


def serve(pipe: Connection, reply: list[bytes], delay: float, pace: float) -> None:
    allow_many_connections()
    asyncio.run(pace_replies(pipe, reply, delay, pace))


def check(protocol: Protocol, thoughts: int, streams: int, delay: float, pace: float) -> bool:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    reply = frames(protocol, thoughts)
    server = context.Process(target=serve, args=(theirs, reply, delay, pace), daemon=True)
    server.start()
    theirs.close()
    model = f"{protocol}/paced@http://127.0.0.1:{ours.recv()}"
    with tempfile.TemporaryDirectory() as folder:
        results = load(
            model, concurrency=streams, requests=ROUNDS * streams, out=folder, report=False
        )
    ours.send("stop")
    peak = ours.recv()
    server.join()

    metrics = results.runs[0].metrics
    truths = {"ttft_p50": delay, "ttfa_p50": delay + thoughts * pace, "tps_p50": 1 / pace}
    errors = [(metrics(name).value or 0) / truth - 1 for name, truth in truths.items()]
    is_met = max(map(abs, errors)) <= TOLERANCE and peak == streams
    is_met = is_met and metrics("error_rate").value == 0
    cells = [
        protocol,
        "first" if thoughts else "none",
        str(peak),
        *(f"{error:+.2%}" for error in errors),
        f"{metrics('client_cpu').value:.0%}",
        f"{1000 * (metrics('client_lag').value or 0):.0f} ms",
        "met" if is_met else "missed",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)
    return is_met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, default=256)
    parser.add_argument("--delay", type=float, default=1.0, help="seconds to the first token")
    parser.add_argument("--pace", type=float, default=0.1, help="seconds between tokens")
    given = parser.parse_args()
    print("| Protocol | Reasoning | Streams | ttft | ttfa | tps | Our CPU | Our lag | Within 5% |")
    print("|---" * 9 + "|")
    cases = itertools.product(PROTOCOLS, (0, THOUGHTS))
    verdicts = [check(p, n, given.streams, given.delay, given.pace) for p, n in cases]
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
