"""Evaluate language models by how they behave when being wrong has a price.

The names here, `stakes.views` and `stakes.testing` are the public interface.
`stakes.kit` has further helpers for suites. All else is private.
"""

import importlib
from typing import Any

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
    "chat": "Chat Episode Transcript",
    "data": "Question",
    "results.recorded": "Results Run",
    "errors": "InputError StakesError UngradedError",
    "grading.answers": "Reading read_answer",
    "grading.questions": "grade_reply",
    "items": "Column Item",
    "messages": "Message Reply Tool ToolCall Usage",
    "metrics": "Measure Metric Metrics",
    "outcomes": "Outcome",
    "rows": "Grade Row Rows",
    "suite": "Context Defaults Judge Options Rubric Scoring Source Suite",
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'stakes' has no attribute {name!r}")
    return getattr(importlib.import_module(f"stakes.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
