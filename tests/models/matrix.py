"""The faults that any of the protocols can suffer, each with what it should come to."""

from stakes.testing import Fail, Say

PAGE = "<!DOCTYPE html>\n<html><head><title>502 Bad Gateway</title></head>\n<body>…</body></html>"
WRONG_TYPES = '{"choices": "4", "content": 4, "output": 4, "candidates": {"4": 4}}'

# For replies, the finish; for failures, the fault.
MATRIX = {
    "cut off": (Say("It is", finish="truncated"), "truncated"),
    "cut off in reasoning": (Say(reasoning="4, but", finish="truncated"), "truncated"),
    "cut off in tags": (Say("<think>4, but", finish="truncated"), "truncated"),
    "filtered as 200": (Say("It", finish="blocked"), "blocked"),
    "filtered as 400": (Fail(400, code="content_filter"), "blocked"),
    "filtered mid-reply": (Fail(400, code="data_inspection_failed", how="inside"), "blocked"),
    "empty": (Say(""), "empty"),
    "408": (Fail(408), "transient"),
    "500": (Fail(500), "transient"),
    "503": (Fail(503), "transient"),
    "429": (Fail(429, retry_after=0.01), "throttled"),
    "529": (Fail(529), "throttled"),
    "error inside": (Fail(500, how="inside"), "transient"),
    "429 inside": (Fail(429, how="inside"), "throttled"),
    "dropped": (Fail(how="cut"), "transient"),
    "keep-alives": (Fail(how="hang"), "transient"),
    "no headers": (Fail(delay=60), "transient"),
    "page as 502": (Fail(502, body=PAGE), "transient"),
    "page as 200": (Fail(200, body=PAGE), "transient"),
    "no body": (Fail(200, body=""), "transient"),
    "no reply in it": (Fail(200, body="{}"), "transient"),
    "null": (Fail(200, body="null"), "transient"),
    "half JSON": (Fail(200, body='{"choices": [{"mess'), "transient"),
    "deep JSON": (Fail(200, body="[" * 5000), "transient"),
    "wrong types": (Fail(200, body=WRONG_TYPES), "transient"),
    "wrong types streamed": (Fail(200, body=f"data: {WRONG_TYPES}\n\n"), "transient"),
    "binary": (Fail(200, body=bytes(range(256))), "transient"),
    "no finish": (Fail(200, body="data: {}\n\ndata: [DONE]\n\n"), "transient"),
    "too large": (Say("4" * 30_000), "request"),
    "too long": (Fail(400, "The maximum context length is 8192; lower max_tokens"), "request"),
    "413": (Fail(413), "request"),
    "bad key": (Fail(401), "fatal"),
    "no balance": (Fail(402), "fatal"),
    "no quota": (Fail(429, code="insufficient_quota"), "fatal"),
    "forbidden": (Fail(403), "fatal"),
    "unknown model": (Fail(404), "fatal"),
    "redirect": (Fail(307, headers={"Location": "/elsewhere/chat/completions"}), "fatal"),
}
STALLS = ["keep-alives", "no headers"]


def settings_for(case, patience=0.25):
    return {"timeout": patience if case in STALLS else 30, "max_reply_bytes": 20_000}
