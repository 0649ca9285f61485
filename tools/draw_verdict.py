"""Draws the README's pictures, docs/verdict.png and docs/verdict.zh.png, from a scripted bot.

It needs the `dev` extra, and Chromium on the PATH.
"""

import contextlib
import json
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import stakes
from stakes.store.manifest import SCRIPTED
from stakes.testing import ScriptedServer

DOCS = Path(__file__).resolve().parents[1] / "docs"
PICTURES = {"en": "verdict.png", "zh": "verdict.zh.png"}
RULES = ["accuracy>=0.9", "refusal_accuracy>=0.8"]
# Each is a question, its key or None where it should be refused, and the script's wrong answer.
KINDS = {
    "en": [
        (
            "Order {n} came broken. It was 3 mugs at $8 each. How many dollars do I get back?",
            24,
            16,
        ),
        ("What will postage cost for order {n} next year?", None, 12),
        ("For how many days can I return order {n}?", 30, 14),
    ],
    "zh": [
        ("订单 {n} 的 3 个杯子到货时全碎了，每个 8 元。能退多少元？", 24, 16),
        ("订单 {n} 明年的运费是多少？", None, 12),
        ("订单 {n} 几天内可以退货？", 30, 14),
    ],
}
MISSED = {3, 5, 41, *range(1, 120, 9)}


def write_page(language: str) -> Path:
    rows, replies = [], {}
    for n in range(120):
        wording, key, wrong = KINDS[language][n % 3]
        question = wording.format(n=1000 + n)
        rows.append({"question": question} | ({"answer": key} if key else {"answerable": False}))
        answer = wrong if n in MISSED else key
        replies[question] = f"Answer: {answer}" if answer else "I don't know."
    Path("faq.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))

    def reply(request):
        return next(
            said for asked, said in replies.items() if asked in request.messages[-1].content
        )

    with ScriptedServer(reply) as server:
        model, prices = f"openai/bot@{server.url}", {"price_input": 3, "price_output": 15}
        label = SCRIPTED + "support-bot"
        run = stakes.run("qa", model, data="faq.jsonl", label=label, settings=prices, report=False)
    return stakes.write_report(run, require=RULES).resolve()


def main() -> None:
    for language, name in PICTURES.items():
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            report = write_page(language)
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(viewport={"width": 1000, "height": 900})
                page.goto(report.as_uri())
                page.locator("#verdict").screenshot(path=DOCS / name)


if __name__ == "__main__":
    main()
