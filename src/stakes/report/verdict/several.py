"""The verdict among several models: which one, at what price, and why not each of the others."""

from collections.abc import Iterator, Sequence

from stakes.comparison import choice
from stakes.comparison.choice import Contender, Race
from stakes.comparison.gate import Held
from stakes.comparison.ranking import standings
from stakes.metrics import Metric
from stakes.report.figures import amount, figure
from stakes.report.lineup import Section
from stakes.report.verdict import amounts, rules
from stakes.report.verdict.amounts import money, plain
from stakes.report.verdict.parts import HEADINGS, Advice, Claim, Option, Tone, opening, sentence
from stakes.report.vocabulary import about
from stakes.results.recorded import Recorded
from stakes.store.decision import Pick
from stakes.text import Text, all_of, joined, phrase, say

MOST_COLUMNS = 3


def choose(
    sections: Sequence[Section], every: Sequence[Contender], held: Held, *, is_ruled: bool
) -> Advice:
    """By rules, the cheapest that passes. Without, the best with no serious fault, or its equal."""
    out = {each: cause for each in every if (cause := _ruled_out(each, every, held, is_ruled))}
    fit = [each for each in every if each not in out]
    whole = [each for each in every if rules.is_settled(each.runs, held)]
    field = fit or whole or list(every)
    races = list(_races(sections, field))
    chosen, leader = choice.choose(field, races)
    tone: Tone = "go"
    why: list[Text]
    if not fit:
        failures = {
            each: sum(r.side.run in each.runs for r in rules.failed(held)) for each in field
        }
        chosen = min(field, key=lambda each: (failures[each], each is not leader))
        name = "none_passes" if rules.failed(held) else "none_fit"
        tone, headline, why = "stop", sentence(name), []
        if races or len(set(failures.values())) > 1:
            why.append(sentence("nearest", name=chosen.name))
        if len(whole) < len(every):
            tone, headline, why = "open", sentence("no_verdict"), []
    elif len(fit) == 1:
        name = "only_to_pass" if is_ruled else "only_faultless"
        why = [sentence(name if all(each.tone == "stop" for each in out.values()) else "only_fit")]
    elif is_ruled and (cheapest := choice.cheapest(fit)):
        chosen, why = cheapest, [sentence("cheapest_to_pass", n=len(fit))]
    elif not races and not _is_tie(fit):
        tone, headline = "open", sentence("none_ahead")
        why = [sentence("no_order", names=all_of([each.name for each in fit]))]
    else:
        why = list(_how(chosen, leader, fit, races))
    if tone == "go":
        headline = sentence("choose", name=chosen.name)
        why = [*why, *_given_up(chosen, races), price(chosen), _passed_over(chosen, out)]
    if unfinished := [each.name for each in every if each not in whole]:
        why.append(sentence("unfinished", name=all_of(unfinished)))
    statuses = {each: _status(each, chosen, races, tone) for each in fit}
    order = sorted(every, key=lambda each: (each is not chosen, each in out, -_score(each)))
    columns, options = _table(order, statuses | out)
    against = out.get(chosen) if rules.failed(held) else None
    method = sentence("how_chosen") if tone == "go" and not is_ruled else ""
    return Advice(tone, headline, joined(why), chosen.name, method, against, (), columns, options)


def picked(pick: Pick) -> Advice:
    """Its candidates were asked different items, so the table compares none of their figures."""
    first = pick.candidates[0]
    tone: Tone = "go" if pick.model else "stop" if pick.decided else "open"
    headline, reason = sentence("choose", name=pick.model), [sentence("picked")]
    if pick.model is None:
        headline = sentence("none_passes" if pick.decided else "no_verdict")
        reason = [pick.headline]
    elif first.cost_per_1000 is not None:
        if all(each.cost_per_1000 is not None for each in pick.candidates):
            reason = [sentence("picked_cheapest")]
        reason.append(sentence("price", price=money(first.cost_per_1000)))
    options = [
        Option(
            each.name,
            each.reason or sentence("is_chosen"),
            "go" if each.standing == "picked" else "open",
            [Claim(f"{each.items:,}"), Claim(money(each.cost_per_1000))],
        )
        for each in pick.candidates
    ]
    against = Claim(pick.against[0]) if pick.against else None
    columns = HEADINGS["asked"], HEADINGS["price"]
    advice = Advice(tone, headline, joined(reason), first.name, pick.saving, against)
    return advice._replace(columns=columns, options=options, doubts=pick.against[1:])


def _table(
    order: Sequence[Contender], statuses: dict[Contender, Claim]
) -> tuple[list[Text], list[Option]]:
    """Each suite's leading figure, and the price."""
    found = [{say(m.title): (run, m) for run, m in _leading(each)} for each in order]
    titles = {name: _title(m) for each in found for name, (_, m) in each.items()}
    names, is_priced = list(titles)[:MOST_COLUMNS], any(e.price is not None for e in order)
    options = []
    for each, own in zip(order, found, strict=True):
        cells = [_cell(*own[name]) if name in own else Claim("–") for name in names]
        if is_priced:
            cells.append(Claim(money(each.price)))
        options.append(Option(each.name, statuses[each].text, statuses[each].tone, cells))
    columns = [titles[name] for name in names]
    return [*columns, HEADINGS["price"]] if is_priced else columns, options


def price(model: Contender) -> Text:
    return "" if model.price is None else sentence("price", price=money(model.price))


