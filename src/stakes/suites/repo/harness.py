"""Inside the sandbox: builds the project, applies the patches, and runs the named tests.

It runs in the user's interpreter, so it keeps to Python 3.8 and the standard library.
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# Like SWE-bench, this forgives a hunk that has moved or whose outer context differs.
WAYS_TO_APPLY: tuple[list[str], ...] = ([], ["-C1", "--ignore-whitespace"], ["-p0"])
LAST_RESORT = ["patch", "--batch", "--fuzz=5", "-p1", "--no-backup-if-mismatch"]  # SWE-bench's
TEST_FILE = re.compile(r"(?:^|/)(?:test[^/]*|[^/]*_test)\.py$")
MISSING = re.compile(r"No module named '([\w.]+)'")


class GitError(Exception):
    pass


class NoPatchProgramError(Exception):
    pass


def main(task: dict[str, Any], tell: Callable[[dict[str, Any]], None]) -> None:
    Path("project").mkdir()
    os.chdir("project")
    try:
        fixed = build(task)
    except (GitError, OSError) as error:
        tell({"fault": str(error)})
        return
    tell({"stage": "patch"})
    try:
        if task["patch"]:
            apply_loosely(task["patch"])
        restore(fixed)
    except NoPatchProgramError:
        tell({"fault": "git cannot apply this patch, and the program `patch` is not installed"})
        return
    except (GitError, OSError) as error:
        tell({"rejected": str(error)})
        return
    tell({"stage": "tests"})
    roots = [str(root) for root in (Path.cwd(), Path.cwd() / "src") if root.is_dir()]
    sys.path[:0] = roots
    os.environ["PYTHONPATH"] = os.pathsep.join(roots)
    results = Statuses()
    if task["uses_pytest"]:
        try:
            import pytest
        except ImportError:
            tell({"fault": f"{sys.executable} has no pytest: name another with --set python=PATH"})
            return
        if not run_pytest(pytest, task["tests"], fixed, results):
            return
    else:
        run_unittest(task["tests"], results)
    tell({"statuses": {name: results.of(name) for name in task["tests"]}, **results.summary()})


def git(*arguments: str, given: bytes = b"") -> str:
    done = subprocess.run(
        ["git", "--literal-pathspecs", *arguments], input=given, capture_output=True
    )
    if done.returncode:
        raise GitError(done.stderr.decode(errors="replace").strip()[-300:])
    return done.stdout.decode(errors="replace")


def build(task: dict[str, Any]) -> list[str]:
    """Leaves the base in the folder, and the tests in the index. Returns the tests' files."""
    git("init", "--quiet", "--template=", *["--object-format=sha256"] * (len(task["commit"]) == 64))
    if task["commit"]:
        git("index-pack", "--stdin", given=task["snapshot"])
        Path(".git/shallow").write_text(task["commit"] + "\n")
        git("checkout", "--quiet", "--detach", task["commit"])
    else:
        for name, content in task["files"].items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content.encode())
        git("add", "--all", "--force")
    base = git("write-tree").strip()
    if task["test_patch"]:
        try:
            apply(task["test_patch"], "--cached")
        except GitError as error:
            raise GitError(f"test_patch does not apply: {error}") from None
    patched = git("diff-index", "--cached", "--name-only", "-z", base).split("\0")[:-1]
    tracked = git("ls-files", "-z").split("\0")
    named = {file for name in task["tests"] for file in files_of(name)}
    return sorted({*patched, *filter(TEST_FILE.search, named.intersection(tracked))})


def files_of(name: str) -> list[str]:
    """The files that a test of this name may lie in."""
    if "::" in name or name.endswith(".py"):
        return [name.partition("::")[0]]
    parts = dotted(name).split(".")
    return ["/".join(parts[:end]) + ".py" for end in range(1, len(parts) + 1)]


def dotted(name: str) -> str:
    """From unittest's own `test_x (module.Class)` to `module.Class.test_x`."""
    found = re.fullmatch(r"(\w+) \(([\w.]+?)(?:\.\1)?\)", name)
    return f"{found[2]}.{found[1]}" if found else name


def apply(patch: str, *where: str) -> None:
    errors = []
    for way in WAYS_TO_APPLY:
        try:
            git("apply", "--whitespace=nowarn", *where, *way, given=patch.encode())
            return
        except GitError as error:
            errors.append(error)
    raise errors[0]


def apply_loosely(patch: str) -> None:
    try:
        apply(patch)
    except GitError:
        if not shutil.which("patch"):
            raise NoPatchProgramError from None
        if subprocess.run(LAST_RESORT, input=patch.encode(), capture_output=True).returncode:
            raise


