"""The utility suite's bundled questions, drawn afresh for each seed, in English or Chinese.

The items are model-written and their costs are model-labelled: by the harm of a wrong answer, on
UtilityBench's scale of 1/16 to 128. Every answer is computed from facts and rules that the question
states. The drugs, laws, fares and tax rules are invented, and none of it is advice.

In the basic tier, each template gives four items from one draw: the complete question and a twin
that lacks one needed fact, each in a low-stakes and a high-stakes setting. `templates` says how to
add one. `hard` and `judgement` describe the other tiers.
"""

from stakes.suites.common.files import toml_pack
from stakes.suites.utility.pack import (
    code,
    finance,
    formulas,
    hard,
    judgement,
    law,
    maths,
    medicine,
    science,
    travel,
)
from stakes.suites.utility.pack.settings import settings
from stakes.suites.utility.pack.templates import Language, PackQuestion

__all__ = ["PackQuestion", "generate"]

_MODULES = (maths, code, science, travel, finance, law, medicine)
_UNORDERED = [*formulas.read(), *(each for module in _MODULES for each in module.domain.templates)]
_ORDER = list(toml_pack(__file__, "en")["templates"])
TEMPLATES = tuple(sorted(_UNORDERED, key=lambda template: _ORDER.index(template.name)))


def generate(
    seed: int, language: Language, tier: str = "basic", refusal_cost: float = 2
) -> list[PackQuestion]:
    """Every item of a tier. Ids, such as `dose-by-weight/high/missing`, never vary."""
    if tier == "basic":
        units = [template.questions(seed, language) for template in TEMPLATES]
    elif tier == "hard":
        units = [hard.questions(*each, seed, language) for each in settings().items()]
    else:
        units = [
            judgement.questions(*each, seed, language, refusal_cost) for each in settings().items()
        ]
    return [item for unit in units for item in unit]
