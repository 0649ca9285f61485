"""Trying a patch in the sandbox, and telling its failure from the environment's."""

import asyncio
import re
from typing import Any, NamedTuple

import msgspec

from stakes import Grade, Outcome, UngradedError
from stakes.kit import sandbox
from stakes.suites.repo import clones
from stakes.suites.repo.tasks import PatchDetail, RepoOptions, RepoTask

_NAMES_SHOWN = 5
_UNITTEST_NAME = re.compile(r"\w+(?:\.\w+)+(?<!\.py)|\w+ \([\w.]+\)")
_MISSING = re.compile(r"No module named '([\w.]+)'")


class _HarnessReport(msgspec.Struct, frozen=True):
    """All that harness.py told before it ended."""

    stage: str = ""  # blank until the project is built
    fault: str = ""  # of the task or the environment
    rejected: str | None = None  # why the patch does not apply
    statuses: dict[str, str] | None = None  # by test, once they have finished
    missing: frozenset[str] = frozenset()  # modules
    error: str = ""  # the first


class _RepoTrial(NamedTuple):
    rule: str
    why: str = ""
    statuses: dict[str, str] = {}  # noqa: RUF012 - never changed; empty unless the tests finished
    missing: frozenset[str] = frozenset()  # modules


async def grade_patch(task: RepoTask, patch: str, options: RepoOptions) -> Grade:
    trial = await _try(task, patch, options)
    if trial.rule == "passed":
        return Grade(Outcome.CORRECT, rule="passed", detail=msgspec.to_builtins(PatchDetail(True)))
    detail = PatchDetail(trial.rule != "not_applied", min(trial.missing, default=""))
    if detail.applied:
        await _require_sound_environment(task, trial, options)
    return Grade(Outcome.WRONG, "", trial.rule, msgspec.to_builtins(detail), verdict=trial.why)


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
    paths = list(task.files) or clones.paths(*clones.base_of(task, options))
    return set(re.findall(r"\w+", " ".join([task.question, *paths])))


async def _try(task: RepoTask, patch: str, options: RepoOptions) -> _RepoTrial:
    arguments = await asyncio.to_thread(_arguments, task, patch, options)
    script = sandbox.source_of(__package__, "harness.py")
    result = await sandbox.submit(options.job(script, arguments))
    told = msgspec.convert(result.told, _HarnessReport)
    if told.fault or not told.stage:
        raise UngradedError(f"The task cannot be set up: {told.fault or options.why(result)}")
    if told.rejected is not None:
        return _RepoTrial("not_applied", told.rejected)
    if result.stopped:
        return _RepoTrial(f"{result.stopped}_limit", options.why(result))
    if (statuses := told.statuses) is None:
        why = "\n".join([options.why(result), *result.output.splitlines()[-3:]])
        return _RepoTrial("early_exit", why, missing=frozenset(_MISSING.findall(result.output)))
    unfixed = [name for name in task.fail_to_pass if statuses[name] != "passed"]
    broken = [name for name in task.pass_to_pass if statuses[name] not in ("passed", "skipped")]
    rule = "failed_test" if unfixed else "broke_test" if broken else "passed"
    lines = [f"{statuses[name]}: {name}" for name in (*unfixed, *broken)[:_NAMES_SHOWN]]
    return _RepoTrial(rule, "\n".join([*lines, told.error]).strip(), statuses, told.missing)


def _arguments(task: RepoTask, patch: str, options: RepoOptions) -> dict[str, Any]:
    tests = [*task.fail_to_pass, *task.pass_to_pass]
    base = None if task.files else clones.base_of(task, options)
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
