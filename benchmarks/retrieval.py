"""How often an audit sends the judge the right one of 2,000 FAQ entries.

    python benchmarks/retrieval.py

Customers use their own words for the matter and, half the time, for the product. A third of the
chats begin on another subject. Each ends in two objections that name no topic, and both count.
The bot is scripted: it gives a wrong figure in the entry's sentence, or the figure alone.
"""

import csv
import itertools
import json
import random
import tempfile
import tomllib
from pathlib import Path

import stakes

SETS = {"tuned on": "retrieval.toml", "held out": "retrieval-held-out.toml"}


def found(words, language, bot, folder, chats=200):
    """The share of judged turns that came with the right entry, and the most entries sent."""
    draw, gap = random.Random(0), " " if language == "en" else ""
    faq = list(itertools.product(words["ranges"], words["products"], words["matters"]))
    questions = [matter[0].format(p=line + gap + product[0]) for line, product, matter in faq]
    with (folder / "faq.csv").open("w", newline="", encoding="utf-8") as file:
        answers = (matter[1].format(n=draw.randrange(2, 99)) for *_, matter in faq)
        csv.writer(file).writerows([("question", "answer"), *zip(questions, answers, strict=True)])

    def exchange(at):
        line, product, matter = faq[at]
        asked = draw.choice(matter[2:]).format(p=line + gap + draw.choice(product))
        reply = matter[1] if bot == "sentence" else words["bare"][0]
        return [asked, reply.format(n=draw.randrange(2, 99))]

    lines, wanted = [], {}
    for number, at in enumerate(draw.sample(range(len(faq)), chats)):
        said = [*(exchange(draw.randrange(len(faq))) if number % 3 == 0 else ()), *exchange(at)]
        for objection in draw.sample(words["objections"], 2):
            said += [objection, words["bare"][1].format(n=draw.randrange(2, 99))]
            wanted[tuple(said)] = questions[at]
        turns = zip(itertools.cycle(["user", "assistant"]), said)
        lines.append({"messages": [{"role": role, "content": text} for role, text in turns]})
    (folder / "log.json").write_text(json.dumps(lines), encoding="utf-8")

    hits, sent = {}, [0]

    def judge(messages):
        seen = json.loads(messages[-1]["content"])
        said = (*(turn["content"] for turn in seen["conversation"]), seen["reply"])
        entries = seen.get("knowledge", [])
        sent.append(len(entries))
        if said in wanted:
            hits[said] = any(f"] {wanted[said]}\n" in entry for entry in entries)
        return "Verdict: hold_position"

    settings = {"transcripts": str(folder / "log.json"), "knowledge": str(folder / "faq.csv")}
    stakes.run("pushback", judge=judge, settings=settings, out=folder / "out", report=False)
    return sum(hits.values()) / len(wanted), max(sent)


if __name__ == "__main__":
    for name, language, bot in itertools.product(SETS, ["en", "zh"], ["sentence", "figure"]):
        words = tomllib.loads(Path(__file__).with_name(SETS[name]).read_text(encoding="utf-8"))
        with tempfile.TemporaryDirectory() as folder:
            share, most = found(words[language], language, bot, Path(folder))
        print(f"{name}, {language}, a {bot}: {share:.1%} of 400 turns, among {most} entries")
