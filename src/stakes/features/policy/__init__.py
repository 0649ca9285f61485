"""Learning an answer policy from a utility run with confidences. It makes no call."""

from dataclasses import replace
from pathlib import Path

import msgspec

from stakes.api.arguments import File
from stakes.errors import InputError, input_error
from stakes.features.policy.learning import learnt_policy, ranked_area, sentence
from stakes.features.policy.results import Learnt, PolicyResults, files_for
from stakes.measure.refresh import read_folders
from stakes.metrics import Metrics, evaluate
from stakes.report import lineup
from stakes.report.files import write_text
from stakes.results.recorded import Recorded
from stakes.stats.estimators import UtilityArea
from stakes.suites.utility import policy as judging
from stakes.text import joined


def policy(folder: File, *, write: File | None = None) -> PolicyResults:
    """Learn a policy for each utility run that has confidences, and write it as JSON.

    The file is `write`, by default policy.json in the folder. Several runs add their names to it.
    """
    folder = Path(folder)
    recorded = [run for run in read_folders([folder]) if run.manifest.suite.name == "utility"]
    if not recorded:
        raise input_error("{folder} holds no run of the utility suite.", folder=folder)
    usable: dict[str, tuple[Recorded, UtilityArea]] = {}
    warnings = []
    for name, run in zip(lineup.names(recorded), recorded, strict=True):
        found = ranked_area(run, name)
        if not isinstance(found, UtilityArea):
            warnings.append(found)
            continue
        usable[name] = run, found
        if not run.summary.complete:
            warnings.append(sentence("incomplete", name=name))
    if not usable:
        raise InputError(joined(warnings))

    files = files_for(Path(write) if write else folder / "policy.json", list(usable))
    runs, policies = [], []
    for (name, (run, area)), file in zip(usable.items(), files, strict=True):
        metrics = Metrics(evaluate(list(judging.measures(area))))
        runs.append(replace(run.to_run(), metrics=metrics))
        learnt = learnt_policy(run, area)
        policies.append(Learnt(name, learnt, file, list(judging.findings(metrics))))
        write_text(file, msgspec.json.format(msgspec.json.encode(learnt)).decode() + "\n")
    return PolicyResults(folder, runs, policies=policies, warning_texts=warnings)