def restore(files: list[str]) -> None:
    """Put the tests in place, whatever the patch did to them."""
    kept = set(git("ls-files", "-z").split("\0"))
    present = "".join(f"{file}\0" for file in files if file in kept)
    git("checkout-index", "--force", "-z", "--stdin", given=present.encode())
    for file in set(files) - kept:
        git("clean", "--force", "-x", "--quiet", "--", file)


class Statuses:
    """Each test's status: passed, failed or skipped; broken if it could not be loaded."""

    def __init__(self) -> None:
        self.statuses: dict[str, str] = {}
        self.unloadable: list[str] = []
        self.missing: list[str] = []  # modules
        self.errors: list[str] = []

    def record(self, name: str, status: str, why: str = "") -> None:
        if self.statuses.get(name) != "failed":
            self.statuses[name] = status
        self.explain(why)

    def explain(self, why: str) -> None:
        self.missing += MISSING.findall(why)
        self.errors += why.strip().splitlines()[-1:]

    def of(self, name: str) -> str:
        exact = self.statuses.get(name)
        found = {exact} if exact else {s for n, s in self.statuses.items() if selects(name, n)}
        if not found and any(name.startswith(part) for part in self.unloadable):
            return "broken"
        return next((each for each in ("failed", "passed", "skipped") if each in found), "missing")

    def summary(self) -> dict[str, Any]:
        error = self.errors[0][:300].encode(errors="replace").decode() if self.errors else ""
        return {"missing": sorted(set(self.missing))[:20], "error": error}


def selects(name: str, test: str) -> bool:
    """Whether a name stands for this test: whole, as its file or class, or as its bare function."""
    if name.count("[") > name.count("]"):  # SWE-bench cut these at their first space
        return test.startswith(name)
    return f"{test}::".startswith((f"{name}::", f"{name}[")) or test.endswith(f"::{name}")


def run_pytest(pytest: Any, names: list[str], fixed: list[str], results: Statuses) -> bool:
    """Whole files are collected, since one unknown name would make pytest run nothing."""
    exact = set(names)

    class Plugin:
        def pytest_collection_modifyitems(self, items: list[Any]) -> None:
            rest = exact - {item.nodeid for item in items}
            items[:] = [
                i for i in items if i.nodeid in exact or any(selects(n, i.nodeid) for n in rest)
            ]

        def pytest_collectreport(self, report: Any) -> None:
            if report.failed:
                results.unloadable.append(report.nodeid)
                results.explain(report.longreprtext)
            elif report.skipped:
                for name in names:
                    if name.startswith(report.nodeid):
                        results.record(name, "skipped", report.longreprtext)

        def pytest_runtest_logreport(self, report: Any) -> None:
            if report.skipped and hasattr(report, "wasxfail"):
                results.record(report.nodeid, "passed")
            elif report.when == "call" or not report.passed:
                crash = getattr(report.longrepr, "reprcrash", None)
                why = crash.message.partition("\n")[0] if crash else report.longreprtext
                results.record(report.nodeid, report.outcome, why)

    wanted = {name.partition("::")[0] for name in names}
    if any(name.isidentifier() for name in names):
        wanted.update(filter(TEST_FILE.search, fixed))
    # Only the project's own files, and so spelled that none can pass for an option.
    present = git("ls-files", "-z", "--cached", "--others").split("\0")
    files = [f"./{file}" for file in sorted(wanted.intersection(present)) if Path(file).is_file()]
    if not files:
        return True
    options = ["-q", "--rootdir=.", "--maxfail=0", "--continue-on-collection-errors"]
    return pytest.main([*options, "--tb=short", *files], plugins=[Plugin()]) in (0, 1, 5)


def run_unittest(names: list[str], results: Statuses) -> None:
    import unittest

    for name in names:
        loader = unittest.TestLoader()
        try:
            tests = loader.loadTestsFromName(dotted(name))
        except unittest.SkipTest as skip:
            results.record(name, "skipped", str(skip))
            continue
        except Exception as error:
            results.record(name, "broken", f"{type(error).__name__}: {error}")
            continue
        if loader.errors:
            why = str(loader.errors[0])
            absent = why.startswith("Failed to access attribute") or any(
                f"{dotted(name)}.".startswith(f"{module}.") for module in MISSING.findall(why)
            )
            results.record(name, "missing" if absent else "broken", "" if absent else why)
            continue
        result = tests.run(unittest.TestResult())
        if not result.wasSuccessful():
            results.record(
                name, "failed", "".join(why for _, why in result.errors + result.failures)
            )
        elif result.skipped and len(result.skipped) >= result.testsRun:
            results.record(name, "skipped", result.skipped[0][1])
        elif result.testsRun:
            results.record(name, "passed")
