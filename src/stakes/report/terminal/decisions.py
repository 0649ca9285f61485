"""Comparisons and gates in the terminal."""

from collections.abc import Iterator, Sequence

from rich.console import Console

from stakes.comparison.differences import Change, Compared
from stakes.grading.answers import stated
from stakes.report import doubts, figures
from stakes.report.console import console, plain_table, safe, tell
from stakes.report.gate import Gate
from stakes.report.reasons import brief
from stakes.report.terminal.glossary import sentence
from stakes.report.terminal.next_step import suggest
from stakes.report.terminal.results import label, show_caveats
from stakes.report.vocabulary import about
from stakes.results.recorded import Run
from stakes.store.manifest import spelt
from stakes.text import Text, phrase, plural, shown

ITEMS_SHOWN = 8
WIDE = 130  # columns; below it, a cell takes two lines
_STYLES = {"better": "bold green", "worse": "bold red", "cannot tell": "dim"}
_QUESTION = phrase("question")


def show_comparison(runs: Sequence[Run], *, everything: bool) -> None:
    out = console()
    for run in runs:
        assert isinstance(run, Compared)
        shared = plural("{n:,} shared item", "{n:,} shared items", run.items)
        out.print(safe(f"\n{run.suite}  ", "bold") + safe(shared, "not bold"))
        for letter, (own, other) in zip("AB", (run.runs, run.runs[::-1]), strict=True):
            was, now = other.manifest.condition, own.manifest.condition
            differing = spelt({key: value for key, value in now.items() if was.get(key) != value})
            out.print(safe(f"{letter}: ") + safe(" ".join([own.model, *differing]), "cyan"))
        for caveat in run.warnings:
            out.print(safe(f"! {shown(caveat)}", "yellow"))
        listed = run.metrics if everything else run.metrics.notable
        _show_changes(out, [change for change in listed if isinstance(change, Change)])
        if line := _unsettled(run):
            out.print(safe(line, "yellow"), soft_wrap=True)
        _show_items(out, run, everything)
    out.print(safe(sentence("adjusted"), "dim"))
    if not everything:
        out.print(safe(sentence("slices_hidden"), "dim"))
    folders = dict.fromkeys(r.folder for run in runs if isinstance(run, Compared) for r in run.runs)
    page = [*folders][-1] / "comparison.html"
    suggest("next_both", "report", *folders, "--out", page, "--open")


def warn_of_caveats(runs: Sequence[Run]) -> None:
    for run in runs:
        assert isinstance(run, Compared)
        for caveat in filter(None, [*run.warnings, _unsettled(run)]):
            tell(about(run.suite, caveat), "yellow")


def _unsettled(run: Compared) -> Text:
    could_turn = any(change.could_turn for change in run.metrics.notable)
    return doubts.could_turn(run.runs) if could_turn else ""


def _show_changes(out: Console, changes: Sequence[Change]) -> None:
    gap = " " if out.width >= WIDE else "\n"
    difference = f"B − A{gap}[{shown(phrase('95% interval'))}]"
    table = plain_table(phrase("metric"), ">A", ">B", difference, phrase("B is"))
    table.columns[0].no_wrap = table.columns[3].no_wrap = True
    for change in changes:
        size = shown(figures.change(change.value, change.low, change.high, change.style))
        table.add_row(
            safe(label(change, gap)),
            *figures.ends((change.a, change.b), change.style),
            size.replace(" [", f"{gap}["),
            safe(_verdict(change), _STYLES.get(change.verdict, "bold")),
        )
    out.print()
    out.print(table)
    show_caveats(out, changes)
    for change in changes:
        for note in _notes(change):
            out.print(safe(about(" ".join([change.id, *spelt(change.slice)]), note)))
    if any(change.family == "speed" and change.verdict != "cannot tell" for change in changes):
        out.print(safe(sentence("times_vary")))


def _notes(change: Change) -> Iterator[Text]:
    if change.size_is_unclear:
        yield doubts.SIZE_UNCLEAR
    if change.lead and change.could_turn and change.unsettled_range:
        ends = (figures.amount(end, change.style, signed=True) for end in change.unsettled_range)
        yield doubts.unsettled_range(*ends)
    if change.lead:
        yield from doubts.of_costs([change])


def _verdict(change: Change) -> Text:
    if change.p_adjusted is None:
        return ""
    word, p = doubts.VERDICTS[change.verdict], figures.p_value(change.p_adjusted)
    if change.verdict != "cannot tell" and change.moves_with_noise:
        return phrase("{word}, as is noise ({p})", word=word, p=p)
    if n := change.more_sample:
        return phrase("{word} ({p}); needs about {n}× the sample", word=word, p=p, n=n)
    if n := change.more_items:
        return phrase("{word} ({p}); needs about {n:,} more items", word=word, p=p, n=n)
    return phrase("{word} ({p})", word=word, p=p)


def _show_items(out: Console, run: Compared, everything: bool) -> None:
    out.print()
    out.print(safe(_changed(run)))
    if not run.changed:
        return
    table = plain_table("id", "A", "B", _QUESTION)
    some = run.changed if everything else run.changed[:ITEMS_SHOWN]
    for each in some:
        table.add_row(*map(safe, (each.id, *each.wording, brief(each.question))))
    out.print(table)
    if more := len(run.changed) - len(some):
        out.print(safe(phrase("and {n:,} more", n=more), "dim"))


def _changed(run: Compared) -> Text:
    if not (n := len(run.changed)):
        return phrase("No item changed.")
    worse, better = (sum((each.gain or 0) * sign > 0 for each in run.changed) for sign in (-1, 1))
    if not (worse or better):
        return plural("{n:,} item changed.", "{n:,} items changed.", n)
    return sentence("changed_by", n=n, worse=worse, better=better, metric=run.changed_by)


def warn_of_gate(gate: Gate, *, as_json: bool) -> None:
    for caveat in gate.warnings:
        tell(phrase("Against the baseline (A), {caveat}", caveat=caveat), "yellow")
    if as_json and gate.unsettled:  # otherwise it stands under the verdict
        tell(gate.unsettled, "yellow")


def show_gate(gate: Gate) -> None:
    out = console()
    marks = {True: safe(phrase("pass"), "green"), False: safe(phrase("FAIL"), "bold red")}
    for check in gate.checks:
        rule, place = safe(check.title, "bold"), safe(f"{check.suite}, {check.model}", "dim")
        out.print(marks[check.passed], rule, place, sep="  ", soft_wrap=True)
        out.print(safe(f"      {shown(check.wording)}"), soft_wrap=True)
    _show_questions(out, gate)
    out.print(safe(f"\n{shown(gate.verdict)}", "bold green" if gate else "bold red"))
    for line in filter(None, (gate.unsettled, *gate.limits)):
        out.print(safe(line), soft_wrap=True)


def _show_questions(out: Console, gate: Gate) -> None:
    """Those that went wrong, each once. The Markdown summary has them all."""
    for (suite, model), every in gate.questions.items():
        wrong = list({each.id: each for each in every if each.change != "mended"}.values())
        if not wrong:
            continue
        table = plain_table("id", _QUESTION, phrase("reply now"))
        for each in wrong[:ITEMS_SHOWN]:
            answer = brief(stated(each.after.reply))
            table.add_row(*map(safe, (each.id, brief(each.question), answer)))
        out.print(safe(phrase("\nWhat went wrong ({suite}, {model}):", suite=suite, model=model)))
        out.print(table)
        if len(wrong) > ITEMS_SHOWN:
            out.print(safe(phrase("The Markdown summary names all {n:,}.", n=len(wrong)), "dim"))
