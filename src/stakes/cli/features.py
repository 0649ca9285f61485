"""The command of each feature."""

import contextlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import typer

import stakes
from stakes.cli import shared
from stakes.text import phrase

if TYPE_CHECKING:
    from stakes.results.recorded import Results


def review(
    folder: Path,
    person: list[str] | None = None,
    settle: bool = False,
    sample: int = 100,
    label: str | None = None,
    unsettled: bool = False,
    rubric: str | None = None,
    suite: str | None = None,
    model: str | None = None,
    to_sheet: Path | None = None,
    from_sheet: list[Path] | None = None,
    results: bool = False,
    port: int = 0,
    as_json: bool = False,
) -> None:
    """Label replies blind, to check a judge and correct its rates."""
    given = shared.arguments(locals())
    from stakes.features.review.glossary import sentence
    from stakes.features.review.terminal import show, would_unblind
    from stakes.report.console import quoted, tell
    from stakes.store.manifest import spelt

    with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
        found = stakes.review(serve=not given.pop("results"), **given)
    if as_json:
        shared.print_json(found.to_json())
    elif to_sheet and not from_sheet:  # whoever labels it should not have seen the grades
        shared.suggest("next_import", "review", folder, "--import", to_sheet)
    elif not any(run.reviews for run in found.runs):
        tell(phrase("There are no labels yet."))
        shared.suggest("next_review", "review", folder)
    elif not (results or from_sheet or settle) and would_unblind(found, person):
        tell(sentence("withheld", command=f"stakes review {quoted(folder)} --results"))
    else:
        for run in found.runs:
            name = " ".join([run.suite, *spelt(run.condition)])
            for each in run.reviews:
                show(name, run.model, each)
        tell("")
        shared.suggest("next_report", "report", folder, "--open")


def costs(
    file: str,
    judge: list[str] | None = None,
    person: list[str] | None = None,
    write: Path | None = None,
    out: Path | None = None,
    rounds: int = 3,
    seed: int = 0,
    settings: list[str] | None = None,
    concurrency: int | None = None,
    retries: int | None = None,
    budget: float | None = None,
    dry_run: bool = False,
    fresh: bool = False,
    yes: bool = False,
    port: int = 0,
    as_json: bool = False,
) -> None:
    """Rate what a wrong answer to each of your questions would cost."""
    given = shared.arguments(locals())
    from stakes.api.remarks import tell_remarks
    from stakes.api.session import Interrupted
    from stakes.features.costs import terminal as report
    from stakes.report.console import tell
    from stakes.report.terminal import results as terminal

    try:
        # A user's own judge may print. A person is to see the page's address.
        is_served = person and not as_json
        with contextlib.nullcontext() if is_served else shared.prints_aside(children=as_json):
            found = stakes.costs(**given)
    except Interrupted:
        tell(phrase("Nothing was written. To go on, run the same command again."), "yellow")
        raise typer.Exit(shared.Status.INTERRUPTED) from None
    if as_json:
        shared.print_json(found.to_json())
    elif dry_run:
        terminal.show(found)
    elif found.raters:
        report.show(found)
    tell_remarks(found)
    report.next_step(found, settings or (), judge or ())
    shared.exit_for(found)


def draft(
    files: list[Path],
    model: str,
    write: Path,
    judge: str | None = None,
    out: Path | None = None,
    limit: int = 60,
    seed: int = 0,
    settings: list[str] | None = None,
    concurrency: int | None = None,
    retries: int | None = None,
    budget: float | None = None,
    dry_run: bool = False,
    fresh: bool = False,
    yes: bool = False,
    as_json: bool = False,
) -> None:
    """Write checked tests from your FAQ, documents and chat logs."""
    given = shared.arguments(locals())
    from stakes.api.session import Interrupted
    from stakes.features.draft.terminal import show
    from stakes.report.console import tell

    try:
        with contextlib.redirect_stdout(sys.stderr):  # a user's own model may print
            found = stakes.draft(**given)
    except Interrupted:
        tell(phrase("Nothing was written. To go on, run the same command again."), "yellow")
        raise typer.Exit(shared.Status.INTERRUPTED) from None
    if as_json:
        shared.print_json(found.to_json())
    show(found, warnings_only=as_json)
    if found.written:
        are_disputes = all(row["drafted_as"] == "dispute" for row in found.rows)
        suites = ["pushback"] if are_disputes else ["utility", "pushback"]
        models = "-m", model, "--judge", judge or model
        shared.suggest(
            "next_estimate", "run", *suites, "--data", found.written, *models, "--dry-run"
        )
    if found.complete and not (found.written or dry_run):
        raise typer.Exit(shared.Status.INCOMPLETE)
    shared.exit_for(found)


