"""Functional correctness of Python code, after HumanEval (Chen et al., arXiv 2107.03374)."""

from msgspec.structs import replace

from stakes import Chat, Context, Episode, Grade, Outcome, Row, Suite
from stakes.kit import Text, grade_code, is_chinese, sandbox
from stakes.suites.code.measures import GLOSSARY, measure, views
from stakes.suites.code.tasks import CodeOptions, CodeTask, pack
from stakes.suites.common.files import prompts


def check(task: CodeTask, options: CodeOptions) -> Text | None:
    sandbox.check(options)
    return task.problem.fault()


async def play(task: CodeTask, chat: Chat, context: Context[CodeOptions]) -> Chat:
    if context.options.template is not None:
        return await chat.ask(task.question)
    words = prompts(__file__, "zh" if is_chinese(task.question) else context.options.language)
    if task.problem.stub:
        code = task.problem.stub.strip("\n")
        return await chat.ask(f"{words['complete']}\n\n```python\n{code}\n```")
    ask = words["solve"]
    if task.entry_point not in task.question:
        ask += words["entry_point"].format(task.entry_point)
    if task.shown_test:
        ask += words["shown_test"].format(task.shown_test)
    return await chat.ask(f"{task.question.strip()}\n\n{ask}")


async def grade(task: CodeTask, episode: Episode, context: Context[CodeOptions]) -> Grade:
    return await grade_code(task.problem, episode.reply, context.options)


def alternatives(row: Row[CodeTask], options: CodeOptions) -> list[Row[CodeTask]]:
    """Rules guess only at a reply with no code, which cannot have passed."""
    return [replace(row, outcome=outcome) for outcome in (Outcome.ABSTAINED, Outcome.UNREADABLE)]


suite: Suite[CodeTask, CodeOptions] = Suite(
    **GLOSSARY.introduction(),
    judges=(),
    item=CodeTask,
    options=CodeOptions,
    play=play,
    grade=grade,
    measure=measure,
    views=views,
    pack=pack,
    check=check,
    alternatives=alternatives,
)
