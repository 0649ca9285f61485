"""Measuring a run: from its stored rows and calls to its counts, metrics and views."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from stakes.chat import Transcript
from stakes.errors import InputError, input_error
from stakes.items import count_must_pass
from stakes.measure import arguments, expenses, settling
from stakes.measure.alternatives import estimators_of
from stakes.measure.cautions import cautions
from stakes.measure.figures import Measuring
from stakes.measure.wording import sentence
from stakes.metrics import Measure, Metric
from stakes.outcomes import NO_ANSWER, UNSCORED, Outcome, tallied
from stakes.plan import catalog
from stakes.plan.plan import Plan
from stakes.results.labels import KEY_DOUBTED, review_of
from stakes.rows import Row, Rows
from stakes.stats.arrays import Ints
from stakes.store.manifest import EarlyStop, Summary
from stakes.store.records import Store
from stakes.store.values import StoredRun
from stakes.suite import EMBEDDER
from stakes.text import Text, joined, listed, phrase, plural
from stakes.views import Excerpt, Exhibit, Finding, Transcripts, Untested, View

MOST_NAMED, MOST_SHOWN = 5, 20
_STORED = tuple[list[Metric], list[View]]


def summarise(
    plan: Plan, store: Store, stop: EarlyStop | None = None
) -> tuple[Summary, list[Measure]]:
    """The measures are the metrics' own, then the ends of their ranges, then `as_graded`."""
    numbers: dict[str, int] = {}
    units = [numbers.setdefault(entry.item.unit, len(numbers)) for entry in plan.entries]
    graded, pending, errors = _read_rows(plan, store, units)
    ledger = expenses.read_ledger(plan, store.calls(plan.run, plan.trial))
    with _blaming_suite(plan, store):
        measuring = Measuring(plan, ledger, np.array(units), graded + pending)
        run = StoredRun(plan.run, plan.trial, False, plan.manifest, None)
        rubrics = measuring.ways.rubrics
        found = measuring.run(review_of(store, run, rubrics))
        metrics = [figure.metric for figure in found.figures]
        # What could not be read back would make the whole folder unreadable.
        msgspec.json.decode(msgspec.json.encode([metrics, found.views]), type=_STORED)

    rows: Rows[Any] = Rows(found.rows)
    estimators = estimators_of(found.figures)
    counts = Counter(row.outcome for row in found.rows[: len(graded)])
    unscored = sum(counts[outcome] for outcome in UNSCORED)
    allowed = plan.manifest.max_failed
    accepted = unscored <= (allowed if allowed >= 1 else allowed * len(graded))
    complete = not pending and accepted and (len(rows) > 0 or not unscored)
    stop = stop if pending else None
    if stop:
        mark = sentence("stopped_figure")
        metrics = [
            replace(m, caveat=joined([mark, m.caveat]), unscored_range=None) for m in metrics
        ]
    warnings = [
        *([Finding(sentence("stopped", count=stop.items, n=len(units)))] if stop else ()),
        *_unfinished(
            counts, 0 if stop else len(pending), errors, complete or bool(stop and accepted)
        ),
        *_unanswered(counts, graded),
        *_doubted_keys(graded),
        *_surprises(plan, ledger),
        *_skipped(plan),
        *_of_a_bot(plan, ledger),
    ]
    first = _opening(plan, store, rows)
    opening = Transcript() if plan.manifest.replies else first  # we did not send theirs
    summary = Summary(
        complete=complete,
        items=len(plan.entries),
        counts={outcome.value: counts[outcome] for outcome in Outcome if counts[outcome]},
        pending=len(pending),
        metrics=metrics,
        views=[
            *warnings,
            *_as_fits(found.views, plan, ledger),
            *arguments.views(plan, store, rows),
            *cautions(plan),
            *_untested(plan),
        ],
        rules=dict(Counter(row.rule for row in graded if row.rule).most_common()),
        rubrics=rubrics,
        baselines=dict(plan.suite.baselines),
        served=sorted(ledger.served),
        opening=opening.messages,
        tools=[tool.name for tool in opening.tools],
        saved_question=_saved_question(plan, store, rows, first),
        called=ledger.called,
        unsettled=settling.unsettled(plan, store, rows, turns=found.turns),
        labels=found.labels,
        stopped=stop,
        as_graded={name: at for at, name in enumerate(found.as_graded, len(estimators))},
    )
    return summary, [Measure("", each) for each in (*estimators, *found.as_graded.values())]


