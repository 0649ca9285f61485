"""Drafting a sheet of tests from a team's FAQ, documents and logs. Drafts are checked, not trusted.

`sources` reads the files, `briefs` says what to draft, `stages` makes the calls, `screening` drops
what rules can fault, and `sheet` writes what is left.
"""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from stakes.api.arguments import AnyModel, File, at_least, listed
from stakes.api.remarks import Remarks
from stakes.api.session import open_session
from stakes.data import amend
from stakes.errors import InputError
from stakes.features.draft import briefs, screening, sheet
from stakes.features.draft.glossary import sentence
from stakes.features.draft.screening import SOUND, DraftRow
from stakes.features.draft.sources import DraftSources, read_sources
from stakes.features.draft.stages import Stages
from stakes.plan import settings as keys
from stakes.results.estimate import RunEstimate
from stakes.results.recorded import Results
from stakes.runner.session import RUNS_FOLDER
from stakes.suites.costs.glossary import sentence as costs_sentence
from stakes.suites.costs.sets import SIZE
from stakes.suites.draft import DraftedTest
from stakes.text import Text, say


@dataclass(frozen=True)
class DraftResults(Results, Remarks):
    rows: list[dict[str, Any]] = field(default_factory=list)  # those that were added to the sheet
    dropped: list[dict[str, str]] = field(default_factory=list)  # each a question and a reason
    written: Path | None = None

    def to_json(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("rows", "dropped", "warnings", "notes")}
        return super().to_json() | own | {"written": self.written and str(self.written)}


def draft(
    files: File | Sequence[File],
    model: AnyModel,
    *,
    write: File,
    judge: AnyModel | None = None,
    out: File | None = None,
    limit: int = 60,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    concurrency: int | None = None,
    retries: int | None = None,
    budget: float | None = None,
    dry_run: bool = False,
    fresh: bool = False,
    yes: bool = False,
) -> DraftResults:
    """Write tests from up to `limit` passages, and as many logged disputes, to a new file.

    `judge`, or else the model, checks and prices them. A drafted sheet among the files is added to.
    """
    at_least(1, limit=limit)
    target, given = Path(write).expanduser(), keys.flatten(settings or {})
    _check_target(target)
    dates = given.pop("where.date", None)
    keys.check_keys(given, [*keys.keys_of(*keys.MODEL_GROUPS), "system", "judge", "max_failed"])
    sources = read_sources(_paths(files), dates)
    folder = Path(out or RUNS_FOLDER / ("draft-" + re.sub(r"[^\w-]+", "-", target.stem)[:60]))
    limits = {"concurrency": concurrency, "retries": retries, "budget": budget}
    stages = Stages(
        model, judge, folder, given, limits | {"seed": seed, "fresh": fresh, "yes": True}
    )
    if judge and budget is not None:
        stages.require_checkers_price()
    work = _assignments(sources, limit, seed)

    estimates = _estimates(stages, work, sources)
    if dry_run:
        notes = [*sources.notes, sentence("estimate")]
        return DraftResults(None, [], estimates=estimates, note_texts=notes)
    with open_session(yes) as session:
        session.confirm_cost(estimates, budget)

    drafts = _checked_drafts(stages, work, sources)
    dropped = [{"question": d.question, "reason": d.verdict} for d in drafts if d.verdict != SOUND]
    kept = [each for each in drafts if each.verdict == SOUND]
    made = sheet.test_rows(kept, _credit(stages, sources), sources.language)
    taken = {row["id"] for row in sources.rows("tests")}
    rows = [row for row in made if row["id"] not in taken]
    if stages.complete:
        _price(stages, rows, sources)
    if not stages.complete:
        failed = [sentence("failed", error=error) for error in stages.errors[:1]]
        return DraftResults(folder, stages.runs, warning_texts=[*failed, sentence("unfinished")])
    if rows:
        parts = {"tests": rows, "drafts": list(sheet.draft_rows(drafts, sources.language))}
        sheet.write(target, parts, sources.earlier, sources.language)
    return DraftResults(
        folder,
        stages.runs,
        rows=rows,
        dropped=dropped,
        written=target if rows else None,
        note_texts=sources.notes,
        warning_texts=list(_warnings(rows, drafts, sources, judge)),
    )


def _paths(files: object) -> list[Path]:
    if not all(isinstance(each, str | os.PathLike) for each in listed(files)):
        raise InputError(sentence("only_files"))
    return [Path(each).expanduser() for each in listed(files)]


