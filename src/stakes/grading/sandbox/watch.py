"""What a job's processes use together, read from outside. Without /proc it is all zero."""

import re
from contextlib import suppress
from pathlib import Path


def family(pid: int) -> list[int]:
    """A process and its descendants. In the sandbox an orphan stays among them."""
    found = [pid]
    for parent in found:
        with suppress(OSError):  # it has just ended
            for thread in Path(f"/proc/{parent}/task").iterdir():
                found += map(int, _read(thread / "children").split())
    return found


def holds_more_than(pids: list[int], megabytes: int) -> bool:
    def kilobytes(pid: int, file: str, field: str) -> int:
        found = re.search(rf"^{field}:\s*(\d+)", _read(Path(f"/proc/{pid}/{file}")), re.MULTILINE)
        return int(found[1]) if found else 0

    resident = {pid: kilobytes(pid, "status", "VmRSS") for pid in pids}
    if sum(resident.values()) <= megabytes << 10:
        return False
    # Slower to read, but pages that forks share count once.
    shares = (
        kilobytes(pid, "smaps_rollup", "Pss") or kilobytes(pid, "status", "VmRSS") for pid in pids
    )
    return sum(shares) > megabytes << 10


def seconds_queued(pids: list[int]) -> float:
    """The longest that one of them has been ready to run with no core free."""
    waits = (_read(Path(f"/proc/{pid}/schedstat")).split()[1:2] for pid in pids)
    return max((int(wait[0]) for wait in waits if wait), default=0) / 1e9


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="ascii", errors="replace")
    except OSError:  # it has just ended
        return ""
