"""All that differs between two runs besides the model, and so may explain a difference."""

import shlex
from collections.abc import Iterator

from stakes.comparison.pairs import Pair
from stakes.outcomes import UNSCORED
from stakes.results.recorded import Recorded
from stakes.store.manifest import GRADER, Manifest, brief
from stakes.text import Text, phrase


def caveats(pair: Pair) -> list[Text]:
    return [*_gaps(pair), *_data(pair), *_set_up(pair), *_grading(pair)]


def graders_differ(pair: Pair) -> bool:
    return pair.a.run.manifest.grader != pair.b.run.manifest.grader


def differing_settings(pair: Pair) -> dict[str, tuple[object, object]]:
    before, after = pair.a.run.manifest, pair.b.run.manifest
    was, now = _settings(before), _settings(after)
    # What a study varies on one model is the very thing to be compared.
    is_study = before.full_name == after.full_name
    intended = before.varied.keys() & after.varied.keys() if is_study else set()
    keys = [key for key in was | now if key not in intended and was.get(key) != now.get(key)]
    if not (before.judges or after.judges):
        keys = [key for key in keys if not key.endswith("_prompt")]  # a judge's, so not used
    return {key: (was.get(key), now.get(key)) for key in keys}


def _settings(manifest: Manifest) -> dict[str, object]:
    settings = manifest.experiment() | {"repeats": manifest.repeats}
    ignored = ("model", "endpoint", "seed", *manifest.model.dropped)
    return {key: value for key, value in settings.items() if key not in ignored}


def _data(pair: Pair) -> Iterator[Text]:
    a, b, n = len(pair.a.items), len(pair.b.items), len(pair.shared)
    if pair.is_translation:
        yield phrase("The data is in two languages, so items are matched by id alone.")
    if pair.is_uneven:
        yield phrase("Items are repeated unevenly, so each weighs as in the run with fewer of it.")
    if not a == b == n:
        yield phrase(
            "The data differs: A has {a:,} items, B has {b:,}, and only the {n:,} that they share"
            " are compared.",
            a=a,
            b=b,
            n=n,
        )
    if n := pair.reworded:
        yield phrase("Left out: {n:,} with one id in both runs, but other content.", n=n)


def _gaps(pair: Pair) -> Iterator[Text]:
    is_load = pair.b.run.manifest.suite.is_load_test  # whose failures are among its figures
    for x, run in (("A", pair.a.run), ("B", pair.b.run)):
        if not run.summary.complete:
            scored = {
                i for _, i, _, grades in run.grades() for g in grades if g.outcome not in UNSCORED
            }
            yield phrase(
                "{x} is incomplete, with results for {scored:,} of its {n:,} items. The others are"
                " left out of both runs, so no verdict here speaks for them. Finish it with:"
                " {command}",
                x=x,
                scored=len(scored),
                n=run.summary.items,
                command=_command("resume", run),
            )
        elif run.summary.counts.keys() & UNSCORED and not is_load:
            yield phrase("{x} has gaps, and the items that it could not score are left out.", x=x)


def _set_up(pair: Pair) -> Iterator[Text]:
    for key, values in differing_settings(pair).items():
        a, b = (phrase("unset") if value is None else brief(value) for value in values)
        yield phrase("{key} differs: {a} in A, {b} in B.", key=key, a=a, b=b)
    before, after = pair.a.run.manifest, pair.b.run.manifest
    if before.suite.fingerprint != after.suite.fingerprint:
        yield phrase("The suite's own code or version differs.")
    elif before.played_by != after.played_by:
        yield phrase("The suite's code differed when they were played, before a regrade.")


def _grading(pair: Pair) -> Iterator[Text]:
    runs = pair.a.run, pair.b.run
    if graders_differ(pair) and not pair.b.run.manifest.suite.is_load_test:
        regrades = (_command("regrade", run) for run in runs if run.manifest.grader != GRADER)
        yield phrase(
            "A and B were graded by different versions of Stakes, so a difference may be the"
            " grader's and not the model's. Grade them alike, with no call to the model: {command}",
            command=" && ".join(dict.fromkeys(regrades)),
        )
    plain = [run for run in runs if not any(m.uncorrected for m in run.summary.metrics)]
    if len(plain) == 1:
        yield phrase(
            "Only {x} is corrected by a review, so a difference may come from the grader's errors"
            " in the other. Review that too: {command}",
            x="B" if plain[0] is pair.a.run else "A",
            command=_command("review", plain[0]),
        )


def _command(name: str, run: Recorded) -> str:
    return shlex.join(["stakes", name, str(run.folder)])
