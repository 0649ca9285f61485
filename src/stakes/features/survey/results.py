"""What `stakes survey` returns, and what it warns of."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from stakes.api.remarks import Remarks
from stakes.data import problems
from stakes.features.survey.count import Counted, Responses, Unreadable, in_column
from stakes.features.survey.glossary import sentence
from stakes.results.recorded import JSON_FORMAT
from stakes.text import Text, say

_SKEWING = 0.1  # the share of unreadable answers above which a question's counts are in doubt


@dataclass(frozen=True)
class SurveyResults(Remarks):
    """Without answers, every count is 0."""

    suite: str
    file: Path | None  # what was written
    responses: Responses

    @property
    def questions(self) -> list[Counted]:
        return self.responses.questions

    @property
    def respondents(self) -> int:
        return self.responses.respondents

    @property
    def unreadable(self) -> list[Unreadable]:
        return self.responses.unreadable

    @property
    def unmatched(self) -> dict[str, str]:
        """Why each column was not counted, by its header."""
        return {header: say(why) for header, why in self.responses.unmatched.items()}

    def to_json(self) -> dict[str, Any]:
        return {
            "format": JSON_FORMAT,
            "suite": self.suite,
            "file": self.file and str(self.file),
            "respondents": self.respondents,
            "questions": [asdict(q) | {"n": q.n, "entropy": q.entropy} for q in self.questions],
            "unmatched": self.unmatched,
            "unreadable": [each._asdict() for each in self.unreadable],
            "warnings": self.warnings,
            "notes": self.notes,
        }


def nothing_to_count(found: Responses, exports: Sequence[Path]) -> Text:
    files = ", ".join(each.name for each in exports)
    if not found.rows:
        return sentence("all_blank", files=files)
    (column, answer), places = next(iter(found.rows.items()))
    asked = next(each for each in found.questions if column in each.columns)
    return sentence(
        "no_option",
        files=files,
        cell=in_column(places[0].wording, column),
        answer=problems.shown(answer),
        options=problems.listed(asked.options),
    )


def warnings_of(found: Responses) -> Iterator[Text]:
    if ids := [each.id for each in found.questions if not each.columns]:
        yield sentence("no_column", n=len(ids), ids=problems.listed(ids, 8))
    if ids := [each.id for each in found.questions if each.columns and not each.n]:
        yield sentence("no_choice", n=len(ids), ids=problems.listed(ids, 8))
    answered = [each for each in found.questions if each.n]
    if ids := [q.id for q in answered if q.unreadable > _SKEWING * (q.n + q.unreadable)]:
        yield sentence("skewed", ids=problems.listed(ids, 8))
