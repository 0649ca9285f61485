"""A user's suite, written against the public names alone."""

from support import write_jsonl

import stakes


async def play(item, chat, context):
    return await chat.ask(item.question)


def measure(rows, options):
    yield stakes.Measure("right_rate", rows.rate(lambda row: row.outcome == "correct"))


def test_it_grades_by_rule_and_gives_the_judge_only_the_guesses():
    suite = stakes.Suite(
        name="own",
        item=stakes.Question,
        play=play,
        grade=stakes.grade_reply,
        measure=measure,
        judges=("judge",),
    )
    replies = {"Who wrote Emma?": "Answer: Austen", "Who wrote Romola?": "Mary Ann Evans did."}
    keys = ("Austen", "George Eliot")
    rows = [{"question": q, "answer": key} for q, key in zip(replies, keys, strict=True)]
    asked = []

    def judge(messages):
        asked.append(messages[-1]["content"])
        return "That is her real name.\nVerdict: correct"

    def bot(messages):
        return replies[messages[-1]["content"]]

    run = stakes.run(suite, bot, data=write_jsonl("q.jsonl", rows), judge=judge, report=False)
    assert [row["rule"] for row in stakes.export(run.folder)] == ["label", "judge"]
    assert run.runs[0].metrics("right_rate").value == 1
    assert ["Romola" in each for each in asked] == [True]
