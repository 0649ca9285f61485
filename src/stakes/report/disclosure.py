"""How a run was made: all that a reader needs to judge its figures, or to repeat it."""

import json
import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

import msgspec

from stakes.report.lineup import language_of
from stakes.results.recorded import Recorded
from stakes.store.manifest import ModelRecord
from stakes.text import Text, both, say

INTERVALS = both(
    "95%. Wilson's for independent rates; otherwise a Bayesian bootstrap over units with one"
    " pseudo-unit on the side in doubt, or a suite's own resampling of repeats. Order statistics"
    " for times.",
    "95%。独立比例用 Wilson 区间；其余按抽样单元做贝叶斯自助法，并在待检一侧加入一个伪单元，"
    "或由套件对重复样本重抽样；时间用次序统计量。",
)

_NONE = both("none", "无")
_FACTS: dict[str, Text] = {
    "endpoint": both("Endpoint", "端点"),
    "protocol": both("Protocol", "协议"),
    "region": both("Region", "区域"),
    "revision": both("Revision", "版本"),
}
# Prices are stored as a line of English.
_OF_PRICES = {
    " for a million tokens: ": " / 百万词元：",
    "input ": "输入 ",
    "cached ": "缓存读取 ",
    "cache write ": "缓存写入 ",
    "output ": "输出 ",
    "above ": "超过 ",
    " prompt tokens: ": " 个输入词元：",
    " to the US dollar": " 兑 1 美元",
    "your own prices": "你提供的价格",
}


def gathered(runs: Mapping[str, Recorded], language: str) -> dict[str, dict[str, list[str]]]:
    """Each term's facts, with the runs of which each is true, so that none is said twice."""
    terms: dict[str, dict[str, list[str]]] = {}
    for name, run in runs.items():
        for term, fact in disclosure(run, language):
            terms.setdefault(term, {}).setdefault(fact, []).append(name)
    return terms


def disclosure(run: Recorded, language: str) -> list[tuple[str, str]]:
    entries = [*_model(run), *_data(run, language), *_prompts(run), *_grading(run), *_dates(run)]
    return [(say(name, language), say(value, language)) for name, value in entries]


def _model(run: Recorded) -> Iterator[tuple[Text, Text]]:
    record, unknown = run.manifest.model, both("not reported", "未报告")
    yield both("Model asked for", "请求的模型"), record.spec.name
    yield both("Model served", "实际应答的模型"), ", ".join(run.summary.served) or unknown
    for name, fact in ({"region": ""} | record.facts).items():
        yield _FACTS.get(name, name.replace("_", " ").capitalize()), fact or unknown
    own = both("the model's own", "模型默认")
    sampling = _sampling(record)
    yield both("Output limit", "输出上限"), str(sampling.pop("max_tokens", "")) or own
    yield both("Sampling settings", "采样设置"), _listed(sampling) or own
    if record.dropped:
        yield both("Refused, and not sent", "被拒绝而未发送"), ", ".join(record.dropped)
    offered = ", ".join(run.summary.tools)
    tools = both(f"each item's own; the first has {offered}", f"各题自带；第一题有 {offered}")
    yield both("Tools", "工具"), tools if offered else _NONE
    chinese = re.sub("|".join(_OF_PRICES), lambda found: _OF_PRICES[found[0]], record.prices)
    yield both("Prices", "价格"), both(record.prices or "unknown", chinese or "未知")


def _data(run: Recorded, language: str) -> Iterator[tuple[Text, Text]]:
    manifest, selection = run.manifest, run.manifest.selection
    sources = (f"{say(d.name, language)}: {d.rows:,}, #{d.digest[:12]}" for d in manifest.data)
    yield both("Data set, rows and hash", "数据集、行数与哈希"), "\n".join(sources)
    chosen, available = f"{run.summary.items:,}", f"{manifest.available:,}"
    filters = "".join(f"; where.{name}={wanted}" for name, wanted in selection.where.items())
    yield (
        both("Sample size", "样本量"),
        both(
            f"{chosen} of {available} items; seed {selection.seed}{filters}",
            f"{available} 题中的 {chosen} 题；随机种子 {selection.seed}{filters}",
        ),
    )
    yield both("Repeats", "重复次数"), str(manifest.repeats)


def _prompts(run: Recorded) -> Iterator[tuple[Text, Text]]:
    options = dict(run.manifest.options) | run.manifest.condition
    if options.get("language") == "en" and language_of([run]) == "zh":
        del options["language"]  # that of the bundled pack, which was not used
    yield both("Shots", "示例数"), str(options.pop("shots", 0))
    # A judge's prompt is disclosed with the judge, where one was used.
    shown = {k: v for k, v in options.items() if v is not None and not k.endswith("_prompt")}
    yield both("Options", "选项"), _listed(shown) or _NONE
    opening = "\n\n".join(f"[{message.role}] {message.content}" for message in run.summary.opening)
    yield both("Prompt of the first item", "第一题的提示词"), opening or _NONE


def _grading(run: Recorded) -> Iterator[tuple[Text, Text]]:
    yield both("Rules that read the replies", "读取回复的规则"), _listed(run.summary.rules) or _NONE
    judges = [
        "\n".join(filter(None, (f"{role}: {j.spec.name}", _listed(_sampling(j)), j.prices)))
        for role, j in run.manifest.judges.items()
    ]
    yield both("Judge", "裁判"), "\n\n".join(judges) or _NONE
    prompts = [prompt for judge in run.manifest.judges.values() for prompt in judge.prompts]
    if prompts:
        yield both("Judge's prompts", "裁判提示词"), "\n\n".join(dict.fromkeys(prompts))
    yield both("Intervals", "区间"), INTERVALS


def _dates(run: Recorded) -> Iterator[tuple[Text, Text]]:
    days = [f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d}" for at in run.summary.called or ()]
    dates = " – ".join(dict.fromkeys(days)) or run.manifest.created[:10]
    yield both("Date (UTC)", "日期（UTC）"), dates
    yield "Stakes", run.manifest.stakes_version


def _sampling(record: ModelRecord) -> dict[str, Any]:
    given = msgspec.to_builtins(record.spec.sampling)
    return {name: value for name, value in given.items() if name not in record.dropped}


def _listed(settings: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name} = {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in settings.items()
    )
