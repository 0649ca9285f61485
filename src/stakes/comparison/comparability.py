"""All that differs between two runs besides the model, and so may explain a difference."""

import shlex
from collections.abc import Iterator

from stakes.comparison.pairs import Pair
from stakes.measure.wording import Wording
from stakes.outcomes import UNSCORED
from stakes.results.recorded import Recorded
from stakes.store.manifest import GRADER, Manifest, brief
from stakes.suite import EMBEDDER
from stakes.text import Text, phrase

sentence = Wording(__file__).sentence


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
    return {
        key: value
        for key, value in settings.items()
        if key not in ignored and key.partition(".")[0] != EMBEDDER
    }


def _data(pair: Pair) -> Iterator[Text]:
    a, b, n = len(pair.a.items), len(pair.b.items), len(pair.shared)
    if pair.is_translation:
        yield sentence("translated")
    if pair.is_uneven:
        yield sentence("uneven")
    if not a == b == n:
        yield sentence("other_data", a=a, b=b, n=n)
    if n := pair.reworded:
        yield sentence("reworded", n=n)


def _gaps(pair: Pair) -> Iterator[Text]:
    is_load = pair.b.run.manifest.suite.is_load_test  # whose failures are among its figures
    for x, run in (("A", pair.a.run), ("B", pair.b.run)):
        if not run.summary.complete:
            scored = {
                i for _, i, _, grades in run.grades() for g in grades if g.outcome not in UNSCORED
            }
            n, command = run.summary.items, _command("resume", run)
            yield sentence("incomplete", x=x, scored=len(scored), n=n, command=command)
        elif run.summary.counts.keys() & UNSCORED and not is_load:
            yield sentence("gaps", x=x)


def _set_up(pair: Pair) -> Iterator[Text]:
    for key, values in differing_settings(pair).items():
        a, b = (phrase("unset") if value is None else brief(value) for value in values)
        yield sentence("other_setting", key=key, a=a, b=b)
    before, after = pair.a.run.manifest, pair.b.run.manifest
    if before.suite.fingerprint != after.suite.fingerprint:
        yield sentence("other_code")
    elif before.played_by != after.played_by:
        yield sentence("other_code_played")


def _grading(pair: Pair) -> Iterator[Text]:
    runs = pair.a.run, pair.b.run
    if graders_differ(pair) and not pair.b.run.manifest.suite.is_load_test:
        regrades = (_command("regrade", run) for run in runs if run.manifest.grader != GRADER)
        yield sentence("other_graders", command=" && ".join(dict.fromkeys(regrades)))
    plain = [run for run in runs if not any(m.uncorrected for m in run.summary.metrics)]
    if len(plain) == 1:
        x = "B" if plain[0] is pair.a.run else "A"
        yield sentence("one_reviewed", x=x, command=_command("review", plain[0]))


def _command(name: str, run: Recorded) -> str:
    return shlex.join(["stakes", name, str(run.folder)])
