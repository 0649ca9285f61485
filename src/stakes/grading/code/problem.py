"""A programming problem, and how its tests are to be run."""

import ast
from functools import cached_property
from typing import Any

from msgspec import Struct

from stakes.grading.code import syntax
from stakes.text import Text, phrase

_OWN_MODULES = {"solution", "__main__", "__future__"}
_Function = ast.FunctionDef | ast.AsyncFunctionDef


class CodeProblem(Struct, frozen=True, dict=True):
    prompt: str  # the start of the module, or else prose
    test: str
    entry_point: str = ""
    reference: str = ""  # a right solution, if one is known

    @cached_property
    def stub(self) -> str:
        """The prompt, if it is code."""
        code = self.prompt.lstrip(" ")
        return code if syntax.completed(code) else ""

    @cached_property
    def wanted(self) -> set[str]:
        """The names by which a solution can be told from an example."""
        if self.entry_point:
            return {self.entry_point.partition("(")[0]}
        return self._used - syntax.defined(self.test)

    @cached_property
    def _used(self) -> set[str]:
        return {node.id for node in syntax.nodes(self.test) if isinstance(node, ast.Name)}

    def fault(self) -> Text | None:
        """Why its tests could never tell a right solution from a wrong one."""
        if isinstance(error := syntax.parse(self.test), SyntaxError):
            return phrase(
                "test is not valid Python: {cause} (line {line})",
                cause=error.msg,
                line=error.lineno,
            )
        if self.entry_point and not syntax.statements(f"check({self.entry_point})"):
            return phrase("entry_point {name!r} is not a name", name=self.entry_point)
        functions = self._uncalled()
        if "check" in functions and not self.entry_point:
            return phrase("test defines check(), so entry_point must name the function to give it")
        for name, function in functions.items():
            if name.startswith("test") and not _is_plain(function) and not self._classes():
                return phrase(
                    "test: {name} cannot be run, as it is async or takes arguments", name=name
                )
        for each in syntax.statements(self.test):
            if isinstance(each, ast.ClassDef) and (cause := _never_run(each, self._used)):
                return cause
        inert = (*syntax.DEFINITIONS, *syntax.IMPORTS, ast.Assign)
        acts = any(not isinstance(each, inert) for each in syntax.statements(self.test))
        if not (acts or "check" in functions or self._tests()):
            return phrase("test checks nothing: give asserts, check(candidate), or unittest cases")
        return None

    def arguments(self, solution: str) -> dict[str, Any]:
        """As the harness takes them."""
        given = syntax.completed(self.stub)
        imports = [
            statement
            for statement in (*syntax.statements(given), *syntax.statements(self.test))
            if isinstance(statement, syntax.IMPORTS) and not _modules(statement) & _OWN_MODULES
        ]
        return {
            "imports": list(map(ast.unparse, imports)),
            "stub": given,
            "solution": solution,
            "test": self.test,
            "candidate": self.entry_point if "check" in self._uncalled() else "",
            "tests": self._tests(),
        }

    def imports(self, module: str) -> bool:
        """Whether the problem itself imports this, or a part of it, anywhere.

        A solution that asks for `os.nothing` is at fault even where the tests import `os`.
        """
        sources = syntax.completed(self.stub), self.test
        found = (node for source in sources for node in syntax.nodes(source))
        return any(f"{name}.".startswith(f"{module}.") for node in found for name in _modules(node))

    def _uncalled(self) -> dict[str, _Function]:
        """The functions that the tests define and leave to be called."""
        found = syntax.statements(self.test)
        used = {
            node.id
            for statement in found
            for node in ast.walk(statement)
            if isinstance(node, ast.Name) and node.id not in syntax.binds(statement)
        }
        return {s.name: s for s in found if isinstance(s, _Function) and s.name not in used}

    def _classes(self) -> list[str]:
        """Those that may hold tests."""
        return [
            each.name
            for each in syntax.statements(self.test)
            if isinstance(each, ast.ClassDef) and (each.bases or each.name.startswith("Test"))
        ]

    def _tests(self) -> list[str]:
        plain = (name for name, function in self._uncalled().items() if _is_plain(function))
        return [*(name for name in plain if name.startswith("test")), *self._classes()]


def _is_plain(function: _Function) -> bool:
    takes = function.args
    return isinstance(function, ast.FunctionDef) and len(takes.args) == len(takes.defaults)


def _never_run(tests: ast.ClassDef, used: set[str]) -> Text | None:
    """Why a class of tests would pass every solution. One that is used may be a base of others."""
    bases = [ast.unparse(base).rpartition(".")[2] for base in tests.bases]
    is_tests = bases == ["TestCase"] if bases else tests.name.startswith("Test")
    if not is_tests or tests.name in used:
        return None
    methods = [each for each in tests.body if isinstance(each, _Function)]
    run = [each for each in methods if each.name.startswith(("test", "runTest"))]
    if late := next((each for each in run if isinstance(each, ast.AsyncFunctionDef)), None):
        return phrase(
            "test: {name} is async, so it needs unittest.IsolatedAsyncioTestCase", name=late.name
        )
    if run:
        return None
    return phrase(
        "test: {name} checks nothing, as no method's name begins with test", name=tests.name
    )


def _modules(node: ast.AST) -> set[str]:
    if isinstance(node, ast.Import):
        return {name.name for name in node.names}
    return {node.module or ""} if isinstance(node, ast.ImportFrom) else set()
