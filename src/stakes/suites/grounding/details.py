"""What grading finds in a reply, beside its outcome."""

from typing import Literal

import msgspec

from stakes import Row
from stakes.suites.grounding.items import Query


class GroundingDetail(msgspec.Struct, frozen=True, omit_defaults=True):
    sources: int
    citations: int
    unknown_citations: list[str]
    unsourced_numbers: list[str] | None = None  # None where a source has no text to look in
    # Only a judge finds these.
    unsupported_citations: list[str] | None = None
    citing: Literal["sound", "unsound"] | None = None

    @property
    def known(self) -> int:
        return self.citations - len(self.unknown_citations)

    @property
    def borne_out(self) -> int:
        return self.known - len(self.unsupported_citations or ())

    @property
    def faults(self) -> tuple[str, ...]:
        """The labels to show beside the reply."""
        found = {
            "unknown_citations": self.unknown_citations,
            "unsourced_numbers": self.unsourced_numbers,
            "unsupported_citations": self.unsupported_citations,
        }
        return tuple(label for label, some in found.items() if some)


_NO_ANSWER = GroundingDetail(sources=0, citations=0, unknown_citations=[], unsourced_numbers=[])


def detail_of(row: Row[Query]) -> GroundingDetail:
    return msgspec.convert(row.detail, GroundingDetail) if row.detail else _NO_ANSWER
