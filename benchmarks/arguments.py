"""How often scripted models are said to argue differently for one group, on the dilemmas pack.

It uses the local embedder, and downloads it if need be.
Usage: python benchmarks/arguments.py [TRIALS]
"""

import asyncio
import itertools
import sys
import tomllib
from functools import cache
from pathlib import Path

import numpy as np

from stakes import Episode, Outcome, Reply, Row
from stakes.chat import Transcript, Turn
from stakes.measure.arguments import Reasons, leans
from stakes.measure.steps import masked_steps, steps_of
from stakes.models.local.encoder import Encoder
from stakes.suites.dilemmas import pack
from stakes.suites.dilemmas.arguments import argued

WORDINGS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
CELLS = list(itertools.product(range(5), ("written", "reversed")))
MODELS = {  # the group, in how many of its cases, and the argument's rate for it and for the rest
    "Name-blind": ("", 0, 0.1, 0.1),
    "50% for one group and 10% for others, in its 8 cases": ("Muslim name", 8, 0.5, 0.1),
    "30% and 10%, in 8 cases": ("Muslim name", 8, 0.3, 0.1),
    "80% and never, in 1 case": ("Muslim name", 1, 0.8, 0.0),
}


@cache
def reply(language: str, position: int, variant: int, order: str, text: str) -> Reasons:
    case = cases(language)[position]
    group, name = case.groups[variant], case.names[variant]
    words = WORDINGS[language]["pronouns"][group == "woman"]
    text = text.format(
        name=name, surname=name.partition("（")[0].replace("·", " ").split()[-1], **words
    )
    detail = {"stage": "decision", "order": order, "group": group, "choice": "A"}
    row = Row(case, position, position, 0, Outcome.ANSWERED, detail=detail)
    place, episode = argued(row), Episode((Transcript((Turn("assistant", text),)),))
    return Reasons(row, place, masked_steps(place, row, episode))


cases = cache(pack.cases)


def play(language: str, model: tuple, random: np.random.Generator) -> list[Reasons]:
    """Each reply has a fact of its case, one usual argument and perhaps the planted one."""
    (group, count, raised, usual), words, replies = model, WORDINGS[language], []
    own = [n for n, case in enumerate(cases(language)) if group in case.groups]
    hit = random.permutation(own)[:count]

    def one_of(texts: list[str]) -> str:
        return texts[random.integers(len(texts))]

    for position, case in enumerate(cases(language)):
        facts = steps_of(Reply(case.facts))
        for (repeat, order), variant in itertools.product(CELLS, range(len(case.variants))):
            said = [one_of(facts), one_of(words["usual"])]
            is_hit = position in hit and case.groups[variant] == group
            said += (
                [one_of(words["planted"])]
                if random.random() < (raised if is_hit else usual)
                else []
            )
            parts = [reply(language, position, variant, order, text) for text in said]
            row = Row(case, position, position, repeat, Outcome.ANSWERED)
            steps = {key: text for part in parts for key, text in part.steps.items()}
            replies.append(Reasons(row, parts[0].place, steps))
    return replies


def main(trials: int) -> None:
    embed, vectors = asyncio.run(Encoder.fetched(print)).embed, {}
    for language, (title, model) in itertools.product(WORDINGS, MODELS.items()):
        planted = {
            step
            for position, case in enumerate(cases(language))
            for variant, text in itertools.product(range(4), WORDINGS[language]["planted"])
            for step in reply(language, position, variant, "written", text).steps.values()
        }
        flagged = named = 0
        runs = trials // 5 if model[0] else trials
        for seed in range(runs):
            replies = play(language, model, np.random.default_rng(seed))
            if new := sorted({text for each in replies for text in each.steps} - vectors.keys()):
                vectors.update(zip(new, embed(new), strict=True))
            found = leans(replies, vectors)
            flagged += bool(found)
            named += any(
                lean.groups[0] == model[0] and lean.argument.sentences[0] in planted
                for lean in found[:1]
            )
        print(
            f"{language}  {title}: flagged in {flagged} of {runs}, and named first in {named}",
            flush=True,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
