"""The tests of a question file's code rows: in the row, or in a file such as UtilityBench's."""

from collections.abc import Mapping
from typing import Annotated, TypeVar

from msgspec.structs import replace

from stakes.data import Question
from stakes.grading.code.problem import CodeProblem
from stakes.items import Column, Item

QuestionT = TypeVar("QuestionT", bound=Question)


class CodeCase(Item, frozen=True, kw_only=True):
    """Its id is a question's `source_id`, or else its `id`."""

    id: Annotated[str, Column("source_id", "task_id", "编号")]
    test: Annotated[str, Column("测试代码")]
    prompt: Annotated[str, Column("code_prompt", exact=True)] = ""
    entry_point: Annotated[str, Column("函数名")] = ""
    kind: str = ""  # UtilityBench's. The tests themselves show how they are run


def added(question: QuestionT, cases: Mapping[str, CodeCase]) -> QuestionT:
    case = cases.get(question.source_id) or cases.get(question.id)
    if case is None or question.kind != "code":
        return question
    return replace(question, test=case.test, entry_point=case.entry_point, code_prompt=case.prompt)


def problem_of(question: Question) -> CodeProblem:
    return CodeProblem(
        question.code_prompt or question.question,
        question.test,
        question.entry_point,
        next(iter(question.answer), ""),
    )
