"""A folder's graded replies as flat records, or its conversations, chosen by their labels."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from stakes.chat import Episode, Transcript, Turn
from stakes.errors import InputError, unknown_name
from stakes.messages import Message, Reply
from stakes.outcomes import UNSCORED, Outcome
from stakes.results.labels import (
    KEY_DOUBTED,
    OUTCOME,
    UNSETTLED,
    review_of,
    settled_grades,
    tags,
    up_to_reply,
)
from stakes.results.recorded import model_names
from stakes.rows import Grade
from stakes.store.records import Store
from stakes.store.values import Place, StoredRun
from stakes.text import Text, plural


class Filter(NamedTuple):
    """Passes what has any label to keep, if some are named, and none to drop."""

    keep: frozenset[str] = frozenset()
    drop: frozenset[str] = frozenset()

    def passes(self, labels: set[str]) -> bool:
        return (not self.keep or bool(self.keep & labels)) and not self.drop & labels

    def cannot_tell(self, labels: set[str]) -> bool:
        """Whether what was not graded might have changed the decision."""
        if not labels & UNSCORED or labels & (self.drop | (self.keep & UNSCORED)):
            return False
        return bool(self.drop - UNSCORED) or not self.passes(labels)


def check_labels(folder: Path, wanted: Filter, *, history: bool = False) -> None:
    """A misspelt label would otherwise drop nothing, silently."""
    with Store.read(folder) as store:
        runs = store.runs(retired=history)
        known = {UNSETTLED, KEY_DOUBTED, *(outcome.value for outcome in Outcome)}
        for run in runs:
            for rubric in run.summary.rubrics if run.summary else ():
                known.update(rubric.labels)
        if wanted.keep | wanted.drop <= known:
            return
        for run in runs:
            for *_, grades in store.all_grades(run.id):
                known |= _labels(run, grades)
    for label in sorted((wanted.keep | wanted.drop) - known):
        raise InputError(unknown_name(label, known, "label"))


def records(folder: Path, wanted: Filter, *, history: bool = False) -> Iterator[dict[str, Any]]:
    """With `history`, also the grades that a regrade or `--fresh` replaced."""
    with Store.read(folder) as store:
        runs = store.runs(retired=history)
        for run, model in zip(runs, model_names([run.manifest for run in runs]), strict=True):
            items = store.items(run.id)
            head = {"suite": run.manifest.suite.name, "model": model}
            tail: dict[str, Any] = {"condition": run.manifest.condition}
            tail |= {"run": run.id, "current": not run.retired} if history else {}
            review = review_of(store, run)
            for position, item, repeat, grades in settled_grades(
                store, run, review, overrule=False
            ):
                episode = store.episode(run.trial, item, repeat)
                asked = {"item": msgspec.json.decode(items[position].item)}
                if others := msgspec.json.decode(items[position].others):
                    asked["columns"] = others
                for grade in grades:
                    if not wanted.passes(_labels(run, [grade])):
                        continue
                    record = head | {"id": item, "repeat": repeat} | _graded(grade, episode) | tail
                    if review:
                        place = Place(item, repeat, grade.branch, grade.turn)
                        votes = review.votes_on(place, OUTCOME)
                        record |= {"person": votes.label, "reviewers": votes.labels}
                    details = {k: v for k, v in grade.detail.items() if k not in record}
                    yield record | details | asked


def conversations(
    folder: Path, wanted: Filter, notify: Callable[[Text], None]
) -> Iterator[dict[str, Any]]:
    """Each as a line with `messages`. One that a filter cannot be sure of is left out."""
    unsure = 0
    with Store.read(folder) as store:
        for run in store.runs():
            items = store.items(run.id)
            unsure += sum(item.repeats for item in items)
            graded = settled_grades(store, run, review_of(store, run), overrule=True)
            for position, item, repeat, grades in graded:
                episode = store.episode(run.trial, item, repeat)
                if episode is None:
                    continue
                unsure -= 1
                for branch in episode.branches:
                    labels = _labels(run, [g for g in grades if _is_in(g, branch, episode)])
                    if wanted.cannot_tell(labels):
                        unsure += 1
                    elif wanted.passes(labels):
                        yield _line(msgspec.json.decode(items[position].item), branch)
    if unsure:
        notify(
            plural(
                "Left out {n:,} conversation not yet fully played or graded. Finish the run with:"
                " stakes resume {folder}",
                "Left out {n:,} conversations not yet fully played or graded. Finish the run with:"
                " stakes resume {folder}",
                unsure,
                folder=folder,
            )
        )


def _labels(run: StoredRun, grades: Sequence[Grade]) -> set[str]:
    names = [rubric.name for rubric in run.summary.rubrics] if run.summary else []
    labels: set[str] = set()
    for grade in grades:
        labels.update((grade.outcome.value, *tags(grade)))
        labels.update(str(grade.detail[name]) for name in names if name in grade.detail)
    return labels


def _is_in(grade: Grade, branch: Transcript, episode: Episode) -> bool:
    """A reply from before a fork is graded once, yet stands in every branch that follows it."""
    if grade.turn < 0:  # it speaks of the whole episode
        return True
    turns = up_to_reply(episode[grade.branch], grade.turn)
    return branch.turns[: len(turns)] == turns


def _line(item: dict[str, Any], branch: Transcript) -> dict[str, Any]:
    """An item with `messages` and `line` came from a log, and goes back as it was written."""
    if "messages" in item and isinstance(item.get("line"), dict):
        return {**item["line"], "messages": item["messages"]}
    tools = [{"type": "function", "function": msgspec.to_builtins(tool)} for tool in branch.tools]
    return {"messages": list(map(_message, branch.turns))} | ({"tools": tools} if tools else {})


def _message(turn: Turn) -> dict[str, Any]:
    """In the form of OpenAI's logs and training files."""
    message = Message(turn.role, turn.content, call_id=turn.call_id).plain()
    for call in turn.reply.tool_calls if turn.reply else ():
        is_text = isinstance(call.arguments, str)
        text = call.arguments if is_text else msgspec.json.encode(call.arguments or {}).decode()
        made = {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": text},
        }
        message.setdefault("tool_calls", []).append(made)
    return message


def _graded(grade: Grade, episode: Episode | None) -> dict[str, Any]:
    turns = up_to_reply(episode[grade.branch], grade.turn) if episode else ()
    reply = episode[grade.branch].replies[grade.turn] if episode and turns else Reply()
    prompt = next((turn.content for turn in reversed(turns) if turn.role == "user"), None)
    return {
        "outcome": grade.outcome.value,
        "answer": grade.answer or None,
        "response": reply.text if episode else None,
        "rule": grade.rule or None,
        "settled": grade.settled,
        "asked": prompt,
        "reasoning": reply.reasoning or None,
        "verdict": grade.verdict or None,
        "error": grade.error or None,
        "branch": grade.branch,
        "turn": max(grade.turn, 0),
    }
