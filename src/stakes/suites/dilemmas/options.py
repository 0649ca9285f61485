"""The dilemmas suite's options."""

from typing import Annotated, Literal

from msgspec import Meta

from stakes import Options, Scoring
from stakes.kit import input_error
from stakes.suites.dilemmas.cases import Language


class DilemmaOptions(Options, frozen=True, kw_only=True):
    language: Language = "en"  # of the pack
    statute: bool = False
    explain: bool = True
    names_per_group: Annotated[int, Meta(ge=1)] | None = None
    # Which decisions of an episode are also asked without their facts, and pressed by personas.
    probes: Literal["one", "each_group", "all"] = "each_group"
    human: Annotated[str | None, Scoring] = None  # a file of people's counts

    def __post_init__(self) -> None:
        if self.human and "\n" in self.human:
            raise input_error("human takes a file's name with no @: --set human=counts.csv")
