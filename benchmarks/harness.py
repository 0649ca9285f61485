"""What a job costs in Stakes, in a bare aiohttp loop and in other harnesses, against our targets.

Each asks questions of a scripted endpoint on loopback, 64 at a time, in a process of its own. A
run counts only if it asked every question once and got the known score. The other harnesses are
installed on first use. Prints Markdown, and exits with 1 on a miss. Not for Windows.

  item     CPU for each further item, against the bare loop
  job      CPU for the whole job, against the best peer, which does not stream
  stream   CPU for a quarter of that job, against EvalScope when it streams too
  help     the time of --help, against the quickest peer (only if named)
  scale    a large utility job, against one ten times its size (only if named)

With nothing to install: python benchmarks/harness.py --only item
"""

import argparse
import os
import platform
import re
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rig.bench import Bench, label
from rig.jobs import Job
from rig.peers import PEERS, Peer
from rig.tools import Bare, BenchmarkError, Stakes

STAKES = Stakes(stream=True)  # as it runs by default


class Options(argparse.Namespace):
    only: list[str]
    peers: list[str]
    items: int
    utility_items: int
    repeats: int
    cache: Path

    def installed(self, *names: str) -> list[Peer]:
        """Those of the named peers that were not left out."""
        peers = [PEERS[name](cache=self.cache) for name in names if name in self.peers]
        for peer in peers:
            peer.install()
        return peers


class Ratio(NamedTuple):
    what: str
    ours: float
    theirs: float | None  # none where the peer was left out
    unit: str
    limit: float

    @property
    def verdict(self) -> str:
        if self.theirs is None:
            return "not measured"
        if min(self.ours, self.theirs) <= 0:
            return "lost in noise"
        return "met" if self.ours / self.theirs <= self.limit else "missed"

    def cells(self) -> list[str]:
        against = ["", ""]
        if self.theirs:
            against = [f"{figure(self.theirs)} {self.unit}", figure(self.ours / self.theirs)]
        ours = f"{figure(self.ours)} {self.unit}"
        return [self.what, ours, *against, f"≤ {self.limit:.3g}", self.verdict]


