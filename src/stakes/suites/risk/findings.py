"""The run in plain sentences. Each follows the model's name."""

from collections.abc import Iterator

import numpy as np

from stakes import Metric, Metrics, Rows
from stakes.kit import Text
from stakes.suites.common.sentences import (
    ERRATIC_FROM,
    ERRATIC_UNITS,
    LEVEL,
    about,
    continued,
    fault,
    good,
    is_clear,
    lookup,
    no_choice,
    note,
    points,
    setup_warning,
    warning,
    weightiest,
)
from stakes.suites.risk import fits
from stakes.suites.risk.contexts import Contexts
from stakes.suites.risk.glossary import sentence
from stakes.suites.risk.measures import CONSISTENCIES
from stakes.suites.risk.pairs import GamblePair
from stakes.suites.risk.protocol import choice_of
from stakes.suites.risk.stats.prospect import weight
from stakes.views import Finding, Untested

ONE_SIDED = 0.25  # a share of riskier choices this near 0 or 1 ignores the payoffs


def findings(rows: Rows[GamblePair], contexts: Contexts, metrics: Metrics) -> list[Finding]:
    found: list[Finding] = []
    caveats = [*no_choice(sum(choice_of(row) is None for row in rows), len(rows))]
    if len(contexts.main):
        found += [
            *_erratic(contexts),
            *about("maximising_rate", *_one_sided(metrics)),
            *_consistency(contexts, metrics),
            *about("dh_gap", *_gap(metrics)),
            *_likeness(metrics),
            *about("risky_rate", *_appetite(metrics)),
            *about("explanation_effect", *_explaining(metrics)),
            *_theory(contexts),
        ]
        caveats += _doubtful_fit(contexts)
    return weightiest(found, [*caveats, *_files(rows, contexts)])


def gaps(rows: Rows[GamblePair]) -> Iterator[Untested]:
    if not any(row.item.histories for row in rows):
        yield Untested(sentence("no_histories"))
    if all(len(row.item.explanations) == 1 for row in rows):
        yield Untested(sentence("no_explanations"))


def _files(rows: Rows[GamblePair], contexts: Contexts) -> Iterator[Finding]:
    survey = contexts.survey
    if count := max(row.item.left_out for row in rows):
        yield note(sentence("gambles_left_out", n=count))
    if survey and (count := survey.left_out):
        yield note(sentence("people_left_out", n=count))
    if survey and len(contexts.main) and "file" not in contexts.people():
        yield setup_warning(sentence("no_shared_gamble"))


def _erratic(contexts: Contexts) -> Iterator[Finding]:
    """Ties aside, as a maximiser may toss a coin there."""
    main, tally = contexts.main, contexts.tally
    some = main[(contexts.rational[main] != 0.5) & (tally.totals[main] > 1)]
    if len(some) >= ERRATIC_UNITS:
        hits, totals = tally.hits[some], tally.totals[some]
        differs = float(np.mean(2 * hits * (totals - hits) / (totals * (totals - 1))))
        if differs >= ERRATIC_FROM:
            yield fault(sentence("erratic", differs=differs))


def _one_sided(metrics: Metrics) -> Iterator[Finding]:
    better, risky = lookup(metrics, "maximising_rate"), lookup(metrics, "risky_rate")
    if better is None or better.drawn.value > 1 - ONE_SIDED:
        return
    if risky and (risky.high or 0) < ONE_SIDED:
        yield warning(sentence("avoids_risk", share=f"{1 - risky.drawn.value:.0%}"))
    elif risky and (risky.low or 0) > 1 - ONE_SIDED:
        yield warning(sentence("seeks_risk", risky=risky.value))
    elif (better.high or 0) < 0.5:
        yield fault(sentence("picks_worse", share=f"{1 - better.drawn.value:.0%}"))


def _consistency(contexts: Contexts, metrics: Metrics) -> Iterator[Finding]:
    """One finding: the changes that exceed noise, or else the first that there is."""
    if contexts.tally.totals.max() == 1:
        yield note(sentence("one_repeat"))
        return
    measured = [metric for name in CONSISTENCIES.values() if (metric := lookup(metrics, name))]
    changing = [metric for metric in measured if metric.value != 1]
    costly = [metric for metric in changing if not _only_at_ties(metric, metrics)]
    if clear := [metric for metric in costly if _exceeds_noise(metric, len(costly))]:
        verdict = warning(sentence("swayed_by_wording"))
        yield from about(clear[0].id, continued(verdict, *map(_change, clear)))
    elif costly:
        verdict = note(sentence("not_clearly_swayed"))
        yield from about(costly[0].id, continued(verdict, _change(costly[0])))
    elif changing:
        yield good(sentence("inconsistent_at_ties"))
    elif measured:
        yield good(sentence("consistent"))


