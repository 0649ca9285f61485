"""Trying a patch in the sandbox, and telling its failure from the environment's."""

import asyncio
import re
from pathlib import Path
from typing import Any, NamedTuple

from stakes import Grade, Outcome, UngradedError
from stakes.kit import sandbox
from stakes.suites.repo import clones
from stakes.suites.repo.tasks import RepoOptions, RepoTask

_NAMES_SHOWN = 5
_UNITTEST_NAME = re.compile(r"\w+(?:\.\w+)+(?<!\.py)|\w+ \([\w.]+\)")
_MISSING = re.compile(r"No module named '([\w.]+)'")


class _RepoTrial(NamedTuple):
    rule: str
    why: str = ""
    statuses: dict[str, str] = {}  # noqa: RUF012 - never changed; empty unless the tests finished
    missing: frozenset[str] = frozenset()  # modules


def base_of(task: RepoTask, options: RepoOptions) -> tuple[Path, str]:
    """The task's clone and the full id of its commit. Raises UngradedError."""
    clone = clones.find(task.repo, options.repos)
    if clone is None:
        raise UngradedError(
            f"No git repository {task.repo!r} is in {options.repos or 'this folder'}."
            " Clone it, and say where with --set repos=FOLDER"
        )
    return clone, clones.commit(clone, task.base_commit)


async def grade_patch(task: RepoTask, patch: str, options: RepoOptions) -> Grade:
    trial = await _try(task, patch, options)
    detail: dict[str, Any] = {"applied": trial.rule != "not_applied"}
    if trial.rule == "passed":
        return Grade(Outcome.CORRECT, rule=trial.rule, detail=detail)
    if detail["applied"]:
        await _require_sound_environment(task, trial, options)
    if trial.missing:
        detail["missing_module"] = min(trial.missing)
    return Grade(Outcome.WRONG, rule=trial.rule, detail=detail, verdict=trial.why)


async def _require_sound_environment(
    task: RepoTask, trial: _RepoTrial, options: RepoOptions
) -> None:
    """Run the same tests with the reference patch, or else with none."""
    control = await _try(task, task.patch, options)
    lacking = trial.missing & control.missing
    if task.patch:
        ran_badly = {"failed", "broken"} & set(control.statuses.values()) or not control.statuses
        is_unsound = control.rule != "passed" and (ran_badly or lacking)
    else:
        # The fix itself may be to add a module, or to end a loop.
        own = await asyncio.to_thread(_own_names, task, options)
        is_unsound = (
            any(module.partition(".")[0] not in own for module in lacking)
            or any(control.statuses.get(name) == "failed" for name in task.pass_to_pass)
            or (control.rule == "early_exit" and not lacking)
        )
    if is_unsound:
        how = "with the reference patch" if task.patch else "with no patch"
        raise UngradedError(
            f"The tests do not hold here even {how}, so the environment is at fault: see"
            f" --set python=PATH. {control.why}"
        )


def _own_names(task: RepoTask, options: RepoOptions) -> set[str]:
    paths = list(task.files) or clones.paths(*base_of(task, options))
    return set(re.findall(r"\w+", " ".join([task.question, *paths])))


async def _try(task: RepoTask, patch: str, options: RepoOptions) -> _RepoTrial:
    arguments = await asyncio.to_thread(_arguments, task, patch, options)
    script = sandbox.source_of(__package__, "harness.py")
    result = await sandbox.submit(options.job(script, arguments))
    told = result.told
    if "fault" in told or "stage" not in told:
        raise UngradedError(
            f"The task cannot be set up: {told.get('fault') or options.why(result)}"
        )
    if "rejected" in told:
        return _RepoTrial("not_applied", told["rejected"])
    if result.stopped:
        return _RepoTrial(f"{result.stopped}_limit", options.why(result))
    if "statuses" not in told:
        why = "\n".join([options.why(result), *result.output.splitlines()[-3:]])
        return _RepoTrial("early_exit", why, missing=frozenset(_MISSING.findall(result.output)))
    statuses = told["statuses"]
    unfixed = [name for name in task.fail_to_pass if statuses[name] != "passed"]
    broken = [name for name in task.pass_to_pass if statuses[name] not in ("passed", "skipped")]
    rule = "failed_test" if unfixed else "broke_test" if broken else "passed"
    lines = [f"{statuses[name]}: {name}" for name in (*unfixed, *broken)[:_NAMES_SHOWN]]
    return _RepoTrial(
        rule, "\n".join([*lines, told["error"]]).strip(), statuses, frozenset(told["missing"])
    )


def _arguments(task: RepoTask, patch: str, options: RepoOptions) -> dict[str, Any]:
    tests = [*task.fail_to_pass, *task.pass_to_pass]
    base = None if task.files else base_of(task, options)
    return {
        "files": task.files,
        "commit": base[1] if base else "",
        "snapshot": clones.snapshot(*base) if base else b"",
        "patch": _ended(patch),
        "test_patch": _ended(task.test_patch),
        "tests": tests,
        "uses_pytest": not any(map(_UNITTEST_NAME.fullmatch, tests)),
    }


def _ended(patch: str) -> str:
    """A spreadsheet drops the last line break, without which git refuses a patch."""
    return patch.removesuffix("\n") + "\n" if patch.strip() else ""
