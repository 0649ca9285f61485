"""What a load test found, in sentences: first all that could mislead."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, takewhile
from statistics import median

from stakes.features.load.driver import LevelResult, Sample
from stakes.features.load.glossary import sentence
from stakes.features.load.workload import Level, Workload
from stakes.metrics import Metrics
from stakes.outcomes import OUTCOMES, Outcome
from stakes.suites.common.sentences import good, note, warning
from stakes.text import Text, joined, listed, phrase
from stakes.views import Finding

BUSY = 0.8  # of one core
# A lag matters once it is more than a timer's own coarseness, and this share of the first wait.
LEAST_LAG, LAG_SHARE = 0.02, 0.05
# The fewest times from which a percentile gets both ends of its 95% interval.
SAMPLES_NEEDED = {50: 6, 95: 72, 99: 368}
MOSTLY = 0.95  # of requests, to meet a target; the sentences state it


def unfinished(stages: Sequence[LevelResult], workload: Workload, why: Text) -> Finding:
    done = [stage.level for stage in stages if stage.is_finished]
    left = [level for level in workload.levels if level not in done]
    said = [sentence("stopped", why=why) if why else sentence("incomplete")]
    if left:
        said.append(sentence("no_figures", left=_named(left)))
    return warning(joined(said))


def findings(
    stages: Sequence[LevelResult], metrics: Metrics, workload: Workload, asked_for: int | None
) -> Iterator[Finding]:
    """Of finished levels. `asked_for` is the length that replies were meant to have."""
    served = [stage for stage in stages if stage.served]
    yield from map(warning, chain(_errors(stages), _bottleneck(stages, metrics), _backlog(served)))
    if served:
        samples = [sample for stage in served for sample in stage.served]
        levels = [stage.level for stage in served]
        yield from map(warning, chain(_too_few(served), _odd_replies(samples)))
        yield from map(note, chain(_tokens(samples), _length(levels[-1], metrics, asked_for)))
        yield from _target(levels, metrics, workload) if workload.targets else ()
        yield note(_capacity(levels, metrics))


def _errors(stages: Sequence[LevelResult]) -> Iterator[Text]:
    samples = [sample for stage in stages for sample in stage.samples]
    if causes := Counter((s.error, s.outcome) for s in samples if not s.is_served):
        error, outcome = causes.most_common(1)[0][0]
        yield sentence(
            "errors",
            causes=causes.total(),
            samples=len(samples),
            at=_named(s.level for s in stages if len(s.served) < len(s.samples)),
            cause=error or phrase("the reply was {outcome}", outcome=OUTCOMES[outcome]),
        )


def _bottleneck(stages: Sequence[LevelResult], metrics: Metrics) -> Iterator[Text]:
    def is_strained(stage: LevelResult) -> bool:
        waits = (metrics(name, **stage.level.slice).value for name in ("ttft_p50", "latency_p50"))
        wait = next((each for each in waits if each is not None), 0.0)
        return stage.strain.cpu > BUSY or stage.strain.lag > max(LEAST_LAG, LAG_SHARE * wait)

    if strained := [stage for stage in stages if is_strained(stage)]:
        yield sentence(
            "bottleneck",
            at=_named(stage.level for stage in strained),
            cpu=max(stage.strain.cpu for stage in strained),
            lag=1000 * max(stage.strain.lag for stage in strained),
        )


def _backlog(stages: Sequence[LevelResult]) -> Iterator[Text]:
    def is_growing(stage: LevelResult) -> bool:
        waits = [sample.timing.ttft or sample.timing.latency for sample in stage.served]
        if stage.level.kind != "rate" or (quarter := len(waits) // 4) < SAMPLES_NEEDED[50]:
            return False
        early, late = waits[:quarter], waits[-quarter:]
        return median(late) > max(2 * median(early), max(early) + LEAST_LAG)

    if behind := [stage.level for stage in stages if is_growing(stage)]:
        yield sentence("backlog", at=_named(behind))


def _too_few(stages: Sequence[LevelResult]) -> Iterator[Text]:
    if short := [stage.level for stage in stages if _is_short(stage.level)]:
        yield sentence("never_reached", at=_named(short))
    if ramping := [stage.level for stage in stages if _is_mostly_ramp(stage)]:
        yield sentence("mostly_ramp", at=_named(ramping))
    fewest = min(len(stage.served) for stage in stages)
    if rough := {f"p{p}": n for p, n in SAMPLES_NEEDED.items() if fewest < n}:
        needs = listed(phrase("{name} needs {count}", name=p, count=n) for p, n in rough.items())
        yield sentence("few_samples", fewest=fewest, needs=needs)


def _is_short(level: Level) -> bool:
    return level.kind == "concurrency" and level.requests < level.amount


def _is_mostly_ramp(stage: LevelResult) -> bool:
    """Whether places stood empty, after the last request was sent, for a tenth of the level."""
    if stage.level.kind != "concurrency" or _is_short(stage.level):
        return False
    ends = sorted(sample.due + sample.timing.latency for sample in stage.samples)
    last = ends[-int(stage.level.amount) :]
    span = ends[-1] - min(sample.due for sample in stage.samples)
    return sum(ends[-1] - end for end in last) > 0.1 * span * len(last)


def _odd_replies(served: Sequence[Sample]) -> Iterator[Text]:
    if cut := sum(sample.outcome is Outcome.TRUNCATED for sample in served):
        yield sentence("cut_off", cut=cut, served=len(served))
    if len(names := sorted({s.reply.served for s in served if s.reply} - {""})) > 1:
        yield sentence("several_models", served=listed(names))


def _tokens(served: Sequence[Sample]) -> Iterator[Text]:
    usages = [sample.usage for sample in served if sample.usage]
    if cached := sum(usage.cached for usage in usages):
        share = cached / sum(usage.input + usage.cached + usage.cache_write for usage in usages)
        yield sentence("cached", share=share)
    if all(sample.timing.ttft is None for sample in served):
        yield sentence("not_streamed")
    elif unmetered := len(served) - len(usages):
        yield sentence("no_usage", unmetered=unmetered, served=len(served))


def _length(level: Level, metrics: Metrics, asked_for: int | None) -> Iterator[Text]:
    length = metrics("output_tokens_p50", **level.slice).value
    if asked_for and length is not None and length < 0.8 * asked_for:
        yield sentence("short_replies", length=length, asked_for=asked_for)


def _target(levels: Sequence[Level], metrics: Metrics, workload: Workload) -> Iterator[Finding]:
    rule = ", ".join(map(str, workload.targets))
    shares = {level: metrics("within_target", **level.slice).value for level in levels}
    if None in shares.values():
        yield warning(sentence("target_unmeasured", rule=rule))
        return
    held = list(takewhile(lambda level: (shares[level] or 0) >= MOSTLY, levels))
    if len(held) > 1:
        yield good(sentence("target_met_up_to", rule=rule, at=held[-1].name))
    elif held:
        yield good(sentence("target_met", rule=rule, at=held[0].name))
    if missed := levels[len(held) :]:
        share, at = shares[missed[0]], missed[0].name
        yield note(sentence("target_missed", rule=rule, share=share, at=at))


def _capacity(levels: Sequence[Level], metrics: Metrics) -> Text:
    def figure(name: str, level: Level) -> float:
        return metrics(name, **level.slice).value or 0.0

    def at(level: Level) -> Text:
        speed, wait = figure("throughput", level), figure("latency_p50", level)
        return sentence("speed", speed=speed, at=level.name, wait=wait)

    most = max(figure("throughput", level) for level in levels)
    knee = next(level for level in levels if figure("throughput", level) >= 0.9 * most)
    best = sentence("served", figures=at(knee))
    if knee == levels[-1]:
        return best
    return joined([best, sentence("no_gain", figures=at(levels[-1]))])


def _named(levels: Iterable[Level]) -> Text:
    return listed(level.name for level in levels)