def figures(model: Contender) -> Iterator[Text]:
    """A rate needs no explaining, so it stands in for a score where there is one."""
    for run, first in list(_leading(model))[:MOST_COLUMNS]:
        m = next((m for m in amounts.leading(run) if m.style == "rate" and m.better), first)
        yield sentence("figure", title=m.title, value=amounts.with_count(run, m))


def _leading(model: Contender) -> Iterator[tuple[Recorded, Metric]]:
    return ((run, m) for run in model.runs if (m := run.headline) and m.value is not None)


def _title(metric: Metric) -> Text:
    if metric.better == "lower":
        return joined([metric.title, phrase("↓ lower is better")])
    return joined([metric.title, "" if metric.style == "rate" else phrase("↑ higher is better")])


def _cell(run: Recorded, metric: Metric) -> Claim:
    value, count = figure(metric.value, metric.style), amounts.out_of(run, metric)
    return Claim(value, run=run, metric=metric, below=count)


def _score(model: Contender) -> float:
    """Only to order the table."""
    signed = ((m.value or 0) * (1 if m.better == "higher" else -1) for _, m in _leading(model))
    return next(signed, 0)


def _is_tie(models: Sequence[Contender]) -> bool:
    values = {tuple(m.value for _, m in _leading(each)) for each in models}
    return len(values) == 1 and values != {()}


def _ruled_out(
    model: Contender, every: Sequence[Contender], held: Held, is_ruled: bool
) -> Claim | None:
    own = [each for each in rules.failed(held) if each.side.run in model.runs]
    if claims := [rules.claim(each, names_suite=len(model.runs) > 1) for each in own]:
        return claims[0]._replace(text=joined(about(each.mark, each.text) for each in claims))
    suites = {run.manifest.suite.name for each in every for run in each.runs}
    if not rules.is_settled(model.runs, held):
        return Claim(sentence("is_unfinished"))
    if suites - {run.manifest.suite.name for run in model.runs}:
        return Claim(sentence("lacks_suite"))
    if model.has_fault and not is_ruled:
        run, finding = model.warnings[0]
        return Claim(opening(finding.text, 1), "stop", run, finding=finding)
    return None


def _races(sections: Sequence[Section], field: Sequence[Contender]) -> Iterator[Race]:
    for section in sections:
        owners = {name: c for name, run in section.runs.items() for c in field if run in c.runs}
        found = section.standings
        if not all(standing.leader in owners for standing in found):
            found = standings({name: section.runs[name] for name in owners})
        for each in found:
            if margins := {owners[n]: m for n, m in each.margins.items() if n in owners}:
                yield Race(each, owners[each.leader], margins)


def _how(
    chosen: Contender, leader: Contender, fit: Sequence[Contender], races: Sequence[Race]
) -> Iterator[Text]:
    if chosen is not leader and leader.price:
        less = min(0.99, 1 - chosen.price / leader.price) if chosen.price else 1
        yield sentence("much_cheaper", leader=leader.name, less=less)
        return
    # It is clearly ahead of another where it is so in some suite.
    others = [each for each in fit if each is not chosen]
    level = [each for each in others if not any(_beats(chosen, each, race) for race in races)]
    if not level:
        yield sentence("clearly_ahead", names=all_of([each.name for each in others]))
        return
    names, n = all_of([each.name for each in level]), min(r.summary.items for r in chosen.runs)
    leads = all(any(r.leader is chosen and e in r.behind for r in races) for e in level)
    yield sentence("leads_unsurely" if leads else "close_call", names=names, n=n)


def _given_up(chosen: Contender, races: Sequence[Race]) -> Iterator[Text]:
    """Wherever another model that would do scored higher: by how much, and how sure that is."""
    for race in races:
        if (margin := race.margins.get(chosen)) and round(margin.value or 0, 12):
            title, style = race.standing.metric.title, race.standing.metric.style
            own, best = plain(margin.a, style), plain(margin.b, style)
            yield sentence("behind_on", name=race.leader.name, title=title, best=best, own=own)
            if margin.verdict == "cannot tell":
                yield sentence("too_small")
                if margin.low is not None and margin.high is not None:
                    most = amount(max(abs(margin.low), abs(margin.high)), style)
                    yield sentence("may_lose", most=most)


def _beats(one: Contender, other: Contender, race: Race) -> bool:
    margin = race.margins.get(other)
    return race.leader is one and margin is not None and margin.verdict == "better"


def _passed_over(chosen: Contender, out: dict[Contender, Claim]) -> Text:
    for each, why in out.items():
        if why.tone == "stop" and _score(each) > _score(chosen):
            return sentence("higher_but_out", name=each.name)
    return ""


def _status(model: Contender, chosen: Contender, races: Sequence[Race], tone: Tone) -> Claim:
    if tone != "go":
        return Claim(sentence("is_faultless"))
    if model is chosen:
        return Claim(sentence("is_chosen"), "go")
    for race in (each for each in races if model in each.behind):
        is_sure = race.margins[model].verdict != "cannot tell"
        name = "is_behind" if is_sure else "is_perhaps_behind"
        return Claim(sentence(name, name=race.leader.name, title=race.standing.metric.title))
    is_better = _score(model) > _score(chosen)
    if model.price and chosen.price is not None and model.price > chosen.price:
        return Claim(sentence("is_better_and_dearer" if is_better else "is_dearer"))
    return Claim(sentence("is_close"))