def glance(plan: Plan, store: Store, units: Ints, asked: int) -> tuple[Summary, list[Measure]]:
    """The estimators of the first units alone. It is `complete` if these have their replies."""
    ids = {e.item.id for e, unit in zip(plan.entries, units, strict=True) if unit < asked}
    graded, pending, _ = _read_rows(plan, store, units.tolist(), ids)
    calls = (call for call in store.calls(plan.run, plan.trial) if call.item in ids)
    ledger = expenses.read_ledger(plan, calls)
    with _blaming_suite(plan, store):
        found = Measuring(plan, ledger, units, graded + pending).bare()
    allowed = plan.manifest.max_failed
    allowed *= 1 if allowed >= 1 else len(graded) + len(pending)
    is_played = not any(row.unit < asked for row in pending)
    complete = is_played and sum(not row.scored for row in graded) <= allowed
    summary = Summary(complete=complete, items=len(ids), counts={}, metrics=[m for m, _ in found])
    return summary, [measure for _, measure in found]


@contextmanager
def _blaming_suite(plan: Plan, store: Store) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise input_error(
            "The suite {name} failed while measuring: {cause}\nEvery reply is stored. Once it"
            " is mended: stakes resume {folder}",
            name=plan.suite.name,
            cause=catalog.where_raised(error),
            folder=store.folder,
        ) from None


def _read_rows(
    plan: Plan, store: Store, units: list[int], only: Container[str] | None = None
) -> tuple[list[Row[Any]], list[Row[Any]], Counter[str]]:
    """The graded rows, a stand-in for each episode that has none yet, and the errors."""
    graded: list[Row[Any]] = []
    errors: Counter[str] = Counter()
    finished = set()
    for position, item, repeat, grades in store.all_grades(plan.run):
        if only is not None and item not in only:
            continue
        finished.add((position, repeat))
        entry = plan.entries[position]
        for g in grades:
            read = g.outcome, g.answer, g.rule, g.detail, g.branch, g.turn, entry.weight, g.settled
            graded.append(Row(entry.item, position, units[position], repeat, *read))
            if g.error:
                errors[g.error] += 1
    pending = [
        Row(entry.item, position, units[position], repeat, Outcome.FAILED, weight=entry.weight)
        for position, entry in enumerate(plan.entries)
        for repeat in range(entry.repeats)
        if (position, repeat) not in finished
    ]
    return graded, pending, errors


def _opening(plan: Plan, store: Store, rows: Rows[Any]) -> Transcript:
    first = next(iter(rows), None)
    episode = first and store.episode(plan.trial, first.item.id, first.repeat)
    if not episode:
        return Transcript()
    turns = episode.branches[0].turns
    asked = next((index for index, turn in enumerate(turns) if turn.reply), 0)
    return Transcript(turns[:asked], tools=episode.branches[0].tools)


def _saved_question(plan: Plan, store: Store, rows: Rows[Any], opening: Transcript) -> str:
    """What shows the language of a run that asked nothing. A log may open with a bare "hi"."""
    if not plan.is_of_logs:
        return opening.turns[-1].content if plan.manifest.replies and opening.turns else ""
    first = next(iter(rows), None)
    episode = first and store.episode(plan.trial, first.item.id, first.repeat)
    turns = episode.branches[0].turns if episode else ()
    spoken = (turn.content for turn in turns if turn.role in ("user", "assistant"))
    return max(spoken, key=len, default="")


def _warning(*sentences: Text, labels: Iterable[str] = ()) -> Finding:
    return Finding(joined(sentences), "warning", labels=tuple(sorted(labels)), of_setup=True)


def _unfinished(
    counts: Counter[Outcome], pending: int, errors: Counter[str], complete: bool
) -> Iterator[Finding]:
    missing = {"pending": pending, **{kind.value: counts[kind] for kind in UNSCORED}}
    if not any(missing.values()):
        return
    if complete:
        gaps = phrase("has gaps that max_failed accepts: {tally}.", tally=tallied(missing))
    else:
        gaps = phrase("is incomplete: {tally}.", tally=tallied(missing))
    sentences = [gaps, phrase("These are left out of every figure that needs them.")]
    for cause, _ in errors.most_common(1):
        sentences.append(phrase("The commonest cause: {cause}", cause=cause))
    yield _warning(*sentences, labels=UNSCORED)


