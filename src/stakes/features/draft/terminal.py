"""The results of `stakes draft` in the terminal."""

from collections import Counter

from stakes.api.remarks import tell_remarks
from stakes.features.draft import DraftResults
from stakes.features.draft.glossary import sentence
from stakes.report.console import console, safe, tell
from stakes.report.terminal import results as terminal
from stakes.text import shown


def show(results: DraftResults, *, warnings_only: bool) -> None:
    terminal.show(results, warnings_only=warnings_only)
    rows, dropped, out = results.rows, results.dropped, console()
    types = Counter(row["drafted_as"] for row in rows)
    if (rows or dropped) and not warnings_only:
        reasons = Counter(each["reason"] for each in dropped)
        for title, counts, prefix in ("title_kept", types, "as_"), ("title_dropped", reasons, ""):
            out.print(safe(f"\n{shown(sentence(title, n=counts.total()))}", "bold"))
            for name, count in counts.most_common():
                out.print(safe(f"{count:>6,}  {shown(sentence(prefix + name))}"))
        out.print()
    tell_remarks(results)
    if results.written:
        tell(sentence("wrote", path=results.written))
