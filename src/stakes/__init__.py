"""Evaluate language models by how they behave when being wrong has a price.

The names here, `stakes.views` and `stakes.testing` are the public interface. All else may change.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stakes.answer_policy import Policy as Policy
    from stakes.api.compare import compare as compare
    from stakes.api.folders import export as export
    from stakes.api.folders import load_results as load_results
    from stakes.api.folders import write_report as write_report
    from stakes.api.gate import gate as gate
    from stakes.api.runs import regrade as regrade
    from stakes.api.runs import resume as resume
    from stakes.api.runs import run as run
    from stakes.api.suites import init as init
    from stakes.api.suites import list_suites as list_suites
    from stakes.chat import Chat as Chat
    from stakes.chat import Episode as Episode
    from stakes.data import Question as Question
    from stakes.errors import InputError as InputError
    from stakes.errors import StakesError as StakesError
    from stakes.errors import UngradedError as UngradedError
    from stakes.features.arena import arena as arena
    from stakes.features.costs import costs as costs
    from stakes.features.example import example as example
    from stakes.features.fit import fit as fit
    from stakes.features.load import load as load
    from stakes.features.policy import policy as policy
    from stakes.features.review import review as review
    from stakes.features.survey import survey as survey
    from stakes.grading.answers import read_answer as read_answer
    from stakes.items import Column as Column
    from stakes.items import Item as Item
    from stakes.messages import Message as Message
    from stakes.messages import Reply as Reply
    from stakes.messages import Tool as Tool
    from stakes.messages import ToolCall as ToolCall
    from stakes.messages import Usage as Usage
    from stakes.metrics import Measure as Measure
    from stakes.metrics import Metric as Metric
    from stakes.metrics import Metrics as Metrics
    from stakes.outcomes import Outcome as Outcome
    from stakes.results.recorded import Results as Results
    from stakes.results.recorded import Run as Run
    from stakes.rows import Grade as Grade
    from stakes.rows import Row as Row
    from stakes.rows import Rows as Rows
    from stakes.suite import Context as Context
    from stakes.suite import Defaults as Defaults
    from stakes.suite import Options as Options
    from stakes.suite import Rubric as Rubric
    from stakes.suite import Scoring as Scoring
    from stakes.suite import Suite as Suite

# Imported on first use, so that `stakes --help` loads none of it.
_NAMES = {
    "features.arena": "arena",
    "api.compare": "compare",
    "features.example": "example",
    "api.gate": "gate",
    "features.costs": "costs",
    "features.fit": "fit",
    "features.load": "load",
    "features.policy": "policy",
    "features.review": "review",
    "features.survey": "survey",
    "answer_policy": "Policy",
    "api.folders": "export load_results write_report",
    "api.runs": "regrade resume run",
    "api.suites": "init list_suites",
    "chat": "Chat Episode",
    "data": "Question",
    "results.recorded": "Results Run",
    "errors": "InputError StakesError UngradedError",
    "grading.answers": "read_answer",
    "items": "Column Item",
    "messages": "Message Reply Tool ToolCall Usage",
    "metrics": "Measure Metric Metrics",
    "outcomes": "Outcome",
    "rows": "Grade Row Rows",
    "suite": "Context Defaults Options Rubric Scoring Suite",
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'stakes' has no attribute {name!r}")
        return getattr(importlib.import_module(f"stakes.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
