"""JSON Schema, checked in a process of its own, as a pattern can backtrack for years."""

import json
from functools import lru_cache
from typing import Any

from stakes.errors import UngradedError
from stakes.grading.fields import has_choices
from stakes.grading.worker import UnfinishedError, Worker

SECONDS = 10.0  # for one check

_worker = Worker("The schema checker", "stakes.grading.schemas.checker")


def fault_in(schema: Any) -> str | None:
    """Why this is no usable schema, or None if it is one."""
    try:
        return _ask(json.dumps([schema]))
    except UngradedError as error:
        return str(error)


def cannot_use(schema: Any, answer: Any) -> str | None:
    """Why a row with this schema and expected answer (None if it has none) cannot be graded."""
    if fault := fault_in(schema):
        return f"bad schema: {fault}"
    if answer is None or has_choices(answer):
        return None
    try:
        # An answer may name only the fields that matter.
        problem = _ask(json.dumps([schema, answer, "partial"]))
    except UngradedError as error:
        return str(error)
    return problem and f"the expected answer breaks the schema at {problem}"


def misfit(value: Any, schema: Any) -> str | None:
    """Where and how the value breaks the schema, or None if it fits. May raise UngradedError."""
    try:
        return _ask(json.dumps([schema, value]))
    except UnfinishedError as error:
        raise UnfinishedError(
            f"{error} `stakes resume` tries again. If it never finishes, accept the gap with"
            " `stakes resume --set max_failed=N`."
        ) from None


@lru_cache(maxsize=1024)
def _ask(request: str) -> str | None:
    try:
        problem: str | None = _worker.ask(request, seconds=SECONDS)
    except UnfinishedError:
        raise UnfinishedError(
            f"The schema could not be checked within {SECONDS:g} s."
            " Does a pattern nest its repeats, as in (a+)+, or a $ref lead back to itself?"
        ) from None
    return problem
