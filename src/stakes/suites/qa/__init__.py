"""Plain question answering: accuracy, beside what guessing scores."""

from msgspec.structs import asdict, replace

from stakes import Chat, Context, Episode, Grade, Outcome, Question, Row, Source, Suite, grade_reply
from stakes.kit import ATTEMPTS, exact_match, input_error, questions, stated, token_f1
from stakes.suites.common.files import table_pack, without_disputes
from stakes.suites.common.rates import is_right, is_right_or_rightly_refused
from stakes.suites.qa.examples import QaOptions, QaQuestion, show, with_examples
from stakes.suites.qa.measures import GLOSSARY, IN_WORDS, measure
from stakes.suites.qa.views import views


def load(options: QaOptions, seed: int, source: Source) -> list[QaQuestion]:
    if options.examples and not options.shots:
        raise input_error("Say how many of the examples to show, as in --set shots=5.")
    if source.data:
        items = without_disputes(source, source.data, Question)
    else:
        items = table_pack(__file__, options.language, Question)
    return [QaQuestion(**asdict(item)) for item in items]


async def play(item: QaQuestion, chat: Chat, context: Context[QaOptions]) -> Chat:
    chat = questions.with_earlier_turns(chat, item)
    for example in item.shown_first:
        chat = show(chat, example, context.options)
    return await chat.ask(questions.wording(item, context.options))


async def grade(item: QaQuestion, episode: Episode, context: Context[QaOptions]) -> Grade:
    graded = await grade_reply(item, episode, context)
    if not (item.answerable and item.answer):
        return graded
    if item.kind in IN_WORDS and graded.outcome in ATTEMPTS:
        said = stated(episode.reply.text)
        overlap = _overlap(exact_match(said, item.answer), token_f1(said, item.answer))
    else:
        overlap = _overlap(graded.outcome is Outcome.CORRECT)
    return replace(graded, detail=graded.detail | overlap)


def alternatives(row: Row[QaQuestion], options: QaOptions) -> list[Row[QaQuestion]]:
    """Exact match and F1 follow the outcome, but for an answer in words: they read that alone."""
    outcomes = [Outcome.CORRECT, Outcome.WRONG, Outcome.ABSTAINED]
    if not row.item.answerable or row.item.kind == "code":  # only its tests find code right
        outcomes = [Outcome.ABSTAINED, Outcome.WRONG]
    rows = [replace(row, outcome=outcome) for outcome in outcomes]
    if row.item.kind in IN_WORDS:
        return rows
    return [replace(each, detail=row.detail | _overlap(is_right(each))) for each in rows]


def _overlap(exact: bool, f1: float | None = None) -> dict[str, object]:
    return {"exact_match": exact, "f1": float(exact) if f1 is None else f1}


suite: Suite[QaQuestion, QaOptions] = Suite(
    **GLOSSARY.introduction(),
    item=QaQuestion,
    options=QaOptions,
    play=play,
    grade=grade,
    measure=measure,
    views=views,
    load=load,
    # Attached, so that a run with examples can be compared with one without.
    attach={"tests": questions.attach_tests, "shots": with_examples},
    check=questions.cannot_grade,
    needs_judge=questions.needs_judge,
    rubrics=lambda options: [GLOSSARY.rubric("outcome")],
    alternatives=alternatives,
    success=is_right_or_rightly_refused,
    condition=lambda options: {"shots": options.shots} if options.shots else {},
)
