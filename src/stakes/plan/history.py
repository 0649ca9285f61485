"""What a bot that is not given the whole conversation cannot take, found before any call."""

from dataclasses import replace
from itertools import pairwise

from stakes.chat import Transcript
from stakes.errors import InputError
from stakes.models.base import Model, Notify
from stakes.plan import dry_run
from stakes.plan.plan import Absent, Plan
from stakes.results.estimate import SAMPLE
from stakes.store.records import MODEL_ROLE
from stakes.text import Text, joined, listed, phrase, plural

_IDS_SHOWN = 3


def cannot_take(model: Model, said: Transcript) -> Text:
    """Why this call cannot be made to this model, or nothing."""
    if model.history == "given":
        return ""
    roles = [turn.role for turn in said.turns]
    if any(turn.role == "assistant" and not turn.reply for turn in said.turns) or (
        "user",
        "user",
    ) in pairwise(roles):
        return phrase(
            "It takes one message at a time, so earlier turns cannot be planted in its history."
        )
    if "system" in roles and not model.takes_system:
        return phrase("It cannot be sent a system prompt.")
    if model.history == "none" and "assistant" in roles:
        return phrase(
            "Its request holds neither {{session}} nor {{messages}}, so it would not know the"
            " earlier turns."
        )
    return ""


def refusal(plan: Plan, role: str, why: Text) -> Text:
    name = plan.by_role[role].name.partition("@http")[0]
    return joined(
        [phrase("{suite} cannot be run with {model}.", suite=plan.suite.name, model=name), why]
    )


def fit(plan: Plan, notify: Notify) -> Plan:
    """The plan less the items that its bot cannot take, with a note of all that it goes without."""
    model, notes = plan.model.model, []
    for role in plan.suite.judges:
        if role in plan.judges and not plan.judges[role].model.takes_system:
            why = phrase("A judge needs a system prompt, and this bot takes none.")
            raise InputError(refusal(plan, role, why))
    if model.ignores_replies and any(
        turn.role == "assistant"
        for asked in dry_run.calls_of(plan, plan.entries[:SAMPLE])
        for role, said in asked
        if role == MODEL_ROLE
        for turn in said.turns
    ):
        notes.append(
            phrase(
                "is a function that never reads its earlier replies in `messages`. If the bot keeps"
                " its own history, these figures are wrong: give the function a parameter"
                " `session`, and keep a history for each."
            )
        )
    if any(bound.model.history != "given" for bound in plan.by_role.values()):
        plan, left_out = _without_unusable(plan)
        notes += left_out
    if not model.takes_system:
        told = replace(plan, model=replace(plan.model, model=Absent("")))
        if any(message.role == "system" for message in dry_run.opening(told, plan.entries[0])):
            notes.append(phrase("takes no system prompt, so the suite's own was left out."))
    for note in notes:
        notify(phrase("{run} {note}", run=plan.name, note=note))
    return plan.with_manifest(notes=tuple(notes))


def _without_unusable(plan: Plan) -> tuple[Plan, list[Text]]:
    unusable: dict[str, tuple[str, Text]] = {}
    for entry, asked in zip(plan.entries, dry_run.calls_of(plan, plan.entries), strict=True):
        for role, said in asked:
            if why := cannot_take(plan.by_role[role].model, said):
                unusable.setdefault(entry.item.id, (role, why))
    if not unusable:
        return plan, []
    role, why = next(iter(unusable.values()))
    kept = [entry for entry in plan.entries if entry.item.id not in unusable]
    # A bot with no memory must not pass a suite of conversations on the few that end at once.
    is_forgetful = plan.by_role[role].model.history == "none"
    if not kept or is_forgetful:
        raise InputError(refusal(plan, role, why))
    ids = list(unusable)
    note = plural(
        "was not asked {n:,} of the {total:,} items ({ids}).",
        "was not asked {n:,} of the {total:,} items, such as {ids}.",
        len(ids),
        total=len(plan.entries),
        ids=listed(ids[:_IDS_SHOWN]),
    )
    return replace(plan, entries=kept), [joined([note, why])]
