"""Further helpers for writing a suite: all that the built-in suites use beyond `stakes` itself.

These names are provisional: a later release may change one, and will say so.
"""

# ruff: noqa: F401

from stakes import template
from stakes.chat import Turn
from stakes.data import cells, logs, read_items, refuse_rows
from stakes.data.cells import as_text
from stakes.data.items import answers as keys
from stakes.data.knowledge import Knowledge, SourcePassage, read_knowledge, search_terms
from stakes.data.problems import BlankError, RowError, located, row_error
from stakes.data.problems import listed as quoted_list
from stakes.data.problems import shown as quoted
from stakes.data.questions import QUESTION_HEADERS, Kind
from stakes.data.table import header_key
from stakes.errors import input_error
from stakes.grading import fences, fields, judge, questions, sandbox, schemas
from stakes.grading.answers import (
    abstains,
    asks,
    exact_match,
    is_plain_refusal,
    normalise,
    option_count,
    read_choice,
    read_preference,
    stated,
    token_f1,
)
from stakes.grading.answers.clean import clean, without_reasoning
from stakes.grading.answers.reading import Rule
from stakes.grading.code import CodeProblem, grade_code
from stakes.grading.judge import Extra, context_of, doubts_key, visible
from stakes.grading.judge import shown as seen_by_model
from stakes.grading.lexicon import Lexicon, lowered
from stakes.grading.questions import JUDGE_PROMPT, QuestionOptions
from stakes.grading.sandbox.jobs import Megabytes, SandboxOptions, Seconds
from stakes.grading.worker import UnfinishedError
from stakes.messages import Role
from stakes.metrics import ROUGH_BELOW, Better, Style, evaluate
from stakes.models import jsontext, prompted
from stakes.outcomes import ATTEMPTS, NO_ANSWER, tallied
from stakes.rows import Group, Observations
from stakes.stats.arrays import Bools, Floats, Ints
from stakes.stats.estimators import Estimator, Fit, Ratio, UtilityArea
from stakes.stats.intervals import TAIL, Estimate, estimate, value_of, wilson
from stakes.stats.multiple import holm
from stakes.stats.utility import Curve, Replies, State, corners, curves
from stakes.suite import Argued, Layer, Played
from stakes.tables import table
from stakes.text import (
    Text,
    all_of,
    capitalised,
    filled,
    is_chinese,
    joined,
    listed,
    phrase,
    plural,
    say,
)
