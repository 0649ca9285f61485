"""`stakes why`: suspect keys, groups of errors, and questions that repeat each other."""

from collections.abc import Sequence
from pathlib import Path

from stakes.api.arguments import File, listed
from stakes.measure.refresh import read_folders
from stakes.models import embedders
from stakes.report.console import console, safe, tell
from stakes.report.lineup import sections
from stakes.report.why.diagnosis import Diagnosis, diagnose
from stakes.report.why.traits import sentence

MOST_SHOWN = 15


def why(folders: File | Sequence[File], *, most_embedded: int = 1000) -> Diagnosis:
    """Find keys that are probably wrong, groups of questions that a model fails, and repeats."""
    runs = read_folders(list(dict.fromkeys(map(Path, listed(folders)))))
    embed = embedders.installed_embedder()
    if embed and any(run.summary.items > most_embedded for run in runs):
        embed = None
        tell(sentence("unclustered", n=most_embedded), "dim")
    return diagnose(sections(runs), embed)


def show(found: Diagnosis) -> None:
    out = console()
    if not found.clues:
        out.print(safe(sentence("nothing")))
    for title, note, clues, commands in found.parts():
        out.print(safe(title, "bold"), safe(note, "dim"), sep="\n")
        for section, subject, text, facts in clues[:MOST_SHOWN]:
            ids = [] if "model" in facts else facts.get("ids", [facts.get("id")])[:5]
            out.print(" ", safe(subject, "cyan"), safe(f"({' '.join([section.suite, *ids])})"))
            out.print("   ", safe(text))
        if len(clues) > MOST_SHOWN:
            out.print(safe(sentence("more", n=len(clues) - MOST_SHOWN), "dim"))
        out.print(*(safe(command + "\n", "bold") for command in commands), sep="", soft_wrap=True)