def _check_target(target: Path) -> None:
    amend.check_suffix(target)
    has_sheets = target.suffix.lower() == ".xlsx"
    for path in [target] if has_sheets else [target, sheet.record_beside(target)]:
        if os.path.lexists(path):
            raise InputError(sentence("exists", path=path))
    nearest = next(each for each in target.absolute().parents if each.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(sentence("unwritable", path=target, folder=nearest))


def _assignments(sources: DraftSources, limit: int, seed: int) -> list[briefs.Assignment]:
    asked: dict[str, list[str]] = {}
    for row in sources.rows("drafts"):
        asked.setdefault(row["passage_id"], []).append(row["draft"])
    knowledge = sources.knowledge
    if len(knowledge.passages) > limit:
        sources.notes.append(sentence("spread", some=limit, n=len(knowledge.passages)))
    done = {(row["draft"], row["place"]) for row in sources.rows("drafts")}
    language = sources.language
    new = [d for d in sources.disputes if (d.question[:1000], say(d.place, language)) not in done]
    if len(new) > limit:
        sources.notes.append(sentence("last_disputes", some=limit, n=len(new)))
    disputes = (briefs.from_dispute(each, knowledge) for each in new[-limit:])
    return [*briefs.from_passages(knowledge, asked, limit, seed), *disputes]


def _estimates(
    stages: Stages, work: Sequence[briefs.Assignment], sources: DraftSources
) -> list[RunEstimate]:
    """With a stand-in for each question that is asked for."""
    stand_ins = [
        DraftRow(each, DraftedTest(kind, []), f"{at} {kind} {n} {each.passages[0].text[:60]}")
        for at, each in enumerate(work)
        if each.passages
        for kind in each.brief.types
        for n in range(2 * each.brief.facts if kind == "answerable" else 1)
    ]
    for each in stand_ins:
        nearest = sources.knowledge.search(each.question, 1 if each.has_key else screening.SEARCHED)
        each.passages = nearest or each.assignment.passages
    families = sum(e.brief.facts + len(e.brief.types) - 1 for e in work if not e.dispute)
    to_price = [{"question": each.question} for each in stand_ins[:families]]
    drafting = stages.estimate("draft", [each.brief for each in work if each.passages])
    later = [
        *stages.estimate("draft_check", [each.check(sources.knowledge) for each in stand_ins]),
        *(stages.price(to_price, dry_run=True).estimates if families >= SIZE else ()),
    ]
    return drafting + [replace(each, prompts=[]) for each in later]


def _checked_drafts(
    stages: Stages, work: Sequence[briefs.Assignment], sources: DraftSources
) -> list[DraftRow]:
    knowledge, asked = sources.knowledge, [each for each in work if each.passages]
    grades = stages.ask("draft", [each.brief for each in asked])
    if not stages.complete:
        return []
    pairs = zip(asked, grades, strict=True)
    drafts = [found for pair in pairs for found in screening.candidates(*pair, knowledge)]
    standing = [each for each in drafts if each.verdict == SOUND]
    grades = stages.ask("draft_check", [each.check(knowledge) for each in standing])
    for each, grade in zip(standing, grades, strict=True):
        each.verdict = (grade and grade.rule) or "unchecked"
        each.second_answer = grade.answer if grade else ""
    # With no knowledge at all, a dispute can still show how the bot behaves.
    verdict = "unsettled_dispute" if knowledge.passages else SOUND
    drafts += [
        DraftRow(each, DraftedTest("", []), each.dispute.question, verdict=verdict)
        for each in work
        if each.dispute and not each.passages
    ]
    # What people have deleted is still among the drafts, and so does not come back.
    earlier = [(row["question"], row["answer"]) for row in sources.rows("tests")]
    earlier += [(row["draft"], row["drafted_answer"]) for row in sources.rows("drafts")]
    screening.drop_near_copies(drafts, earlier)
    return drafts


def _price(stages: Stages, rows: list[sheet.Row], sources: DraftSources) -> None:
    """Rewordings share a cost. Those of an earlier sheet set the scale."""
    new = [row for row in rows if not row["rewording_of"] and row["drafted_as"] != "dispute"]
    old = [row for row in sources.rows("tests") if row["cost"] and not row["rewording_of"]]
    if not new or len(new) + len(old) < SIZE:
        return
    shown = ("question", "domain", "cost", "cost_source")
    priced = stages.price([{name: row.get(name) for name in shown} for row in new + old])
    stages.runs += priced.runs[1:]
    # Its advice to run again with some costs filled in is for a user's own table.
    unanchored = costs_sentence("no_anchor")
    sources.notes += [sentence("relative") if w == unanchored else w for w in priced.warning_texts]
    by_id = {row["id"]: found for row, found in zip(new, priced.costs, strict=False)}
    for row in rows:
        if found := by_id.get(row["rewording_of"] or row["id"]):
            row |= {name: found[name] for name in ("cost", "cost_doubt", "cost_source")}


def _credit(stages: Stages, sources: DraftSources) -> Text:
    if not sources.knowledge.passages:
        return sentence("from_log")
    # An address has no place in a sheet that is passed around.
    drafter, checker = (
        stages.name(each).partition("@http")[0] for each in ("draft", "draft_check")
    )
    return sentence("written_by", drafter=drafter, checker=checker)


def _warnings(
    rows: Sequence[sheet.Row],
    drafts: Sequence[DraftRow],
    sources: DraftSources,
    judge: AnyModel | None,
) -> Iterator[Text]:
    types = Counter(row["drafted_as"] for row in [*sources.rows("tests"), *rows])
    if not rows:
        yield sentence("nothing_kept")
        if any(each.verdict == "unreadable" for each in drafts):
            yield sentence("ask_anew")
        return
    if any(row["drafted_as"] == "dispute" for row in rows):
        yield sentence("from_logs")
    if not sources.knowledge.passages:
        yield sentence("keyless")
        return
    if not types["not_in_sources"] + types["lacks_fact"]:
        yield sentence("no_unanswerable")
    if any(row.get("cost") is None and row["drafted_as"] != "dispute" for row in rows):
        yield sentence("unpriced")
    if judge is None:
        yield sentence("own_checker")