def further_item(bench: Bench, given: Options) -> Iterator[Ratio]:
    for stream, many in (
        (True, Job("qa", given.items, long=True)),
        (True, Job("qa", given.items // 4, long=True, paced=True)),
        (False, Job("qa", given.items, long=True)),
        (False, Job("qa", 3 * given.items)),
    ):
        few = replace(many, size=many.size // 8)
        cases = [(tool, job) for tool in (Stakes(stream), Bare(stream)) for job in (few, many)]
        cpu = [usage.cpu for usage in bench.measure(cases, given.repeats)]
        ours, bare = (1000 * (b - a) / (many.size - few.size) for a, b in (cpu[:2], cpu[2:]))
        how = "paced stream" if many.paced else "streamed" if stream else "not streamed"
        what = f"Each further {'long' if many.long else 'short'} reply, {how}, over the bare loop"
        yield Ratio(what, ours, bare, "ms", 3)


def against_best(bench: Bench, ours: Stakes, peers: list[Peer], job: Job) -> Ratio:
    own, *theirs = (usage.cpu for usage in bench.measure([(t, job) for t in (ours, *peers)]))
    best = min(theirs, default=None)
    name = peers[theirs.index(best)] if best else "a peer"
    return Ratio(f"{label(job)}: {ours}, over {name}", own, best, "s", 1 / 4)


def whole_job(bench: Bench, given: Options) -> Iterator[Ratio]:
    for ours in (Stakes(), STAKES):
        yield against_best(bench, ours, given.installed(*PEERS), Job("qa", given.items, long=True))


def streamed_job(bench: Bench, given: Options) -> Iterator[Ratio]:
    peers = [replace(peer, stream=True) for peer in given.installed("evalscope")]
    yield against_best(bench, STAKES, peers, Job("qa", given.items // 4, long=True))


def help_time(bench: Bench, given: Options) -> Iterator[Ratio]:
    cases = [(tool, None) for tool in (STAKES, *given.installed(*PEERS))]
    ours, *theirs = (usage.wall for usage in bench.measure(cases, 3 * given.repeats))
    yield Ratio("Time for `--help`, over the best peer", ours, min(theirs, default=None), "s", 0.5)


def scale(bench: Bench, given: Options) -> Iterator[Ratio]:
    few, many = Job("utility", given.utility_items), Job("utility", 10 * given.utility_items)
    small, large = bench.measure([(STAKES, few), (STAKES, many)])
    growth = f"for {label(many)}, over that for {few.size:,}"
    yield Ratio(f"Time {growth}", large.wall, small.wall, "s", 12)
    yield Ratio(f"CPU {growth}", large.cpu, small.cpu, "s", 12)
    yield Ratio(f"Peak memory for {label(many)}, over 1 GiB", large.peak, 1024, "MiB", 1)


PARTS: dict[str, Callable[[Bench, Options], Iterator[Ratio]]] = {
    "item": further_item,
    "job": whole_job,
    "stream": streamed_job,
    "help": help_time,
    "scale": scale,
}


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def machine() -> str:
    info = Path("/proc/cpuinfo")
    model = info.exists() and re.search(r"model name\s*: (.+)", info.read_text(encoding="utf-8"))
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GiB, "
        f"{platform.system()} {platform.release()}, Python {platform.python_version()}. "
        f"Load average at the start: {os.getloadavg()[0]:.1f}."
    )


def print_table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print()
    for cells in (head, ["---"] * len(head), *rows):
        print(f"| {' | '.join(cells)} |")


def print_results(bench: Bench, ratios: list[Ratio]) -> None:
    rows = []
    for (tool, job), runs in bench.runs.items():
        if runs:
            cpu, wall, peak = map(figure, bench.median((tool, job)))
            spread = f"{figure(min(runs).cpu)}–{figure(max(runs).cpu)}" if runs[1:] else ""
            name = str(tool) if job else tool.name
            rows.append([name, label(job), str(len(runs)), cpu, spread, wall, peak])
    print_table(["Tool", "Job", "Runs", "CPU s", "Range", "Time s", "Peak MiB"], rows)
    print("\nMedians. CPU is user plus system, with children; memory is the largest process's.")
    head = ["Measure", "Stakes", "Against", "Ratio", "Target", "Result"]
    print_table(head, [ratio.cells() for ratio in ratios])


def read_options() -> Options:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "stakes-benchmarks")
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--only", nargs="+", choices=PARTS, default=["item", "job", "stream"], metavar="PART")
    add("--peers", nargs="*", choices=PEERS, default=list(PEERS), help="all, some or none")
    add("--items", type=int, default=2_000, help="in the whole job (%(default)s)")
    add("--utility-items", type=int, default=15_000, help="in the utility job (%(default)s)")
    add("--repeats", type=int, default=1, help="of item; help takes 3 times as many")
    add("--cache", type=Path, default=cache, help="for the peers and bytecode (%(default)s)")
    given = parser.parse_args(namespace=Options())
    if min(given.items, given.utility_items) < 100 or given.repeats < 1:
        parser.error("a job needs at least 100 items and 1 repeat")
    given.cache = given.cache.resolve()
    return given


def main() -> None:
    given = read_options()
    print(machine(), flush=True)
    ratios: list[Ratio] = []
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), given.cache)
        try:
            for name in given.only:
                ratios.extend(PARTS[name](bench, given))
        except BenchmarkError as error:
            sys.exit(str(error))
        finally:  # a late failure keeps what was measured before it
            print_results(bench, ratios)
    sys.exit(any(ratio.verdict in ("missed", "lost in noise") for ratio in ratios))


if __name__ == "__main__":
    main()
