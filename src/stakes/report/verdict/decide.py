"""Reaching a verdict: on one model, or among several."""

import re
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from stakes.catalogues import LANGUAGES
from stakes.comparison import breaks
from stakes.comparison.choice import Contender
from stakes.comparison.gate import Held, hold
from stakes.comparison.pairs import Side
from stakes.errors import InputError
from stakes.report import doubts, findings, last_gate
from stakes.report.console import quoted
from stakes.report.lineup import Section
from stakes.report.verdict import amounts, mistakes, rules, several
from stakes.report.verdict.parts import Advice, Claim, opening, sentence
from stakes.results.recorded import Recorded, pick_of
from stakes.store.gate_rules import GateRules
from stakes.store.manifest import LABEL, spelt
from stakes.text import Text, abridged, all_of, joined, listed, phrase, say

NO_RULES = GateRules()
MOST_UNTESTED, MOST_SETUP_WARNINGS, LONGEST_NAME = 3, 2, 70
# Suites of these layers describe a model, a judge or an endpoint, and make no case for shipping.
_DESCRIPTIVE = ("preference", "speed")
_UNTESTED = re.compile(r" (?:was|were) not tested|^(?:未|没有)测试")  # the heading says so
_HEAD = re.compile(r": |：|(?<=[a-z])\. (?=[A-Z])|。")


def decide(sections: Sequence[Section], given: GateRules = NO_RULES) -> Advice:
    """`given` adds to the study's rules. If it cannot be checked, that is bad input."""
    runs, wanted = rules.governing([r for s in sections for r in s.runs.values()], given)
    folders = {run.folder for section in sections for run in section.runs.values()}
    is_alone = given == NO_RULES and len(folders) == 1
    if gate := is_alone and last_gate.read(runs):
        runs, wanted = gate
    is_ruled = bool(gate) or rules.is_explicit(wanted)
    if not is_ruled and all(run.manifest.suite.layer in _DESCRIPTIVE for run in runs):
        return _description(sections)
    if is_alone and not gate and (pick := pick_of(runs[0].folder)):
        first = pick.candidates[0]
        subject = Contender(first.name, [run for run in runs if run.id in first.runs])
        return _with_evidence(several.picked(pick), subject, {})
    candidates = _candidates(sections, runs)
    unchecked = not wanted.baseline and bool(wanted.no_worse or wanted.no_breaks)
    try:
        held = _hold(runs, wanted, leniently=not (given.no_worse or given.no_breaks))
    except InputError as error:
        if given != NO_RULES:
            raise
        reason = sentence("rules_failed", error=error)
        return Advice("open", sentence("no_verdict"), reason, candidates[0].name)
    if len(candidates) > 1:
        verdict = several.choose(sections, candidates, held, is_ruled=bool(wanted.require))
    else:
        verdict = _one(candidates[0], held, is_ruled=is_ruled)
    if unchecked and verdict.tone == "go":
        needed = sentence("needs_baseline", folder=quoted(runs[0].folder))
        reason = joined([needed, verdict.reason if held.rulings else ""])
        verdict = verdict._replace(tone="open", headline=sentence("no_verdict"), reason=reason)
    subject = next(each for each in candidates if each.name == verdict.subject)
    named = {s.run.id: some for s, some in held.questions.items() if s.run in subject.runs}
    verdict = verdict._replace(doubts=list(_doubts([] if is_ruled else sections, held)))
    return _with_evidence(verdict, subject, named)


def _with_evidence(
    verdict: Advice, subject: Contender, named: Mapping[int, Sequence[breaks.NamedItem]]
) -> Advice:
    faulty = [run for run, finding in subject.warnings if finding.serious]
    by_weight = sorted(subject.runs, key=lambda run: run not in faulty)
    against = verdict.against or _worst_finding(subject)
    if not (verdict.tone == "stop" and verdict.rules):  # failed rules say more than a count
        against = against or _count_of_wrong(subject)
    claims = [*verdict.rules, *(each for option in verdict.options[:1] for each in option.figures)]
    shown = [(each.run, each.metric) for each in claims if each.run and each.metric]
    shown = shown or [(run, run.headline) for run in subject.runs if run.headline]
    return verdict._replace(
        against=against,
        mistakes=mistakes.worst(by_weight, named),
        untested=_untested(subject.runs),
        doubts=[*verdict.doubts, *_weaknesses(subject)],
        scope=joined(amounts.scope(subject.runs, shown)),
    )


