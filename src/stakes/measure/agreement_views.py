"""A review's figures as findings and tables, for the terminal and the report."""

from collections.abc import Iterator, Sequence

from stakes.measure.agreement import Agreement
from stakes.metrics import Metric
from stakes.text import Text, joined, phrase, plural
from stakes.views import Finding, Table, View

SOUND_KAPPA = 0.6
MOST_LISTED = 20
_GIST = 120


def views(found: Sequence[Agreement]) -> list[View]:
    return [view for shown in (findings, tables) for each in found for view in shown(each)]


def findings(found: Agreement) -> Iterator[Finding]:
    name = found.rubric
    if found.skipped:
        yield Finding(
            plural(
                "has {n:,} reply in its {name} sample with no label. If the hard ones were skipped,"
                " the corrected rates are biased: `stakes review` asks for it again.",
                "has {n:,} replies in its {name} sample with no label. If the hard ones were"
                " skipped, the corrected rates are biased: `stakes review` asks for them again.",
                found.skipped,
                name=name,
            ),
            "warning",
        )
    for metric in found.metrics:
        if metric.id == "judge_kappa":
            yield _agreement(found, metric)
        elif metric.id.endswith("_corrected") and (not metric.slice or _is_moved(metric)):
            yield _correction(metric)
    if found.settled:
        yield Finding(
            plural(
                "had the {name} of {n:,} unsettled reply decided by a person. That is no random"
                " sample, so it corrects no other reply.",
                "had the {name} of {n:,} unsettled replies decided by a person. They are no random"
                " sample, so they correct no other reply.",
                found.settled,
                name=name,
            )
        )
    is_all_guesses = found.settled == sum(sum(row.values()) for row in found.picked.values())
    for label, row in () if is_all_guesses else found.picked.items():
        agreed, total = row.get(label, 0), sum(row.values())
        yield Finding(
            plural(
                "had {n:,} reply graded {label} checked, and a person agreed on {agreed:,}. That is"
                " no random sample, so it corrects no rate.",
                "had {n:,} replies graded {label} checked, and a person agreed on {agreed:,}. They"
                " are no random sample, so they correct no rate.",
                total,
                label=label,
                agreed=agreed,
            )
        )


def tables(found: Agreement) -> Iterator[Table]:
    name, graded = found.rubric, phrase("Graded as")
    for counts, title in (
        (found.confusion, phrase("Grading against a person: {name}, random sample", name=name)),
        (found.picked, phrase("Grading against a person: {name}, picked replies", name=name)),
    ):
        if counts:
            yield Table(
                title,
                [graded, *found.labels],
                [[label, *(row[said] for said in found.labels)] for label, row in counts.items()],
                phrase("Each column is a label that the person gave."),
            )
    if found.disagreements:
        yield Table(
            phrase("Where a person disagreed: {name}", name=name),
            [phrase("Item"), graded, phrase("Person"), phrase("Reply")],
            [
                [d.id, d.judge, d.person, _gist(d.response)]
                for d in found.disagreements[:MOST_LISTED]
            ],
            phrase(
                "At most {most_listed} a run. `stakes review DIR --results --json` has them all.",
                most_listed=MOST_LISTED,
            ),
        )


def _agreement(found: Agreement, kappa: Metric) -> Finding:
    agreed = sum(row.get(label, 0) for label, row in found.confusion.items())
    sentences = [
        plural(
            "had its {rubric} graded as a person labelled it in {agreed:,} of {n:,} sampled reply.",
            "had its {rubric} graded as a person labelled it in {agreed:,} of {n:,} sampled"
            " replies.",
            found.sampled,
            rubric=found.rubric,
            agreed=agreed,
        )
    ]
    if kappa.value is None:
        return Finding(joined(sentences))
    value, low, high = (f"{end:z.2f}" for end in (kappa.value, kappa.low, kappa.high))
    sentences.append(phrase("Kappa is {value} ({low} to {high}).", value=value, low=low, high=high))
    if kappa.value >= SOUND_KAPPA:
        return Finding(joined(sentences))
    weak = phrase("That is weak, so the grading alone misleads.")
    return Finding(joined([*sentences, weak]), "warning")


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
        name = phrase("share of {label}", label=label)
    return Finding(
        phrase(
            "has a corrected {name} of {value} ({low} to {high}), where the grading alone gave"
            " {before}.",
            name=name,
            value=value,
            low=low,
            high=high,
            before=before,
        ),
        "warning" if _is_moved(metric) else "note",
    )


def _gist(text: str) -> str:
    """A reply's answer is as often at its end as at its start."""
    line = " ".join(text.split())
    return line if len(line) <= _GIST else f"{line[: _GIST // 2]} … {line[-_GIST // 2 :]}"
