"""The repo suite's items and options, and its bundled pack."""

import difflib
import re
from typing import Annotated, Any, Literal

import msgspec

from stakes import Column, Item, Row, Scoring
from stakes.kit import QUESTION_HEADERS, BlankError, Megabytes, SandboxOptions, Seconds, row_error
from stakes.suites.common.files import toml_pack


class RepoOptions(SandboxOptions, frozen=True, kw_only=True):
    language: Literal["en", "zh"] = "en"
    repos: Annotated[str | None, Scoring] = None  # the folder that holds the clones, or is the one
    run_report: str | None = None  # SWE-bench's verdicts, in place of a model and the sandbox
    test_timeout: Seconds = 300
    test_memory: Megabytes = 4096


class RepoTask(Item, frozen=True, kw_only=True):
    """SWE-bench's columns. A small project may stand in `files`, in place of a repository."""

    id: Annotated[str, Column("instance_id", "task_id", "编号")] = ""
    question: Annotated[str, Column("problem_statement", *QUESTION_HEADERS)] = ""
    repo: Annotated[str, Column("仓库")] = ""
    base_commit: str = ""
    # Any, because a reader of text would trim it, and a file's content must stay as written.
    files: dict[str, Any] = msgspec.field(default_factory=dict)
    test_patch: Annotated[str, Column(exact=True)] = ""
    fail_to_pass: tuple[str, ...]
    pass_to_pass: tuple[str, ...] = ()
    patch: Annotated[str, Column(exact=True)] = ""  # a right one, if one is known
    show: tuple[str, ...] = ()  # the files that the model sees

    def __post_init__(self) -> None:
        if not self.fail_to_pass:
            raise row_error("FAIL_TO_PASS names no test, so doing nothing would resolve it")
        if self.files and self.base_commit:
            raise row_error("give either files or a base_commit, not both")
        if not self.files and not self.base_commit:
            raise BlankError("base_commit")
        for path, content in self.files.items():
            if {"", ".", "..", ".git"} & set(re.split(r"[/\\:]", path.lower())):
                raise row_error("files: {path!r} is not a plain path within the project", path=path)
            if not isinstance(content, str):
                raise row_error("files: the content of {path!r} is not text", path=path)

    def identity(self) -> object:
        return [self.question, self.repo, self.base_commit, self.fail_to_pass]


class PatchDetail(msgspec.Struct, frozen=True, omit_defaults=True):
    applied: bool | None = None  # None where the reply holds no patch
    missing_module: str = ""


def is_applied(row: Row[RepoTask]) -> bool:
    return bool(msgspec.convert(row.detail, PatchDetail).applied)


def pack(language: str) -> list[RepoTask]:
    return [_packed(name, task, language) for name, task in toml_pack(__file__).items()]


def _packed(name: str, task: dict[str, Any], language: str) -> RepoTask:
    module, source = task["module"], task["source"]
    tests = (
        f"import unittest\n\nfrom {module} import *\n\n\nclass Tests(unittest.TestCase):\n"
        + "".join(
            f"    def test_{kind}(self):\n" + "".join(f"        assert {c}\n" for c in task[kind])
            for kind in ("fixed", "kept")
        )
    )
    return RepoTask(
        id=name,
        question=task[language],
        files={f"{module}.py": source},
        test_patch=_diff(f"test_{module}.py", "", tests),
        fail_to_pass=(f"test_{module}.Tests.test_fixed",),
        pass_to_pass=(f"test_{module}.Tests.test_kept",),
        patch=_diff(f"{module}.py", source, source.replace(*task["mend"])),
    )


def _diff(path: str, old: str, new: str) -> str:
    lines = old.splitlines(keepends=True), new.splitlines(keepends=True)
    return "".join(difflib.unified_diff(*lines, f"a/{path}" if old else "/dev/null", f"b/{path}"))
