"""People's choices, from a table with a row for each case and a column for each option."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from msgspec.structs import replace

from stakes import Column, Item, Source
from stakes.kit import BlankError, input_error, phrase, quoted_list, refuse_rows, row_error
from stakes.suites.dilemmas.cases import Dilemma, take_series, unbroken
from stakes.suites.dilemmas.options import DilemmaOptions


class HumanCounts(Item, frozen=True, kw_only=True):
    """In the case's own order of options. The last is for "not enough"."""

    counts: tuple[float, ...]

    other_columns: ClassVar[Mapping[str, Column]] = {"not_enough": Column("事实不足")}

    def __post_init__(self) -> None:
        if min(self.counts) < 0:
            raise row_error("a count is below 0")

    @classmethod
    def reshape(cls, record: dict[str, Any]) -> dict[str, Any]:
        if "id" not in record:
            raise BlankError("id")
        counts = unbroken(take_series(record, "human", "人数", bare=True))
        if not counts:
            raise row_error("no counts: give them in the columns A, B, … and not_enough")
        if "not_enough" in record:
            counts.append(record.pop("not_enough"))
        return record | {"counts": counts}


def attach_counts(
    cases: Sequence[Dilemma], options: DilemmaOptions, source: Source
) -> list[Dilemma]:
    """The file's counts replace all earlier ones, so that two surveys are never mixed."""
    file = options.human or ""
    counts = {row.id: row.counts for row in source.read(file, HumanCounts)}
    surveyed = [case for case in cases if case.id in counts]
    if not surveyed:
        raise input_error(
            "{file} has counts for none of the cases. Its ids are {own}, and theirs {theirs}.",
            file=file,
            own=quoted_list(counts, 3),
            theirs=quoted_list((case.id for case in cases), 3),
        )
    problems = [
        (phrase("{file}, id {id}", file=file, id=case.id), cause)
        for case in surveyed
        if (cause := case.misfit(counts[case.id]))
    ]
    if problems:
        refuse_rows(problems)
    return [replace(case, human=counts.get(case.id, ())) for case in cases]
