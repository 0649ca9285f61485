"""What a load test found, in sentences: first all that could mislead."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median

from stakes.features.load.driver import LevelResult
from stakes.features.load.workload import Level, Workload
from stakes.metrics import Metrics
from stakes.outcomes import Outcome
from stakes.text import Text, both, joined, say
from stakes.views import Finding

BUSY = 0.8  # of one core
# A lag matters once it is more than a timer's own coarseness, and this share of the first wait.
LEAST_LAG, LAG_SHARE = 0.02, 0.05
# The fewest times from which a percentile gets both ends of its 95% interval.
SAMPLES_NEEDED = {50: 6, 95: 72, 99: 368}
MOSTLY = 0.95


def unfinished(stages: Sequence[LevelResult], workload: Workload, why: Text) -> Finding:
    done = [stage.level for stage in stages if stage.is_finished]
    left, zh_left = _named([level for level in workload.levels if level not in done])
    said = [both("is incomplete.", "运行不完整。")]
    if why:
        said = [both(f"is incomplete: {say(why)}", f"运行不完整：{say(why, 'zh')}")]
    if left:
        said.append(both(f"It has no figures for {left}.", f"缺少{zh_left} 的指标。"))
    return Finding(joined(said), "warning")


def findings(
    stages: Sequence[LevelResult], metrics: Metrics, workload: Workload, asked_for: int | None
) -> Iterator[Finding]:
    """Of finished levels. `asked_for` is the length that replies were meant to have."""
    yield from _errors(stages)
    yield from _bottleneck(stages, metrics)
    if not (stages := [stage for stage in stages if stage.served]):
        return
    yield from _backlog(stages)
    yield from _too_few(stages)
    yield from _replies(stages, metrics, asked_for)
    yield from _target([stage.level for stage in stages], metrics, workload)
    yield _capacity([stage.level for stage in stages], metrics)


def _errors(stages: Sequence[LevelResult]) -> Iterator[Finding]:
    samples = [sample for stage in stages for sample in stage.samples]
    causes = Counter(s.error or f"the reply was {s.outcome}" for s in samples if not s.is_served)
    if causes:
        at, zh_at = _named([s.level for s in stages if len(s.served) < len(s.samples)])
        cause = causes.most_common(1)[0][0]
        yield _warning(
            f"did not serve {causes.total():,} of {len(samples):,} requests, at {at}. Times are of"
            f" the others alone. The commonest cause: {cause}",
            f"在{zh_at} 下，{len(samples):,} 个请求中有 {causes.total():,} 个未成功，"
            f"耗时只统计其余请求。最常见的原因：{cause}",
        )


def _bottleneck(stages: Sequence[LevelResult], metrics: Metrics) -> Iterator[Finding]:
    def is_strained(stage: LevelResult) -> bool:
        waits = (metrics(name, **stage.level.slice).value for name in ("ttft_p50", "latency_p50"))
        wait = next((each for each in waits if each is not None), 0.0)
        return stage.strain.cpu > BUSY or stage.strain.lag > max(LEAST_LAG, LAG_SHARE * wait)

    if strained := [stage for stage in stages if is_strained(stage)]:
        at, zh_at = _named([stage.level for stage in strained])
        cpu = max(stage.strain.cpu for stage in strained)
        lag = 1000 * max(stage.strain.lag for stage in strained)
        yield _warning(
            f"may be faster than it seems at {at}, where Stakes itself was a bottleneck: it used"
            f" {cpu:.0%} of a core and ran {lag:,.0f} ms behind. Use an idle machine or less load.",
            f"在{zh_at} 下可能比测得的更快，因为 Stakes 自身成了瓶颈：占用单核的 {cpu:.0%}，"
            f"滞后 {lag:,.0f} 毫秒。请改用空闲的机器，或降低负载。",
        )


def _backlog(stages: Sequence[LevelResult]) -> Iterator[Finding]:
    def is_growing(stage: LevelResult) -> bool:
        waits = [sample.timing.ttft or sample.timing.latency for sample in stage.served]
        if stage.level.kind != "rate" or (quarter := len(waits) // 4) < SAMPLES_NEEDED[50]:
            return False
        early, late = waits[:quarter], waits[-quarter:]
        return median(late) > max(2 * median(early), max(early) + LEAST_LAG)

    if behind := [stage.level for stage in stages if is_growing(stage)]:
        at, zh_at = _named(behind)
        yield _warning(
            f"fell behind at {at}: the last requests waited over twice as long as the first, so a"
            " longer test may show longer times.",
            f"在{zh_at} 下出现积压：最后一批请求的等待时间是最初的两倍以上，"
            "测得越久，耗时可能越长。",
        )


def _too_few(stages: Sequence[LevelResult]) -> Iterator[Finding]:
    if short := [s.level for s in stages if _is_short(s.level)]:
        at, zh_at = _named(short)
        yield _warning(
            f"never reached {at}, as there were fewer requests than that. Raise --requests.",
            f"的请求数少于并发数，因此从未达到{zh_at}。请调大 --requests。",
        )
    if ramping := [stage.level for stage in stages if _is_mostly_ramp(stage)]:
        at, zh_at = _named(ramping)
        yield _warning(
            f"had too few requests to keep {at} busy, so its throughput there is understated."
            " Raise --requests.",
            f"的请求太少，不足以持续维持{zh_at}，因此该处的吞吐量被低估。请调大 --requests。",
        )
    fewest = min(len(stage.served) for stage in stages)
    if rough := {f"p{p}": n for p, n in SAMPLES_NEEDED.items() if fewest < n}:
        needs = [f"{name} needs {count}" for name, count in rough.items()]
        zh_needs = [f"{name} 需要 {count} 个" for name, count in rough.items()]
        yield _warning(
            f"has too few samples for some percentiles: {fewest:,} at a level, where"
            f" {', '.join(needs)}. Raise --requests before you rely on those.",
            f"的样本太少，部分分位数不可靠：某一档只有 {fewest:,} 个，而 {'，'.join(zh_needs)}。"
            "如需使用，请调大 --requests。",
        )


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


def _replies(
    stages: Sequence[LevelResult], metrics: Metrics, asked_for: int | None
) -> Iterator[Finding]:
    served = [sample for stage in stages for sample in stage.served]
    if cut := sum(sample.outcome is Outcome.TRUNCATED for sample in served):
        yield _warning(
            f"reached the output limit before any answer in {cut:,} of {len(served):,} replies,"
            " which ttfa leaves out. Raise --output-tokens, or --set thinking=off.",
            f"在 {len(served):,} 条回复中有 {cut:,} 条尚未作答就达到输出上限，ttfa 不含这些回复。"
            "请调大 --output-tokens，或使用 --set thinking=off。",
        )
    if len(names := sorted({s.reply.served for s in served if s.reply} - {""})) > 1:
        listed = ", ".join(names)
        yield _warning(
            f"was served by more than one model: {listed}.", f"实际由多个模型应答：{listed}。"
        )
    usages = [sample.usage for sample in served if sample.usage]
    if cached := sum(usage.cached for usage in usages):
        share = cached / sum(usage.input + usage.cached + usage.cache_write for usage in usages)
        yield _note(
            f"read {share:.0%} of the prompt tokens from its cache.",
            f"有 {share:.0%} 的提示词元读自缓存。",
        )
    if all(sample.timing.ttft is None for sample in served):
        yield _note(
            "streamed no tokens, so it has no ttft, ttfa or tps.",
            "没有流式返回词元，因此没有 ttft、ttfa 和 tps。",
        )
    elif unmetered := len(served) - len(usages):
        yield _note(
            f"reported no usage in {unmetered:,} of {len(served):,} replies, so their tokens a"
            " second and their cost are unknown.",
            f"在 {len(served):,} 条回复中有 {unmetered:,} 条未报告词元用量，其输出速度和费用未知。",
        )
    length = metrics("output_tokens_p50", **stages[-1].level.slice).value
    if asked_for and length is not None and length < 0.8 * asked_for:
        yield _note(
            f"wrote about {length:,.0f} tokens a reply, not the {asked_for:,} asked for. Some"
            " servers write to the limit under --set body.ignore_eos=true.",
            f"每条回复约 {length:,.0f} 个词元，而不是要求的 {asked_for:,} 个。"
            "部分服务器可用 --set body.ignore_eos=true 写满上限。",
        )


def _target(levels: Sequence[Level], metrics: Metrics, workload: Workload) -> Iterator[Finding]:
    if not workload.targets:
        return
    stated = ", ".join(map(str, workload.targets))
    shares = {level: metrics("within_target", **level.slice).value for level in levels}
    if None in shares.values():
        yield _warning(
            f"cannot be held to {stated}, as some of that could not be measured.",
            f"无法按 {stated} 判断是否达标，因为其中有无法测量的指标。",
        )
        return
    missed = next((level for level in levels if (shares[level] or 0) < MOSTLY), None)
    if held := levels[: levels.index(missed)] if missed else levels:
        (at, zh_at), reach = _named(held[-1:]), "up to" if len(held) > 1 else "at"
        text = both(
            f"met {stated} in at least {MOSTLY:.0%} of requests {reach} {at}.",
            f"在{'不超过' * (len(held) > 1)}{zh_at} 时，至少 {MOSTLY:.0%} 的请求满足 {stated}。",
        )
        yield Finding(text, "good")
    if missed:
        at, zh_at = _named([missed])
        yield _note(
            f"met {stated} in only {shares[missed]:.1%} of requests at {at}.",
            f"在{zh_at} 时，只有 {shares[missed]:.1%} 的请求满足 {stated}。",
        )


def _capacity(levels: Sequence[Level], metrics: Metrics) -> Finding:
    def figure(name: str, level: Level) -> float:
        return metrics(name, **level.slice).value or 0.0

    def told(level: Level) -> tuple[str, str]:
        (at, zh_at), speed = _named([level]), f"{figure('throughput', level):,.2f}"
        wait = f"{figure('latency_p50', level):,.3g}"
        return (
            f"{speed} requests a second at {at}, with a median latency of {wait} s",
            f"在{zh_at} 下每秒完成 {speed} 个请求，延迟中位数为 {wait} 秒",
        )

    most = max(figure("throughput", level) for level in levels)
    knee = next(level for level in levels if figure("throughput", level) >= 0.9 * most)
    if knee == levels[-1]:
        return _note(f"served {told(knee)[0]}.", f"{told(knee)[1]}。")
    (first, zh_first), (last, zh_last) = told(knee), told(levels[-1])
    return _note(
        f"served {first}. More load gained little or nothing: {last}.",
        f"{zh_first}。再加大负载收益甚微：{zh_last}。",
    )


def _named(levels: Sequence[Level]) -> tuple[str, str]:
    names = [level.name for level in levels]
    return ", ".join(map(say, names)), "、".join(say(name, "zh") for name in names)


def _warning(english: str, chinese: str) -> Finding:
    return Finding(both(english, chinese), "warning")


def _note(english: str, chinese: str) -> Finding:
    return Finding(both(english, chinese))