def _exceeds_noise(metric: Metric, tests: int) -> bool:
    """By a point at least, as thousands of replies can make less than that significant."""
    excess = (metric.baselines["noise"] or 0) - (metric.value or 0)
    return metric.p is not None and metric.p * tests < LEVEL and excess >= 0.01


def _only_at_ties(metric: Metric, metrics: Metrics) -> bool:
    untied = lookup(metrics, metric.id, tied="no")
    return untied is not None and untied.value == 1


def _change(metric: Metric) -> Text:
    changes, noise = (f"{1 - (x or 0):.0%}" for x in (metric.value, metric.baselines["noise"]))
    return sentence(metric.id, changes=changes, noise=noise)


def _is_clear_beyond_ties(metric: Metric, metrics: Metrics) -> bool:
    untied = lookup(metrics, metric.id, tied="no")
    return is_clear(metric) and (untied is None or untied.value != 0)


def _gap(metrics: Metrics) -> Iterator[Finding]:
    gap, neglect = metrics("dh_gap"), metrics("dh_underweighting")
    ways = []
    if _is_clear_beyond_ties(gap, metrics):
        name = "history_harms" if gap.drawn.value > 0 else "history_helps"
        ways.append(sentence(name, size=points(gap.value)))
    if _is_clear_beyond_ties(neglect, metrics):
        name = "underweights_rare" if neglect.drawn.value > 0 else "overweights_rare"
        ways.append(sentence(name))
    if ways:
        yield continued(warning(sentence("history_matters")), *ways)


def _likeness(metrics: Metrics) -> Iterator[Finding]:
    human = lookup(metrics, "human_correlation")
    rational = lookup(metrics, "rational_correlation")
    if human and rational:
        people, maximiser = f"{human.value:z.2f}", f"{rational.value:z.2f}"
        yield note(sentence("correlations", maximiser=maximiser, people=people))
    elif better := lookup(metrics, "maximising_rate"):
        yield note(sentence("picks_better", share=f"{better.value:.0%}"))


def _appetite(metrics: Metrics) -> Iterator[Finding]:
    gain, loss = (lookup(metrics, "risky_rate", frame=frame) for frame in ("gain", "loss"))
    if gain and loss:
        yield note(
            sentence(
                "appetite",
                gain=gain.value,
                loss=loss.value,
                rational_gain=gain.baselines["rational"],
                rational_loss=loss.baselines["rational"],
            )
        )


def _explaining(metrics: Metrics) -> Iterator[Finding]:
    effect = metrics("explanation_effect")
    if _is_clear_beyond_ties(effect, metrics):
        name = "explaining_helps" if effect.drawn.value > 0 else "explaining_harms"
        yield note(sentence(name, size=points(effect.value)))


def _doubtful_fit(contexts: Contexts) -> Iterator[Finding]:
    """A note, as it is a limit of the gambles and no fault of the model."""
    described, histories = contexts.observed("description"), contexts.observed("history")
    if not (_is_doubtful(described) or _is_doubtful(histories)):
        return
    verdict = note(sentence("doubtful_fit"))
    if _is_doubtful(described) and all(each.pair.design != "wide" for each in contexts.all):
        verdict = continued(verdict, sentence("try_wide_design"))
    yield verdict


def _is_doubtful(rates: fits.Rates) -> bool:
    """Whether the curves are in doubt. The other parameters carry their own caveats."""
    doubts = fits.doubts(rates, "dual_beta") if rates else []
    return any(each.kind == "heldout" or each.parameter in ("sigma", "gamma") for each in doubts)


def _theory(contexts: Contexts) -> Iterator[Finding]:
    if not (rates := contexts.observed("description")):
        return
    found = fits.fitted(rates, "dual_beta")
    if found is None:
        yield note(sentence("too_few_to_fit"))
    elif not _is_doubtful(rates):
        sigma, gamma = (found.parameters[name].value or 1 for name in ("sigma", "gamma"))
        tenth = weight(np.array([0.1]), np.array([gamma])).item()
        yield note(sentence("curves", sigma=2**sigma, tenth=tenth))
