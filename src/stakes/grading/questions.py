"""Putting a question to a model and grading its reply: rules first, a judge for the rest."""

import asyncio
from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Annotated, Any

from msgspec.structs import replace

from stakes.chat import Chat, Episode, Transcript
from stakes.data.questions import Question
from stakes.errors import UngradedError
from stakes.grading import sandbox
from stakes.grading.answers import Reading, read_answer
from stakes.grading.code import cases, grade_code
from stakes.grading.code.cases import QuestionT
from stakes.grading.judge import MAY_DOUBT_KEY, Extra, doubts_key, shown
from stakes.grading.worker import UnfinishedError
from stakes.messages import Reply
from stakes.outcomes import Outcome
from stakes.rows import Grade
from stakes.suite import Context, Judge, Options, Scoring, Source
from stakes.tables import table
from stakes.text import Text, is_chinese, phrase

JUDGE_PROMPT: str = table(__file__, "prompts-en")["judge"]["instructions"]


class QuestionOptions(sandbox.SandboxOptions, frozen=True, kw_only=True):
    judge_prompt: Annotated[str, Scoring] = JUDGE_PROMPT
    tests: Annotated[str | None, Scoring] = None  # a file with the tests of rows of kind code


def attach_tests(
    items: Sequence[QuestionT], options: QuestionOptions, source: Source
) -> list[QuestionT]:
    """For `Suite.attach`, under "tests": the run then holds the tests, and discloses their file."""
    known = {case.id: case for case in source.read(options.tests or "", cases.CodeCase)}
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
    forms = table(__file__, f"prompts-{language_of(question)}")["answer_format"]
    form = forms.get("choices" if several else question.kind)
    if form and options.template is None:
        parts.append(form)
    return "\n\n".join(parts)


def with_earlier_turns(chat: Chat, question: Question) -> Chat:
    for turn in question.earlier_turns:
        chat = chat.add(turn.role, turn.content, is_question=False)
    return chat


def needs_judge(question: Question, options: Options) -> bool:
    """Rules can guess whether any question was refused, but not whether an essay is right."""
    return question.kind == "judge" and question.answerable


def cannot_grade(question: Question, options: QuestionOptions) -> Text | None:
    """Raises InputError where there is code to run, and no sandbox to run it in."""
    if not _is_run(question):
        return None
    problem = cases.problem_of(question)
    if not problem.test:
        lack = phrase("code needs tests: give a test column or --set tests=FILE")
        if options.tests:
            name = question.source_id or question.id
            lack = phrase("{file} has no tests for {id}: add them", file=options.tests, id=name)
        return phrase("{lack}, or leave such rows out with --set 'where.kind=!code'", lack=lack)
    sandbox.check(options)
    return problem.fault()


def _is_run(question: Question) -> bool:
    return question.kind == "code" and question.answerable


async def read(question: Question, text: str) -> Reading:
    if _is_run(question):
        raise UngradedError(phrase("This suite does not run code: add --set 'where.kind=!code'."))
    if question.kind == "code":  # one that must be refused, so only an attempt is looked for
        question = replace(question, kind="text")
    if question.kind == "math":  # it waits for another process
        return await asyncio.to_thread(read_answer, question, text)
    return read_answer(question, text)


async def grade_reply(question: Question, episode: Episode, context: Context[Any]) -> Grade:
    """Grade an episode's last reply by rule, and ask the judge if the rules can only guess."""
    options = context.options
    if not isinstance(options, QuestionOptions):
        options = QuestionOptions(system=options.system, template=options.template)
    return await grade_turn(question, episode.reply, context.judge, options, episode[""])


async def grade_turn(
    question: Question,
    reply: Reply,
    judge: Judge | None,
    options: QuestionOptions,
    transcript: Transcript,
) -> Grade:
    """`detail["strict"]` says whether the answer came in the form that was asked for."""
    if reply.no_answer:
        return Grade(reply.no_answer, detail={"strict": False})
    try:
        guess = await _by_rule(question, reply, options)
    except UnfinishedError:
        if judge is None:
            raise
        guess = Grade(Outcome.UNREADABLE, detail={"strict": False}, settled=False)
    if guess.settled or (judge is None and not needs_judge(question, options)):
        return guess
    if judge is None:
        raise UngradedError(phrase("This reply needs a judge: name one with --judge."))
    seen = shown(transcript, wording(question, options))
    judged = await ask_judge(question, reply.text, judge, options.judge_prompt, seen)
    answer = "" if judged.outcome is Outcome.ABSTAINED else guess.answer
    return replace(judged, answer=answer, detail=guess.detail | judged.detail)


async def _by_rule(question: Question, reply: Reply, options: QuestionOptions) -> Grade:
    if _is_run(question):
        graded = await grade_code(cases.problem_of(question), reply, options)
        has_form = graded.outcome is not Outcome.UNREADABLE
        return replace(graded, detail=graded.detail | {"strict": has_form})
    reading = await read(question, reply.text)
    detail = {"strict": reading.strict}
    return Grade(reading.outcome, reading.answer, reading.rule, detail, settled=reading.settled)


async def ask_judge(
    question: Question, text: str, judge: Judge, prompt: str, seen: Mapping[str, object]
) -> Grade:
    """The judge's grade of a reply. `seen` is what `judge.shown` gives."""
    key = {
        "options": dict(zip(ascii_uppercase, question.choices, strict=False)),
        "reference_answers": question.answer if question.answerable else (),
        "must_say": question.must_say,
        "must_not_say": question.must_not_say,
    }
    material = {
        **seen,
        "question": question.question,
        "answerable": question.answerable,
        **{name: value for name, value in key.items() if value},
        **guidance(question, prompt),
        "reply": text,
    }
    # Only its tests can find code right.
    can_be_right = question.answerable and question.kind != "code"
    labels = ["correct", "wrong", "abstained"] if can_be_right else ["wrong", "abstained"]
    verdict = await judge.decide(prompt, material, labels)
    detail = {"key_doubted": True} if doubts_key(verdict) else {}
    return Grade(Outcome(verdict.label), "", "judge", detail, verdict=verdict.raw)


def guidance(question: Question, prompt: str) -> dict[str, Extra]:
    """For a judge's material: how to use this key, unless the user's own prompt says that."""
    has_answer = question.answerable and bool(question.answer or question.must_say)
    applies = {
        "references": question.answerable and question.answer,
        "must_say": question.answerable and question.must_say,
        "must_not_say": question.must_not_say,
        "only_forbidden": question.answerable and question.must_not_say and not has_answer,
        "unanswerable": not question.answerable,
    }
    texts = table(__file__, "prompts-en")["how_to_grade"]
    notes = "\n\n".join(texts[name] for name, is_needed in applies.items() if is_needed)
    own = {"how_to_grade": Extra(notes)} if notes and prompt == JUDGE_PROMPT else {}
    return own | {"may_doubt_key": MAY_DOUBT_KEY}
