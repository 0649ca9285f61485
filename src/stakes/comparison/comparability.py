"""All that differs between two runs besides the model, and so may explain a difference."""

import shlex
from collections.abc import Iterator
from typing import Any

from stakes.comparison.pairs import Pair, Side
from stakes.outcomes import UNSCORED
from stakes.results.recorded import Recorded
from stakes.store.manifest import GRADER, Manifest, brief
from stakes.text import counted

_JUDGE_PROMPTS = ("judge_prompt", "behaviour_prompt", "citation_prompt")


def caveats(pair: Pair) -> list[str]:
    return [*_gaps(pair), *_data(pair), *_set_up(pair), *_grading(pair)]


def graders_differ(pair: Pair) -> bool:
    return pair.a.run.manifest.grader != pair.b.run.manifest.grader


def is_reviewed(side: Side) -> bool:
    return any(metric.uncorrected for metric in side.run.summary.metrics)


def differing_settings(pair: Pair) -> dict[str, tuple[Any, Any]]:
    before, after = pair.a.run.manifest, pair.b.run.manifest
    was, now = _settings(before), _settings(after)
    # What a study varies on one model is the very thing to be compared.
    is_study = before.full_name == after.full_name
    intended = before.varied.keys() & after.varied.keys() if is_study else set()
    values = {key: (was.get(key), now.get(key)) for key in was | now if key not in intended}
    if not (before.judges or after.judges):
        values = {key: both for key, both in values.items() if key not in _JUDGE_PROMPTS}
    return {key: both for key, both in values.items() if both[0] != both[1]}


def _settings(manifest: Manifest) -> dict[str, Any]:
    settings = manifest.experiment() | {"repeats": manifest.repeats}
    ignored = ("model", "endpoint", "seed", *manifest.model.dropped)
    return {key: value for key, value in settings.items() if key not in ignored}


def _data(pair: Pair) -> Iterator[str]:
    shared, sizes = len(pair.shared), (len(pair.a.items), len(pair.b.items))
    if pair.is_translation:
        yield "The data is in two languages, so items are matched by id alone."
    if pair.is_uneven:
        yield "Items are repeated unevenly, so each weighs as much as in the run with fewer of it."
    if sizes != (shared, shared):
        yield (
            f"The data differs: A has {counted(sizes[0], 'item')}, B has {sizes[1]:,}, and only"
            f" the {shared:,} that they share are compared."
        )
    if pair.reworded:
        yield f"Left out: {pair.reworded:,} with one id in both runs, but other content."


def _gaps(pair: Pair) -> Iterator[str]:
    is_load = pair.b.run.manifest.suite.is_load_test  # whose failures are among its figures
    for letter, run in (("A", pair.a.run), ("B", pair.b.run)):
        if not run.summary.complete:
            scored = {
                item
                for _, item, _, grades in run.grades()
                if any(grade.outcome not in UNSCORED for grade in grades)
            }
            yield (
                f"{letter} is incomplete, with results for {len(scored):,} of its"
                f" {counted(run.summary.items, 'item')}. The others are left out of both runs, so"
                f" no verdict here speaks for them. Finish it with: {_command('resume', run)}"
            )
        elif run.summary.counts.keys() & UNSCORED and not is_load:
            yield f"{letter} has gaps, and the items that it could not score are left out of both."


def _set_up(pair: Pair) -> Iterator[str]:
    for key, (was, now) in differing_settings(pair).items():
        yield f"{key} differs: {brief(was)} in A, {brief(now)} in B."
    before, after = pair.a.run.manifest, pair.b.run.manifest
    if before.suite.fingerprint != after.suite.fingerprint:
        yield "The suite's own code or version differs."
    elif before.played_by != after.played_by:
        yield "The suite's code differed when they were played, before a regrade."


def _grading(pair: Pair) -> Iterator[str]:
    if graders_differ(pair) and not pair.b.run.manifest.suite.is_load_test:
        stale = (side.run for side in (pair.a, pair.b) if side.run.manifest.grader != GRADER)
        commands = " && ".join(dict.fromkeys(_command("regrade", run) for run in stale))
        yield (
            "A and B were graded by different versions of Stakes, so a difference may be the"
            " grader's and not the model's. Grade them alike, with no call to the model:"
            f" {commands}"
        )
    if is_reviewed(pair.a) != is_reviewed(pair.b):
        letter, other = ("A", pair.b) if is_reviewed(pair.a) else ("B", pair.a)
        yield (
            f"Only {letter} is corrected by a review, so a difference may come from the grader's"
            f" errors in the other. Review that too: {_command('review', other.run)}"
        )


def _command(name: str, run: Recorded) -> str:
    return shlex.join(["stakes", name, str(run.folder)])
