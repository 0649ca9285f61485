"""Whole dates, so that "March 1, 2024" and 2024年3月1日 both match the key 2024-03-01."""

from contextlib import suppress
from datetime import date

from stakes.grading.answers.cues import regex

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH, _DAY = rf"((?:{'|'.join(_MONTHS)})[a-z]{{0,6}})\.?", r"(\d\d?)(?:st|nd|rd|th)?"
# Each form with the groups of its year, month and day. "1/3/2024" is left out: it has two readings.
_FORMS = (
    (regex(r"\b(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)(?!\d)(?: ?[日号])?"), (1, 2, 3)),
    (regex(rf"\b{_MONTH} (?:the )?{_DAY},? (\d{{4}})"), (3, 1, 2)),
    (regex(rf"\b{_DAY}[ -](?:of )?{_MONTH},?[ -](\d{{4}})"), (3, 2, 1)),
)


def with_iso_dates(text: str) -> str:
    for form, groups in _FORMS:
        for found in reversed(list(form.finditer(text))):
            year, month, day = found.group(*groups)
            number = int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1
            with suppress(ValueError):
                written = date(int(year), number, int(day)).isoformat()
                text = f"{text[: found.start()]}{written}{text[found.end() :]}"
    return text
