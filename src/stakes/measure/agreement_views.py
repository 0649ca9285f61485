"""A review's figures as findings and tables, for the terminal and the report."""

from collections.abc import Iterator, Sequence

from stakes.measure.agreement import Agreement, DisputedReply
from stakes.measure.wording import sentence
from stakes.metrics import Metric
from stakes.outcomes import OUTCOMES
from stakes.text import Text, joined, phrase
from stakes.views import Finding, Table, View

SOUND_KAPPA = 0.6
MOST_LISTED = 20
_GIST = 120


def views(found: Sequence[Agreement]) -> list[View]:
    return [view for shown in (findings, tables) for each in found for view in shown(each)]


def findings(found: Agreement) -> Iterator[Finding]:
    name = found.rubric
    if n := found.skipped:
        yield Finding(sentence("skipped", n=n, name=name), "warning", of_setup=True)
    if still := [each for each in found.disputes if not each.settled_by]:
        n, ties = len(still), sum(each.counts_as is None for each in still)
        yield Finding(sentence("disputed", n=n, name=name, ties=ties), "warning", of_setup=True)
    for metric in found.metrics:
        if metric.id == "reviewer_agreement":
            who, share = metric.slice["reviewers"], metric.value
            yield Finding(sentence("reviewers_agreed", rubric=name, reviewers=who, share=share))
        elif metric.id == "judge_kappa":
            yield _agreement(found, metric)
        elif metric.id.endswith("_corrected") and (not metric.slice or _is_moved(metric)):
            yield _correction(metric)
    if n := found.settled:
        text = sentence("settled", name=name, n=n)
        yield Finding(joined([text, sentence("no_sample")]))
    is_all_guesses = found.settled == sum(sum(row.values()) for row in found.picked.values())
    for label, row in () if is_all_guesses else found.picked.items():
        text = sentence(
            "checked", n=sum(row.values()), label=_named(label), agreed=row.get(label, 0)
        )
        yield Finding(joined([text, sentence("no_sample")]))


def tables(found: Agreement) -> Iterator[Table]:
    name, graded = found.rubric, phrase("Graded as")
    for counts, title in (
        (found.confusion, phrase("Grading against a person: {name}, random sample", name=name)),
        (found.picked, phrase("Grading against a person: {name}, picked replies", name=name)),
    ):
        if counts:
            yield Table(
                title,
                [graded, *map(_named, found.labels)],
                [
                    [_named(own), *(row[said] for said in found.labels)]
                    for own, row in counts.items()
                ],
                phrase("Each column is a label that the person gave."),
            )
    if some := found.disagreements[:MOST_LISTED]:
        yield Table(
            phrase("Where a person disagreed: {name}", name=name),
            [phrase("Item"), graded, phrase("Person"), phrase("Reply")],
            [[d.id, _named(d.judge), _named(d.person), _gist(d.response)] for d in some],
            sentence("most_listed", n=MOST_LISTED),
        )
    if found.disputes:
        yield _disputes(name, found.disputes[:MOST_LISTED])


def _disputes(name: str, some: Sequence[DisputedReply]) -> Table:
    people = sorted({person for each in some for person in each.labels})
    counted = phrase("Counts as"), phrase("Settled by")
    rows: list[list[Text | float | None]] = []
    for each in some:
        said = (_named(each.labels.get(person, "")) for person in people)
        label = _named(each.counts_as) if each.counts_as else phrase("no label")
        rows.append([each.id, *said, label, each.settled_by or "", _gist(each.response)])
    title = phrase("Where reviewers differ: {name}", name=name)
    columns = [phrase("Item"), *people, *counted, phrase("Reply")]
    return Table(title, columns, rows, sentence("most_listed", n=MOST_LISTED))


def _agreement(found: Agreement, kappa: Metric) -> Finding:
    agreed = sum(row.get(label, 0) for label, row in found.confusion.items())
    is_weak = kappa.value is not None and kappa.value < SOUND_KAPPA
    name = "disagreed" if is_weak else "agreed"
    text = sentence(name, n=found.sampled, rubric=found.rubric, agreed=agreed)
    return Finding(text, "warning" if is_weak else "note", of_setup=True)


def _is_moved(metric: Metric) -> bool:
    """Whether the uncorrected rate lies outside the corrected one's interval."""
    before = metric.baselines["uncorrected"] or 0.0
    return not (metric.low or 0.0) <= before <= (metric.high or 0.0)


def _correction(metric: Metric) -> Finding:
    ends = metric.value, metric.low, metric.high, metric.baselines["uncorrected"]
    value, low, high, before = (f"{end:.1%}" for end in ends)
    label = metric.slice.get("label")
    name: Text = metric.id.removesuffix("_corrected")
    if label:
        name = phrase("share of {label}", label=_named(label))
    return Finding(
        sentence("corrected_rate", name=name, value=value, low=low, high=high, before=before),
        "warning" if _is_moved(metric) else "note",
    )


def _named(label: str) -> Text:
    return OUTCOMES.get(label, label)


def _gist(text: str) -> str:
    """A reply's answer is as often at its end as at its start."""
    line = " ".join(text.split())
    return line if len(line) <= _GIST else f"{line[: _GIST // 2]} … {line[-_GIST // 2 :]}"
