"""JSON Schema, checked in a process of its own, as a pattern can backtrack for years."""

import json
from functools import lru_cache
from typing import Any

from stakes.errors import UngradedError
from stakes.grading.fields import has_choices
from stakes.grading.worker import UnfinishedError, Worker
from stakes.text import Text, joined, phrase, say, shown

SECONDS = 10.0  # for one check

_worker = Worker(phrase("The schema checker"), "stakes.grading.schemas.checker")


def fault_in(schema: Any) -> str | None:
    """Why this is no usable schema, or None if it is one."""
    try:
        fault = _ask(json.dumps([schema]))
    except UngradedError as error:
        fault = error.wording
    return shown(fault) if fault else None


def cannot_use(schema: Any, answer: Any) -> str | None:
    """Why a row with this schema and expected answer (None if it has none) cannot be graded."""
    if fault := fault_in(schema):
        return shown(phrase("bad schema: {fault}", fault=fault))
    if answer is None or has_choices(answer):
        return None
    try:
        # An answer may name only the fields that matter.
        problem = _ask(json.dumps([schema, answer, "partial"]))
    except UngradedError as error:
        return shown(error.wording)
    if problem:
        return shown(phrase("the expected answer breaks the schema at {at}", at=problem))
    return None


def misfit(value: Any, schema: Any) -> str | None:
    """Where and how the value breaks the schema, or None if it fits. May raise UngradedError."""
    try:
        return say(_ask(json.dumps([schema, value])) or "") or None
    except UnfinishedError as error:
        advice = phrase(
            "`stakes resume` tries again. If it never finishes, accept the gap with `stakes resume"
            " --set max_failed=N`."
        )
        raise UnfinishedError(joined([error.wording, advice])) from None


@lru_cache(maxsize=1024)
def _ask(request: str) -> Text | None:
    try:
        problem: Text | None = _worker.ask(request, seconds=SECONDS)
    except UnfinishedError:
        raise UnfinishedError(
            phrase(
                "The schema could not be checked within {seconds:g} s. Does a pattern nest its"
                " repeats, as in (a+)+, or a $ref lead back to itself?",
                seconds=SECONDS,
            )
        ) from None
    return problem
