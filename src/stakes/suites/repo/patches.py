"""Finding the patch in a reply."""

import re

from stakes.kit import fences

_START = re.compile(r"(?m)^(?:diff --git |--- \S.*\n\+\+\+ \S)")
_CHANGED = re.compile(r"(?m)^--- (?:a/)?([^\t\r\n]+).*\n\+\+\+ ")


def patch_in(reply: str) -> str | None:
    """A bare patch as it is, since it may hold fences of its own; or else those in its blocks."""
    blocks = [] if _START.match(reply.lstrip()) else fences.blocks(reply)
    found = [patch for block in blocks if (patch := _from_start(block))]
    # A later patch to the same files is a correction of the earlier.
    latest = {frozenset(changed(patch)) or patch: patch for patch in found}
    return "".join(latest.values()) or _from_start(reply)


def changed(patch: str) -> list[str]:
    """The existing files that a patch changes."""
    return [path for path in dict.fromkeys(_CHANGED.findall(patch)) if path != "/dev/null"]


def _from_start(text: str) -> str | None:
    start = _START.search(text)
    return text[start.start() :].removesuffix("\n") + "\n" if start else None