def _weaknesses(model: Contender) -> Iterator[Text]:
    """Of the test, and so not held against the model."""
    if thin := [run.manifest.suite.title for run in model.runs if amounts.is_thin(run)]:
        titles = all_of(list({say(title): title for title in thin}.values()))
        yield sentence("thin" if len(model.runs) == 1 else "thin_in", suites=titles)
    texts = {say(each.text): opening(each.text, 1) for each in model.setup_warnings}
    for text in list(texts.values())[:MOST_SETUP_WARNINGS]:
        yield sentence("of_setup", text=text)


def _candidates(sections: Sequence[Section], runs: Sequence[Recorded]) -> list[Contender]:
    """A suite's label and its language vary the questions, and not who answers them."""
    found: dict[str, list[Recorded]] = {}
    for section in sections:
        own = {name: run for name, run in section.runs.items() if run in runs}
        for name, run in own.items():
            varied = {k: v for k, v in run.manifest.varied.items() if k not in (LABEL, "language")}
            plain = f"{run.model} ({', '.join(spelt(varied))})" if varied else run.model
            has_twin = any(o.model == run.model and o.folder != run.folder for o in own.values())
            found.setdefault(name if has_twin else plain, []).append(run)
    # Two prompts may differ anywhere, so names are cut only where they stay apart.
    short = [" ".join(abridged(name, LONGEST_NAME).split()) for name in found]
    names = short if len(set(short)) == len(short) else list(found)
    return [Contender(name, some) for name, some in zip(names, found.values(), strict=True)]


def _hold(runs: Sequence[Recorded], wanted: GateRules, *, leniently: bool) -> Held:
    sides = [Side(run) for run in runs]
    if wanted.baseline and not rules.is_explicit(wanted):
        leading = (f"{side.suite}.{m.id}" for side in sides if (m := side.run.headline))
        wanted = replace(wanted, no_worse=tuple(leading))
    if leniently and not wanted.baseline:
        wanted = replace(wanted, no_worse=(), no_breaks=False)
    if rules.is_explicit(wanted) or any(map(breaks.must_pass, sides)):
        return hold(sides, wanted)
    return Held(sides, [], {}, [], {})


def _one(model: Contender, held: Held, *, is_ruled: bool) -> Advice:
    name = model.name
    failed = sorted(rules.failed(held), key=lambda each: not each.counts)
    rulings = failed + [each for each in held.rulings if each.passed]
    claims = [rules.claim(each, names_suite=len(model.runs) > 1) for each in rulings]
    earlier = next((pair.a.run.folder.resolve().name for pair in held.pairs.values()), "")
    now, price = model.runs[0].folder.resolve().name, several.price(model)
    compared = sentence("compared", now=now, was=earlier) if earlier else ""
    if not rules.is_settled(model.runs, held):
        lacking = name if any(not run.summary.complete for run in model.runs) else f"“{earlier}”"
        return Advice("open", sentence("no_verdict"), sentence("unfinished", name=lacking), name)
    stop = Advice("stop", _headline("stop", model), "", name, compared, None, claims)
    if failed:
        why = [sentence("fails", count=len(failed), n=len(held.rulings))]
        if not is_ruled:
            why = [sentence("worse_release" if failed[0].contrast else "misses_must_pass")]
        if all(map(rules.is_close, failed)):
            why.append(sentence("close_miss"))
        return stop._replace(reason=joined([*why, price]))
    if is_ruled:
        why = [sentence("passes", n=len(rulings)), price]
        if any(map(rules.is_close, rulings)):
            why.insert(1, sentence("close_pass"))
        return stop._replace(tone="go", headline=_headline("ship", model), reason=joined(why))
    if model.has_fault:
        return stop._replace(reason=sentence("has_fault"))
    reason = joined([*several.figures(model), price, sentence("by_faults_alone")])
    is_doubtful = (
        model.warnings or any(map(_is_weak, model.runs)) or any(map(doubts.turns, model.runs))
    )
    headline = "look_closer" if is_doubtful else "no_fault"
    if all(map(amounts.is_thin, model.runs)):
        headline = "too_few"
    return stop._replace(tone="open", headline=_headline(headline, model), reason=reason)


