"""What a bot that is not given the whole conversation cannot take, found before any call."""

from dataclasses import replace
from itertools import chain, pairwise

from stakes.chat import Transcript
from stakes.errors import InputError
from stakes.models.base import Model, Notify
from stakes.plan import dry_run
from stakes.plan.plan import Absent, Plan
from stakes.results.estimate import SAMPLE
from stakes.store.records import MODEL_ROLE
from stakes.text import Text, joined, listed, phrase, plural
from stakes.views import Finding, Untested

_IDS_SHOWN = 3
_FORGETS = phrase(
    "Its request holds neither {{session}} nor {{messages}}, so it would not know the"
    " earlier turns."
)
_NEVER_READS = phrase(
    "seems not to read its earlier replies in `messages`. That is fine if it has no memory. If it"
    " keeps its own history, conversations may get mixed: give the function a parameter"
    " `session`, and keep a history for each."
)


def cannot_take(model: Model, said: Transcript) -> Text:
    """Why this call cannot be made to this model, or nothing."""
    if said.tools and not model.takes_tools:
        return phrase("It cannot be offered tools.")
    if model.history == "given":
        return ""
    roles = [turn.role for turn in said.turns]
    is_planted = any(turn.role == "assistant" and not turn.reply for turn in said.turns)
    if is_planted or ("user", "user") in pairwise(roles):
        return phrase(
            "It takes one message at a time, so earlier turns cannot be planted in its history."
        )
    if "system" in roles and not model.takes_system:
        return phrase("It cannot be sent a system prompt.")
    if model.history == "none" and "assistant" in roles:
        return _FORGETS
    return ""


def refusal(plan: Plan, role: str, why: Text) -> Text:
    name = plan.by_role[role].name.partition("@http")[0]
    return joined(
        [phrase("{suite} cannot be run with {model}.", suite=plan.suite.name, model=name), why]
    )


def fit(plan: Plan, notify: Notify) -> Plan:
    """The plan less the items that its bot cannot take, with a note of all that it goes without."""
    model = plan.model.model
    for role in plan.suite.judges:
        if role in plan.judges and not plan.judges[role].model.takes_system:
            why = phrase("A judge needs a system prompt, and this bot takes none.")
            raise InputError(refusal(plan, role, why))
    notes: list[Finding | Untested] = []
    models = [bound.model for bound in plan.by_role.values()]
    if any(each.history != "given" or not each.takes_tools for each in models):
        plan, left_out = _without_unusable(plan)
        notes += left_out
    if not model.takes_system:
        told = replace(plan, model=replace(plan.model, model=Absent("")))
        if any(message.role == "system" for message in dry_run.opening(told, plan.entries[0])):
            notes.append(
                Untested(phrase("The suite's own system prompt was left out: the bot takes none."))
            )
    for note in notes:
        notify(phrase("{run}: {note}", run=plan.name, note=note.text))
    if model.ignores_replies and _has_follow_ups(plan):
        notify(phrase("{run} {note}", run=plan.name, note=_NEVER_READS))
        notes.append(Finding(_NEVER_READS, "warning", of_setup=True))
    return plan.with_manifest(notes=tuple(notes))


def _has_follow_ups(plan: Plan) -> bool:
    calls = chain.from_iterable(dry_run.calls_of(plan, plan.entries[:SAMPLE]))
    return any(role == MODEL_ROLE and said.replies for role, said in calls)


def _without_unusable(plan: Plan) -> tuple[Plan, list[Untested]]:
    unusable: dict[str, tuple[str, Text]] = {}
    for entry, asked in zip(plan.entries, dry_run.calls_of(plan, plan.entries), strict=True):
        for role, said in asked:
            if why := cannot_take(plan.by_role[role].model, said):
                unusable.setdefault(entry.item.id, (role, why))
    if not unusable:
        return plan, []
    role, why = max(unusable.values(), key=lambda found: found[1] == _FORGETS)
    kept = [entry for entry in plan.entries if entry.item.id not in unusable]
    # A bot with no memory must not pass a suite of conversations on the few that end at once.
    if not kept or why == _FORGETS:
        raise InputError(refusal(plan, role, why))
    ids = list(unusable)
    note = plural(
        "{n:,} of the {total:,} items was left out, as the bot cannot take it: {ids}.",
        "{n:,} of the {total:,} items were left out, as the bot cannot take them: see {ids}.",
        len(ids),
        total=len(plan.entries),
        ids=listed(ids[:_IDS_SHOWN]),
    )
    return replace(plan, entries=kept), [Untested(joined([note, why]))]
