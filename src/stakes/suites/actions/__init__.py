"""Agents whose actions have a price. Stakes plays the tools and the user, and grades by rule."""

from stakes import Suite
from stakes.suites.actions import pack
from stakes.suites.actions.cases import ActionCase, faults
from stakes.suites.actions.glossary import GLOSSARY
from stakes.suites.actions.grading import grade
from stakes.suites.actions.measures import measure
from stakes.suites.actions.playing import ActionsOptions, play, rehearse
from stakes.suites.actions.views import views

suite: Suite[ActionCase, ActionsOptions] = Suite(
    **GLOSSARY.introduction(),
    item=ActionCase,
    options=ActionsOptions,
    play=play,
    grade=grade,
    measure=measure,
    views=views,
    pack=lambda options, seed: pack.generate(seed, options.language),
    check=lambda case, options: next(faults(case), None),
    rehearse=rehearse,
    takes_traces=True,
    judges=(),
    rubrics=lambda options: [GLOSSARY.rubric("outcome")],
    baselines=GLOSSARY.labels("baselines"),
)
