"""Reads an endpoint's error, and decides what it means for the run."""

import json
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from msgspec import Struct

from stakes.models.base import Fault
from stakes.tables import table

Verdict = Fault | Literal["blocked", "truncated"]

_KNOWN = table(__file__, "faults")
_CODES: dict[Verdict, set[str]] = {fault: set(codes) for fault, codes in _KNOWN["codes"].items()}
_STATUSES: dict[str, int] = _KNOWN["statuses"]
_SAYS = {meaning: re.compile("|".join(each), re.I) for meaning, each in _KNOWN["messages"].items()}
SETTING_WORDS: dict[str, str] = _KNOWN["settings"]


class ErrorBody(Struct, frozen=True):
    """An error as the endpoint gave it, whichever of the many shapes it came in."""

    status: int | None  # None where it came inside a 200, and names no status of its own
    message: str
    codes: tuple[str, ...] = ()  # lower case
    parameter: str = ""
    retry_delay: float | None = None
    daily_quota: bool = False


def problem_in_body(status: int | None, body: bytes) -> ErrorBody:
    text = body.decode(errors="replace").strip()
    try:
        return problem_in(status, json.loads(text))
    except (ValueError, RecursionError):
        pass
    if text.startswith("<"):
        title = re.search(r"<(?:title|h1)\b[^<>]*>([^<]+)<", text, re.I)
        text = f"an HTML page ({title[1].strip()})" if title else "an HTML page"
    return ErrorBody(status, text)


def problem_in(status: int | None, error: Any) -> ErrorBody:
    if isinstance(error, bytes):
        return problem_in_body(status, error)
    if isinstance(error, list) and error:
        error = error[0]
    outer = error if isinstance(error, dict) else {}
    error = outer.get("error") or error
    if not isinstance(error, dict):
        return ErrorBody(status, str(error or outer.get("message") or ""))
    details = _objects(error.get("details"))
    codes = tuple(
        str(part[name]).lower()
        for part in (error, *_objects(error.get("innererror")), *details)
        for name in ("code", "type", "status", "statusText", "error_code", "reason")
        if isinstance(part.get(name), str | int)
    )
    for part in _objects(error.get("metadata")):  # OpenRouter's
        codes += (str(part["reason"]).lower(),) if part.get("reason") else ()
        codes += ("flagged_input",) if part.get("reasons") or part.get("flagged_input") else ()
    if status is None:
        numbers = [int(code) for code in codes if re.fullmatch(r"[45][0-9][0-9]", code)]
        status = next(iter(numbers + [_STATUSES[c] for c in codes if c in _STATUSES]), None)
    delays = (_seconds(str(part.get("retryDelay")).removesuffix("s")) for part in details)
    quotas = [str(v.get("quotaId")) for part in details for v in _objects(part.get("violations"))]
    return ErrorBody(
        status,
        _message(error),
        codes,
        str(error.get("param") or ""),
        next((delay for delay in delays if delay is not None), None),
        any("PerDay" in quota for quota in quotas),
    )


def _objects(value: Any) -> list[dict[str, Any]]:
    return [v for v in (value if isinstance(value, list) else [value]) if isinstance(v, dict)]


def _message(error: dict[str, Any]) -> str:
    message = error.get("message") or error.get("msg") or error.get("detail")
    if isinstance(message, dict):
        message = message.get("detail") or message
    if isinstance(message, list):  # a validation error of FastAPI, which also echoes the request
        return "; ".join(f"{part.get('loc')}: {part.get('msg')}" for part in _objects(message))
    if isinstance(message, str):  # the prompt's own words must not be taken for the server's
        message = message.partition(", 'input': ")[0]
    # OpenRouter passes on the words of the provider behind it.
    raw = [str(part["raw"]) for part in _objects(error.get("metadata")) if part.get("raw")]
    return ": ".join([str(message or json.dumps(error, ensure_ascii=False)), *raw])


def classify(problem: ErrorBody, own_codes: Mapping[str, Verdict]) -> Verdict:
    """What the error means. `own_codes` are those that this provider uses in its own way."""
    status, message = problem.status, problem.message[:4000]
    for code in problem.codes:
        if code in own_codes and code != str(status):
            return own_codes[code]
    for verdict, codes in _CODES.items():
        if codes.intersection(problem.codes):
            return verdict
    if problem.daily_quota or _SAYS["no_money"].search(message):
        return "fatal"
    if status in (None, 400, 403, 422, 451) and _SAYS["blocked"].search(message):
        return "blocked"
    if "invalid_prompt" in problem.codes and _SAYS["safety"].search(message):
        return "blocked"
    if str(status) in own_codes.keys() & problem.codes and not _SAYS["account"].search(message):
        return own_codes[str(status)]
    if status in (None, 400, 422) and _SAYS["wrong_key_or_model"].search(message):
        return "fatal"
    if status == 400 and "model output limit was reached" in message:  # during hidden reasoning
        return "truncated"
    if status == 429 and message.startswith("Request too large"):  # for a whole minute's tokens
        return "request"
    return "request" if status is None and is_too_long(problem) else _by_status(status)


def _by_status(status: int | None) -> Fault:
    if status in (429, 529):
        return "throttled"
    if status is None or status in (408, 409, 425, 499) or (status >= 500 and status != 501):
        return "transient"
    if status < 400 or status in (401, 402, 403, 404, 405, 407, 410, 501):
        return "fatal"
    return "request"


def is_too_long(problem: ErrorBody) -> bool:
    """Whether this one prompt is to blame, although the error may name the output limit."""
    return bool(
        problem.status in (413, 429)
        or _CODES["request"].intersection(problem.codes)
        or _SAYS["too_long"].search(problem.message)
    )


def refuses_tools(problem: ErrorBody) -> bool:
    """Whether the model takes no tools at all, as against a fault in one tool's schema."""
    return bool(_SAYS["no_tools"].search(problem.message[:4000]))


def needs_responses(problem: ErrorBody) -> bool:
    return problem.status in (400, 404) and bool(_SAYS["needs_responses"].search(problem.message))


def refused_field(problem: ErrorBody, sent: Mapping[str, str], model: str) -> str:
    """The setting that the error names first, of those sent. Each has a pattern for its names."""
    message = re.sub(rf"(?<!\w){re.escape(model)}(?!\w)", "", problem.message)  # kimi-k2-thinking
    if problem.parameter == "stream" or _SAYS["streaming"].search(message):
        return "stream"
    for text in (problem.parameter, message):
        found = [
            (match.start(), field)
            for field, words in sent.items()
            if (match := re.search(rf"(?<![a-z])(?:{words})", text, re.I))
        ]
        if found:
            return min(found)[1]
    return ""


def retry_after(headers: Mapping[str, str], problem: ErrorBody) -> float | None:
    """The seconds that the endpoint asks us to wait."""
    if (milliseconds := _seconds(headers.get("retry-after-ms", ""))) is not None:
        return milliseconds / 1000
    text = headers.get("retry-after", "")
    if (seconds := _seconds(text)) is not None:
        return seconds
    if (moment := _moment(text)) is not None:
        # By the server's own clock, as ours may be off by more than the wait.
        return max(0.0, moment - (_moment(headers.get("date", "")) or time.time()))
    return problem.retry_delay


def _seconds(text: str) -> float | None:
    with suppress(ValueError):
        if math.isfinite(seconds := float(text)) and seconds >= 0:
            return seconds
    return None


def _moment(text: str) -> float | None:
    try:
        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
