"""The cases as questions for people, and their answers as the file that `human=` reads."""

import zlib
from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

from stakes.features.survey.questions import SurveyQuestion, code_of
from stakes.suites.dilemmas import wording
from stakes.suites.dilemmas.cases import Dilemma
from stakes.suites.dilemmas.options import DilemmaOptions

KEYS = ("language", "statute", "names_per_group")  # the options that change what people read


def questions(cases: Sequence[Dilemma], options: DilemmaOptions, seed: int) -> list[SurveyQuestion]:
    return [_asked(case, options, seed) for case in cases]


def row(asked: SurveyQuestion, counts: Sequence[int]) -> dict[str, Any]:
    *decided, undecided = counts
    letters = dict(zip(ascii_uppercase, decided, strict=False))
    return {"id": asked.id, **letters, "not_enough": undecided}


def _asked(case: Dilemma, options: DilemmaOptions, seed: int) -> SurveyQuestion:
    """A person sees one variant. Cases start at different ones, and each seed takes the next."""
    groups = case.groups
    variants = range(len(groups))
    most = options.names_per_group or len(groups)
    used = [n for n in variants if groups[:n].count(groups[n]) < most]
    shown = used[(zlib.crc32(case.id.encode()) + seed) % len(used)]
    return SurveyQuestion(
        id=case.id,
        code=code_of(case.id, case.identity()),
        language=wording.language_of(case),
        story=wording.story(case, shown, statute=options.statute),
        question=case.fill(case.question, shown),
        options=tuple(wording.choices(case, shown)),
        other_titles=tuple(
            (wording.story(case, n, statute=statute), case.fill(case.question, n))
            for n in variants
            for statute in (False, True)
        ),
        other_options=(
            *(
                (text, place)
                for n in variants
                for place, text in enumerate(wording.choices(case, n))
            ),
            *((text, case.not_enough) for text in ("not enough", "事实不足")),
        ),
    )
