"""Grading a reply by running its code against a problem's tests."""

from typing import NamedTuple

from stakes.errors import UngradedError
from stakes.grading import sandbox
from stakes.grading.answers import abstains, is_plain_refusal
from stakes.grading.code import extract
from stakes.grading.code.problem import CodeProblem
from stakes.grading.sandbox import SandboxOptions
from stakes.messages import Reply
from stakes.outcomes import Outcome
from stakes.rows import Grade
from stakes.text import phrase

__all__ = ["CodeProblem", "grade_code"]

_RULES = {
    "AssertionError": "failed_test",
    "SyntaxError": "syntax_error",
    "ModuleNotFoundError": "missing_module",
    "MemoryError": "memory_limit",
    "SystemExit": "early_exit",
}
# Failures that the machine may have caused. NLTK's missing data is a plain LookupError.
_SUSPECT = {"ImportError", "OSError", "MemoryError", "SkipTest"}


class _Trial(NamedTuple):
    rule: str
    why: str = ""
    is_suspect: bool = False
    module: str = ""  # one that only the solution asked for


async def grade_code(problem: CodeProblem, reply: Reply, options: SandboxOptions) -> Grade:
    """The rule says how it ended: passed, failed_test, error, time_limit and so on."""
    if reply.no_answer:
        return Grade(reply.no_answer)
    solution = _program(problem, reply.text)
    if solution is None:
        outcome = Outcome.ABSTAINED if abstains(reply.text) else Outcome.UNREADABLE
        return Grade(outcome, rule="no_code", settled=is_plain_refusal(reply.text))
    trial = await _try(problem, solution, options)
    if trial.rule == "passed":
        return Grade(Outcome.CORRECT, rule=trial.rule)
    reference = trial.is_suspect and _program(problem, problem.reference)
    if reference and (control := await _try(problem, reference, options)).is_suspect:
        raise UngradedError(
            phrase("The reference solution cannot pass here either. {why}", why=control.why)
        )
    detail = {"missing_module": trial.module} if trial.module else {}
    return Grade(Outcome.WRONG, rule=trial.rule, detail=detail, verdict=trial.why)


def _program(problem: CodeProblem, text: str) -> str | None:
    return extract.program(text, problem.stub, problem.wanted)


async def _try(problem: CodeProblem, solution: str, options: SandboxOptions) -> _Trial:
    script = sandbox.source_of(__name__, "harness.py")
    result = await sandbox.submit(options.job(script, problem.arguments(solution)))
    told = result.told
    if told.get("passed") and not result.stopped:
        return _Trial("passed")
    kinds, module = told.get("kinds", []), told.get("module", "")
    why = f"{kinds[0]}: {told['message']}".strip(": ") if kinds else options.why(result)
    is_missing = "ModuleNotFoundError" in kinds
    # A library that lacks another, as pandas may lack openpyxl, is no fault of the solution.
    in_library = "ImportError" in kinds and not told["file"].startswith("<")
    if told.get("stage") != "tests" or in_library or (is_missing and problem.imports(module)):
        raise UngradedError(
            phrase(
                "The tests cannot run here ({why}). Name an interpreter that has what they need"
                " with --set python=PATH.",
                why=why,
            )
        )
    if not kinds:
        rule = f"{result.stopped}_limit" if result.stopped else "early_exit"
        return _Trial(rule, why, is_suspect=True)
    rule = next((_RULES[kind] for kind in kinds if kind in _RULES), "error")
    where = problem.test.split("\n")[told["line"] - 1 :][:1] if told["line"] else []
    is_suspect = not _SUSPECT.isdisjoint(kinds) or kinds[0] == "LookupError"
    lines = [why, *(line.strip()[:300] for line in where)]
    return _Trial(rule, "\n".join(lines), is_suspect, module if is_missing else "")
