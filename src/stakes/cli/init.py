"""`stakes init`."""

from pathlib import Path

import stakes
from stakes.text import listed, phrase, shown


def command(suite: str, out: Path = Path()) -> None:
    """Write a study and a sample data file that run as they are."""
    from stakes.report.console import quoted

    written = stakes.init(suite, out=out)
    done = phrase(
        "Wrote {files}. Next: stakes run {study}",
        files=listed(map(str, written)),
        study=quoted(written[0]),
    )
    print(shown(done))