def _unanswered(counts: Counter[Outcome], rows: Sequence[Row[Any]]) -> Iterator[Finding]:
    silent = {kind.value: counts[kind] for kind in NO_ANSWER}
    # A suite that caps an agent's steps speaks of those itself.
    silent["truncated"] -= sum(
        bool(row.detail.get("out_of_steps")) for row in rows if row.outcome is Outcome.TRUNCATED
    )
    if not any(silent.values()):
        return
    count, tally = sum(silent.values()), tallied(silent)
    sentences = [sentence("no_answer", n=counts.total(), count=count, tally=tally)]
    if silent["truncated"]:
        sentences.append(phrase("A larger max_tokens may help."))
    is_serious = 2 * count > counts.total()
    yield Finding(joined(sentences), "warning", is_serious, labels=tuple(sorted(NO_ANSWER)))


def _doubted_keys(rows: Sequence[Row[Any]]) -> Iterator[View]:
    doubted = {row.item.id: row for row in rows if row.detail.get(KEY_DOUBTED)}
    if not doubted:
        return
    ids = list(doubted)
    names = listed(ids if len(ids) <= MOST_NAMED else [*ids[:MOST_NAMED], "…"])
    found = sentence("keys_doubted", n=len(ids), names=names)
    remedy = sentence("mend_keys", label=KEY_DOUBTED)
    yield _warning(found, remedy, labels=[KEY_DOUBTED])
    shown = [
        Exhibit(i, [Excerpt(i, doubted[i].repeat, doubted[i].branch)]) for i in ids[:MOST_SHOWN]
    ]
    title = phrase("Keys that the judge doubts")
    yield Transcripts(title, shown, phrase("A doubt changes no score."))


def _untested(plan: Plan) -> Iterator[Untested]:
    if plan.suite.layer == "preference":
        return
    if all(entry.repeats == 1 for entry in plan.entries) and not plan.is_of_logs:
        yield Untested(sentence("one_repeat"))
    is_judged = plan.judges.keys() - {EMBEDDER}
    if plan.suite.judges and not is_judged and catalog.is_built_in(plan.manifest.suite.reference):
        yield Untested(sentence("no_judge"))


def _surprises(plan: Plan, ledger: expenses.Ledger) -> Iterator[Finding]:
    record = plan.manifest.model
    if ledger.reasoned and record.spec.sampling.thinking == "off":
        yield _warning(sentence("reasoned_anyway", n=ledger.reasoned))
    is_asked = record.spec.sampling.thinking not in (None, "off") and not plan.manifest.replies
    if is_asked and "thinking" not in record.dropped and ledger.called and not ledger.reasoned:
        yield _warning(sentence("no_reasoning"))
    if len(ledger.served) > 1:
        served = listed(sorted(ledger.served))
        yield _warning(phrase("was served by more than one model: {served}.", served=served))
    for name in record.dropped:
        yield Finding(sentence("refused_default", name=name))
    yield from expenses.disclosures(plan, ledger)


def _as_fits(views: Iterable[View], plan: Plan, ledger: expenses.Ledger) -> Iterator[View]:
    # A run that is measured again has no model at hand, but its calls tell.
    keeps_history = ledger.said_again or plan.model.model.history == "kept"
    for view in views:
        if isinstance(view, Untested) and view.for_bot:
            yield Untested(view.for_bot if keeps_history else view.text)
        else:
            yield view


def _skipped(plan: Plan) -> Iterator[Untested]:
    if (left_out := plan.manifest.must_pass - count_must_pass(e.item for e in plan.entries)) > 0:
        yield Untested(
            plural(
                "{n:,} item that must pass was not tested: --limit or a filter left it out.",
                "{n:,} items that must pass were not tested: --limit or a filter left them out.",
                left_out,
            )
        )


def _of_a_bot(plan: Plan, ledger: expenses.Ledger) -> Iterator[View]:
    yield from plan.manifest.notes
    if not ledger.said_again:
        return
    repeated = sentence("said_again", n=ledger.said_again)
    if ledger.changed:
        names = listed(sorted(ledger.changed)[:MOST_NAMED])
        yield _warning(
            repeated, sentence("replied_otherwise", n=ledger.changed.total(), names=names)
        )
    else:
        yield Finding(joined([repeated, sentence("replied_alike")]))
