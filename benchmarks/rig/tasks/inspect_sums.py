# mypy: ignore-errors
"""The job as an Inspect task. It runs in Inspect's environment."""

from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import pattern
from inspect_ai.solver import generate

LAST_NUMBER = r"(?s).*\b(\d+)"


@task
def sums():
    return Task(dataset=json_dataset("items.jsonl"), solver=generate(), scorer=pattern(LAST_NUMBER))
