"""The report's size and speed with many conversations, in headless Chromium.

The replies are made up: about 70 words each, drawn at random, so they pack worse than prose.
Times in the page run from a change of address until its view is drawn. Their CPU is that of
the page's main thread.

Usage: python benchmarks/report.py [ITEMS MODELS [FOLDER]]    (a FOLDER is kept, and used again)
"""

import json
import random
import shutil
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

import stakes

WORDS = (Path(stakes.__file__).parent / "features/load/words.txt").read_text().split()
READY = "#transcripts[aria-busy=false]"
TIMED = """async (address) => {
  const start = performance.now();
  await go(address);
  await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
  return (performance.now() - start) / 1000;
}"""
VIEWS = {
    "Open a figure": "#conversations?suite=qa&figure=accuracy+domain=d3&part=misses",
    "Filter by outcome and own column": "#conversations?is:outcome=wrong&is:columns.team=t2",
    "The grid, first time": "#grid?suite=qa",
    "The grid, filtered": "#grid?suite=qa&is:item.domain=d3",
    "All models side by side": "#conversation?suite=qa&id=q7",
    "First search, which unpacks every text": f"#conversations?q={WORDS[0]}+{WORDS[9]}",
    "A later search": f"#conversations?q={WORDS[20]}+{WORDS[30]}",
}


def write(path: Path, records: list[dict[str, object]]) -> Path:
    path.write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
    return path


def release(folder: Path, data: Path, items: int, number: int) -> Path:
    draw, out = random.Random(number), folder / f"v{number}"
    texts = (
        f"{' '.join(draw.choices(WORDS, k=70))}.\nAnswer: {n + (draw.random() < 0.2)}"
        for n in range(items)
    )
    if not out.exists():
        replies = [{"id": f"q{n}", "response": text} for n, text in enumerate(texts)]
        saved = write(folder / f"v{number}.jsonl", replies)
        stakes.run("qa", data=data, replies=saved, out=out, report=False)
    return out


def main(folder: Path, items: int, models: int) -> None:
    draw = random.Random(0)
    questions = [
        {"id": f"q{n}", "question": f"{' '.join(draw.choices(WORDS, k=25))}?", "answer": str(n)}
        | {"cost": 1 + n % 7, "domain": f"d{n % 20}", "team": f"t{n % 5}"}
        for n in range(items)
    ]
    data = write(folder / "questions.jsonl", questions)
    runs = [release(folder, data, items, number) for number in range(models)]
    start, used = time.perf_counter(), time.process_time()
    report = stakes.write_report(runs, out=folder / "report.html")
    wall, cpu = time.perf_counter() - start, time.process_time() - used
    size = report.stat().st_size / 1e6
    print(f"| {items:,} items, {models} models, {size:.0f} MB | CPU | Wall |")
    print(f"|---|---|---|\n| Write the whole report | {cpu:.0f} s | {wall:.0f} s |")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy() -> float:
            metrics = tools.send("Performance.getMetrics")["metrics"]
            return next(each["value"] for each in metrics if each["name"] == "ThreadTime")

        start = time.perf_counter()
        page.goto(report.as_uri(), wait_until="commit")
        page.wait_for_selector(READY, timeout=120_000)
        wall = time.perf_counter() - start
        print(f"| Load, until ready to filter | {busy():.1f} s | {wall:.1f} s |")
        painted = page.evaluate("performance.getEntriesByName('first-contentful-paint')[0]")
        print(f"| Of that, until the first screen | | {painted['startTime'] / 1000:.1f} s |")
        assert page.inner_text("#found").startswith(f"{items * models:,} of")
        for name, address in VIEWS.items():
            used, wall = busy(), page.evaluate(TIMED, address)
            print(f"| {name} | {busy() - used:.2f} s | {wall:.2f} s |")


if __name__ == "__main__":
    items, models = map(int, sys.argv[1:3] or (15_000, 10))
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[3] if sys.argv[3:] else scratch).resolve(), items, models)
