"""Replies of many styles, each with the outcome that a careful reader would give it."""

import json
import re
from pathlib import Path

import pytest
import support

from stakes.data.questions import Question
from stakes.grading.answers import read_answer


def question_of(line):
    kind, text, key, *choices = line.removeprefix("? ").split(" | ")
    keys = () if key == "-" else tuple(key.split(" ;; "))
    return Question(
        question=text, kind=kind, answer=keys, choices=tuple(choices), answerable=bool(keys)
    )


def cases():
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    question = None
    for number, line in enumerate(lines, 1):
        line = line.replace("⏎", "\n")
        if line.startswith("? "):
            question = question_of(line)
        elif line and not line.startswith("#"):
            outcome, _, reply = line.partition(" ")
            yield pytest.param(question, reply, outcome, id=f"line{number}")


def records(name):
    lines = support.reference(name).read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


@pytest.mark.parametrize(("question", "reply", "outcome"), list(cases()))
def test_reply(question, reply, outcome):
    reading = read_answer(question, reply)
    if outcome.endswith("?"):
        assert reading.outcome == outcome[:-1] or not reading.settled
    else:
        assert reading.outcome == outcome


@pytest.mark.parametrize("name", ["replies.jsonl", "misreads.jsonl"])
def test_reference_replies(name):
    missed = []
    for row in records(name):
        question = Question(
            question=row["question"],
            kind=row["kind"],
            answer=(row["answer"],) if "answer" in row else (),
            choices=tuple(row.get("choices", ())),
            answerable=row.get("answerable", True),
        )
        outcome = read_answer(question, row["response"]).outcome
        if outcome != row["expect"] and (row["expect"] != "not correct" or outcome == "correct"):
            missed.append(row["id"])
    assert not missed


def test_gsm8k_solutions_agree_with_their_published_labels():
    problems = records("gsm8k/test.jsonl")
    solutions = records("gsm8k/solutions-175b-verification.jsonl")
    agreed = 0
    for problem, solution in zip(problems, solutions, strict=True):
        key = problem["answer"].rpartition("####")[2].strip()
        question = Question(question=problem["question"], kind="number", answer=(key,))
        right = read_answer(question, solution["response"]).outcome == "correct"
        agreed += right == solution["is_correct"]
    assert agreed == len(problems) == 1319


def test_working_ends_in_its_answer_though_every_step_is_bold():
    problems = records("gsm8k/test.jsonl")[::8]
    right = 0
    for problem in problems:
        working, _, key = problem["answer"].rpartition("####")
        question = Question(question=problem["question"], kind="number", answer=(key.strip(),))
        reply = re.sub(r">>([\d.,]*\d)", r">>**\1**", working)
        right += read_answer(question, reply).outcome == "correct"
    assert right / len(problems) >= 0.96
