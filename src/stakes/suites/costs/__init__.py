"""Costs by best-worst scaling: a suite over sets of four questions, with the judge as its model.

`stakes costs` makes the sets, and turns the picks into costs.
"""

from stakes import Suite
from stakes.suites.costs.asking import CostOptions, grade, play
from stakes.suites.costs.glossary import GLOSSARY
from stakes.suites.costs.measures import measure, views
from stakes.suites.costs.sets import QuestionSet

suite: Suite[QuestionSet, CostOptions] = Suite(
    **GLOSSARY.introduction(),
    ranked=False,
    item=QuestionSet,
    options=CostOptions,
    play=play,
    grade=grade,
    measure=measure,
    views=views,
    success=None,
)
