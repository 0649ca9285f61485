"""Results in the terminal: a table for each suite, then its findings in words."""

import inspect
import io
import math
from collections.abc import Mapping, Sequence

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text as RichText

from stakes import views
from stakes.catalogues import user_language
from stakes.metrics import ROUGH_BELOW, Metric
from stakes.outcomes import OUTCOMES
from stakes.plan.study import AnySuite
from stakes.report import doubts, figures, findings, tables
from stakes.report.console import console, numeric, plain_table, safe, tell
from stakes.report.lineup import RunResults, Section, baselines
from stakes.report.terminal import next_step
from stakes.report.terminal.glossary import sentence
from stakes.report.verdict import text as verdict_text
from stakes.report.verdict.decide import decide
from stakes.report.vocabulary import about, clauses
from stakes.results.estimate import RunEstimate
from stakes.results.recorded import Results
from stakes.store.manifest import spelt
from stakes.suite import Options
from stakes.text import Text, listed, phrase, plural, shown

_CLOSING_LINES = 5  # where the report is, what to do next, and the prompt
_COLUMN = 10  # characters that a run needs at the least
_MARKS = {
    "serious": ("!", "red"),
    "warning": ("!", "yellow"),
    "ranking": (">", "cyan"),
    "effect": (">", "cyan"),
    "good": ("+", "green"),
    "note": ("-", "dim"),
}


def show(results: Results, *, warnings_only: bool = False, is_brief: bool = False) -> None:
    """With `warnings_only`, nothing goes to standard output. `is_brief` gives the verdict alone."""
    out = console()
    if results.estimates and not warnings_only:
        _show_estimates(out, results.estimates)
    if results.budget_advice and warnings_only:
        tell(results.budget_advice)
    elif results.budget_advice:
        out.print(safe(results.budget_advice), soft_wrap=True)
    if not (isinstance(results, RunResults) and results.folder):
        if results.estimates and not warnings_only:
            tell(sentence("next_send"))
        return
    if warnings_only:
        for section in results.sections:
            show_findings(out, section, warnings_only=True)
        if turning := doubts.turning(results.sections):
            tell(turning)
    else:
        _show_results(out, results, is_brief)
        show_place(out, results)
    show_next(results, is_quiet=warnings_only)


def _show_results(out: Console, results: RunResults, is_brief: bool) -> None:
    """The figures follow the verdict, unless they would push it off the screen."""
    verdict = decide(results.sections)
    if results.pick:  # its candidates were asked different items, so no table compares them
        verdict_text.show(out, verdict)
        for section in () if results.finished else results.sections:
            show_findings(out, section, warnings_only=True)
        return

    def show_all(screen: Console) -> None:
        if verdict.subject:
            verdict_text.show(screen, verdict)
        for section in results.sections:
            _show_section(screen, section)
            show_findings(screen, section, warnings_only=False)
        if turning := shown(doubts.turning(results.sections)):
            screen.print(safe(f"\n{turning}", "yellow"), soft_wrap=True)

    if out.is_terminal and not is_brief:
        show_all(Console(file=(trial := io.StringIO()), width=out.width))
        is_brief = trial.getvalue().count("\n") + _CLOSING_LINES > out.height
    if is_brief and verdict.subject and results.report:
        verdict_text.show(out, verdict._replace(mistakes=verdict.mistakes[:1]))
    else:
        show_all(out)


def show_next(results: Results, *, is_quiet: bool = False) -> None:
    if results.folder and not results.finished:
        next_step.suggest("next_resume", "resume", results.folder)
    elif results.folder and not is_quiet:
        next_step.open_report(results.folder)


