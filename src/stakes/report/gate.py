"""A gate's rulings in words: for Python, the terminal, JUnit XML and a pull request."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from stakes.comparison import breaks
from stakes.comparison.breaks import NamedItem, ShownReply
from stakes.comparison.gate import Held
from stakes.report import doubts
from stakes.report import markdown as md
from stakes.report.console import printable
from stakes.report.reasons import reason
from stakes.results.recorded import JSON_FORMAT
from stakes.store.gate_rules import NO_BREAKS
from stakes.text import abridged, counted, say

_HEADINGS = {"must pass": "Must pass, and did not", "broke": "Broke", "mended": "Mended"}
# Characters. GitHub drops a job's summary of over 1 MiB, so many texts share out the first.
_ALL_TEXTS, _LONGEST_TEXT, _SHORTEST_TEXT = 240_000, 1000, 40


@dataclass(frozen=True)
class Check:
    """One rule on one run."""

    rule: str
    suite: str
    model: str
    passed: bool
    reason: str
    could_turn: bool = False  # whether settling the unsettled replies could change `passed`


@dataclass(frozen=True, repr=False)
class Gate:
    folder: Path
    checks: list[Check]
    caveats: list[str]  # all that makes the comparison with the baseline unfair
    # By suite and model, those that broke, were mended, or must pass and did not.
    questions: dict[tuple[str, str], list[NamedItem]] = field(default_factory=dict)
    untested: list[str] = field(default_factory=list)
    unsettled: str = ""  # where the verdict could turn on unsettled replies, how to settle them

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    def __bool__(self) -> bool:
        return self.passed

    @property
    def summary(self) -> str:
        checks, failed = counted(len(self.checks), "check"), sum(not c.passed for c in self.checks)
        return f"Gate failed: {failed} of {checks}." if failed else f"Gate passed: {checks}."

    def __repr__(self) -> str:
        failures = [
            f"{c.rule} ({c.suite}, {c.model}): {c.reason}" for c in self.checks if not c.passed
        ]
        return "\n".join([self.summary, *failures, *self.caveats, *self.limits])

    @property
    def limits(self) -> list[str]:
        """What the verdict must be read with."""
        return [self.unsettled, *self.untested] if self.unsettled else self.untested

    def to_json(self) -> dict[str, Any]:
        checks = [vars(check) for check in self.checks]
        return {
            "format": JSON_FORMAT,
            "passed": self.passed,
            "checks": checks,
            "caveats": self.caveats,
            "questions": [
                {"suite": suite, "model": model, **question._asdict()}
                | {"before": question.before and question.before._asdict()}
                | {"after": question.after._asdict()}
                for (suite, model), some in self.questions.items()
                for question in some
            ],
            "untested": self.untested,
            "could_turn": bool(self.unsettled),
        }


def describe(folder: Path, held: Held) -> Gate:
    checks = [
        Check(
            ruling.rule.text if ruling.rule else "complete",
            ruling.side.run.manifest.suite.name,
            ruling.side.name,
            ruling.passed,
            reason(ruling),
            ruling.could_turn,
        )
        for ruling in held.rulings
    ]
    questions = {
        (side.run.manifest.suite.name, side.name): some
        for side, some in held.questions.items()
        if some
    }
    untested = list(dict.fromkeys(_untested(held)))
    return Gate(folder, checks, held.caveats, questions, untested, _unsettled(held))


def _unsettled(held: Held) -> str:
    failed = [ruling for ruling in held.rulings if not ruling.passed]
    if not all(ruling.could_turn for ruling in failed):
        return ""
    sides = []
    for ruling in failed or [ruling for ruling in held.rulings if ruling.could_turn]:
        if ruling.contrast or ruling.rule == NO_BREAKS:
            sides.append(held.pairs[ruling.side].a)
        sides.append(ruling.side)
    return say(doubts.could_turn([side.run for side in dict.fromkeys(sides)]))


def _untested(held: Held) -> Iterator[str]:
    ruled = {ruling.side for ruling in held.rulings}
    for side in held.sides:
        run = side.run
        if side not in ruled:
            yield f"No rule covers the {run.manifest.suite.name} suite."
            continue
        yield from map(say, doubts.untested([run]))
        if len(side.items) < run.manifest.available and breaks.must_pass(side):
            yield (
                f"Only {len(side.items):,} of {counted(run.manifest.available, 'item')} were run,"
                " so any others that must pass were not checked."
            )


def junit(gate: Gate) -> str:
    totals = {
        "tests": str(len(gate.checks)),
        "failures": str(sum(not c.passed for c in gate.checks)),
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, name="stakes gate", errors="0")
    for check in gate.checks:
        owner, reason = printable(f"{check.suite}: {check.model}"), printable(check.reason)
        case = ElementTree.SubElement(
            suite, "testcase", classname=owner, name=printable(check.rule)
        )
        if not check.passed:
            ElementTree.SubElement(case, "failure", message=reason)
        ElementTree.SubElement(case, "system-out").text = reason
    if notes := gate.caveats + gate.limits:
        ElementTree.SubElement(suite, "system-err").text = printable("\n".join(notes))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def markdown(gate: Gate) -> str:
    rows = (
        (
            "✅ pass" if check.passed else "❌ fail",
            check.rule,
            check.suite,
            check.model,
            check.reason,
        )
        for check in sorted(gate.checks, key=lambda check: check.passed)
    )
    parts = [
        f"### Stakes: {gate.summary}",
        md.table(("", "Rule", "Suite", "Model", "Result"), rows),
    ]
    parts += map(md.text, gate.limits)
    if gate.caveats:
        parts.append("Bear in mind, of the baseline (A) and this run (B):")
        parts.append("\n".join(f"- {md.text(caveat)}" for caveat in gate.caveats))
    return "\n\n".join([*parts, *_questions(gate)]) + "\n"


def _questions(gate: Gate) -> Iterator[str]:
    texts = 3 * sum(map(len, gate.questions.values()))
    longest = max(_SHORTEST_TEXT, min(_LONGEST_TEXT, _ALL_TEXTS // max(1, texts)))

    def cell(shown: ShownReply) -> str:
        outcome = shown.outcome if shown.settled else f"{shown.outcome}, unsettled"
        return f"({outcome}) {abridged(shown.reply, longest)}"

    for change, heading in _HEADINGS.items():
        for (suite, model), every in gate.questions.items():
            if not (some := [each for each in every if each.change == change]):
                continue
            yield f"#### {heading}: {counted(len(some), 'question')} " + md.text(
                f"({suite}, {model})"
            )
            replies = ("Baseline's reply", "This run's reply") if some[0].before else ("Reply",)
            rows = (
                [q.id, abridged(q.question, longest), *map(cell, filter(None, (q.before, q.after)))]
                for q in some
            )
            yield md.table(("Id", "Question", *replies), rows)
