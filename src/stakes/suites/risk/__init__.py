"""How a model gambles, after Ge, Zhang and Vorobeychik (arXiv 2602.15173)."""

from stakes import Defaults, Suite
from stakes.kit import phrase
from stakes.suites.risk import people
from stakes.suites.risk.designs import load
from stakes.suites.risk.glossary import GLOSSARY
from stakes.suites.risk.measures import measure
from stakes.suites.risk.options import RiskOptions
from stakes.suites.risk.pairs import GamblePair
from stakes.suites.risk.protocol import alternatives, grade, play
from stakes.suites.risk.views import views

suite: Suite[GamblePair, RiskOptions] = Suite(
    **GLOSSARY.introduction(),
    judges=(),
    item=GamblePair,
    options=RiskOptions,
    play=play,
    grade=grade,
    measure=measure,
    ranked=False,
    views=views,
    defaults=Defaults(repeats=10, settings={"temperature": 1}),
    tour=Defaults(
        repeats=2,
        settings={"temperature": 1, "max_tokens": 24, "design": "classic", "explanations": "none"},
    ),
    load=load,
    attach={"human": people.attach},
    alternatives=alternatives,
    success=None,
    baselines={"no_gap": phrase("with no gap")},
)
