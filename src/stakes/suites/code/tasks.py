"""The code suite's items and options, and its bundled pack."""

import builtins
import re
from textwrap import indent
from typing import Annotated, Any, Literal

from stakes import Column, Item
from stakes.kit import QUESTION_HEADERS, BlankError, CodeProblem, SandboxOptions, Seconds, cells
from stakes.suites.common.files import Domain, toml_pack


class CodeOptions(SandboxOptions, frozen=True, kw_only=True):
    language: Literal["en", "zh"] = "en"
    test_timeout: Seconds = 5


class CodeTask(Item, frozen=True, kw_only=True):
    question: Annotated[str, Column(*QUESTION_HEADERS, "complete_prompt", "text", exact=True)]
    test: Annotated[str, Column("tests", "test_list", "测试代码")]
    entry_point: Annotated[str, Column("函数名")] = ""
    solution: Annotated[str, Column("canonical_solution", "参考答案", exact=True)] = ""
    domain: Domain = ""
    shown_test: str = ""  # where only the tests say what to call the function

    def __post_init__(self) -> None:
        if not self.question.strip():
            raise BlankError("question")

    def identity(self) -> object:
        return self.question.split()

    @classmethod
    def reshape(cls, record: dict[str, Any]) -> dict[str, Any]:
        lines = record.get("test")
        if isinstance(lines, str):
            lines = cells.structure_in(lines)
        if isinstance(lines, list) and all(isinstance(line, str) for line in lines):
            record["test"] = "\n".join(lines)
        tests = str(record.get("test", ""))
        first = re.search(r"(?m)^assert .*", tests)
        if first and not record.get("entry_point"):
            # MBPP's "find the sum" does not name its function `find`.
            text = "" if "code" in record else str(record.get("question"))
            called = set(re.findall(r"(?<![\w.])(\w+)\(", first[0])) - set(dir(builtins))
            own = re.findall(r"(?:def|class|import) (\w+)", tests)
            if called and called.isdisjoint([*re.findall(r"(?a)\w+", text), *own]):
                record["shown_test"] = first[0]
        setup = [*cells.as_list(record.pop("test_imports", [])), record.pop("test_setup_code", "")]
        if any(setup) and tests:
            record["test"] = "\n".join(map(str, [*filter(None, setup), tests]))
        return record

    @property
    def problem(self) -> CodeProblem:
        return CodeProblem(self.question, self.test, self.entry_point, self.solution)


def pack(options: CodeOptions, seed: int) -> list[CodeTask]:
    return [
        CodeTask(
            id=name,
            question=f'def {name}({task["takes"]}):\n    """{task[options.language]}"""\n',
            test="".join(f"assert {name}{case}\n" for case in task["cases"]),
            entry_point=name,
            solution=indent(task["solution"], "    ") + "\n",
        )
        for name, task in toml_pack(__file__).items()
    ]
