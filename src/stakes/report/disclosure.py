"""How a run was made: all that a reader needs to judge its figures, or to repeat it."""

import json
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

import msgspec

from stakes.catalogues import LANGUAGES
from stakes.report.lineup import language_of
from stakes.report.vocabulary import clauses, labels, sentence
from stakes.results.recorded import Recorded
from stakes.store.manifest import ModelRecord
from stakes.text import Text, phrase, say

_NONE = phrase("none")
_FACTS = labels("facts")
# Prices are stored as a line of English, so only its terms can be translated.
_PRICE_TERMS = (
    phrase(" for a million tokens: ", context="prices"),
    phrase("input ", context="prices"),
    phrase("cached ", context="prices"),
    phrase("cache write ", context="prices"),
    phrase("output ", context="prices"),
    phrase("above ", context="prices"),
    phrase(" prompt tokens: ", context="prices"),
    phrase(" to the US dollar", context="prices"),
    phrase("your own prices", context="prices"),
)


def disclosure(runs: Mapping[str, Recorded], language: str) -> dict[str, dict[str, list[str]]]:
    """Each term's facts, with the runs of which each is true, so that none is said twice."""
    terms: dict[str, dict[str, list[str]]] = {}
    for name, run in runs.items():
        for part in (_model, _data, _prompts, _grading, _dates):
            for term, fact in part(run):
                facts = terms.setdefault(say(term, language), {})
                facts.setdefault(say(fact, language), []).append(name)
    return terms


def _model(run: Recorded) -> Iterator[tuple[Text, Text]]:
    record, unknown = run.manifest.model, phrase("not reported")
    yield phrase("Model asked for"), record.spec.name
    yield phrase("Model served"), ", ".join(run.summary.served) or unknown
    for name, fact in ({"region": ""} | record.facts).items():
        yield _FACTS.get(name, name.replace("_", " ").capitalize()), fact or unknown
    own = phrase("the model's own")
    sampling = _sampling(record)
    yield phrase("Output limit"), str(sampling.pop("max_tokens", "")) or own
    yield phrase("Sampling settings"), _listed(sampling) or own
    if record.dropped:
        yield phrase("Refused, and not sent"), ", ".join(record.dropped)
    offered = ", ".join(run.summary.tools)
    tools = phrase("each item's own; the first has {offered}", offered=offered)
    yield phrase("Tools"), tools if offered else _NONE
    yield phrase("Prices"), _prices(record.prices) if record.prices else phrase("unknown")


def _prices(english: str) -> Text:
    lines = dict.fromkeys(LANGUAGES, english)
    for term in _PRICE_TERMS:
        lines = {code: line.replace(say(term), say(term, code)) for code, line in lines.items()}
    return lines


def _data(run: Recorded) -> Iterator[tuple[Text, Text]]:
    manifest, selection = run.manifest, run.manifest.selection
    sources = {
        code: "\n".join(f"{say(d.name, code)}: {d.rows:,}, #{d.digest[:12]}" for d in manifest.data)
        for code in LANGUAGES
    }
    yield phrase("Data set, rows and hash"), sources
    size = phrase("{n:,} of {of:,} items", n=run.summary.items, of=manifest.available)
    seed = phrase("seed {seed}", seed=selection.seed)
    filters = (f"where.{name}={wanted}" for name, wanted in selection.where.items())
    yield phrase("Sample size"), clauses([size, seed, *filters])
    yield phrase("Repeats"), str(manifest.repeats)


def _prompts(run: Recorded) -> Iterator[tuple[Text, Text]]:
    options = dict(run.manifest.options) | run.manifest.condition
    if options.get("language") == "en" and language_of([run]) == "zh":
        del options["language"]  # that of the bundled pack, which was not used
    yield phrase("Shots"), str(options.pop("shots", 0))
    # A judge's prompt is disclosed with the judge, where one was used.
    shown = {k: v for k, v in options.items() if v is not None and not k.endswith("_prompt")}
    yield phrase("Options"), _listed(shown) or _NONE
    opening = "\n\n".join(f"[{message.role}] {message.content}" for message in run.summary.opening)
    yield phrase("Prompt of the first item"), opening or _NONE


def _grading(run: Recorded) -> Iterator[tuple[Text, Text]]:
    yield phrase("Rules that read the replies"), _listed(run.summary.rules) or _NONE
    judges = [
        "\n".join(filter(None, (f"{role}: {j.spec.name}", _listed(_sampling(j)), j.prices)))
        for role, j in run.manifest.judges.items()
    ]
    yield phrase("Judge"), "\n\n".join(judges) or _NONE
    prompts = [prompt for judge in run.manifest.judges.values() for prompt in judge.prompts]
    if prompts:
        yield phrase("Judge's prompts"), "\n\n".join(dict.fromkeys(prompts))
    yield phrase("Intervals"), sentence("intervals")


def _dates(run: Recorded) -> Iterator[tuple[Text, Text]]:
    days = [f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d}" for at in run.summary.called or ()]
    dates = " – ".join(dict.fromkeys(days)) or run.manifest.created[:10]
    yield phrase("Date (UTC)"), dates
    yield "Stakes", run.manifest.stakes_version


def _sampling(record: ModelRecord) -> dict[str, Any]:
    given = msgspec.to_builtins(record.spec.sampling)
    return {name: value for name, value in given.items() if name not in record.dropped}


def _listed(settings: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name} = {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in settings.items()
    )
