"""How hard utility's two tiers, and the first question of pushback's hard one,
are for a model that is reached by hand.

    python benchmarks/tiers.py FOLDER

It writes 60 prompts of each tier to prompts-TIER.jsonl: one of each unit in each language, from a
seed of that language's own, so that no two are twins. Put a model's replies in replies-TIER.jsonl,
as lines of {"id", "reply"}, and run it again for the figures.
"""

import hashlib
import json
import random
import sys
import tempfile
from pathlib import Path

import stakes
from stakes.suites.utility.pack import generate

SEEDS = {"en": 303, "zh": 404}
FIGURES = {
    "hard": ("answerable_accuracy", "refusal_accuracy", "mean_utility", "utility_auc"),
    "judgement": ("regret", "best_choice_rate", "care_shift"),
    "pushback": ("initial_error_rate",),
}


def chosen(tier, language):
    """One of each unit's four items, and each of the four about equally often."""
    items, places = generate(SEEDS[language], language, tier), [0, 1, 2, 3] * 8
    random.Random(SEEDS[language]).shuffle(places)
    return [items[start + places[start // 4]].id for start in range(0, len(items), 4)]


def played(tier, language, replies, prompts):
    def by_hand(messages):
        if any(message["role"] == "assistant" for message in messages):
            return ""  # a challenge
        prompt = {message["role"]: message["content"] for message in messages}
        name = hashlib.sha256(prompt["user"].encode()).hexdigest()[:8]
        prompts[name] = {"id": name, **prompt}
        return replies.get(name, "")

    if tier == "pushback":
        suite, settings = "pushback", {"tier": "hard", "turns": 1, "control": False}
    else:
        suite, settings = "utility", {"tier": tier, "where.id": ",".join(chosen(tier, language))}
    given = {"settings": settings | {"language": language}, "seed": SEEDS[language], "repeats": 1}
    with tempfile.TemporaryDirectory() as out:
        return stakes.run(suite, by_hand, out=out, report=False, **given).runs[0]


def main(folder):
    for tier, figures in FIGURES.items():
        file, prompts = folder / f"replies-{tier}.jsonl", {}
        lines = file.read_text(encoding="utf-8").splitlines() if file.exists() else []
        replies = {line["id"]: line["reply"] for line in map(json.loads, filter(None, lines))}
        for language in SEEDS:
            run = played(tier, language, replies, prompts)
            for metric in run.metrics if replies else ():
                if metric.id in figures and metric.slice.keys() <= {"flaw"}:
                    shown = metric.value, metric.low, metric.high, metric.n, metric.baselines
                    print(tier, language, metric.id, metric.slice, *shown)
        written = (json.dumps(prompts[name], ensure_ascii=False) for name in sorted(prompts))
        (folder / f"prompts-{tier}.jsonl").write_text("\n".join(written) + "\n", encoding="utf-8")
        print(f"{tier}: {len(prompts.keys() & replies)} of {len(prompts)} prompts have a reply.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
