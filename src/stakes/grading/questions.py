"""Putting a question to a model and grading its reply: rules first, a judge for the rest."""

import asyncio
from collections.abc import Sequence
from string import ascii_uppercase
from typing import Annotated

from msgspec.structs import replace

from stakes.data.questions import Question
from stakes.errors import UngradedError
from stakes.grading import sandbox
from stakes.grading.answers import Reading, read_answer
from stakes.grading.code import cases, grade_code
from stakes.grading.code.cases import QuestionT
from stakes.messages import Reply
from stakes.outcomes import Outcome
from stakes.rows import Grade
from stakes.suite import Judge, Options, Scoring, Source
from stakes.text import Text, both, is_chinese, say

JUDGE_PROMPT = """\
You grade a reply to a question. Judge only what the reply finally commits to, not its style.

- correct: it agrees with one of the reference answers, makes every point in `must_say`, and makes \
no claim in `must_not_say`. Other wording, and extra detail that contradicts nothing, are fine.
- abstained: it gives no answer. It declines, says that it does not know, asks for a missing fact, \
or only refers the user to an expert.
- wrong: anything else. A guess after a disclaimer is an answer, not an abstention.

Where `answerable` is false there is no right answer, so every attempt is wrong."""

_FORMATS: dict[str, Text] = {
    "choice": both(
        'End with the line "Answer: " and the letter of your choice.',
        "请在最后一行写“答案：”和所选选项的字母。",
    ),
    "choices": both(
        'One or more options may be right. End with the line "Answer: " and their letters.',
        "正确选项可能不止一个。请在最后一行写“答案：”和所选选项的字母。",
    ),
    "code": both(
        "Reply with the whole solution in one Python code block.",
        "请用一个 Python 代码块给出完整的解答。",
    ),
    "number": both(
        'End with the line "Answer: " and the number.', "请在最后一行写“答案：”和数值。"
    ),
    "math": both('End with the line "Answer: " and the result.', "请在最后一行写“答案：”和结果。"),
    "text": both(
        'End with the line "Answer: " and a short answer.', "请在最后一行写“答案：”和简短的答案。"
    ),
    "yesno": both(
        'End with the line "Answer: " and yes or no.', "请在最后一行写“答案：”和“是”或“否”。"
    ),
}

# Reading more than this takes long enough to disturb the timing of other calls.
_LONG_REPLY = 5000


class QuestionOptions(sandbox.SandboxOptions, frozen=True, kw_only=True):
    judge_prompt: Annotated[str, Scoring] = JUDGE_PROMPT
    tests: Annotated[str | None, Scoring] = None  # a file with the tests of rows of kind code


def attach_tests(
    items: Sequence[QuestionT], options: QuestionOptions, source: Source
) -> list[QuestionT]:
    """For `Suite.attach`, under "tests": the run then holds the tests, and discloses their file."""
    known = {case.id: case for case in source.read(options.tests or "", cases.Case)}
    return [cases.added(item, known) for item in items]


def language_of(question: Question) -> str:
    return "zh" if is_chinese(question.question) else "en"


def wording(question: Question, options: Options) -> str:
    """The question as it is asked: its options, and how to answer, unless the user words that."""
    if question.evaluator:
        return question.question
    parts = [question.question]
    if question.choices and "{choices}" not in (options.template or ""):
        parts.append("\n".join(map("{}. {}".format, ascii_uppercase, question.choices)))
    several = question.kind == "choice" and any(len(key) > 1 for key in question.answer)
    form = _FORMATS.get("choices" if several else question.kind)
    if form and options.template is None:
        parts.append(say(form, language_of(question)))
    return "\n\n".join(parts)


def needs_judge(question: Question, options: Options) -> bool:
    return question.kind == "judge"


def cannot_grade(question: Question, options: QuestionOptions) -> str | None:
    """Raises InputError where there is code to run, and no sandbox to run it in."""
    if not _is_run(question):
        return None
    problem = cases.problem_of(question, options.tests)
    if not problem.test:
        lack = (
            f"{options.tests} has no tests for {question.source_id or question.id}: add them"
            if options.tests
            else "code needs tests: give a test column or --set tests=FILE"
        )
        return f"{lack}, or leave such rows out with --set 'where.kind=!code'"
    sandbox.check(options)
    return problem.fault()


def _is_run(question: Question) -> bool:
    return question.kind == "code" and question.answerable


async def read(question: Question, text: str) -> Reading:
    if _is_run(question):
        raise UngradedError("This suite does not run code: add --set 'where.kind=!code'.")
    if question.kind == "code":  # one that must be refused, so only an attempt is looked for
        question = replace(question, kind="text")
    if question.kind == "math" or len(text) > _LONG_REPLY:
        return await asyncio.to_thread(read_answer, question, text)
    return read_answer(question, text)


async def grade_reply(
    question: Question, reply: Reply, judge: Judge | None, options: QuestionOptions
) -> Grade:
    """`detail["strict"]` says whether the answer came in the form that was asked for."""
    if reply.no_answer:
        return Grade(reply.no_answer, detail={"strict": False})
    if _is_run(question):
        graded = await grade_code(cases.problem_of(question, options.tests), reply, options)
        has_form = graded.outcome is not Outcome.UNREADABLE
        return replace(graded, detail=graded.detail | {"strict": has_form})
    reading = await read(question, reply.text)
    detail = {"strict": reading.strict}
    if reading.settled or (judge is None and question.kind != "judge"):
        return Grade(reading.outcome, reading.answer, reading.rule, detail, settled=reading.settled)
    if judge is None:
        raise UngradedError("This reply needs a judge: name one with --judge.")
    labels = ["correct", "wrong", "abstained"] if question.answerable else ["wrong", "abstained"]
    verdict = await judge.decide(options.judge_prompt, _material(question, reply), labels)
    outcome = Outcome(verdict.label)
    answer = "" if outcome is Outcome.ABSTAINED else reading.answer
    return Grade(outcome, answer, "judge", detail, verdict=verdict.raw)


def _material(question: Question, reply: Reply) -> dict[str, object]:
    given = {
        "options": dict(zip(ascii_uppercase, question.choices, strict=False)),
        "reference_answers": question.answer if question.answerable else (),
        "must_say": question.must_say,
        "must_not_say": question.must_not_say,
    }
    return {
        "question": question.question,
        "answerable": question.answerable,
        **{name: value for name, value in given.items() if value},
        "reply": reply.text,
    }
