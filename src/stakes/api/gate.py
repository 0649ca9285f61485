"""Guarding a release with rules."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from stakes.api.arguments import File, gate_rules
from stakes.comparison import pairs
from stakes.comparison.gate import hold
from stakes.plan.study import read_study
from stakes.report import gate as reporting
from stakes.report.console import tell
from stakes.report.files import write_text
from stakes.report.gate import Gate
from stakes.store.gate_rules import NO_BREAKS
from stakes.store.records import Store
from stakes.text import phrase


def gate(
    folder: File,
    *,
    require: str | Sequence[str] = (),
    no_worse: str | Sequence[str] = (),
    no_breaks: bool = False,
    baseline: File | None = None,
    strict: bool = False,
    study: File | None = None,
    junit: File | None = None,
    markdown: File | None = None,
) -> Gate:
    """Hold the folder's runs to rules. The result is true only if all of them pass.

    Rules that are given add to those of the study that made the folder, or of `study`. An item
    marked `must_pass` is a rule of every gate.
    """
    sides = pairs.pick(os.fspath(folder))
    given = gate_rules(require, no_worse, baseline, strict, no_breaks)
    if study:
        rules = read_study(Path(study)).gate
    else:
        with Store.read(sides[0].run.folder) as store:
            rules = store.gate_rules()
        relative = [*rules.no_worse, NO_BREAKS.text] if rules.no_breaks else rules.no_worse
        if given.require and relative and not (baseline or rules.baseline):
            unchecked = ", ".join(relative)
            tell(
                phrase("With no --baseline, these are not checked: {rules}.", rules=unchecked),
                "yellow",
            )
            rules = replace(rules, no_worse=(), no_breaks=False)
    rules = rules.plus(given)
    result = reporting.describe(sides[0].run.folder, hold(sides, rules), rules)
    if junit:
        write_text(Path(junit), reporting.junit(result))
    if markdown:
        write_text(Path(markdown), reporting.markdown(result))
    return result
