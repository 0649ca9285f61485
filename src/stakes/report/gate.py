"""A gate's rulings in words: for Python, the terminal, JUnit XML and a pull request."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import msgspec

from stakes.comparison.breaks import NamedItem, ShownReply
from stakes.comparison.gate import Held, Ruling
from stakes.outcomes import OUTCOMES
from stakes.report import doubts, last_gate
from stakes.report import markdown as md
from stakes.report.console import printable
from stakes.report.reasons import reason
from stakes.report.vocabulary import labels, sentence
from stakes.results.recorded import JSON_FORMAT
from stakes.store.gate_rules import MUST_PASS, NO_BREAKS, GateRules
from stakes.text import Text, abridged, joined, one_line, phrase, plural, say, shown

_HEADINGS = labels("changes")
_RULES = {
    NO_BREAKS.text: phrase("no breaks"),
    MUST_PASS.text: phrase("must pass"),
    "complete": phrase("complete", context="rule"),
}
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
    could_turn: bool  # whether settling the unsettled replies could change `passed`
    wording: Text = field(repr=False)  # the reason, in every language

    @property
    def title(self) -> Text:
        if self.rule.startswith("no worse: "):
            return phrase("no worse: {metric}", metric=self.rule.partition(": ")[2])
        return _RULES.get(self.rule, self.rule)


@dataclass(frozen=True, repr=False)
class Gate:
    folder: Path
    checks: list[Check]
    warnings: list[Text]  # all that makes the comparison with the baseline unfair
    # By suite and model, those that broke, were mended, or must pass and did not.
    questions: dict[tuple[str, str], list[NamedItem]]
    unsettled: Text  # where the verdict could turn on unsettled replies, how to settle them
    limits: list[Text]  # what was not tested
    _basis: last_gate.LastGate | None = None

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    def __bool__(self) -> bool:
        return self.passed

    @property
    def verdict(self) -> Text:
        n, count = len(self.checks), sum(not check.passed for check in self.checks)
        if not count:
            return sentence("gate_passed", n=n)
        return sentence("gate_failed", n=n, count=count)

    @property
    def summary(self) -> str:
        return say(self.verdict)

    @property
    def caveats(self) -> list[str]:
        return list(map(say, self.warnings))

    @property
    def untested(self) -> list[str]:
        return list(map(say, self.limits))

    def __repr__(self) -> str:
        failed = (check for check in self.checks if not check.passed)
        failures = [f"{shown(c.title)} ({c.suite}, {c.model}): {shown(c.wording)}" for c in failed]
        lines = self.verdict, *failures, *self.warnings, self.unsettled, *self.limits
        return "\n".join(shown(line) for line in lines if line)

    def to_json(self) -> dict[str, Any]:
        checks = [{k: v for k, v in vars(c).items() if k != "wording"} for c in self.checks]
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


def describe(folder: Path, held: Held, rules: GateRules) -> Gate:
    questions = {(side.suite, side.name): some for side, some in held.questions.items() if some}
    checks, caveats = list(map(_check, held.rulings)), _once(held.caveats)
    basis = last_gate.of([side.run for side in held.sides], rules)
    return Gate(folder, checks, caveats, questions, _unsettled(held), _once(_untested(held)), basis)


def basis(gate: Gate) -> str:
    return msgspec.json.encode(gate._basis).decode() + "\n"


def _check(ruling: Ruling) -> Check:
    rule = ruling.rule.text if ruling.rule else "complete"
    side, why = ruling.side, joined(reason(ruling))
    return Check(rule, side.suite, side.name, ruling.passed, say(why), ruling.could_turn, why)


def _once(lines: Iterable[Text]) -> list[Text]:
    return list({say(line): line for line in lines}.values())


def _unsettled(held: Held) -> Text:
    failed = [ruling for ruling in held.rulings if not ruling.passed]
    if not all(ruling.could_turn for ruling in failed):
        return ""
    sides = []
    for ruling in failed or [ruling for ruling in held.rulings if ruling.could_turn]:
        if ruling.contrast or ruling.rule == NO_BREAKS:
            sides.append(held.pairs[ruling.side].a)
        sides.append(ruling.side)
    return doubts.could_turn([side.run for side in dict.fromkeys(sides)])


def _untested(held: Held) -> Iterator[Text]:
    ruled = {ruling.side for ruling in held.rulings}
    for side in held.sides:
        if side not in ruled:
            yield phrase("No rule covers the {suite} suite.", suite=side.suite)
            continue
        yield from side.run.untested


def junit(gate: Gate) -> str:
    failures = sum(not check.passed for check in gate.checks)
    totals = {"tests": str(len(gate.checks)), "failures": str(failures)}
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
    if notes := [say(line) for line in (*gate.warnings, gate.unsettled, *gate.limits) if line]:
        ElementTree.SubElement(suite, "system-err").text = printable("\n".join(notes))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def markdown(gate: Gate) -> str:
    marks = {True: phrase("✅ pass"), False: phrase("❌ fail")}
    checks = sorted(gate.checks, key=lambda check: check.passed)
    columns = "", phrase("Rule"), phrase("Suite"), phrase("Model"), phrase("Result")
    parts = [
        f"### Stakes: {shown(gate.verdict)}",
        md.table(
            columns, ((marks[c.passed], c.title, c.suite, c.model, c.wording) for c in checks)
        ),
        *map(md.with_commands, (gate.unsettled, *gate.limits)),
    ]
    if gate.warnings:
        parts.append(shown(phrase("Bear in mind, of the baseline (A) and this run (B):")))
        parts.append("\n".join(f"- {md.text(caveat)}" for caveat in gate.warnings))
    return "\n\n".join(filter(None, [*parts, *_questions(gate)])) + "\n"


def _questions(gate: Gate) -> Iterator[str]:
    texts = 3 * sum(map(len, gate.questions.values()))
    longest = max(_SHORTEST_TEXT, min(_LONGEST_TEXT, _ALL_TEXTS // max(1, texts)))

    def cell(reply: ShownReply) -> str:
        outcome = OUTCOMES[reply.outcome]
        if not reply.settled:
            outcome = phrase("{outcome}, unsettled", outcome=outcome)
        return f"({shown(outcome)}) {abridged(one_line(reply.reply), longest)}"

    both = phrase("Baseline's reply"), phrase("This run's reply")
    for change, what in _HEADINGS.items():
        for (suite, model), every in gate.questions.items():
            if not (some := [each for each in every if each.change == change]):
                continue
            heading = plural(
                "{what}: {n:,} question", "{what}: {n:,} questions", len(some), what=what
            )
            yield f"#### {shown(heading)} " + md.text(f"({suite}, {model})")
            rows = (
                [q.id, abridged(q.question, longest), *map(cell, filter(None, (q.before, q.after)))]
                for q in some
            )
            yield md.table(("Id", phrase("Question"), *both[some[0].before is None :]), rows)