def _headline(key: str, model: Contender) -> Text:
    """A bot that has logs has been shipped already."""
    if key in ("ship", "stop", "look_closer") and amounts.are_logs(model.runs):
        key += "_in_logs"
    return sentence(key, name=model.name)


def _is_weak(run: Recorded) -> bool:
    """Whether a leading rate is nearer its bad end. On a hard sheet that is no fault."""
    return any(
        m.value < 0.5 if m.better == "higher" else m.value > 0.5
        for m in ([run.headline] if run.headline else amounts.leading(run))
        if m.value is not None and m.better and m.style == "rate"
    )


def _worst_finding(model: Contender) -> Claim | None:
    for run, finding in model.warnings:
        return Claim(opening(finding.text, 2), "stop", run, finding=finding)
    return None


def _count_of_wrong(model: Contender) -> Claim | None:
    run = max(model.runs, key=lambda each: each.summary.counts.get("wrong", 0))
    if (wrong := run.summary.counts.get("wrong")) and not run.errs_by_luck:
        total, suite = sum(run.summary.counts.values()), run.manifest.suite.title
        name = "some_wrong_in" if len(model.runs) > 1 else "some_wrong"
        text = sentence(name, count=wrong, n=total, suite=suite)
        return Claim(text, "stop", run, only={"outcome": ["wrong"]})
    return None


def _description(sections: Sequence[Section]) -> Advice:
    remarks = [each for section in sections for each in findings.of_runs(section)]
    first = [each for each in remarks if each.tone not in findings.BAD][:2]
    warnings = [each for each in remarks if each.tone in findings.BAD][:2]
    return Advice(
        "open",
        phrase("What we found"),
        joined(each.sentence for each in first),
        doubts=[each.sentence for each in warnings],
        untested=_untested([run for section in sections for run in section.runs.values()]),
    )


def _doubts(sections: Sequence[Section], held: Held) -> Iterator[Text]:
    if any(each.could_turn for each in held.rulings) or doubts.turning(sections):
        unsettled = (side.run.summary.unsettled for side in held.sides)
        yield sentence("could_turn", n=sum(each.replies for each in unsettled if each) or 1)
    if any(run.manifest.grader == 1 for section in sections for run in section.runs.values()):
        yield sentence("unmarked")
    if any(side.run.summary.stopped for side in held.sides):
        yield phrase("The run was stopped early, which biases its figures.")
    if held.caveats:
        yield sentence("unlike_baseline", n=len(held.caveats), caveat=held.caveats[0])


def _untested(runs: Sequence[Recorded]) -> list[Text]:
    """Without causes and remedies, which the chapters give. One suite's gap bears its name."""
    found: dict[str, tuple[Text, dict[str, Text]]] = {}
    for run in runs:
        for text in run.untested:
            head = {code: _HEAD.split(say(text, code))[0].rstrip(".") for code in LANGUAGES}
            head = {code: _UNTESTED.sub("", words) for code, words in head.items()}
            suite = run.manifest.suite
            found.setdefault(say(head), (head, {}))[1][suite.name] = suite.title
    every = len({run.manifest.suite.name for run in runs})
    heads: list[Text] = []
    for gap, titles in found.values():
        if len(titles) == every:
            heads.append(gap)
        elif len(titles) > 1:
            heads.append(sentence("in_suites", gap=gap, count=len(titles)))
        else:
            heads.append(sentence("in_suite", gap=gap, suite=listed(titles.values())))
    if (more := len(heads) - MOST_UNTESTED) > 1:
        return [*heads[:MOST_UNTESTED], sentence("more_untested", count=more)]
    return heads