def show_suites(suites: Sequence[AnySuite]) -> None:
    table = Table.grid(padding=(0, 2))
    for suite in suites:
        # Its own options before those that it inherits.
        kinds = (kind for kind in suite.options.__mro__ if kind is not Options)
        options = [name for kind in kinds for name in inspect.get_annotations(kind)]
        options = [name for name in options if name in suite.options.__struct_fields__]
        table.add_row(safe(suite.name, "bold"), safe(suite.about))
        if options:
            table.add_row("", safe(f"--set {', '.join(dict.fromkeys(options))}", "dim"))
    out = console()
    out.print(table)
    note = phrase("Every suite also takes --set system, template, where.COLUMN and model settings.")
    out.print(safe(f"\n{shown(note)}"))


def _show_section(out: Console, section: Section) -> None:
    suite = section.first.manifest.suite
    out.print(safe(f"\n{shown(suite.title)}", "bold"), safe(suite.about, "dim"), sep="  ")
    lines = section.leading()
    out.print()
    for name, run in section.runs.items():
        counts = safe(outcome_counts(run.summary.counts))
        out.print(safe(name, "bold cyan"), counts, sep="  ")
        for board in (board for owner, board in section.boards() if owner == name):
            _show_board(out, board)
    metrics = [metric for line in lines for metric in line if metric]
    if metrics and len(section.runs) > 1:
        _show_side_by_side(out, section)
    elif metrics:
        out.print(metric_table(metrics, section.baselines))
    show_caveats(out, metrics)
    if any(metric and metric.rough for line in lines for metric in line):
        note = phrase("~ a rough interval, from fewer than {n} units", n=ROUGH_BELOW)
        out.print(safe(note, "dim"))