def policy(folder: Path, write: Path | None = None, as_json: bool = False) -> None:
    """Learn when to answer at each cost, from a run's confidences."""
    from stakes.api.remarks import tell_remarks
    from stakes.features.policy.terminal import show

    results = stakes.policy(folder, write=write)
    if as_json:
        shared.print_json(results.to_json())
    else:
        for run, learnt in zip(results.runs, results.policies, strict=True):
            show(run, learnt)
    tell_remarks(results)
    if not as_json:
        shared.suggest("next_report", "report", folder, "--open")
    shared.exit_for(results)


def arena(
    folders: list[str] | None = None,
    judge: str | None = None,
    people: bool = False,
    person: str | None = None,
    votes: list[str] | None = None,
    collect: str | None = None,
    model: list[str] | None = None,
    out: Path | None = None,
    limit: int | None = None,
    seed: int = 0,
    settings: list[str] | None = None,
    concurrency: int | None = None,
    retries: int | None = None,
    budget: float | None = None,
    dry_run: bool = False,
    fresh: bool = False,
    yes: bool = False,
    no_report: bool = False,
    port: int = 0,
    as_json: bool = False,
) -> None:
    """Rank models by whose replies a judge, or people, prefer."""
    given = shared.arguments(locals())
    from stakes.report.console import quoted, tell

    # Within `work`, whatever is printed goes to standard error. A person is to see the address.
    stream = sys.stdout if (people or person) and not as_json else sys.stderr

    def work() -> "Results":
        with contextlib.redirect_stdout(stream):
            results = stakes.arena(**given)
        if results.folder and collect:
            judging = f"stakes arena {quoted(results.folder)} --judge MODEL"
            tell(phrase("To compare them: {command}", command=judging))
        return results

    shared.finish(work, as_json)


def load(
    model: list[str],
    requests: int | None = None,
    concurrency: list[str] | None = None,
    rate: list[str] | None = None,
    input_tokens: int | None = None,
    output_tokens: int | None = None,
    data: str | None = None,
    target: list[str] | None = None,
    warmup: int | None = None,
    out: Path | None = None,
    seed: int = 0,
    settings: list[str] | None = None,
    budget: float | None = None,
    dry_run: bool = False,
    yes: bool = False,
    no_report: bool = False,
    as_json: bool = False,
) -> None:
    """Measure an endpoint's speed under load."""
    given = shared.arguments(locals())
    from stakes.features.load.terminal import show

    shared.finish(lambda: stakes.load(**given), as_json, show)


def fit(file: str, settings: list[str] | None = None, as_json: bool = False) -> None:
    """Fit prospect theory to a table of choice rates."""
    given = shared.arguments(locals())
    from stakes.features.fit import terminal as fits

    results = stakes.fit(**given)
    if as_json:
        shared.print_json(results.to_json())
    else:
        fits.show(results.runs[0])
    fits.remark(results)
    if not as_json:
        shared.suggest("next_fit", "run", "risk", "--dry-run")


def survey(
    suite: str,
    data: str | None = None,
    answers: list[Path] | None = None,
    write: Path | None = None,
    limit: int | None = None,
    seed: int = 0,
    settings: list[str] | None = None,
    as_json: bool = False,
) -> None:
    """Write a questionnaire for people, or count their answers."""
    given = shared.arguments(locals())
    from stakes.features.survey import terminal

    results = stakes.survey(**given)
    if as_json:
        shared.print_json(results.to_json())
    else:
        terminal.show(results)
    terminal.remark(results)
    if results.respondents and results.file and not as_json:
        options = [
            w for each in (*(settings or ()), f"human={results.file}") for w in ("--set", each)
        ]
        options += ["--data", data] if data else []
        shared.suggest("next_survey", "run", suite, *options, "--dry-run")
