"""The run report that SWE-bench's own harness writes, read in place of a model and the sandbox."""

import hashlib
import json
from functools import lru_cache
from pathlib import Path

from stakes import Grade, Outcome
from stakes.kit import input_error

# By the list that holds the task, in rising order of precedence.
_GRADES = {
    "empty_patch_ids": Grade(Outcome.EMPTY),
    "error_ids": Grade(
        Outcome.UNGRADED,
        error="SWE-bench reports an error, and not whether the patch or its harness was at fault.",
    ),
    "unresolved_ids": Grade(Outcome.WRONG, rule="failed_test"),
    "resolved_ids": Grade(Outcome.CORRECT, rule="passed"),
}
_ABSENT = Grade(Outcome.FAILED, error="The run report has no prediction for this task.")


def name_of(file: str) -> str:
    """With a hash, so that a report written again is never taken for the earlier one."""
    return f"swe-bench/{Path(file).stem}#{hashlib.sha256(_content(file)).hexdigest()[:6]}"


def lists(file: str) -> dict[str, str]:
    """For each task, the list that holds it."""
    return _parsed(file, _content(file))


def grade_of(listed_in: str) -> Grade:
    return _GRADES.get(listed_in, _ABSENT)


def _content(file: str) -> bytes:
    try:
        return Path(file).expanduser().read_bytes()
    except OSError as error:
        raise input_error("Cannot read {path}: {cause}.", path=file, cause=error.strerror) from None


@lru_cache(maxsize=8)
def _parsed(file: str, content: bytes) -> dict[str, str]:
    try:
        report = json.loads(content)
        if all(isinstance(report[key], list) for key in ("resolved_ids", "unresolved_ids")):
            return {str(task): key for key in _GRADES for task in report.get(key, ())}
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    raise input_error(
        "{file} is not a SWE-bench run report: a JSON object with the lists resolved_ids and"
        " unresolved_ids.",
        file=file,
    )