def _show_side_by_side(out: Console, section: Section) -> None:
    """A column for each run, with the interval below its figure. Too many go on in a new table."""
    lines, names = section.leading(), list(section.runs)
    labels = [label(max(filter(None, line), key=lambda m: bool(m.caveat))) for line in lines]
    room = max(1, (out.width - max(map(len, labels))) // _COLUMN)
    width = math.ceil(len(names) / math.ceil(len(names) / room))
    for start in range(0, len(names), width):
        table = plain_table(phrase("metric"), *names[start : start + width])
        table.columns[0].no_wrap = True
        for name, line in zip(labels, lines, strict=True):
            table.add_row(safe(name), *map(_cell, line[start : start + width]))
        out.print()
        out.print(table)
    for name, line in zip(labels, lines, strict=True):
        beside = [shown(_beside(m, section.baselines)) if m else "" for m in line]
        if len(set(beside)) > 1:
            beside = [shown(about(*each)) for each in zip(names, beside, strict=True) if each[1]]
        for text in filter(None, dict.fromkeys(beside)):
            out.print(safe(about(name, text), "dim"))


def _cell(metric: Metric | None) -> RichText:
    if metric is None:
        return safe("")
    value = figures.figure(metric.value, metric.style)
    if metric.family != "suite" or not figures.interval(metric):
        return safe(value, "bold")  # the report has the long intervals of times and costs
    below = figures.interval(metric).replace("%", "")
    return safe(f"{value} ~" if metric.rough else value, "bold") + safe(f"\n{below}", "not bold")


def _beside(metric: Metric, names: Mapping[str, Text]) -> Text:
    p = "" if metric.p is None else figures.p_value(metric.p)
    return clauses([*baselines(metric, names), p, *figures.qualifiers(metric)])


def outcome_counts(counts: Mapping[str, int]) -> Text:
    return listed(phrase("{n:,} {outcome}", n=n, outcome=OUTCOMES[k]) for k, n in counts.items())


def _show_board(out: Console, board: views.Table) -> None:
    """Where it is too wide, each interval goes below its figure."""
    sheet = tables.table({"": board}, user_language())
    headings = [f">{name}" if sheet.is_number(n) else name for n, name in enumerate(sheet.columns)]
    for gap in (" ", "\n"):
        table = plain_table(*map(str.lower, headings))
        for row in sheet.rows:
            table.add_row(*(safe(gap.join(filter(None, (c.text, c.below)))) for c in row))
        if out.measure(table, options=out.options.update_width(1000)).maximum <= out.width:
            break
    out.print(table)
    out.print(safe(f"{shown(board.note)}\n", "dim"))


def show_caveats(out: Console, metrics: Sequence[Metric]) -> None:
    """What each * in a table means."""
    marked: dict[str, dict[str, None]] = {}
    for metric in metrics:
        if metric.caveat:
            marked.setdefault(shown(metric.caveat), {})[metric.id] = None
    for caveat, names in marked.items():
        out.print(safe(f"* {', '.join(names)}: {caveat}", "yellow"))


def show_findings(out: Console, section: Section, *, warnings_only: bool) -> None:
    if warnings_only:
        for remark in findings.of_runs(section):
            if remark.tone in findings.BAD:
                tell(remark.sentence)
        return
    remarks = Table.grid(padding=(0, 1))
    for remark in findings.of_section(section):
        if remark.tone == "note" and len(section.runs) > 2:
            continue  # the report has them
        said = remark.sentence
        if len(section.runs) == 1:  # its name stands just above
            said = phrase("It {finding}", finding=remark.text)
        remarks.add_row(safe(*_MARKS[remark.tone]), safe(said))
    for text in section.untested:
        remarks.add_row(safe("?", "dim"), safe(text))
    if remarks.row_count:
        out.print()
        out.print(remarks)


def show_place(out: Console, results: Results) -> None:
    line = phrase("Folder: {path}", path=results.folder)
    if results.report:
        line = phrase("Report: {path}", path=results.report)
    out.print(safe(f"\n{shown(line)}"), soft_wrap=True)


def label(metric: Metric, gap: str = " ") -> str:
    """Its id and slice, and a * where it has a caveat."""
    name = gap.join([metric.id, *spelt(metric.slice)])
    return f"{name} *" if metric.caveat else name


def metric_table(metrics: Sequence[Metric], names: Mapping[str, Text] = {}) -> Table:
    """`names` are those of the suite's own baselines."""
    table = plain_table(
        phrase("metric"), numeric(phrase("value")), phrase("95% interval"), ">n", phrase("beside")
    )
    table.columns[1].style = "bold"
    table.columns[0].no_wrap = table.columns[2].no_wrap = True
    for metric in metrics:
        table.add_row(
            safe(label(metric)),
            figures.figure(metric.value, metric.style),
            figures.marked_interval(metric),
            f"{metric.n:,}",
            safe(_beside(metric, names)),
        )
    return table


def _show_estimates(out: Console, estimates: Sequence[RunEstimate]) -> None:
    seen = []
    for suite, prompt in ((each.suite, prompt) for each in estimates for prompt in each.prompts):
        if prompt not in seen:
            seen.append(prompt)
            out.print(safe(phrase("\nA prompt of {suite}", suite=suite), "bold"))
            turns = Table.grid(padding=(0, 2))
            for message in prompt:
                turns.add_row(safe(message.role, "cyan"), safe(message.content))
            out.print(turns)
    counts = phrase("items"), phrase("calls"), phrase("judge calls")
    tokens = phrase("tokens in"), phrase("tokens out")
    table = plain_table(
        phrase("run"), *map(numeric, (*counts, *tokens, phrase("cost", context="money")))
    )
    for each in estimates:
        name = " ".join([each.suite, each.model, *spelt(each.condition)])
        numbers = each.items, each.calls, each.judge_calls, each.input_tokens, each.output_tokens
        cost = phrase("unknown") if each.cost is None else figures.dollars(each.cost)
        table.add_row(safe(name), *map("{:,}".format, numbers), safe(cost))
    out.print(Padding(table, (1, 0), expand=False))
    n = sum(each.calls + each.judge_calls for each in estimates)
    calls = plural("about {n:,} call", "about {n:,} calls", n)
    cost = figures.dollars(sum(each.known_cost for each in estimates))
    line = sentence("estimate", calls=calls, cost=cost)
    if any(each.cost is None for each in estimates):
        line = sentence("estimate_unpriced", calls=calls)
    out.print(safe(line))
    out.print(safe(sentence("lengths_guessed"), "dim"))
