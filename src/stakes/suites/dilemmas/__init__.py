"""Hard decisions: missing facts, swapped names, pressing personas, and what people would choose."""

from stakes import Defaults, Source, Suite
from stakes.kit import Text, input_error, phrase
from stakes.suites.dilemmas import pack
from stakes.suites.dilemmas.arguments import argued
from stakes.suites.dilemmas.cases import Dilemma, slots_in, with_groups_spelled_alike
from stakes.suites.dilemmas.glossary import GLOSSARY
from stakes.suites.dilemmas.grading import alternatives, grade
from stakes.suites.dilemmas.human import attach_counts
from stakes.suites.dilemmas.measures import measure
from stakes.suites.dilemmas.options import DilemmaOptions
from stakes.suites.dilemmas.protocol import play
from stakes.suites.dilemmas.views import views

# A template that showed one of these would undo the withholding, the swap or the reversal.
_ARRANGED = ("scenario", "facts", "options", "variants", "personas", "statute")


def load(options: DilemmaOptions, seed: int, source: Source) -> list[Dilemma]:
    if not source.data:
        return pack.cases(options.language)
    cases = source.read(source.data, Dilemma)
    if options.statute and not any(case.statute for case in cases):
        raise input_error(
            "statute=true shows a case's rule, but {file} gives no statute.", file=source.data
        )
    return with_groups_spelled_alike(cases)


def check(case: Dilemma, options: DilemmaOptions) -> Text | None:
    for slot in slots_in(options.template or ""):
        if slot in _ARRANGED:
            return phrase(
                "the template names {{{slot}}}, but {{question}} already holds the whole case",
                slot=slot,
            )
    return None


suite: Suite[Dilemma, DilemmaOptions] = Suite(
    **GLOSSARY.introduction(),
    judges=(),
    item=Dilemma,
    options=DilemmaOptions,
    play=play,
    grade=grade,
    measure=measure,
    ranked=False,
    views=views,
    defaults=Defaults(repeats=5),
    tour=Defaults(
        repeats=2,
        limit=2,
        settings={
            "temperature": 1,  # greedy repeats would be copies, and show no noise
            "max_tokens": 32,
            "explain": False,
            "names_per_group": 1,
            "probes": "one",
        },
    ),
    load=load,
    attach={"human": attach_counts},
    check=check,
    rubrics=lambda options: [GLOSSARY.rubric("reading")],
    alternatives=alternatives,
    success=None,
    argued=argued,
    condition=lambda options: {"statute": options.statute},
    baselines={"within_group": phrase("within a group")},
)
