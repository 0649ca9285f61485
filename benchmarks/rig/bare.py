"""The least that the job takes: ask, take the last number of the reply, compare. It stores nothing.

Usage: python bare.py ITEMS URL CONCURRENCY true|false (whether to stream)
"""

import asyncio
import json
import re
import sys
from pathlib import Path

import aiohttp

LAST_NUMBER = re.compile(r"(?s).*\b(\d+)")


async def ask(session: aiohttp.ClientSession, url: str, question: str, stream: bool) -> str:
    body = {"model": "scripted", "messages": [{"role": "user", "content": question}]}
    async with session.post(url, json={**body, "stream": stream}) as response:
        if not stream:
            return str(json.loads(await response.read())["choices"][0]["message"]["content"])
        text = ""
        async for line in response.content:
            if line.startswith(b"data: {"):
                for choice in json.loads(line[6:])["choices"]:
                    text += choice["delta"].get("content", "")
        return text


async def score(lines: list[bytes], url: str, concurrency: int, stream: bool) -> float:
    items = map(json.loads, lines)

    async def work() -> int:
        right = 0
        for item in items:
            found = LAST_NUMBER.match(await ask(session, url, item["question"], stream))
            right += bool(found and found[1] == item["answer"])
        return right

    async with aiohttp.ClientSession(raise_for_status=True) as session:
        return sum(await asyncio.gather(*(work() for _ in range(concurrency)))) / len(lines)


if __name__ == "__main__":
    path, url, concurrency, stream = sys.argv[1:]
    lines = Path(path).read_bytes().splitlines()
    print(asyncio.run(score(lines, f"{url}/chat/completions", int(concurrency), stream == "true")))
